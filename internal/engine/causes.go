package engine

import (
	"cmp"
	"slices"

	"github.com/watcherd/watcherd/model"
)

// findRoot returns the firing fault at the root of t's, if there is one, and
// whether a cause is still within its own grace.
func (e *Engine) findRoot(t *track) (root *track, waiting bool) {
	for _, cause := range e.possibleCauses(t) {
		if !cause.firing() {
			waiting = waiting || cause.faulty() && cause.verdict.Severity != model.Info && !cause.verdict.Relapse
			continue
		}
		if cause.Finding.Severity == model.Info {
			continue
		}
		// The nearest cause wins, unless the finding already has one of the others as its root.
		if top := e.rootOf(cause); top != t && (root == nil || top.Finding.ID == t.Finding.CausedBy) {
			root = top
		}
	}
	return root, waiting
}

// possibleCauses returns the faults that would explain t's, the nearest first.
func (e *Engine) possibleCauses(t *track) []*track {
	if t.subject.isScope() || !t.causes {
		return nil
	}
	var causes []*track
	for _, own := range e.tracksOf(t.subject) {
		if own == t {
			break
		}
		causes = append(causes, own)
	}
	for _, s := range e.upstream(t.subject) {
		for _, cause := range e.tracksOf(s) {
			// A webhook that blocks its own pods depends on itself. The fault that began first is the cause.
			if !e.mayExplain(cause, t) || before(t, cause) && slices.Contains(e.upstream(s), t.subject) {
				continue
			}
			causes = append(causes, cause)
		}
	}
	return slices.DeleteFunc(causes, func(cause *track) bool { return !cause.causes })
}

// mayExplain keeps a finding about one write, which stays open for a day, from
// swallowing faults that began long before or after that write.
func (e *Engine) mayExplain(cause, t *track) bool {
	written := cause.verdict.Began
	if written.IsZero() || t.Onset.AfterGap {
		return true
	}
	lag := t.Began.Sub(written)
	return lag >= -e.options.Graces.Together && lag <= e.options.Graces.Recurrence
}

func before(a, b *track) bool { return byAge(a, b) < 0 }

func byAge(a, b *track) int {
	return cmp.Or(a.Began.Compare(b.Began), cmp.Compare(a.subject.key, b.subject.key), cmp.Compare(a.family, b.family))
}

// rootOf takes one step, since a finding's CausedBy always names a root.
func (e *Engine) rootOf(t *track) *track {
	return cmp.Or(e.firing[t.Finding.CausedBy], t)
}

// relink puts the next version of a firing finding under its present root, and
// reports whether that changed. A link stays while its root fires, even once a
// fix has removed the dependency.
func (e *Engine) relink(t *track, next *model.Finding) bool {
	root, _ := e.findRoot(t)
	switch {
	case root == nil && (next.CausedBy == "" || e.firing[next.CausedBy] != nil):
		return false
	case root == nil:
		next.CausedBy, t.Alike = "", false
		return true
	case root.Finding.ID == next.CausedBy:
		return false
	}
	from := next.Incident
	next.CausedBy, next.Incident, t.Alike = root.Finding.ID, root.Finding.Incident, false
	e.move(t, from, next.Incident)
	e.passFollowers(next.ID, from, root)
	return true
}

// passFollowers gives the symptoms of a finding that is no longer a root to the one that is.
func (e *Engine) passFollowers(oldRoot, incidentID string, root *track) {
	for _, member := range e.incidents[incidentID].sortedMembers() {
		if member.Finding.CausedBy != oldRoot || member == root {
			continue
		}
		e.move(member, incidentID, root.Finding.Incident)
		member.Finding.CausedBy, member.Finding.Incident = root.Finding.ID, root.Finding.Incident
		e.tell(member, model.EventUpdated)
	}
}

// likeness is what faults with no visible root must share to be one alert.
type likeness struct {
	detector, scope, code string
	info                  bool
}

func likenessOf(t *track) likeness {
	return likeness{t.Finding.Detector, t.subject.Scope, t.Finding.Cause.Code, t.Finding.Severity == model.Info}
}

// lead offers a firing root as the first of its like.
func (e *Engine) lead(t *track) {
	key := likenessOf(t)
	t.Led = t.Led || t.Finding.CausedBy == ""
	if t.Led && !slices.Contains(e.leaders[key], t) {
		e.leaders[key] = append(e.leaders[key], t)
	}
}

func leads(t *track, key likeness) bool {
	return t.firing() && likenessOf(t) == key
}

// leaderFor returns the first of the like faults that began together with t's.
func (e *Engine) leaderFor(t *track) *track {
	key := likenessOf(t)
	for _, leader := range e.leaders[key] {
		if leads(leader, key) && t.Began.Sub(leader.Began).Abs() <= e.options.Graces.Together {
			return e.rootOf(leader)
		}
	}
	return e.siblingFor(t)
}

// siblingFor returns the root of another fault that the same write made in the same parent.
func (e *Engine) siblingFor(t *track) *track {
	if !t.causes || t.Finding.Change == nil || t.Finding.Severity == model.Info {
		return nil
	}
	for _, key := range e.graph.readers[t.subject.resource.Parent].sorted() {
		for _, other := range e.tracksOf(e.subjects[key]) {
			if other != t && other.causes && other.firing() && other.Finding.Severity != model.Info && sameChange(other.Finding.Change, t.Finding.Change) {
				return e.rootOf(other)
			}
		}
	}
	return nil
}
