package engine

import (
	"time"

	"github.com/watcherd/watcherd/detectors"
	"github.com/watcherd/watcherd/model"
)

// track is one fault on one subject, with its clocks. Its exported fields are
// stored as JSON, so they may be added but never renamed.
type track struct {
	Finding model.Finding `json:"finding"`
	// Began is when the fault began, as well as is known.
	Began time.Time `json:"began"`
	// Onset is when the present goal was first seen unmet. Told is the onset
	// that the finding describes, which stays put while a fix is on its way.
	Onset detectors.Sighting `json:"onset"`
	Told  detectors.Sighting `json:"told"`

	Class      model.Class    `json:"class,omitempty"`
	Progress   model.Progress `json:"progress,omitzero"`
	ProgressAt time.Time      `json:"progress_at"`
	// DefiniteFor adds up the spells of definite evidence before the one that
	// began at DefiniteSince, so that a crash loop's gaps do not reset it.
	DefiniteFor   time.Duration `json:"definite_for,omitempty"`
	DefiniteSince time.Time     `json:"definite_since,omitzero"`
	HealthySince  time.Time     `json:"healthy_since,omitzero"`
	// Held is set while the fault waits for its cause. NotBefore gives it time to
	// heal after the cause has.
	Held      bool      `json:"held,omitempty"`
	NotBefore time.Time `json:"not_before,omitzero"`

	// Alike is set if the finding is only grouped under its root, and does not depend on it.
	Alike    bool `json:"alike,omitempty"`
	Recurred bool `json:"recurred,omitempty"`
	// Led is set once the finding has been a root. Its like still join it after its own root shows up.
	Led bool `json:"led,omitempty"`
	// Transitions counts the finding's transitions, and Rewordings those that changed only words.
	Transitions int       `json:"transitions,omitempty"`
	Rewordings  int       `json:"rewordings,omitempty"`
	ToldAt      time.Time `json:"told_at,omitzero"`

	subject *subject
	family  string
	causes  bool
	// detector and verdict are the latest judgement.
	detector string
	verdict  detectors.Verdict
	// withdrawn is set while the store does not have the pending finding.
	withdrawn bool
	// rewordAt is when held-back wording may be told.
	rewordAt time.Time
}

func (t *track) firing() bool { return t.Finding.State == model.Firing }
func (t *track) faulty() bool { return t.verdict.Health == detectors.Faulty }

// hear moves the clocks for a new verdict.
func (t *track) hear(now time.Time, detector string, verdict detectors.Verdict) {
	if verdict.Health != detectors.Faulty {
		t.verdict.Health = verdict.Health
		if verdict.Health == detectors.Healthy && t.HealthySince.IsZero() {
			t.HealthySince = now
			t.pauseDefinite(now)
		}
		return
	}
	t.detector, t.verdict = detector, verdict
	if !t.firing() && !verdict.Began.IsZero() {
		t.Began = verdict.Began
	}
	if !t.HealthySince.IsZero() {
		// A short spell of health pauses the clock, so a flapping fault still fires.
		t.ProgressAt, t.HealthySince = t.ProgressAt.Add(now.Sub(t.HealthySince)), time.Time{}
		// The goal was reached, so the way back to it is progress again.
		t.Progress.Step = min(t.Progress.Step, verdict.Progress.Step)
	}
	isDefinite := verdict.Class == model.Definite
	newGoal := verdict.Progress.Goal != t.Progress.Goal || t.ProgressAt.IsZero()
	approved := t.Class == model.Approval && verdict.Class != model.Approval
	if newGoal {
		t.Onset = detectors.Sighting{Time: now, AfterGap: t.subject.afterGap}
	}
	if newGoal || approved || verdict.Progress.Step > t.Progress.Step {
		t.Progress, t.ProgressAt = verdict.Progress, now
		if !isDefinite || newGoal && t.firing() {
			t.DefiniteFor, t.DefiniteSince = 0, time.Time{}
		}
	}
	t.Class = verdict.Class
	if !isDefinite {
		t.pauseDefinite(now)
	} else if t.DefiniteSince.IsZero() {
		t.DefiniteSince = now
	}
}

func (t *track) pauseDefinite(now time.Time) {
	if !t.DefiniteSince.IsZero() {
		t.DefiniteFor, t.DefiniteSince = t.DefiniteFor+now.Sub(t.DefiniteSince), time.Time{}
	}
}

// due is when the present evidence has lasted long enough to be told.
func (t *track) due(graces Graces) time.Time {
	due := t.ProgressAt.Add(graces.withoutProgress(t.Class))
	if !t.DefiniteSince.IsZero() {
		due = earliest(due, t.DefiniteSince.Add(graces.Definite-t.DefiniteFor))
	}
	if due.Before(t.NotBefore) {
		return t.NotBefore
	}
	return due
}

// recovered is when the present health has lasted long enough to end the fault.
func (t *track) recovered(graces Graces) time.Time {
	if t.Recurred {
		return t.HealthySince.Add(2 * graces.Recovery)
	}
	return t.HealthySince.Add(graces.Recovery)
}

// earliest takes the zero time for never.
func earliest(a, b time.Time) time.Time {
	if a.IsZero() || !b.IsZero() && b.Before(a) {
		return b
	}
	return a
}
