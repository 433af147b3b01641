package translate

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/watcherd/watcherd/model"
)

const (
	kindNode   = "Node"
	indexNodes = "nodes"
	// indexPodCounts has no members. Its readers hear when the cluster gets its first pod or loses its last.
	indexPodCounts = "census"
)

// node is the record of a Node. It leaves out the heartbeat time, so a heartbeat changes nothing.
type node struct {
	pool    string
	version string
	created instant
	ready   bool
	// leaving is set while the node is drained or removed on purpose.
	leaving bool
	// reason is the Ready condition's message, while it is not True.
	reason string
}

func nodeKind() *Kind {
	return &Kind{
		Name: kindNode, APIVersion: "v1", Resource: "nodes", Protobuf: corev1.AddToScheme,
		ClusterWide: true, label: clusterRef().kind, machineMade: true,
		fields: append(conditionFields(), "spec.unschedulable", "spec.taints.key", "status.nodeInfo.kubeletVersion"),
		reader: readerOf[corev1.Node]{record: readNode},
	}
}

func readNode(n *corev1.Node) record {
	r := &node{
		pool: cmp.Or(n.Labels["kubernetes.azure.com/agentpool"], n.Labels["eks.amazonaws.com/nodegroup"],
			n.Labels["agentpool"]),
		version: n.Status.NodeInfo.KubeletVersion,
		created: instantOf(n.CreationTimestamp),
		leaving: n.DeletionTimestamp != nil || n.Spec.Unschedulable || slices.ContainsFunc(n.Spec.Taints, marksRemoval),
	}
	for _, c := range n.Status.Conditions {
		if c.Type != corev1.NodeReady {
			continue
		}
		if r.ready = c.Status == corev1.ConditionTrue; !r.ready {
			r.reason = stableText(cmp.Or(c.Message, c.Reason))
		}
	}
	return r
}

func marksRemoval(taint corev1.Taint) bool {
	switch taint.Key {
	case "ToBeDeletedByClusterAutoscaler", "karpenter.sh/disrupted", "karpenter.sh/disruption",
		"node.cloudprovider.kubernetes.io/shutdown", "cloud.google.com/impending-node-termination":
		return true
	}
	return false
}

func (*node) topics(ref) []topic { return []topic{{index: indexNodes}} }

// nodeOf returns the node that a pod sits on, or nil if it has none or nothing is known of nodes.
// A node that has been removed is leaving and not ready.
func (v *view) nodeOf(p *pod) *node {
	if p.node.Value() == "" {
		return nil
	}
	if n, ok := get[*node](v, ref{kind: kindNode, name: p.node.Value()}); ok {
		return n
	}
	if v.withheld(kindNode) || !v.populated(topic{index: indexNodes}) {
		return nil
	}
	return &node{leaving: true, reason: "it has left the cluster"}
}

func clusterRef() ref { return ref{kind: "Cluster"} }

// podCounts counts the pods that need a node. A DaemonSet's need none: they follow the nodes.
type podCounts struct{ placed, unplaced int }

// replace reports whether either count reached or left zero.
func (c *podCounts) replace(previous, next record) bool {
	before := *c
	c.add(previous, -1)
	c.add(next, 1)
	return (before.placed == 0) != (c.placed == 0) || (before.unplaced == 0) != (c.unplaced == 0)
}

func (c *podCounts) add(r record, n int) {
	p, ok := r.(*pod)
	switch {
	case !ok || p.finished || p.owner().kind == kindDaemonSet:
	case p.stage > stageCreated:
		// Pods evicted from dead nodes stay terminating, and may be all that shows what should run.
		c.placed += n
	case !p.deleting:
		c.unplaced += n
	}
}

