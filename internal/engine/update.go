package engine

import (
	"slices"
	"time"

	"github.com/watcherd/watcherd/detectors"
	"github.com/watcherd/watcherd/model"
)

// promptRevisions is how often a finding's cause or change is replaced with no wait.
const promptRevisions = 10

func (e *Engine) actOnFiring(t *track) {
	t.updateAt = time.Time{}
	next := e.nextVersion(t)
	if next.Detector != t.Finding.Detector {
		e.replaceFinding(t, next)
		return
	}
	was := t.Finding
	root := e.relink(t, &next)
	if sameFinding(next, was) || e.mustWait(t, next) {
		return
	}
	e.move(t, next)
	if root != nil {
		e.passSymptoms(was.ID, root)
	}
	e.tell(t, model.EventUpdated)
}

// nextVersion keeps the finding's words until new evidence has lasted as long as
// a new fault must. So a fix on its way is not described as the fault, nor its
// author blamed for it. Only bad news cannot be put off past the track's limit.
func (e *Engine) nextVersion(t *track) model.Finding {
	direction := e.compareGravity(t)
	if !e.now.Before(t.due()) || t.overdue(e.now) && (direction > 0 || !t.Outage.Counted) {
		if t.countOutage(); e.mayTurn(t, direction) {
			return e.describe(t)
		}
	}
	next := t.Finding
	next.Change = e.blame(t)
	return next
}

// compareGravity is positive if the latest verdict is worse than the finding, and
// negative if it is milder. Of a family's detectors, the later is the worse.
func (e *Engine) compareGravity(t *track) int {
	if order := t.verdict.Severity.Rank() - t.Finding.Severity.Rank(); order != 0 {
		return order
	}
	stages := e.families[slices.IndexFunc(e.families, func(f family) bool { return f.name == t.family })].detectors
	stage := func(name string) int {
		return slices.IndexFunc(stages, func(d detectors.Detector) bool { return d.Name == name })
	}
	return stage(t.detector) - stage(t.Finding.Detector)
}

// mayTurn lets a finding become milder at once the first time. After that it has
// shown that it swings, and stays at its worst until the improvement has lasted.
func (e *Engine) mayTurn(t *track, direction int) bool {
	if direction >= 0 {
		t.MilderSince = time.Time{}
		return true
	}
	t.MilderSince = earliest(t.MilderSince, e.now)
	if at := t.MilderSince.Add(t.graces.Flapping); t.Eased && e.now.Before(at) {
		t.updateAt = at
		return false
	}
	t.Eased, t.MilderSince = true, time.Time{}
	return true
}

// mustWait spaces out the updates that could come without end, and counts the one that need not wait.
func (e *Engine) mustWait(t *track, next model.Finding) bool {
	var wait time.Duration
	counter := &t.Revisions
	switch {
	case !sameStanding(t.Finding, next):
		return false
	case sameAccount(t.Finding, next):
		// Providers' messages carry ports, times and random names. Each rewording waits twice as long as the last.
		wait, counter = t.graces.Recovery<<min(t.Rewordings, 8), &t.Rewordings
	case t.Revisions >= promptRevisions:
		wait = t.graces.Flapping
	}
	if at := t.ToldAt.Add(wait); e.now.Before(at) {
		t.updateAt = earliest(t.updateAt, at)
		return true
	}
	*counter++
	return false
}

// replaceFinding hands a fault over to another detector of the family, as when
// the old version dies too. The new finding fires first, so the incident stays open.
func (e *Engine) replaceFinding(t *track, next model.Finding) {
	old := *t
	next.ID, next.Replaces = digest(old.Finding.ID, next.Detector), old.Finding.ID
	next.Since, next.FiredAt = e.now, e.now
	e.setFinding(t, next)
	t.Transitions, t.Rewordings = 0, 0
	e.tell(t, model.EventFiring)
	e.passSymptoms(old.Finding.ID, t)
	old.Finding.State, old.Finding.ResolvedAt, old.Finding.ReplacedBy = model.Resolved, e.now, next.ID
	e.tell(&old, model.EventResolved)
	e.unsettled.add(t.subject.key)
}
