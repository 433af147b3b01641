// Package model holds the types that watcherd's packages share.
//
// A source translates its provider's objects into a [Resource] with a few
// facets, and its audit records into a [Change]; it hands both to the engine
// as an [Observation]. The engine turns them into a [Finding] for each fault
// and an [Incident] for each alert, and hands those to the store as a [Batch].
//
// Nothing here names a provider, does I/O or reads a clock.
package model