func judgeCluster(v *view) *model.Resource {
	// Files that show nothing of nodes were not saved to judge the cluster.
	if s := v.store.snapshot; s != nil && (v.withheld(kindNode) || !s.Hosted && !v.populated(topic{index: indexNodes}) && !v.hasPodsToRun()) {
		return nil
	}
	r := &model.Resource{
		ID: v.id(clusterRef()), Kind: clusterRef().kind, Name: v.Cluster,
		Labels:  map[string]string{model.LabelCluster: v.Cluster},
		Inspect: v.kubectl("", "get", "nodes", "-o", "wide"),
	}
	if v.withheld(kindNode) {
		r.Unknown = cannotRead(kindNode)
		return r
	}
	all, pools := v.countNodes()
	r.Nodes = &model.Nodes{Registered: all.registered, Ready: all.ready, Pools: pools}
	if v.hasPodsToRun() {
		r.Nodes.Wanted = 1
	}
	switch {
	case r.Nodes.Ready > 0:
	case v.withheld(kindPod):
		r.Unknown = cannotRead(kindPod)
	case r.Nodes.Wanted == 0:
	case all.registered == 0:
		r.Nodes.Problem = &model.Problem{
			Code:    "NoNodes",
			Message: "no node has joined the cluster, so its pods cannot be scheduled",
			Fix:     "Create a node pool for the cluster, or find out why the machines of its pools do not join.",
		}
	default:
		r.Nodes.Problem = &model.Problem{
			Code:    "NodesNotReady",
			Message: withDetail("no node is Ready", all.first.is.reason),
			Fix:     v.describe(all.first.ref),
		}
	}
	return r
}

// nodeTally counts some nodes.
type nodeTally struct {
	registered, ready int
	newestReady       instant
	// first is the first by name.
	first found[*node]
	// oldest is among the Ready nodes, since a deallocated machine keeps its Node and its version.
	oldest model.Kubelet
}

// nodePools tallies the nodes of each pool.
type nodePools struct{}

func (nodePools) Classify(_ *view, n found[*node]) (string, nodeTally, bool) {
	t := nodeTally{registered: 1, first: n}
	if n.is.ready {
		t.ready, t.newestReady = 1, n.is.created
	}
	if n.is.ready && n.is.version != "" {
		t.oldest = model.Kubelet{Node: n.name, Version: n.is.version}
	}
	return n.is.pool, t, true
}

func (nodePools) Combine(a, b nodeTally) nodeTally {
	if a.registered == 0 || b.first.name < a.first.name {
		a.first = b.first
	}
	if a.oldest.Version == "" || b.oldest.Behind(a.oldest.Version) || b.oldest.Version == a.oldest.Version && b.oldest.Node < a.oldest.Node {
		a.oldest = b.oldest
	}
	return nodeTally{a.registered + b.registered, a.ready + b.ready, max(a.newestReady, b.newestReady), a.first, a.oldest}
}

func (v *view) countNodes() (all nodeTally, pools map[string]model.NodeCount) {
	pools = map[string]model.NodeCount{}
	for pool, t := range summarize(v, topic{index: indexNodes}, nodePools{}) {
		all = nodePools{}.Combine(all, t)
		// A newer node or one more node raises the step; a node that flaps only returns to it.
		pools[pool] = model.NodeCount{Registered: t.registered, Ready: t.ready, Step: int64(t.newestReady) + int64(t.ready), Oldest: t.oldest}
	}
	delete(pools, "")
	return all, pools
}

// anyNodeReady asks whether any node is Ready. As a question, it spares its readers each node's updates.
type anyNodeReady struct{}

func (anyNodeReady) Answer(v *view) bool {
	all, _ := v.countNodes()
	return all.ready > 0
}

// hasPodsToRun reports whether any pod needs a node. Scheduled pods count only if some Node is known:
// otherwise they show only that the input lacks the Nodes.
func (v *view) hasPodsToRun() bool {
	v.note(topic{index: indexPodCounts})
	counts := v.store.pods
	return counts.unplaced > 0 || counts.placed > 0 && v.populated(topic{index: indexNodes})
}
