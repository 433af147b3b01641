package snapshot

import (
	"encoding/json"
	"slices"
	"strings"
)

// kubeObject is what shows whether a Kubernetes object came with all that belongs to it.
type kubeObject struct {
	Kind, APIVersion string
	Metadata         struct {
		Name, Namespace, UID, ResourceVersion, CreationTimestamp, DeletionTimestamp string

		Labels          map[string]string
		OwnerReferences []struct{ Kind, Name string }
	}
	Spec struct {
		NodeName string
		// Selector is a Service's labels, and something else for a workload.
		Selector json.RawMessage
		Template struct {
			Metadata struct{ Labels map[string]string }
		}
	}
	Status *struct {
		Phase                                                        string
		Replicas, ReadyReplicas, CurrentNumberScheduled, NumberReady int

		Conditions []struct{ Type, Status, Message string }
	}
	// Message is an Event's.
	Message string
}

type kubeKey struct{ kind, namespace, name string }

func (o *kubeObject) key() kubeKey { return kubeKey{o.Kind, o.Metadata.Namespace, o.Metadata.Name} }

func (o *kubeObject) owner() kubeKey {
	if owners := o.Metadata.OwnerReferences; len(owners) > 0 {
		return kubeKey{owners[0].Kind, o.Metadata.Namespace, owners[0].Name}
	}
	return kubeKey{}
}

// podLabels are a pod's own, or those of a workload's template.
func (o *kubeObject) podLabels() map[string]string {
	if o.Kind == "Pod" {
		return o.Metadata.Labels
	}
	return o.Spec.Template.Metadata.Labels
}

// manifest reports whether the object was written for a cluster, and not read from one.
func (o *kubeObject) manifest() bool {
	m, s := o.Metadata, o.Status
	return m.UID+m.ResourceVersion+m.CreationTimestamp == "" && s == nil
}

// claimed returns how many pods a workload or ReplicaSet says that it has.
func (o *kubeObject) claimed() (pods, ready int) {
	if s := o.Status; s != nil {
		return s.Replicas + s.CurrentNumberScheduled, s.ReadyReplicas + s.NumberReady
	}
	return 0, 0
}

func (o *kubeObject) active() bool {
	return o.Metadata.DeletionTimestamp == "" && (o.Status == nil || o.Status.Phase != "Succeeded" && o.Status.Phase != "Failed")
}

func (o *kubeObject) ready() bool {
	if o.Status != nil {
		for _, c := range o.Status.Conditions {
			if c.Type == "Ready" {
				return c.Status == "True"
			}
		}
	}
	return false
}

// foundNoNode reports whether the scheduler has said of a pod that the cluster has no node at all.
func (o *kubeObject) foundNoNode() bool {
	if o.Status != nil {
		for _, c := range o.Status.Conditions {
			if meansNoNode(c.Message) {
				return true
			}
		}
	}
	return false
}

func meansNoNode(message string) bool {
	return strings.HasPrefix(message, "no nodes available") || strings.HasPrefix(message, "0/0 nodes")
}

func workloadKinds() []string { return []string{"Deployment", "StatefulSet", "DaemonSet", "Rollout"} }

// inventory is a cluster's objects in a snapshot.
type inventory struct {
	objects map[kubeKey]*kubeObject
	// owned holds pods and ReplicaSets by owner, and EndpointSlices by Service.
	owned map[kubeKey][]*kubeObject
	// listed holds each kind by namespace, under a key with no name.
	listed map[kubeKey][]*kubeObject
	// labelled holds pods, and workloads by their templates, under keys with "label=value" for a name.
	labelled map[kubeKey][]*kubeObject
	// orphans holds the namespaces that have an orphaned pod.
	orphans map[string]bool
}

func newInventory(objects []object) *inventory {
	v := &inventory{
		objects: map[kubeKey]*kubeObject{}, owned: map[kubeKey][]*kubeObject{}, listed: map[kubeKey][]*kubeObject{},
		labelled: map[kubeKey][]*kubeObject{}, orphans: map[string]bool{},
	}
	for _, o := range objects {
		k := &kubeObject{}
		// Other kinds use these names for other things, and the translator refuses what is wrong in a watched one.
		_ = json.Unmarshal(o.body, k)
		if k.Kind != "Service" || !strings.Contains(k.APIVersion, "/") {
			v.objects[k.key()] = k
		}
	}
	for key, o := range v.objects {
		list := kubeKey{kind: key.kind, namespace: key.namespace}
		v.listed[list] = append(v.listed[list], o)
		for label, value := range o.podLabels() {
			at := kubeKey{key.kind, key.namespace, label + "=" + value}
			v.labelled[at] = append(v.labelled[at], o)
		}
		if key.kind == "Pod" && v.orphaned(o) {
			v.orphans[key.namespace] = true
		}
		switch key.kind {
		case "Pod", "ReplicaSet":
			v.owned[o.owner()] = append(v.owned[o.owner()], o)
		case "EndpointSlice":
			service := kubeKey{"Service", key.namespace, o.Metadata.Labels["kubernetes.io/service-name"]}
			v.owned[service] = append(v.owned[service], o)
		}
	}
	return v
}

