package model

import "time"

// ConditionState is what a resource's own status amounts to.
type ConditionState int

// The states. One that is meant, such as suspended, is [Resource.Deliberate].
const (
	ConditionWorking ConditionState = iota
	// ConditionInProgress is on its way, and reports no error.
	ConditionInProgress
	// ConditionFailing reports an error. The Problem's class says whether a retry may mend it.
	ConditionFailing
)

// Condition is the facet of anything that is judged by its own status.
type Condition struct {
	State ConditionState
	// Progress moves as it gets further. A retry is no progress.
	Progress Progress
	// Problem is the provider's reason, unless it is working. Its class says how long to wait.
	Problem *Problem
	// Severity is Warning if it is empty.
	Severity Severity
	// A failure whose [Problem.Since] is more than OldAfter before the resource was first
	// seen is not news. It is then no fault. Zero is never.
	OldAfter time.Duration
	// Unproven is set while the last attempt is not known to have worked. A definite failure before it then still stands.
	Unproven bool
	// Fleeting is set on a final failure of something that is about to be deleted, so that no grace would pass.
	Fleeting bool
	// Routine is set on work that may be under way at any time, as a Job may. Only the gate of
	// the deploy that started it waits for it. None waits for Scheduled work, which no deploy starts.
	Routine, Scheduled bool
}
