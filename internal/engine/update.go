package engine

import (
	"slices"
	"time"

	"github.com/watcherd/watcherd/detectors"
	"github.com/watcherd/watcherd/model"
)

// immediateRevisions is how often a finding's cause or change is replaced with no wait.
const immediateRevisions = 10

func (e *Engine) actOnFiring(t *track) {
	t.updateAt = time.Time{}
	next := e.nextVersion(t)
	if next.Detector != t.Finding.Detector {
		e.replaceFinding(t, next)
		return
	}
	was := t.Finding
	root := e.relink(t, &next)
	if sameFinding(next, was) || e.throttleUpdate(t, next) {
		return
	}
	e.move(t, next)
	if root != nil {
		e.moveSymptoms(was.ID, root)
	}
	e.emit(t, model.EventUpdated)
}

// nextVersion keeps the finding's text until new evidence has outlasted its grace.
// Otherwise a fix that is rolling out would be described as the fault, and its author
// blamed. Past the track's limit, a worse verdict or a new outage does not wait.
func (e *Engine) nextVersion(t *track) model.Finding {
	direction := e.compareSeverity(t)
	if !e.now.Before(t.due()) || t.overdue(e.now) && (direction > 0 || !t.Outage.Counted) {
		if t.countOutage(); e.mayChangeSeverity(t, direction) {
			return e.describe(t)
		}
	}
	next := t.Finding
	next.Change = e.blame(t)
	if t.Logs.Onset.Equal(t.ReportedOnset.Time) && t.Logs.Code == next.Cause.Code {
		next.Logs = t.Logs.Lines
	}
	return next
}

// compareSeverity is positive if the latest verdict is worse than the finding, and
// negative if it is milder. Of a family's detectors, the later is the worse.
func (e *Engine) compareSeverity(t *track) int {
	if order := t.verdict.Severity.Rank() - t.Finding.Severity.Rank(); order != 0 {
		return order
	}
	stages := e.families[slices.IndexFunc(e.families, func(f family) bool { return f.name == t.family })].detectors
	stage := func(name string) int {
		return slices.IndexFunc(stages, func(d detectors.Detector) bool { return d.Name == name })
	}
	return stage(t.detector) - stage(t.Finding.Detector)
}

// mayChangeSeverity allows a finding's first downgrade at once. A later one shows that it
// is flapping, so it keeps its severity until the improvement has lasted.
func (e *Engine) mayChangeSeverity(t *track, direction int) bool {
	if direction >= 0 {
		t.MilderSince = time.Time{}
		return true
	}
	t.MilderSince = earliest(t.MilderSince, e.now)
	if at := t.MilderSince.Add(t.graces.Flapping); t.Downgraded && e.now.Before(at) {
		t.updateAt = at
		return false
	}
	t.Downgraded, t.MilderSince = true, time.Time{}
	return true
}

// throttleUpdate reports whether an update must wait, because its kind could repeat without end. It counts one that need not.
func (e *Engine) throttleUpdate(t *track, next model.Finding) bool {
	var wait time.Duration
	counter := &t.Revisions
	switch {
	case !sameSeverityAndIncident(t.Finding, next), len(t.Finding.Logs) == 0 && len(next.Logs) > 0:
		return false
	case sameCauseAndOwner(t.Finding, next):
		// Providers' messages carry ports, times and random names. Each rewording waits twice as long as the last.
		wait, counter = t.graces.Recovery<<min(t.Rewordings, 8), &t.Rewordings
	case t.Revisions >= immediateRevisions:
		wait = t.graces.Flapping
	}
	if at := t.EmittedAt.Add(wait); e.now.Before(at) {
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
	next.Since, next.FiredAt, next.Preexisting = e.now, e.now, false
	e.setFinding(t, next)
	t.Transitions, t.Rewordings = 0, 0
	e.emit(t, model.EventFiring)
	e.moveSymptoms(old.Finding.ID, t)
	old.Finding.State, old.Finding.ResolvedAt, old.Finding.ReplacedBy = model.Resolved, e.now, next.ID
	e.emit(&old, model.EventResolved)
	e.toReview.add(t.subject.key)
}
