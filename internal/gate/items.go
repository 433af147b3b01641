package gate

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/watcherd/watcherd/internal/engine"
	"github.com/watcherd/watcherd/model"
)

// expect says what is asked of a selected resource. What the command affected, or a flag
// named by id, must work in full. Their neighbours need only be free of faults.
func (v *verifier) expect(s engine.Status) engine.Expectation {
	r := s.Resource
	own := v.impact.affected[r.ID] || v.Selection.namesByID(r)
	was, existed := v.impact.before[r.ID]
	didNotWork := was.Standing == engine.Faulty || was.Standing == engine.Unknown || existed && engine.Unfinished(was.Resource)
	return v.withDemands(s, engine.Expectation{
		InUse: own && !v.mayBeIdle(s), Complete: own || v.run == nil,
		Excused: v.IgnoreExisting && didNotWork && !v.impact.changed[r.ID] && !falselyFailed(s),
	})
}

// mayBeIdle reports whether an empty Service that the daemon would only note is likely a spare, such as
// a preview slot: it nearly selects what another one serves, or the deploy has a Service with members.
func (v *verifier) mayBeIdle(s engine.Status) bool {
	r := s.Resource
	if r.Pool == nil || len(s.Faults) == 0 || r.Labels[model.LabelNamespace] == "" || v.Selection.namesByID(r) {
		return false
	}
	return nearlySelects(r) || slices.ContainsFunc(v.engine.Resources(), func(other *model.Resource) bool {
		return other.ID != r.ID && v.impact.affected[other.ID] && other.Pool != nil && (other.Pool.Usable > 0 || other.Pool.Starting)
	})
}

func nearlySelects(r *model.Resource) bool {
	return r.Pool != nil && r.Pool.Problem != nil && r.Pool.Problem.Code == "SelectorMismatch"
}

// mayYetBeIdle is true while the pods that would show a Service to be a spare, and no typo, are still starting.
func (v *verifier) mayYetBeIdle(r *model.Resource) bool {
	return nearlySelects(r) && r.Pool.Problem.Class != model.Definite && !v.final && slices.ContainsFunc(v.assessments, func(a engine.Assessment) bool {
		return a.Complete && engine.Unfinished(a.Resource) && a.Resource.Rollout.Ready == 0
	})
}

func falselyFailed(s engine.Status) bool { return len(s.Faults) > 0 && s.Faults[0].OfCommand() }

type itemState struct {
	id    string
	state State
}

// items lists the assessed resources, but for those that have nothing to verify.
func (v *verifier) items(now time.Time) []Item {
	var items []Item
	since := map[itemState]time.Time{}
	for _, a := range v.assessments {
		r := a.Resource
		v.noteRelapse(r)
		_, existed := v.impact.before[r.ID]
		item := Item{Resource: r, Changed: v.impact.changed[r.ID]}
		item.Created = item.Changed && !existed
		if item.State, item.Detail = describe(a); item.Detail == "" {
			continue
		}
		if a.Excused && (item.State == Waiting || item.State == Unknown) {
			item.State = Excused
		}
		if item.State == Unknown && v.unlisted(a.Scope, r) {
			item.State, item.Detail = NotJudged, cannotBeListed
		}
		key := itemState{r.ID, item.State}
		since[key] = cmp.Or(v.stateSince[key], now)
		item.For = now.Sub(since[key])
		if item.State == Waiting && a.Firing() && !v.mayYetBeIdle(r) {
			item.State = Broken
		}
		items = append(items, item)
	}
	v.stateSince = since
	return items
}

// describe gives an item's state and detail. A resource with a fault is Waiting, even if that has fired.
func describe(a engine.Assessment) (State, string) {
	switch r := a.Resource; {
	case falselyFailed(a.Status):
		return Verified, a.Faults[0].Finding.Summary
	case len(a.Faults) > 0:
		return Waiting, whatIsMissing(r, a.Faults[0].Finding)
	case len(a.Notes) > 0 && r.Rollout != nil && r.Rollout.Pinned:
		return Verified, a.Notes[0].Summary
	case len(a.Notes) > 0:
		return Skipped, a.Notes[0].Summary + ", which may be meant"
	case a.Standing == engine.InProgress, a.Standing == engine.Unknown && r.Parts != nil && r.Parts.Settling:
		return Waiting, a.Why
	case a.Standing == engine.Deliberate:
		return Skipped, a.Why
	case a.Standing == engine.Unknown:
		return Unknown, a.Why
	}
	return evidence(a.Resource)
}

// whatIsMissing describes a resource that is waited for. It avoids the finding's summary,
// which is written for a lasting fault and would be alarming at the start of a healthy rollout.
func whatIsMissing(r *model.Resource, f model.Finding) string {
	if !engine.Unfinished(r) {
		if r.Pool != nil && r.Pool.Problem == nil {
			return f.Summary
		}
		return f.Summary + " (" + f.Cause.Message + ")"
	}
	text := engine.Readiness(r.Rollout)
	if older := r.Rollout.Older; len(older) > 0 {
		text += ", and " + label(older[0]) + " still serves"
	}
	if problem := r.Rollout.Problem; problem != nil {
		text += " (" + problem.Message + ")"
	}
	return text
}

func label(v model.Version) string { return cmp.Or(v.Label, v.ID) }

func (v *verifier) noteRelapse(r *model.Resource) {
	now, was := r.Rollout, v.served[r.ID]
	switch {
	case now == nil || v.run != nil && !v.impact.affected[r.ID]:
	case now.Complete:
		v.served[r.ID] = now
	case was != nil && was.Wanted.ID == now.Wanted.ID && was.Desired == now.Desired && now.Problem != nil:
		v.relapsed = true
	}
}

// evidence says what shows that a resource with no fault works.
func evidence(r *model.Resource) (State, string) {
	var seen []string
	if rollout := r.Rollout; rollout != nil {
		version := label(rollout.Wanted)
		if r.ReleaseRecord {
			seen = append(seen, version+" is deployed")
		} else {
			seen = append(seen, fmt.Sprintf("%s serves, %d of %d ready", version, rollout.Ready, rollout.Desired))
		}
	}
	if pool := r.Pool; pool != nil && pool.Usable > 0 {
		seen = append(seen, fmt.Sprintf("%d of %d members usable", pool.Usable, pool.Members))
	}
	if endpoint := r.Endpoint; endpoint != nil && endpoint.Usable {
		seen = append(seen, cmp.Or(endpoint.State, "usable"))
	}
	if nodes := r.Nodes; nodes != nil && nodes.Cluster != "" {
		seen = append(seen, "no node is reported missing")
	}
	switch {
	case len(seen) > 0:
		return Verified, strings.Join(seen, "; ")
	case r.Pool != nil:
		return Skipped, "empty, and nothing is known to need it"
	case r.Endpoint != nil:
		return Skipped, "it has no address, and may not be meant to"
	case r.Parts != nil:
		return Verified, "provisioned"
	case r.Condition != nil && r.Condition.Unproven:
		return Skipped, "its last run is not known to have succeeded"
	case r.Condition != nil:
		return Verified, "its status reports no fault"
	}
	return Skipped, ""
}
