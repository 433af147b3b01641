package translate

import (
	"slices"

	"github.com/watcherd/watcherd/model"
)

// kindHelmRelease is Flux's kind, and the kind in the id of any Helm release.
const kindHelmRelease = "HelmRelease"

// judgeRelease judges a release by the Flux object that manages it, or else by Helm's own Secrets.
func judgeRelease(v *view, at ref) *model.Resource {
	if flux, ok := get[*fluxRelease](v, at); ok {
		return flux.judge(v, at)
	}
	if len(list[*fluxRelease](v, topic{indexManaged, at})) > 0 {
		return nil
	}
	return judgeHelmRelease(v, at)
}

// failedReleaseOf returns the workload's release, if that has failed and nobody has changed the workload since.
// A release that is only pending is no cause: it waits for the workload.
func (v *view) failedReleaseOf(w *workloadSpec) (ref, bool) {
	at := w.release
	if at.name == "" {
		return at, false
	}
	if managers := list[*fluxRelease](v, topic{indexManaged, at}); len(managers) > 0 {
		return managers[0].ref, managers[0].is.failed()
	}
	history := v.helmHistory(at)
	if len(history) == 0 {
		return at, false
	}
	latest := history[0]
	if done := latest.lastTouched(); done != 0 && latest.status != helmPendingRollback && w.write.at > done+automaticSeconds {
		return at, false
	}
	return at, latest.status == helmFailed || v.rolledBack(at, history)
}

// released is the workloads that a release installed.
type released []backer

func (v *view) releasedBy(release ref) released {
	var workloads released
	for _, w := range list[workload](v, topic{indexReleased, release}) {
		workloads = append(workloads, backer{w.ref, w.is.common(), w.is.assess(v, w.ref)})
	}
	return workloads
}

// unsettled returns the first workload that is still rolling out, or nil.
func (ws released) unsettled() *backer {
	for i, w := range ws {
		if !w.rollout.Complete && !w.rollout.Finished && w.idle == noIntent && w.deliberate == noIntent {
			return &ws[i]
		}
	}
	return nil
}

// changedBy reports whether a workload changed while the revision was under way. A later change is someone else's.
func (ws released) changedBy(r *helmRevision) bool {
	during := func(t instant) bool { return t >= r.created && (r.failedAt == 0 || t <= r.failedAt+automaticSeconds) }
	return r.created != 0 && slices.ContainsFunc(ws, func(w backer) bool {
		return during(w.spec.created) || during(w.asked) || slices.ContainsFunc(w.spec.writes, during)
	})
}

func (ws released) allIgnored() bool {
	return len(ws) > 0 && !slices.ContainsFunc(ws, func(w backer) bool { return !w.spec.ignored })
}
