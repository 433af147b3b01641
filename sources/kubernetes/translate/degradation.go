package translate

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/watcherd/watcherd/model"
)

// instances are the pods of a workload's wanted version.
type instances struct {
	// owner is the pods' own: a ReplicaSet, not its Deployment.
	owner ref
	pods  pods
	// refused is why the API server does not let the owner make more.
	refused diagnosis
}

// degradation returns the facet for pods that fail and what may be to blame, or nil if none fails.
func (v *view) degradation(in instances, desired int) (*model.Degradation, []ref) {
	if in.owner.name == "" {
		return nil, nil
	}
	d := &model.Degradation{Serving: in.pods.count((*pod).serving), Desired: desired}
	v.addCrashes(in.owner, d)
	if evictions, until := v.repeatedEvictions(in.owner); evictions != nil && (d.Unsure || until.time().After(d.CrashesUntil)) {
		d.Crashes, d.CrashesUntil, d.Unsure = evictions, until.time(), false
	}

	var why diagnosis
	if stuck := in.pods.where(v.isMissed); len(stuck) > 0 && d.Serving < desired {
		longest := slices.MinFunc(stuck, func(a, b cohort) int {
			return cmp.Or(cmp.Compare(a.is.waitingSince(), b.is.waitingSince()), compareRefs(a.ref, b.ref))
		})
		d.Progress = model.Progress{Goal: fmt.Sprint(longest.name, " ", longest.is.created), Step: int64(longest.is.stage)}
		if longest.is.stage == stageCreated || longest.is.wasReady {
			d.StalledSince = longest.is.waitingSince().time()
		}
		switch why = v.diagnoseOwned(in.owner, stuck); {
		case isRejection(why.problem.Code):
			// One such pod follows another, so they are timed together.
			d.Progress.Goal = "a pod that stays"
		case !why.definite():
			why = v.diagnosePod(longest.found)
		}
	}
	why = why.or(in.refused)
	if d.Problem = why.problem; d.Problem == nil && d.Crashes == nil {
		return nil, nil
	}
	if d.Serving == 0 && len(in.pods) > 0 {
		d.Pooled = v.selectedByAService(in.owner.namespace, slices.MinFunc(in.pods, compareNewest).is.labels())
	}
	return d, why.causes
}

// isMissed reports whether a pod should serve and does not.
func (v *view) isMissed(p *pod) bool {
	if p.spare() || p.serving() || v.onLeavingNode(p) {
		return false
	}
	// Only a ReplicaSet replaces a pod before it is gone, and on a dead node it never is.
	return p.unready() || p.terminating() && p.owner().kind != kindReplicaSet && v.onDeadNode(p)
}

// operated reports whether an operator runs the pod with no workload between, as Strimzi and CloudNativePG do.
func (p *pod) operated() bool { return isCustom(p.owner().kind) && !p.finite() && !p.finished }

func isCustom(key string) bool { return kindName(key) != key }

// withOperatedPods adds an owner's own pods to its resource, which is nil if its status says nothing or cannot be read.
func (v *view) withOperatedPods(owner ref, r *model.Resource) *model.Resource {
	if !isCustom(owner.kind) || !v.store.mentioned(owner) {
		return r
	}
	own := v.podsOf(owner).where((*pod).operated)
	if len(own) == 0 && !v.withheld(kindPod) {
		return r
	}
	if r == nil {
		var m meta
		if c, ok := get[*custom](v, owner); ok {
			m = c.meta
		}
		r = v.resource(owner, m)
	}
	v.doubt(r, kindPod)
	var causes []ref
	r.Degradation, causes = v.degradation(instances{owner: owner, pods: own}, own.size())
	r.DependsOn = append(r.DependsOn, v.ids(causes)...)
	return r
}
