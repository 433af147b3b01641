package model

import "encoding/json"

// Batch is the engine's output. The store commits it whole or not at all.
type Batch struct {
	// Transitions are in the order that they happened.
	Transitions []Transition
	// Findings holds the present state of each finding that changed, pending ones too.
	Findings []Finding
	// Withdrawn are the ids of pending findings that healed without firing.
	Withdrawn []string
	// Incidents holds the present state of each incident that changed, or whose findings did.
	Incidents []Incident
	// Changes are merged operations. Each replaces the one with the same key.
	Changes []Change
	// Rollouts holds the present state of each record that changed.
	Rollouts []RolloutRecord
	// Outcomes holds a record as it was each time that it started or got another outcome, in order.
	Outcomes []RolloutRecord
	// Memories are what the engine must know again after a restart.
	Memories []Memory
	Rejects  []Reject
	// LogRequests are for the caller to answer once the rest is stored. They are not stored themselves.
	LogRequests []LogRequest
}

// Empty reports whether there is nothing to store.
func (b Batch) Empty() bool {
	return len(b.Transitions)+len(b.Findings)+len(b.Withdrawn)+len(b.Incidents)+
		len(b.Changes)+len(b.Rollouts)+len(b.Memories)+len(b.Rejects) == 0
}

// Memory is a record that only the engine reads. A nil Value deletes it.
type Memory struct {
	Key   string
	Value json.RawMessage
}

// Snapshot is what the engine starts from after a restart.
type Snapshot struct {
	Memories []Memory
	// Changes are the recent ones.
	Changes []Change
}
