package engine

import (
	"cmp"
	"slices"
	"time"

	"github.com/watcherd/watcherd/model"
)

// byTime holds tracks in order of some moment of theirs, so that no step need walk them all.
type byTime []dated

type dated struct {
	at time.Time
	*track
}

func compareDated(a, b dated) int {
	if order := a.at.Compare(b.at); order != 0 {
		return order
	}
	return cmp.Or(cmp.Compare(a.subject.key, b.subject.key), cmp.Compare(a.family, b.family))
}

// with returns the list with the entry, or without it.
func (list byTime) with(entry dated, present bool) byTime {
	switch i, found := slices.BinarySearchFunc(list, entry, compareDated); {
	case present && !found:
		return slices.Insert(list, i, entry)
	case !present && found && i == 0:
		// The oldest go first in a mass recovery, and this moves nothing.
		list[0] = dated{}
		return list[1:]
	case !present && found:
		return slices.Delete(list, i, i+1)
	}
	return list
}

// between includes both ends.
func (list byTime) between(from, to time.Time) byTime {
	position := func(at time.Time) int {
		i, _ := slices.BinarySearchFunc(list, at, func(entry dated, at time.Time) int { return entry.at.Compare(at) })
		return i
	}
	start := position(from)
	return list[start:max(start, position(to.Add(time.Nanosecond)))]
}

// tracks returns a copy, which stays as it is while the list changes.
func (list byTime) tracks() []*track {
	tracks := make([]*track, len(list))
	for i, entry := range list {
		tracks[i] = entry.track
	}
	return tracks
}

// lists holds a list for each key that has any track.
type lists[K comparable] map[K]byTime

func (l lists[K]) set(key K, entry dated, present bool) {
	if l[key] = l[key].with(entry, present); len(l[key]) == 0 {
		delete(l, key)
	}
}

// setFinding is the only way to change what a track is indexed by.
func (e *Engine) setFinding(t *track, next model.Finding) {
	e.index(t, false)
	if t.Finding = next; t.firing() && t.faulty() {
		t.Evidence = e.evidenceOf(t)
	}
	e.index(t, true)
}

func (e *Engine) index(t *track, present bool) {
	f := t.Finding
	if f.Change != nil && f.State != model.Resolved {
		e.blamed = e.blamed.with(dated{f.Change.Time, t}, present)
	}
	if !t.firing() {
		return
	}
	entry, target := dated{t.Began, t}, e.incidents[f.Incident]
	target.members = target.members.with(entry, present)
	if present {
		e.firing[f.ID] = t
		target.severities[f.Severity]++
	} else {
		delete(e.firing, f.ID)
		target.severities[f.Severity]--
	}
	if f.CausedBy != "" {
		e.symptoms.set(f.CausedBy, entry, present)
	}
	for _, evidence := range t.Evidence {
		e.sharing.set(evidenceKey{t.subject.Scope, evidence}, entry, present)
	}
}
