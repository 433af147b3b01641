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
	// Rollouts is for a destination that gets each outcome of each rollout, and no findings.
	Rollouts Audience = "rollouts"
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
	// Revision increases when an incident changes while its delivery waits, so that
	// sending the older state does not remove the newer from the outbox.
	Revision int64
	Queued   time.Time
	// Transition is set for machines.
	Transition Transition
	// Rollout is set for the audience Rollouts.
	Rollout RolloutRecord
}

// Alert is an incident's present state, as people are told it.
//
// The dispatcher narrows it to one destination's own findings before a sender
// sees it. Root is then the one to lead with, Symptoms are all the others, and
// the severity, the end, the acknowledgement and the silence are theirs alone.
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
	// Acknowledgement is set while one of the Claims stands for every firing finding that matters.
	Acknowledgement *Acknowledgement
	Claims          []Claim
	// Flapping says that one of the firing findings keeps breaking. It is read only if there are Claims.
	Flapping bool
	// Silence is set while every firing finding that matters is silenced. Of several, it is the first to expire.
	Silence *Silence

	// Only the dispatcher sets the rest.

	// Origin is the finding that causes Root, if there is one.
	Origin *Finding
	// Elsewhere counts the firing findings that are not the destination's own.
	Elsewhere int
	// Unrouted says that no finding is routed to the destination any more. If it
	// was last told that the alert fires, it follows the whole incident to its end.
	Unrouted bool
	// Silences are all that hold now.
	Silences []Silence
	// Mentions holds whom the routes mention for each firing finding, by the finding's id.
	Mentions map[string][]string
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
