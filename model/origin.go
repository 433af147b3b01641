package model

import "time"

// RunbookAnnotation and RunbookTag are the keys of [Resource.Tags] that hold the address of a runbook.
const (
	RunbookAnnotation = "watcherd.io/runbook"
	RunbookTag        = "watcherd-runbook"
)

// The annotations, or tags, that say what was deployed.
const (
	CommitAnnotation = "org.opencontainers.image.revision"
	SourceAnnotation = "org.opencontainers.image.source"
)

// Origin is how the wanted version came to be, and the way back from it.
type Origin struct {
	// Asked is when the version was asked for, if that is known. A later write, as to scale, made no version.
	Asked time.Time
	// Diff is against the version that served. It is nil if there was none.
	Diff *Diff
	// Commit and Source are what the resource says of itself.
	Commit, Source string
	// Undo goes back to the version that served. A source may leave it out while nothing is wrong.
	Undo string
	// Configs were written since the version was asked for, and are left out while nothing is wrong. The latest is first.
	Configs []ConfigWrite
}

// ConfigWrite is the last write to something that a workload's instances read, such as a ConfigMap.
type ConfigWrite struct {
	Write Attribution
	// Suspect is set while instances fail in a way that the write could explain.
	Suspect bool
	// Reconciled is set if a controller wrote it as a repository says. Otherwise Undo may go back.
	Reconciled bool
	Undo       string
}
