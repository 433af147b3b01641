package translate

import (
	"maps"
	"slices"

	"github.com/watcherd/watcherd/model"
)

// serviceEvidence is what must be saved to tell why a Service is empty.
const serviceEvidence = "all,endpointslices"

// doubtMissingService is for a Service that is routed to, and is not in the files.
func (v *view) doubtMissingService(at ref, r *model.Resource) {
	// Only a list of every namespace has the API server's own Service beside others.
	_, everyNamespace := get[*service](v, ref{kindService, "default", "kubernetes"})
	if !everyNamespace || !v.store.snapshot.saved[ref{kind: kindService, namespace: at.namespace}] {
		doubtUnsaved(r, "it is routed to and is not in the snapshot; if it does not exist, give --complete", serviceEvidence)
	}
}

// doubtEmpty is for a Service that has no usable member in the files.
func (s *service) doubtEmpty(v *view, at ref, r *model.Resource) {
	pods := v.selectPods(at.namespace, podSelection{selector: s.selector})
	backers := slices.Collect(maps.Keys(v.selectWorkloads(at.namespace, s.selector)))
	short := func(w found[workload]) bool { return w.is.shortfall(v, w.ref).some() }
	backerShort := slices.ContainsFunc(backers, short)
	// With no slice and nothing selected, only a workload of the same name shows that the selector is wrong.
	namesake := slices.ContainsFunc(list[workload](v, topic{indexStems, ref{namespace: at.namespace, name: stem(at.name)}}),
		func(w found[workload]) bool { return w.name == at.name && !short(w) })
	sliced := v.populated(topic{indexSlices, at})
	switch {
	case !sliced && len(pods) == 0 && !namesake && (len(backers) == 0 || backerShort):
		doubtUnsaved(r, "the snapshot lacks its EndpointSlices and pods", serviceEvidence)
	case pods.size() < r.Pool.Members, backerShort:
		doubtUnsaved(r, "the snapshot lacks its pods or their ReplicaSets", serviceEvidence)
	case !sliced && pods.count(v.orphaned) > 0:
		doubtUnsaved(r, "the snapshot lacks its EndpointSlices and workloads", serviceEvidence)
	case len(pods)+len(backers) == 0 && (!v.hasWorkloads(at.namespace) || ask(v, anyOrphanIn(at.namespace))):
		doubtUnsaved(r, "the snapshot lacks its workloads, which may be scaled to zero; if it has none, give --complete", serviceEvidence)
	}
}

// orphaned reports whether a pod's workload is of a watched kind, and is not in the files.
func (v *view) orphaned(p *pod) bool {
	owner := v.controllerOf(p)
	_, saved := get[record](v, owner)
	// A static pod is owned by its Node, which is no workload.
	return !saved && slices.ContainsFunc(v.store.snapshot.kinds, func(k *Kind) bool { return k.Key() == owner.kind && !k.ClusterWide && !k.generic })
}

// anyOrphanIn asks whether a namespace has an orphaned pod.
type anyOrphanIn string

func (namespace anyOrphanIn) Answer(v *view) bool {
	all := summarize(v, labelledIn(indexPodLabels, string(namespace)), cohorts[ungrouped]{})
	return podsIn(all).count(v.orphaned) > 0
}
