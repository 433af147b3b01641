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
	members map[*track]struct{}
	// heir is where the last member to leave went.
	heir string
	// rootLeft is set once the root has gone to another incident, until the next review.
	rootLeft bool
}

func (i *incident) sortedMembers() []*track {
	return slices.SortedFunc(maps.Keys(i.members), byAge)
}

// admit gives a finding that is about to fire its incident.
func (e *Engine) admit(t *track, root *track) {
	var home *incident
	recurred := e.recurrence(t.subject)
	if root == nil {
		home = cmp.Or(e.incidentOfSymptoms(t), e.incidentOfOutage(t), recurred)
	}
	if root == nil {
		if leader := e.leaderFor(t); leader != nil && (home == nil || home.ID == leader.Finding.Incident && !e.explains(t, leader)) {
			root, t.Alike = leader, true
		}
	}
	if root != nil {
		t.Finding.CausedBy, home = root.Finding.ID, e.incidents[root.Finding.Incident]
	}
	if home == nil {
		home = &incident{members: map[*track]struct{}{}}
		home.ID, home.OpenedAt = digest("incident", t.Finding.ID), e.now
		e.incidents[home.ID] = home
	}
	t.Finding.Incident, t.Recurred = home.ID, home == recurred
	home.members[t] = struct{}{}
	e.lead(t)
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
			if symptom == t || !symptom.causes || !symptom.firing() || e.firing[symptom.Finding.CausedBy] != nil && !symptom.Alike {
				continue
			}
			if s != t.subject && !e.mayExplain(t, symptom) {
				continue
			}
			if home := e.incidents[symptom.Finding.Incident]; oldest == nil || home.OpenedAt.Before(oldest.OpenedAt) {
				oldest = home
			}
		}
	}
	return oldest
}

// incidentOfOutage returns the incident of a scope that holds t's, or lies within
// it. A subscription and its activity log go dark together, and that is one alert.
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

// recurrence returns the incident that the subject's last fault was in, if that was recent.
func (e *Engine) recurrence(s *subject) *incident {
	last := e.incidents[s.Last.Incident]
	if last != nil && last.MergedInto != "" {
		last = e.incidents[last.MergedInto]
	}
	if last == nil || last.MergedInto != "" || e.now.Sub(s.Last.ResolvedAt) > e.options.Graces.Recurrence {
		return nil
	}
	if s.Last.WasSymptom && len(last.members) > 0 {
		// That incident's root still fires and does not explain this, so this is news.
		return nil
	}
	return last
}

func (e *Engine) move(t *track, from, to string) {
	if from == to {
		return
	}
	delete(e.incidents[from].members, t)
	e.incidents[from].heir = to
	e.incidents[from].rootLeft = e.incidents[from].rootLeft || e.incidents[from].Root == t.Finding.ID
	e.incidents[to].members[t] = struct{}{}
	e.output.unreviewed.add(from)
}

// dismiss takes a resolved finding out of its incident.
func (e *Engine) dismiss(t *track) {
	home := e.incidents[t.Finding.Incident]
	delete(home.members, t)
	home.heir = ""
	if t.Finding.CausedBy != "" {
		return
	}
	for member := range home.members {
		if member.Finding.CausedBy == t.Finding.ID {
			e.unsettled.add(member.subject.key)
		}
	}
}

// reviewIncidents brings each incident whose findings changed up to date.
func (e *Engine) reviewIncidents() {
	for _, id := range e.output.unreviewed.take() {
		i := e.incidents[id]
		if len(i.members) > 0 {
			i.review()
		} else if i.ResolvedAt.IsZero() {
			i.ResolvedAt, i.MergedInto = e.now, i.heir
		}
		e.output.incidents[id] = i.Incident
	}
}

func (i *incident) review() {
	i.ResolvedAt, i.Severity = time.Time{}, ""
	var root *track
	for member := range i.members {
		f := &member.Finding
		if f.Severity.Rank() > i.Severity.Rank() {
			i.Severity = f.Severity
		}
		if f.CausedBy == "" && (root == nil || f.ID == i.Root || root.Finding.ID != i.Root && before(member, root)) {
			root = member
		}
	}
	if root == nil && i.rootLeft {
		root = i.sortedMembers()[0]
	}
	if i.rootLeft = false; root != nil {
		i.Root = root.Finding.ID
	}
}
