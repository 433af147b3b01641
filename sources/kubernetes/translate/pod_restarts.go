package translate

import (
	"cmp"
	"unique"

	corev1 "k8s.io/api/core/v1"

	"github.com/watcherd/watcherd/model"
)

// indexRestarted holds an owner's pods that have a container which has been restarted.
const indexRestarted = "restarted"

// restarts sums up the restarts of one pod or of several.
type restarts struct {
	total, most int32
	// why and at tell of the run that ended last.
	why unique.Handle[trouble]
	at  instant
}

func (a restarts) plus(b restarts) restarts {
	if a.total == 0 || b.at > a.at {
		a.why, a.at = b.why, b.at
	}
	a.total, a.most = a.total+b.total, max(a.most, b.most)
	return a
}

func readRestarts(p *corev1.Pod) (sum restarts) {
	for c := range containersOf(p) {
		if count := c.status.RestartCount; count > 0 {
			one := restarts{total: count, most: count}
			why := &trouble{code: codeCrashLoop, container: c.status.Name, what: c.String() + " was restarted"}
			if last := c.status.LastTerminationState.Terminated; last != nil {
				why, one.at = c.exit(last), instantOf(last.FinishedAt)
			}
			one.why = unique.Make(*why)
			sum = sum.plus(one)
		}
	}
	return sum
}

// restarted is the restarts of some pods, with the pod that had the latest.
type restarted struct {
	found[*pod]
	sum restarts
}

type allRestarts struct{}

func (allRestarts) Classify(_ *view, p found[*pod]) (struct{}, restarted, bool) {
	return struct{}{}, restarted{p, p.is.more().restarts}, true
}

func (allRestarts) Combine(a, b restarted) restarted {
	if cmp.Or(cmp.Compare(b.sum.at, a.sum.at), compareRefs(a.ref, b.ref)) > 0 {
		a, b = b, a
	}
	return restarted{a.found, a.sum.plus(b.sum)}
}

func (v *view) describeInstances(in instances) *model.Instances {
	if in.owner.name == "" {
		return nil
	}
	described := &model.Instances{Lapsed: in.pods.count(func(p *pod) bool { return p.unready() && p.wasReady })}
	for _, r := range summarize(v, topic{indexRestarted, in.owner}, allRestarts{}) {
		described.Restarts, described.MostRestarts, described.LastExit = int(r.sum.total), int(r.sum.most), &model.Problem{}
		v.explainTrouble(r.found, new(r.sum.why.Value()), described.LastExit)
	}
	return described
}
