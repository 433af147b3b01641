package snapshot

import (
	"cmp"
	"slices"
	"strings"

	"github.com/watcherd/watcherd/model"
)

func (t *trial) addCluster(objects []object) error {
	if len(objects) == 0 {
		return nil
	}
	hosted := t.hostedClusters()
	if t.Cluster == "" && len(hosted) == 1 {
		t.Cluster = hosted[0]
		t.note("the Kubernetes objects are taken to be those of " + t.Cluster + "; if they are not, give --cluster")
	}
	name := cmp.Or(t.Cluster, "cluster")
	translator, err := t.Translator(string(kubernetes), name)
	if err != nil {
		return err
	}
	v := newInventory(objects)
	allNodes, awaited := v.hasAllNodes()
	if allNodes = allNodes || t.Complete; !allNodes {
		if w, ok := translator.(model.Withholder); ok {
			w.WithholdOnly([]string{"Node"})
		}
		if awaited || slices.Contains(hosted, name) || v.has("", "Node") {
			t.note("the snapshot lacks Nodes, so none is counted; save them with: kubectl get nodes -o json")
		}
	}
	seen, err := observe(translator, objects)
	if err != nil {
		return err
	}
	// A cluster that shows no Node was not what the files were saved for.
	seen.Resources = slices.DeleteFunc(seen.Resources, func(r model.Resource) bool {
		return r.ID == seen.Scope && (!allNodes || r.Nodes.Registered+r.Nodes.Wanted == 0 && !slices.Contains(hosted, name))
	})
	for i := range seen.Resources {
		t.withhold(&seen.Resources[i], t.clusterLack(v, &seen.Resources[i]))
	}
	t.seen = append(t.seen, seen)
	return nil
}

func kubectlGet(namespace, kinds string) string {
	return model.Command("kubectl", "get", kinds, "-n", cmp.Or(namespace, "NAMESPACE"), "-o", "json")
}

// clusterLack says what keeps a resource's verdict from being believed. Only
// faults are doubted: what is absent from a file cannot make a thing work.
func (t *trial) clusterLack(v *inventory, r *model.Resource) lack {
	namespace := r.Labels[model.LabelNamespace]
	o := v.objects[kubeKey{r.Kind, namespace, strings.TrimPrefix(r.Name, namespace+"/")}]
	switch {
	case o != nil && o.manifest() && (r.Pool == nil || len(v.owned[o.key()]) == 0 && !v.has(namespace, "Pod")):
		r.Deliberate = ""
		return lack{"it has no status, so it is a manifest and not what runs", kubectlGet(namespace, "all,endpointslices,ingresses")}
	case t.Complete:
	case r.Pool != nil && r.Pool.Usable == 0 && r.Pool.Demand != model.Unused:
		return v.serviceLack(namespace, o, r.Pool)
	case r.Rollout == nil || r.Rollout.Complete:
	case o != nil && slices.Contains(workloadKinds(), o.Kind):
		return v.workloadLack(o, r.Rollout)
	case o == nil && !r.Rollout.RolledBack && !v.has(namespace, workloadKinds()...):
		// Helm also marks a release as failed when it only stopped waiting.
		return lack{"the snapshot lacks its workloads", kubectlGet(namespace, "all")}
	}
	return lack{}
}

func (v *inventory) workloadLack(workload *kubeObject, rollout *model.Rollout) lack {
	short := v.shortfallOf(workload)
	definite := rollout.Problem != nil && rollout.Problem.Class == model.Definite
	switch namespace := workload.Metadata.Namespace; {
	case !short.some(), rollout.Finished && rollout.Ready > 0, definite && !short.misleading:
		return lack{}
	case short.sets:
		return lack{"the snapshot lacks its ReplicaSets", kubectlGet(namespace, "replicasets,pods")}
	default:
		return lack{"the snapshot lacks its pods", kubectlGet(namespace, "pods")}
	}
}

// serviceLack is for a Service that seems to have no usable member. It is nil if it is only routed to.
func (v *inventory) serviceLack(namespace string, service *kubeObject, pool *model.Pool) lack {
	save := kubectlGet(namespace, "all,endpointslices")
	if service == nil {
		// Only a list of every namespace has the API server's own Service beside others.
		if v.objects[kubeKey{"Service", "default", "kubernetes"}] != nil && v.has(namespace, "Service") {
			return lack{}
		}
		return lack{"it is routed to and is not in the snapshot; if it does not exist, give --complete", save}
	}
	pods, backers := v.selection(service)
	short := func(workload *kubeObject) bool { return v.shortfallOf(workload).some() }
	// With no slice and nothing selected, only a workload of the same name shows that the selector is wrong.
	namesake := slices.ContainsFunc(workloadKinds(), func(kind string) bool {
		w := v.objects[kubeKey{kind, namespace, service.Metadata.Name}]
		return w != nil && !short(w)
	})
	sliced := len(v.owned[service.key()]) > 0
	switch {
	case !sliced && len(pods) == 0 && !namesake && (len(backers) == 0 || slices.ContainsFunc(backers, short)):
		return lack{"the snapshot lacks its EndpointSlices and pods", save}
	case len(pods) < pool.Members, slices.ContainsFunc(backers, short):
		return lack{"the snapshot lacks its pods or their ReplicaSets", save}
	case !sliced && slices.ContainsFunc(pods, v.orphaned):
		return lack{"the snapshot lacks its EndpointSlices and workloads", save}
	case len(pods)+len(backers) == 0 && (!v.has(namespace, workloadKinds()...) || v.orphans[namespace]):
		return lack{"the snapshot lacks its workloads, which may be scaled to zero; if it has none, give --complete", save}
	}
	return lack{}
}
