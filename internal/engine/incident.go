package engine

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/watcherd/watcherd/model"
)

// incident is a [model.Incident] with its firing findings.
type incident struct {
	model.Incident
	members byTime
	// severities counts the members.
	severities map[model.Severity]int
	// mergedInto is the incident that the last member to leave moved to.
	mergedInto string
	// rootLeft is set once the root has gone to another incident, until the next review.
	rootLeft bool
}

func newIncident() *incident { return &incident{severities: map[model.Severity]int{}} }

// assignIncident gives a finding that is about to fire its incident. If it joins one on
// shared evidence, it returns the fault that it shares that with.
func (e *Engine) assignIncident(t, root *track, next *model.Finding) (peer *track) {
	recurred := e.recurrence(t)
	if root != nil {
		t.becomeSymptom(root, next)
		t.Recurred = root.Finding.Incident == t.subject.last().Incident && e.resolvedRecently(t)
		return nil
	}
	target := cmp.Or(e.incidentOfSymptoms(t), e.incidentOfOutage(t))
	if peer, next.Shared = e.peerOf(t, target); peer == nil {
		peer, next.Shared = e.siblingOf(t, target)
	}
	if peer != nil {
		target = e.incidents[peer.Finding.Incident]
	}
	if target = cmp.Or(target, recurred); target == nil {
		target = newIncident()
		target.ID, target.OpenedAt = digest("incident", next.ID), e.now
		e.incidents[target.ID] = target
	}
	next.Incident, t.Recurred = target.ID, target.ID == t.subject.last().Incident && e.resolvedRecently(t) || target == recurred
	return peer
}

func (e *Engine) explains(cause, t *track) bool { return slices.Contains(e.possibleCauses(t), cause) }

// incidentOfSymptoms returns the oldest incident that a root which shows up late can take over.
func (e *Engine) incidentOfSymptoms(t *track) *incident {
	if !t.causes || t.Finding.Severity == model.Info {
		return nil
	}
	var oldest *incident
	for _, s := range append(e.downstream(t.subject), t.subject) {
		for _, symptom := range e.tracksOf(s) {
			if symptom == t || !symptom.causes || !symptom.firing() || symptom.endedBefore(t) || e.firing[symptom.Finding.CausedBy] != nil {
				continue
			}
			if s != t.subject && !e.mayExplain(t, symptom) {
				continue
			}
			if target := e.incidents[symptom.Finding.Incident]; oldest == nil || target.OpenedAt.Before(oldest.OpenedAt) {
				oldest = target
			}
		}
	}
	return oldest
}

// incidentOfOutage returns the incident of a scope that holds t's, or lies within it.
// A subscription and its activity log that become unreadable together are one alert.
func (e *Engine) incidentOfOutage(t *track) *incident {
	if !t.subject.isScope() {
		return nil
	}
	own := t.subject.Scope
	for _, id := range slices.Sorted(maps.Keys(e.scopes)) {
		other := e.subjects[scopeKey(id)]
		if other == nil || !strings.HasPrefix(id, own+"/") && !strings.HasPrefix(own, id+"/") {
			continue
		}
		// An old gap in a part of a scope must not hide the loss of all of it.
		if outage := other.Tracks[t.family]; outage != nil && outage.firing() && t.Began.Sub(outage.Began).Abs() <= e.options.Graces.Together {
			return e.incidents[outage.Finding.Incident]
		}
	}
	return nil
}

func (e *Engine) resolvedRecently(t *track) bool {
	return e.now.Sub(t.subject.last().ResolvedAt) <= t.graces.Recurrence
}

// recurrence returns the incident that the subject's last fault was in, if that
// was recent, and nothing says that this fault is another.
func (e *Engine) recurrence(t *track) *incident {
	s := t.subject
	last := e.incidents[s.last().Incident]
	if last != nil && last.MergedInto != "" {
		last = e.incidents[last.MergedInto]
	}
	if last == nil || last.MergedInto != "" || !e.resolvedRecently(t) {
		return nil
	}
	var same bool
	switch {
	case slices.ContainsFunc(e.tracksOf(s), func(own *track) bool { return own.firing() && own.Finding.Incident == last.ID }):
		same = true
	case s.last().Shared != model.Evidence{}:
		same = slices.Contains(e.evidenceOf(t), s.last().Shared)
	case len(last.members) > 0:
		// The incident is still open, and nothing in it explains this fault. So this is a new one.
	case s.last().WasSymptom:
		same = s.last().Root == s.key || slices.Contains(e.upstream(s), e.subjects[s.last().Root])
	default:
		same = true
	}
	if !same {
		return nil
	}
	return last
}

// move sets a firing finding's next version, which may be in another incident.
func (e *Engine) move(t *track, next model.Finding) {
	if from := e.incidents[t.Finding.Incident]; from.ID != next.Incident {
		from.mergedInto, from.rootLeft = next.Incident, from.rootLeft || from.Root == t.Finding.ID
		e.output.unreviewed.add(from.ID)
	}
	e.setFinding(t, next)
}

// releaseSymptoms has the symptoms of a resolved finding look for another root.
func (e *Engine) releaseSymptoms(t *track) {
	e.incidents[t.Finding.Incident].mergedInto = ""
	for _, symptom := range e.symptoms[t.Finding.ID] {
		e.toReview.add(symptom.subject.key)
	}
}

// reviewIncidents brings each incident whose findings changed up to date.
func (e *Engine) reviewIncidents() {
	for _, id := range e.output.unreviewed.take() {
		i := e.incidents[id]
		if len(i.members) > 0 {
			i.review(e.firing[i.Root])
		} else if i.ResolvedAt.IsZero() {
			i.ResolvedAt, i.MergedInto = e.now, i.mergedInto
		}
		e.output.incidents[id] = i.Incident
	}
}

// review keeps the root while it is one, and otherwise takes the oldest that is.
func (i *incident) review(root *track) {
	i.ResolvedAt = time.Time{}
	for _, severity := range []model.Severity{model.Info, model.Warning, model.Critical} {
		if i.severities[severity] > 0 {
			i.Severity = severity
		}
	}
	if root == nil || root.Finding.CausedBy != "" || root.Finding.Incident != i.ID {
		if oldest := slices.IndexFunc(i.members, func(member dated) bool { return member.Finding.CausedBy == "" }); oldest >= 0 {
			i.Root = i.members[oldest].Finding.ID
		} else if i.rootLeft {
			i.Root = i.members[0].Finding.ID
		}
	}
	i.rootLeft = false
}
