package model

import "time"

// Storm is many alerts that a destination was told of in one summary.
type Storm struct {
	ID    string    `json:"id"`
	Began time.Time `json:"began"`
	// Ended is when the last member's end was told.
	Ended time.Time `json:"ended,omitzero"`
	Demo  bool      `json:"demo,omitempty"`
	// Preexisting marks the summary of what was already failing at the first start.
	Preexisting bool `json:"preexisting,omitempty"`
	// Members are the worst first.
	Members []StormMember `json:"members"`
	Receipt Receipt       `json:"receipt,omitempty"`
}

// StormMember is what a summary says of one incident.
type StormMember struct {
	Incident string   `json:"incident"`
	Root     string   `json:"root"`
	Summary  string   `json:"summary"`
	Severity Severity `json:"severity"`
	// State is Firing or Resolved. Told is the state in which the member was last named, if it has been.
	State State `json:"state"`
	Told  State `json:"told,omitempty"`
	// Left says that the incident is now followed in another message.
	Left         bool `json:"left,omitempty"`
	Acknowledged bool `json:"acknowledged,omitempty"`
	Silenced     bool `json:"silenced,omitempty"`
	// Unwatched says that it ended because it is no longer watched, and not by recovering.
	Unwatched bool `json:"unwatched,omitempty"`
	// Threaded says that the incident has a message of its own too.
	Threaded bool `json:"threaded,omitempty"`
	// Context names the root or the shared cause, and Detail the news or the other findings.
	Context string `json:"context,omitempty"`
	Detail  string `json:"detail,omitempty"`
	// Mentions are the ids that the routes mention, separated by spaces. Late says that the summary's post did not mention them.
	Mentions string `json:"mentions,omitempty"`
	Late     bool   `json:"late,omitempty"`
	// Heard is the dispatcher's own record of what the storm has told of the incident.
	Heard string `json:"heard,omitempty"`
}

// Open reports whether the member still fires and is followed in the storm's summary.
func (m StormMember) Open() bool { return m.State == Firing && !m.Left }

// Told is an open incident that a destination has a receipt for.
type Told struct {
	Incident string
	// Since is when it was first told or, if later, when it last recurred or got worse than it had been.
	Since   time.Time
	Receipt Receipt
}

// Digest is an account of a period.
type Digest struct {
	From time.Time
	// Open holds info incidents too. Both lists are cut at [MaxLimit].
	Open, Resolved []Alert
	// Rollouts are the whole installation's, so they are zero for a destination that gets only some findings.
	Rollouts RolloutStats
}
