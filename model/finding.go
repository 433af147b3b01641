package model

import "time"

// State is where a finding is in its life.
type State string

// The states.
const (
	Pending  State = "pending"
	Firing   State = "firing"
	Resolved State = "resolved"
)

// Severity is how much a finding hurts.
type Severity string

const (
	// Critical means that traffic has nowhere to go.
	Critical Severity = "critical"
	// Warning is any other fault.
	Warning Severity = "warning"
	// Info may be deliberate, and is no alert.
	Info Severity = "info"
)

// Rank orders severities: the worse, the higher.
func (s Severity) Rank() int {
	switch s {
	case Critical:
		return 3
	case Warning:
		return 2
	case Info:
		return 1
	}
	return 0
}

// Cause is why a fault happened.
type Cause struct {
	Code    string `json:"code"`
	Message string `json:"message"`
}

// CodeNoLongerWatched is the cause code of a finding that was resolved because
// watcherd stopped judging its resource. The fault may still be there.
const CodeNoLongerWatched = "NoLongerWatched"

// Evidence names something that several faults can have in common: one failing
// thing, or one write.
type Evidence struct {
	// Kind is a singular noun: "subnet", "registry", "release".
	Kind string `json:"kind"`
	Name string `json:"name"`
}

func (e Evidence) String() string { return e.Kind + " " + e.Name }

// Finding is one detector's fault on one resource.
type Finding struct {
	// ID is the same from pending to resolved.
	ID string `json:"id"`
	// Incident is shared by all the findings of one fault. A pending finding has none.
	Incident string       `json:"incident,omitempty"`
	Detector string       `json:"detector"`
	Resource string       `json:"resource"`
	State    State        `json:"state"`
	Severity Severity     `json:"severity"`
	Summary  string       `json:"summary"`
	Cause    Cause        `json:"cause"`
	Fix      string       `json:"fix,omitempty"`
	Change   *Attribution `json:"change,omitempty"`
	// Undo is the command that goes back, in the tool that deployed.
	Undo string `json:"undo,omitempty"`
	// Runbook is the URL that the resource's owner gave.
	Runbook string `json:"runbook,omitempty"`
	// Logs are the failing container's last lines, redacted.
	Logs []string `json:"logs,omitempty"`
	// CausedBy is the id of the root finding. A root has none.
	CausedBy string `json:"caused_by,omitempty"`
	// Shared is the evidence that put the finding in one incident with others,
	// of which none is the cause of another.
	Shared Evidence `json:"shared_cause,omitzero"`
	// Outages counts how often the resource has broken, once it keeps doing so.
	Outages int `json:"outages,omitempty"`
	// Preexisting marks one of many faults that were there when their source was first read.
	Preexisting bool `json:"preexisting,omitempty"`
	// Replaces and ReplacedBy link two findings when a fault turns into another.
	// One that was replaced is resolved, but did not recover.
	Replaces   string            `json:"replaces,omitempty"`
	ReplacedBy string            `json:"replaced_by,omitempty"`
	Since      time.Time         `json:"since"`
	FiredAt    time.Time         `json:"fired_at,omitzero"`
	ResolvedAt time.Time         `json:"resolved_at,omitzero"`
	Labels     map[string]string `json:"labels,omitempty"`
	Tags       map[string]string `json:"tags,omitempty"`
	Link       string            `json:"link,omitempty"`
	// Installation is the one that found it. The store fills it in.
	Installation string `json:"installation,omitempty"`
	// Demo marks a finding that comes from the built-in timelines.
	Demo bool `json:"demo,omitempty"`
}

// Event is what happened to a finding.
type Event string

// The events.
const (
	EventFiring   Event = "firing"
	EventUpdated  Event = "updated"
	EventResolved Event = "resolved"
)

// Transition is one event in a finding's life, with the finding as it then was.
type Transition struct {
	// ID is unique to the transition, and the same however often it is sent.
	ID      string    `json:"id"`
	Time    time.Time `json:"time"`
	Event   Event     `json:"event"`
	Finding Finding   `json:"finding"`
}

// Incident is one fault, however many findings it has. It is an alert once it
// has had a critical or warning finding.
type Incident struct {
	ID string `json:"id"`
	// Root is the id of the finding that the alert leads with.
	Root string `json:"root"`
	// Severity is the worst of the open findings; once resolved, the last that it had.
	Severity Severity  `json:"severity"`
	OpenedAt time.Time `json:"opened_at"`
	// ResolvedAt is zero while the incident is open, and again if it recurs.
	ResolvedAt time.Time `json:"resolved_at,omitzero"`
	// MergedInto is the incident that took over the findings, once a common
	// root showed that the two are one fault. ResolvedAt is then set too.
	MergedInto string `json:"merged_into,omitempty"`
}
