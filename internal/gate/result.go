package gate

import (
	"slices"
	"time"

	"github.com/watcherd/watcherd/model"
)

// Outcome is the verdict.
type Outcome int

// The outcomes. The zero value is no pass.
const (
	Unsure Outcome = iota
	Passed
	Failed
)

// State is how one selected resource stands.
type State int

// The states.
const (
	// Verified resources were seen to work.
	Verified State = iota
	// Waiting resources do not work yet, and may.
	Waiting
	// Broken resources definitely do not work.
	Broken
	// Unknown resources cannot be judged.
	Unknown
	// Skipped resources are as they are on purpose, or may be.
	Skipped
	// Excused resources did not work before the command either.
	Excused
	// Inert objects are as the command left them, and have no health of their own.
	Inert
	// NotJudged objects are the deploy's, and do not bear on the verdict.
	NotJudged
)

// Item is one selected resource.
type Item struct {
	Resource *model.Resource
	State    State
	// Detail says what was seen, or what is waited for.
	Detail string
	// Changed is set if it was made or written while the command ran, and Created if it was made.
	Changed, Created bool
	// Deleted is set if the command deleted it.
	Deleted bool
	// For is how long it has been in this state.
	For time.Duration
}

// Result is a verdict, with all that it rests on.
type Result struct {
	Outcome Outcome
	// Reason is the verdict in a few words.
	Reason string
	Items  []Item
	// Findings are the faults of the Waiting and Broken items, and their causes. Definite ones are firing.
	Findings []model.Finding
	// Unread says what could not be read or found.
	Unread []string
	// Notes do not bear on the verdict.
	Notes []string
	// Run is nil if no command was run.
	Run *Run
	// Elapsed is the time since the command ended.
	Elapsed time.Duration
}

// Count returns how many items are in a state.
func (r Result) Count(state State) int {
	n := 0
	for _, item := range r.Items {
		if item.State == state {
			n++
		}
	}
	return n
}

// verifiedSomething does not count a Helm release, whose status is only the tool's own word.
func (r Result) verifiedSomething() bool {
	return slices.ContainsFunc(r.Items, func(item Item) bool { return item.State == Verified && !item.Resource.ReleaseRecord })
}

// CommandFailed reports whether a command was run and did not exit with 0.
func (r Result) CommandFailed() bool { return r.Run != nil && r.Run.Status != 0 }
