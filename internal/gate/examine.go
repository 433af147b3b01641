package gate

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/watcherd/watcherd/internal/engine"
	"github.com/watcherd/watcherd/model"
)

// falseFailure is a fault of the command, and not of the resource.
const falseFailure = "false-failure"

// examine says how each selected resource stands, and returns their findings with the causes among all.
func (j *judge) examine(selected, all []engine.Status) ([]Item, []model.Finding) {
	var items []Item
	var faults []engine.Fault
	// open holds the findings that count, and whether each is definite.
	open := map[string]bool{}
	for _, s := range selected {
		item, own := j.describe(s)
		for _, fault := range own {
			open[fault.Finding.ID] = fault.Finding.State == model.Firing
		}
		if faults = append(faults, own...); item.Detail != "" {
			items = append(items, item)
		}
	}
	broken := map[string]bool{}
	for i, fault := range faults {
		// A symptom waits for its cause, which may yet heal, unless another cause is definite.
		pending := slices.ContainsFunc(fault.Causes, func(id string) bool { definite, counts := open[id]; return counts && !definite })
		if pending && !j.lastLook && !slices.ContainsFunc(fault.Causes, func(id string) bool { return open[id] }) {
			faults[i].Finding.State = model.Pending
		}
		broken[fault.Finding.Resource] = broken[fault.Finding.Resource] || faults[i].Finding.State == model.Firing
	}
	for i := range items {
		item := &items[i]
		item.For = j.held(fmt.Sprint("item ", item.Resource.ID, " ", item.State))
		if item.State == Waiting && broken[item.Resource.ID] {
			item.State = Broken
		}
	}
	return items, link(faults, all)
}

// describe returns an item with no detail for a resource that has nothing to verify.
func (j *judge) describe(s engine.Status) (Item, []engine.Fault) {
	r := s.Resource
	was, existed := j.claims.before[r.ID]
	item := Item{Resource: r, Changed: j.claims.changed[r.ID]}
	item.Created = item.Changed && !existed
	// The deploy answers for these in full. Its neighbours need only be free of faults.
	own := j.claims.claimed[r.ID] || j.Selection.namesByID(r)
	j.noteRelapse(r)

	faults := slices.Clone(s.Faults)
	if rollout := r.Rollout; s.Standing == engine.Healthy && unfinished(r) && !j.checking && (own || j.run == nil || rollout.Ready == 0) {
		faults = append(faults, j.shortfall(r))
	}
	var notes []string
	faults = slices.DeleteFunc(faults, func(fault engine.Fault) bool {
		// A Service that this deploy made or applied, and that selects nothing, is not meant.
		note := fault.Finding.Severity == model.Info && (!own || r.Pool == nil)
		if note {
			notes = append(notes, fault.Finding.Summary)
		}
		return note
	})
	for i := range faults {
		faults[i].Finding = j.weigh(r, faults[i])
	}

	switch {
	case len(faults) > 0 && faults[0].Finding.Detector == falseFailure:
		item.State, item.Detail = Verified, faults[0].Finding.Summary
	case len(faults) > 0:
		item.State, item.Detail = Waiting, shortOf(r, faults[0].Finding)
	case len(notes) > 0 && r.Rollout != nil && r.Rollout.Pinned:
		item.State, item.Detail = Verified, notes[0]
	case len(notes) > 0:
		item.State, item.Detail = Skipped, notes[0]+", which may be meant"
	case underWay(s) && (own || j.run == nil) && !j.checking:
		item.State, item.Detail = Waiting, s.Why
	case s.Standing == engine.Deliberate:
		item.State, item.Detail = Skipped, s.Why
	case s.Standing == engine.Unknown && r.Parts != nil && r.Parts.Settling:
		item.State, item.Detail = Waiting, s.Why
	case s.Standing == engine.Unknown:
		item.State, item.Detail = Unknown, s.Why
	default:
		item.State, item.Detail = evidence(r)
	}

	didNotWork := was.Standing == engine.Faulty || was.Standing == engine.Unknown || existed && unfinished(was.Resource)
	if j.IgnoreExisting && didNotWork && !item.Changed && (item.State == Waiting || item.State == Unknown) {
		item.State = Excused
		return item, nil
	}
	return item, faults
}