func (v *inventory) has(namespace string, kinds ...string) bool {
	return slices.ContainsFunc(kinds, func(kind string) bool { return len(v.listed[kubeKey{kind: kind, namespace: namespace}]) > 0 })
}

// shortfall is what a workload's own counts show to be absent.
type shortfall struct {
	sets, pods bool
	// misleading is set when some pods are there but ready ones are not, so that it looks worse than it is.
	misleading bool
}

func (s shortfall) some() bool { return s.sets || s.pods }

func (v *inventory) shortfallOf(workload *kubeObject) shortfall {
	claimed, claimedReady := workload.claimed()
	owned := v.owned[workload.key()]
	if workload.Kind != "Deployment" && workload.Kind != "Rollout" {
		ready := len(slices.DeleteFunc(slices.Clone(owned), func(pod *kubeObject) bool { return !pod.ready() }))
		short := len(owned) < claimed
		return shortfall{pods: short, misleading: short && len(owned) > 0 && ready < claimedReady}
	}
	var all shortfall
	for _, set := range owned {
		pods, ready := set.claimed()
		claimed, claimedReady = claimed-pods, claimedReady-ready
		if set.Kind == "ReplicaSet" {
			s := v.shortfallOf(set)
			all.pods, all.misleading = all.pods || s.pods, all.misleading || s.misleading
		}
	}
	all.sets = len(owned) == 0 || claimed > 0
	all.misleading = all.misleading || all.sets && len(owned) > 0 && claimedReady > 0
	return all
}

// orphaned reports whether the snapshot lacks the workload that a pod belongs to.
func (v *inventory) orphaned(pod *kubeObject) bool {
	owner := pod.owner()
	if set := v.objects[owner]; set != nil && owner.kind == "ReplicaSet" {
		owner = set.owner()
	}
	return (owner.kind == "ReplicaSet" || slices.Contains(workloadKinds(), owner.kind)) && v.objects[owner] == nil
}

// selection returns the pods, and the workloads' templates, that a Service selects.
func (v *inventory) selection(service *kubeObject) (pods, workloads []*kubeObject) {
	var selector map[string]string
	_ = json.Unmarshal(service.Spec.Selector, &selector) // The translator has read it.
	for _, kind := range workloadKinds() {
		workloads = append(workloads, v.selected(kind, service.Metadata.Namespace, selector)...)
	}
	return v.selected("Pod", service.Metadata.Namespace, selector), workloads
}

// selected looks only at the objects that have the selector's rarest label.
func (v *inventory) selected(kind, namespace string, selector map[string]string) []*kubeObject {
	fewest := v.listed[kubeKey{kind: kind, namespace: namespace}]
	for label, value := range selector {
		if objects := v.labelled[kubeKey{kind, namespace, label + "=" + value}]; len(objects) < len(fewest) {
			fewest = objects
		}
	}
	return slices.DeleteFunc(slices.Clone(fewest), func(o *kubeObject) bool {
		for label, value := range selector {
			if o.podLabels()[label] != value {
				return true
			}
		}
		return false
	})
}

// hasAllNodes reports whether the Nodes can be taken for all that there are, and whether any pod waits for one.
func (v *inventory) hasAllNodes() (all, awaited bool) {
	all = v.has("", "Node")
	for _, o := range v.objects {
		switch {
		case o.Kind == "Event":
			all = all || meansNoNode(o.Message)
		case o.Kind != "Pod" || !o.active():
		case o.Spec.NodeName == "":
			all, awaited = all || o.foundNoNode(), awaited || !o.manifest() && !o.ready()
		}
	}
	for _, o := range v.objects {
		if o.Kind == "Pod" && o.active() && o.Spec.NodeName != "" && v.objects[kubeKey{kind: "Node", name: o.Spec.NodeName}] == nil {
			return false, awaited
		}
	}
	return all, awaited
}
