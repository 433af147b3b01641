package engine

import (
	"slices"

	"github.com/watcherd/watcherd/detectors"
	"github.com/watcherd/watcherd/model"
)

// judge runs the detectors on a subject and moves its tracks' clocks. It tells nobody.
func (e *Engine) judge(s *subject) {
	e.output.subjects.add(s.key)
	e.unsettled.add(s.key)
	switch {
	case e.stopped(s.Scope):
		e.judgeAll(s, detectors.Healthy)
		s.Memory.Filled, s.Memory.Connected = false, false
	case !e.visible(s):
		e.judgeAll(s, detectors.Unknown)
	case s.gone:
		e.bury(s)
	default:
		in := e.input(s)
		s.Memory = detectors.Remember(in)
		in.Memory = s.Memory
		if r := s.resource; r.Deliberate != "" || r.Ignored || !s.isScope() && e.options.Watch != nil && !e.options.Watch(r) {
			e.judgeAll(s, detectors.Healthy)
		} else {
			e.detect(s, in)
		}
		s.afterGap = false
	}
}

// stopped reports whether what the scope runs on was stopped on purpose.
func (e *Engine) stopped(scopeID string) bool {
	hosts := e.graph.hosts[scopeID]
	for host := range hosts {
		if e.subjects[host].resource.Deliberate == "" {
			return false
		}
	}
	return len(hosts) > 0
}

// visible reports whether what is known of the subject is present and complete.
func (e *Engine) visible(s *subject) bool {
	if s.isScope() {
		return s.resource != nil || s.gone
	}
	sc := e.scope(s.Scope)
	if !sc.readable() || slices.Contains(sc.unlisted, s.Kind) {
		return false
	}
	return s.gone || s.resource != nil && (s.resource.Unknown == "" || s.resource.Deliberate != "" || s.resource.Ignored)
}

func (e *Engine) input(s *subject) detectors.Input {
	in := detectors.Input{
		Resource:      s.resource,
		Memory:        s.Memory,
		AfterGap:      s.afterGap,
		EventLifetime: e.options.Graces.Event,
		Now:           e.now,
	}
	if s.isScope() {
		in.Unreadable = e.scope(s.Scope).unreadable
		return in
	}
	in.Changes, in.Deployments = e.journal.changesOf(s.resource), e.journal.deployments
	in.PartChanges = e.journal.changes[partsKey(s.key)]
	for _, id := range clusterOf(s.resource) {
		if cluster := e.subjects[id]; cluster != nil && cluster.resource != nil && e.visible(cluster) {
			in.Cluster = cluster.resource
		} else if sc := e.scopes[id]; sc != nil && (!sc.readable() || cluster != nil && !cluster.gone) {
			in.Cluster = &model.Resource{ID: id, Unknown: "the cluster cannot be read"}
		}
	}
	return in
}

func (e *Engine) detect(s *subject, in detectors.Input) {
	for _, f := range e.families {
		var name string
		var verdict detectors.Verdict
		for _, detector := range f.detectors {
			if v := detector.Judge(in); v.Health > verdict.Health {
				name, verdict = detector.Name, v
			}
		}
		t := s.Tracks[f.name]
		if t == nil && verdict.Health == detectors.Faulty {
			t = e.openTrack(s, f, in)
			if in.AfterGap && !verdict.Since.IsZero() {
				t.Began = verdict.Since
			}
		}
		if t != nil {
			e.hear(t, name, verdict)
		}
		in.Troubled = in.Troubled || verdict.Health == detectors.Faulty
	}
}

func (e *Engine) judgeAll(s *subject, health detectors.Health) {
	for _, t := range s.Tracks {
		e.hear(t, "", detectors.Verdict{Health: health})
	}
}

func (e *Engine) hear(t *track, detector string, verdict detectors.Verdict) {
	if verdict.Health != t.verdict.Health || verdict.Severity != t.verdict.Severity {
		e.unsettleDependents(t.subject)
	}
	t.hear(e.now, detector, verdict)
}

// bury ends the findings of a resource that is gone. Its last incident is kept
// for a while, in case it is made again with the same fault.
func (e *Engine) bury(s *subject) {
	for _, t := range e.tracksOf(s) {
		e.closeTrack(t)
	}
	s.Memory = detectors.Memory{}
	if s.Last.Incident == "" {
		e.forget(s)
	}
}

func (e *Engine) forget(s *subject) {
	e.timers.set(s, e.nextWake(s))
	delete(e.scope(s.Scope).members, s.key)
	delete(e.subjects, s.key)
	if s.stored != 0 {
		e.output.forgotten.add(s.key)
	}
}

// tracksOf returns the subject's tracks in order of precedence.
func (e *Engine) tracksOf(s *subject) []*track {
	if len(s.Tracks) == 0 {
		return nil
	}
	var tracks []*track
	for _, f := range e.families {
		if t := s.Tracks[f.name]; t != nil {
			tracks = append(tracks, t)
		}
	}
	return tracks
}