// shortOf says what is still missing. A finding's words are for a fault that has
// lasted, and would alarm whoever watches a healthy rollout begin.
func shortOf(r *model.Resource, f model.Finding) string {
	if !unfinished(r) {
		if r.Pool != nil && r.Pool.Problem == nil {
			return f.Summary
		}
		return f.Summary + " (" + f.Cause.Message + ")"
	}
	text := readiness(r.Rollout)
	if older := r.Rollout.Older; len(older) > 0 {
		text += ", and " + label(older[0]) + " still serves"
	}
	if problem := r.Rollout.Problem; problem != nil {
		text += " (" + problem.Message + ")"
	}
	return text
}

func label(v model.Version) string { return cmp.Or(v.Label, v.ID) }

func readiness(rollout *model.Rollout) string {
	return fmt.Sprintf("%s has %d of %d ready", label(rollout.Wanted), rollout.Ready, rollout.Desired)
}

func unfinished(r *model.Resource) bool {
	return r.Rollout != nil && !r.Rollout.Complete && !r.Rollout.Pinned && !r.Rollout.RolledBack
}

// underWay is false for a resource that is deliberate for another reason too, such as having opted out.
func underWay(s engine.Status) bool {
	return s.Standing == engine.Deliberate && s.Resource.UnderWay && s.Why == s.Resource.Deliberate
}

// shortfall is the fault of a version that once served and now does not in full.
// The daemon takes that for churn. To a deploy it is the pod that was ready for a moment.
func (j *judge) shortfall(r *model.Resource) engine.Fault {
	rollout := r.Rollout
	problem := cmp.Or(rollout.Problem, &model.Problem{Code: "NotReady", Message: "not every instance is ready"})
	return engine.Fault{Class: problem.Class, Finding: model.Finding{
		ID: findingID(r.ID), Detector: "failed-rollout", Resource: r.ID, State: model.Pending, Severity: model.Warning,
		Summary: r.Kind + " " + r.Name + ": " + readiness(rollout),
		Cause:   model.Cause{Code: problem.Code, Message: problem.Message}, Fix: cmp.Or(problem.Fix, r.Inspect),
		Change: r.LastWrite, Since: j.began.UTC(), Labels: r.Labels, Tags: r.Tags, Link: r.Link,
	}}
}

func (j *judge) noteRelapse(r *model.Resource) {
	now, was := r.Rollout, j.served[r.ID]
	switch {
	case now == nil || j.run != nil && !j.claims.claimed[r.ID]:
	case now.Complete:
		j.served[r.ID] = now
	case was != nil && was.Wanted.ID == now.Wanted.ID && was.Desired == now.Desired && now.Problem != nil:
		j.relapsed = true
	}
}

// weigh makes a finding fire once its evidence is definite and has lasted.
func (j *judge) weigh(r *model.Resource, fault engine.Fault) model.Finding {
	f := fault.Finding
	f.State = model.Pending
	if f.Severity == model.Info {
		f.Severity = model.Warning
	}
	// No retry will mend the failure of this run.
	definite := fault.Class == model.Definite || f.Detector == falseFailure
	fires := definite && (j.held("definite "+r.ID+" "+f.Detector) >= j.hold() || j.lastLook)
	if f.Detector == "empty-backend-pool" && !definite && leftEmpty(r) && len(fault.Causes) == 0 && !j.checking {
		fires = j.held("empty "+r.ID) >= j.Settle
		if r.Pool.Problem == nil {
			f.Cause = model.Cause{Code: "LeftEmpty", Message: "the deploy has ended, and nothing has filled it"}
			if r.Parts != nil && r.Parts.IgnoredByParent != "" {
				f.Cause.Message += "; " + r.Parts.IgnoredByParent
			}
		}
	}
	if fires {
		f.State, f.FiredAt = model.Firing, j.Now().UTC()
	}
	return f
}

func leftEmpty(r *model.Resource) bool {
	return r.Pool.Members == 0 && !r.Pool.Starting && (r.Parts == nil || !r.Parts.Settling)
}

// evidence says what shows that a resource with no fault works.
func evidence(r *model.Resource) (State, string) {
	var seen []string
	if rollout := r.Rollout; rollout != nil {
		version := label(rollout.Wanted)
		if r.Kind == helmReleaseKind {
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
	}
	return Skipped, ""
}
