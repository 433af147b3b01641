package engine

import (
	"time"

	"github.com/watcherd/watcherd/detectors"
	"github.com/watcherd/watcherd/model"
)

func (e *Engine) openTrack(s *subject, f family, in detectors.Input) *track {
	t := &track{Began: e.now, subject: s, family: f.name, causes: f.causes, withdrawn: true}
	t.Finding = model.Finding{State: model.Pending, Resource: s.resource.ID, Since: e.now, Demo: e.options.Demo}
	if write := s.resource.LastWrite; in.AfterGap && write != nil && !write.Time.IsZero() {
		// Faults that are found together at a start did not begin together.
		t.Began = write.Time
	}
	if s.Tracks == nil {
		s.Tracks = map[string]*track{}
	}
	s.Tracks[f.name] = t
	e.troubled.add(s.key)
	return t
}

// act fires, updates and resolves the subject's findings, and sets its timer.
func (e *Engine) act(s *subject) {
	for _, t := range e.tracksOf(s) {
		e.output.subjects.add(s.key)
		switch {
		case t.verdict.Health == detectors.Unknown:
		case t.verdict.Health == detectors.Healthy:
			e.actOnHealth(t)
		case t.firing():
			e.actOnFiring(t)
		default:
			e.actOnPending(t)
		}
	}
	e.timers.set(s, e.nextWake(s))
}

func (e *Engine) actOnHealth(t *track) {
	if !e.now.Before(t.recovered(e.options.Graces)) {
		e.closeTrack(t)
	} else if !t.firing() {
		e.withdraw(t)
	}
}

func (e *Engine) actOnPending(t *track) {
	next := e.describe(t)
	if next.Detector != t.Finding.Detector {
		e.withdraw(t)
		next.ID = e.findingID(next)
	}
	if t.withdrawn || !sameFinding(next, t.Finding) {
		t.Finding, t.withdrawn = next, false
		e.output.put(next)
	}
	root, waiting := e.findRoot(t)
	held := root == nil && waiting
	if t.Held && !held && root == nil {
		t.NotBefore = e.now.Add(e.options.Graces.Definite)
	}
	t.Held = held
	if !held && !e.now.Before(t.due(e.options.Graces)) {
		e.fire(t, root)
	}
}

func (e *Engine) fire(t *track, root *track) {
	t.Finding.State, t.Finding.FiredAt, t.NotBefore = model.Firing, e.now, time.Time{}
	e.firing[t.Finding.ID] = t
	e.admit(t, root)
	e.tell(t, model.EventFiring)
	e.unsettleDependents(t.subject)
}

// actOnFiring keeps the finding's words until new evidence has lasted as long
// as a new fault must. So a fix on its way is not described as the fault, nor
// its author blamed for it.
func (e *Engine) actOnFiring(t *track) {
	next := t.Finding
	if e.now.Before(t.due(e.options.Graces)) {
		next.Change = e.blame(t)
	} else {
		next = e.describe(t)
	}
	if next.Detector != t.Finding.Detector {
		e.succeed(t, next)
		return
	}
	t.rewordAt = time.Time{}
	if relinked := e.relink(t, &next); !relinked && sameFinding(next, t.Finding) {
		return
	}
	if onlyReworded(t.Finding, next) {
		// Providers' messages carry ports, times and random names. Each rewording waits twice as long as the last.
		if at := t.ToldAt.Add(e.options.Graces.Recovery << min(t.Rewordings, 8)); e.now.Before(at) {
			t.rewordAt = at
			return
		}
		t.Rewordings++
	}
	t.Finding = next
	e.tell(t, model.EventUpdated)
	e.lead(t)
}

// succeed hands a fault over to another detector of the family, as when the
// old version dies too. The new finding fires first, so the incident stays open.
func (e *Engine) succeed(t *track, next model.Finding) {
	old := *t
	next.Since, next.FiredAt = e.now, e.now
	next.ID = digest(old.Finding.ID, next.Detector)
	t.Finding, t.Transitions, t.Rewordings = next, 0, 0
	delete(e.firing, old.Finding.ID)
	e.firing[next.ID] = t
	e.tell(t, model.EventFiring)
	e.lead(t)
	e.passFollowers(old.Finding.ID, next.Incident, t)
	old.Finding.State, old.Finding.ResolvedAt = model.Resolved, e.now
	e.tell(&old, model.EventResolved)
	e.unsettled.add(t.subject.key)
}

func (e *Engine) closeTrack(t *track) {
	s := t.subject
	e.unsettleDependents(s)
	if delete(s.Tracks, t.family); len(s.Tracks) == 0 {
		delete(e.troubled, s.key)
	}
	if !t.firing() {
		e.withdraw(t)
		return
	}
	delete(e.firing, t.Finding.ID)
	t.Finding.State, t.Finding.ResolvedAt = model.Resolved, e.now
	s.Last = lastFault{Incident: t.Finding.Incident, ResolvedAt: e.now, WasSymptom: t.Finding.CausedBy != "" && !t.Alike}
	e.dismiss(t)
	e.tell(t, model.EventResolved)
}

func (e *Engine) withdraw(t *track) {
	if !t.withdrawn {
		t.withdrawn = true
		e.output.withdraw(t.Finding.ID)
	}
}

func (e *Engine) nextWake(s *subject) time.Time {
	var wake time.Time
	consider := func(at time.Time) {
		if at.After(e.now) {
			wake = earliest(wake, at)
		}
	}
	for _, t := range s.Tracks {
		switch t.verdict.Health {
		case detectors.Healthy:
			consider(t.recovered(e.options.Graces))
		case detectors.Faulty:
			consider(t.due(e.options.Graces))
			consider(t.verdict.Expires)
			consider(t.rewordAt)
		}
	}
	return wake
}
