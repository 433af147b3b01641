package engine

import (
	"slices"

	"github.com/watcherd/watcherd/model"
)

// Conclude turns the last assessment into findings, with their roots and incidents.
// A root fires with any of its symptoms, as in the daemon. A root that is not
// selected is added to explain its symptoms, and never fires without one.
// Only [Engine.LogRequest] may be called afterwards.
func (e *Engine) Conclude(assessments []Assessment) []model.Finding {
	faults := countedFaults(assessments)
	listed, firing := map[*track]bool{}, map[*track]bool{}
	for _, fault := range faults {
		listed[fault.track], firing[fault.track] = true, fault.firing()
	}
	roots := make([]*track, len(faults))
	for i, fault := range faults {
		roots[i] = e.deepestCause(fault.track, firing)
	}
	for i, root := range roots {
		if !listed[root] {
			listed[root], faults = true, append(faults, &Fault{Finding: e.describe(root), track: root})
		}
		firing[root] = firing[root] || faults[i].firing()
		// The daemon's own lifecycle groups them, as it would if all were due.
		if !root.firing() {
			e.fire(root, nil)
		}
		if symptom := faults[i].track; !symptom.firing() {
			e.fire(symptom, root)
		}
	}
	var findings []model.Finding
	e.concluded = map[string]model.LogRequest{}
	for _, fault := range faults {
		f, grouped := fault.Finding, fault.track.Finding
		f.CausedBy, f.Shared = grouped.CausedBy, grouped.Shared
		if firing[fault.track] {
			f.State, f.FiredAt, f.Incident = model.Firing, grouped.FiredAt, grouped.Incident
		}
		findings, e.concluded[f.ID] = append(findings, f), fault.track.logRequest()
	}
	return findings
}

// deepestCause follows a fault's causes to their end. Each step goes to the
// nearest cause that fires, or else to the nearest.
func (e *Engine) deepestCause(t *track, firing map[*track]bool) *track {
	visited := map[*track]bool{}
	for {
		visited[t] = true
		causes := slices.DeleteFunc(e.faultyCauses(t), func(cause *track) bool { return visited[cause] })
		if len(causes) == 0 {
			return t
		}
		t = causes[max(slices.IndexFunc(causes, func(cause *track) bool { return firing[cause] }), 0)]
	}
}
