package engine

import "time"

// flappingFrom is the outage from which a resource is said to keep breaking.
const flappingFrom = 3

// outage is one unbroken stretch of a fault. It counts towards flapping if it outlasts
// its grace, or stays Unexplained until it ends. A good rollout does neither.
type outage struct {
	Began time.Time `json:"began"`
	// Unexplained is set while something that worked is plainly down, and no rollout or write has been seen that would explain it.
	Unexplained bool `json:"unexplained,omitempty"`
	// Repeated is set if two counted outages began within [Graces.Flapping] before this one.
	Repeated bool `json:"repeated,omitempty"`
	Counted  bool `json:"counted,omitempty"`
}

// outages is a run of outages, each less than [Graces.Flapping] after the last.
// It outlives their findings. It is stored as JSON, so fields may be added but never renamed.
type outages struct {
	Count int `json:"count"`
	// Starts are those of the last two, the later one first.
	Starts  [2]time.Time `json:"starts"`
	EndedAt time.Time    `json:"ended_at,omitzero"`
	// Returns counts the outages that followed a full recovery, and LongestPause is the longest health between two.
	Returns      int           `json:"returns,omitempty"`
	LongestPause time.Duration `json:"longest_pause,omitempty"`
	// Deletions counts the outages that ended with the resource being deleted.
	Deletions int `json:"deletions,omitempty"`
}

func (t *track) outages() outages { return t.subject.Outages[t.family] }

func (t *track) setOutages(run outages) {
	if t.subject.Outages == nil {
		t.subject.Outages = map[string]outages{}
	}
	t.subject.Outages[t.family] = run
}

func (t *track) beginOutage(now time.Time) {
	t.Outage = outage{Began: now, Unexplained: true, Repeated: now.Sub(t.outages().Starts[1]) < t.graces.Flapping}
}

func (t *track) countOutage() {
	if t.Outage.Counted {
		return
	}
	t.Outage.Counted = true
	run := t.outages()
	if pause := t.Outage.Began.Sub(run.EndedAt); pause >= t.graces.Flapping {
		run = outages{}
	} else if run.LongestPause = max(run.LongestPause, pause); pause >= t.graces.Recovery {
		run.Returns++
	}
	run.Count++
	run.Starts = [2]time.Time{t.Outage.Began, run.Starts[0]}
	t.setOutages(run)
}

func (t *track) endOutage(now time.Time, works bool) {
	if works && t.Outage.Unexplained && now.Sub(t.Outage.Began) >= t.graces.shortestOutage() {
		t.countOutage()
	}
	if t.Outage.Counted {
		run := t.outages()
		run.EndedAt = now
		t.setOutages(run)
	}
}

// recoveredAt is when the present health has lasted long enough to resolve the fault.
// A flapping fault stays open for twice its longest healthy pause, so the wait at
// least doubles each time that it resolves and returns.
func (t *track) recoveredAt() time.Time {
	recoveredAt := t.HealthySince.Add(t.graces.Recovery)
	if t.Recurred {
		recoveredAt = recoveredAt.Add(t.graces.Recovery)
	}
	if run := t.outages(); t.keepsReturning() {
		return latest(recoveredAt, run.EndedAt.Add(min(2*run.LongestPause, t.graces.Flapping)))
	}
	return recoveredAt
}

func (t *track) keepsReturning() bool { return t.firing() && t.outages().Returns >= flappingFrom-1 }

// endsWithDeletion is false for a resource that keeps being deleted and made again with its fault.
func (t *track) endsWithDeletion() bool { return t.outages().Deletions < flappingFrom-1 }

func (t *track) countDeletion() {
	run := t.outages()
	run.Deletions++
	t.setOutages(run)
}
