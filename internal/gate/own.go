package gate

import (
	"fmt"
	"slices"
	"strings"

	"github.com/watcherd/watcherd/internal/engine"
	"github.com/watcherd/watcherd/model"
)

// updateOwn is [impact.update] for a tool that says what it applied: that is affected, with what it owns or breaks.
func (im impact) updateOwn(statuses []engine.Status, open bool) {
	for _, s := range statuses {
		if im.written(s.Resource) {
			im.changed[s.Resource.ID] = true
		}
	}
	for _, o := range im.objects {
		if id := o.Resource.ID; o.State != NotJudged && (!o.Hook || im.changed[id]) {
			im.affected[id] = true
		}
	}
	writes := map[write]bool{}
	for _, s := range statuses {
		r := s.Resource
		if slices.ContainsFunc(r.Owners, func(o model.Owner) bool { return im.affected[o.ID] }) {
			im.affected[r.ID] = true
		}
		if im.affected[r.ID] && r.LastWrite != nil {
			writes[writeTo(s)] = true
		}
	}
	places, emptied := im.places(), im.placesOfDeleted(statuses)
	deletes := slices.ContainsFunc(im.objects, func(o Object) bool { return o.Deleted })
	for _, s := range statuses {
		r := s.Resource
		if !atFault(s) {
			continue
		}
		// An empty Service gives its workload's write as its own. A route's fault is found on its Service.
		blamed := r.Pool != nil && r.LastWrite != nil && writes[writeTo(s)]
		routedTo := r.Pool != nil && im.affectsAny(r.Pool.Routers)
		was, existed := im.before[r.ID]
		newly := existed && !atFault(was) && (blamed || !im.changed[r.ID])
		// What lost its pods or its backend has nothing left to point at. A workload may well crash by itself.
		afterDeletion := open && (deletes || emptied[placeOf(s)]) && (r.Condition == nil || !r.Condition.Routine)
		bereft := places[placeOf(s)] && r.Rollout == nil && (afterDeletion || r.Pool != nil || r.Endpoint != nil) &&
			!slices.ContainsFunc(r.DependsOn, func(id string) bool { return present(statuses, id) })
		if routedTo || im.misconfigured(r, was) || existed && blamed && nearlySelects(r) || newly && (bereft || im.affectsAny(r.DependsOn)) {
			im.affected[r.ID] = true
		}
	}
}

// misconfigured reports whether a workload fails in a way that one of the deploy's ConfigMaps or Secrets could explain.
// If it failed before, a new write may be the mend, and only the same write applied again counts.
func (im impact) misconfigured(r *model.Resource, was engine.Status) bool {
	return slices.ContainsFunc(configWrites(r), func(c model.ConfigWrite) bool {
		same := func(old model.ConfigWrite) bool {
			return old.Suspect && old.Write.Object == c.Write.Object && old.Write.Time.Equal(c.Write.Time)
		}
		return c.Suspect && im.affected[c.Write.Object] && (!atFault(was) || slices.ContainsFunc(configWrites(was.Resource), same))
	})
}

func configWrites(r *model.Resource) []model.ConfigWrite {
	if r.Origin == nil {
		return nil
	}
	return r.Origin.Configs
}

func (im impact) affectsAny(ids []string) bool {
	return slices.ContainsFunc(ids, func(id string) bool { return im.affected[id] })
}

// places are the namespaces of the deploy's objects.
func (im impact) places() map[string]bool {
	places := map[string]bool{}
	for _, o := range im.objects {
		places[placeOf(engine.Status{Scope: o.Scope, Resource: o.Resource})] = true
	}
	return places
}

// atFault leaves out what may be deliberate.
func atFault(s engine.Status) bool {
	return len(s.Faults) > 0 && s.Faults[0].Finding.Severity != model.Info
}

// write is the same for all that one caller wrote in one place and second.
type write struct {
	place, actor string
	second       int64
}

func writeTo(s engine.Status) write {
	return write{placeOf(s), s.Resource.LastWrite.Actor, s.Resource.LastWrite.Time.Unix()}
}

// others has notes on what does not work beside the deploy, and on what someone else wrote meanwhile.
func (v *verifier) others(statuses []engine.Status) (notes []string) {
	if len(v.impact.objects) == 0 {
		return nil
	}
	places, own := v.impact.places(), map[string]bool{}
	for _, o := range v.impact.objects {
		own[o.Resource.ID] = true
	}
	// A cause of the deploy's own faults is among the findings.
	for _, a := range v.assessments {
		for _, id := range a.Resource.DependsOn {
			own[id] = true
		}
	}
	var failing, working []string
	for _, s := range statuses {
		r := s.Resource
		title, faulty := r.Title(), atFault(s) && (r.Condition == nil || !r.Condition.Routine)
		switch {
		case own[r.ID] || v.impact.affected[r.ID] || v.Selection.names(s):
		case faulty && places[placeOf(s)]:
			what := strings.TrimPrefix(whatIsMissing(r, s.Faults[0].Finding), title)
			notes = append(notes, title+" is not this deploy's, and does not count: "+strings.TrimLeft(what, ": "))
		case !v.impact.changed[r.ID] || r.LastWrite == nil:
		case faulty:
			failing = append(failing, title+" (not working)")
		default:
			working = append(working, title)
		}
	}
	if more := len(notes) - mostNamed; more > 0 {
		notes = append(notes[:mostNamed], fmt.Sprintf("and %d more like those", more))
	}
	if written := append(failing, working...); len(written) > 0 {
		notes = append(notes, "written meanwhile, and not this deploy's: "+some(written, mostNamed))
	}
	return notes
}
