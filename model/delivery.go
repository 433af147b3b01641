package model

import (
	"encoding/json"
	"time"
)

// Audience says what a destination is sent.
type Audience string

const (
	// Machines get every transition, in order.
	Machines Audience = "machines"
	// People get each incident's present state.
	People Audience = "people"
)

// Destination is somewhere that findings are sent. Its name keys its outbox
// and its receipts, so it must stay the same across restarts.
type Destination struct {
	Name     string
	Audience Audience
}

// Delivery is one thing that a destination has yet to be told.
type Delivery struct {
	Destination Destination
	// Subject is the id of a transition for machines, and of an incident for people.
	Subject string
	// Position orders a destination's deliveries.
	Position int64
	// Revision moves when an incident changes while it waits, so that sending
	// the older state does not clear the newer.
	Revision int64
	Queued   time.Time
	// Transition is set for machines.
	Transition Transition
}

// Alert is an incident's present state, as people are told it.
type Alert struct {
	Incident Incident
	// Alerted says that the incident is, or once was, worse than info.
	Alerted bool
	Root    Finding
	// Symptoms are the first few of the other findings: open ones first, then the worst.
	Symptoms []Finding
	// SymptomCount counts all the other findings, and OpenSymptoms the unresolved ones.
	SymptomCount, OpenSymptoms int
	// MergedRoot is the root of the incident that this one was merged into.
	MergedRoot *Finding
	// Acknowledgement is nil until someone has taken the incident on.
	Acknowledgement *Acknowledgement
	// Silence is set while every firing finding that matters is silenced. Of several, it is the first to expire.
	Silence *Silence
}

// Receipt is a sender's own record of what it has said about an incident, and where.
type Receipt = json.RawMessage

// Backlog is what waits for one destination.
type Backlog struct {
	Destination string
	Depth       int
	// Age is how long the oldest delivery has waited.
	Age time.Duration
}
