package translate_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// churn plays the controllers and kubelets of a healthy cluster: a Deployment,
// a StatefulSet and a DaemonSet, each with a Service, and the kinds of churn_kinds_test.go.
type churn struct {
	*watcher
	random *rand.Rand
	now    int
	serial int

	nodes                 []string
	version, agentVersion int
	pods                  []placed
	dbVersion             int
	dbNode                string
}

type placed struct {
	version, index int
	node           string
}

func (p placed) pod(edits ...podEdit) *corev1.Pod {
	return pod("api", p.version, p.index, append([]podEdit{on(p.node)}, edits...)...)
}

func TestHealthyChurnIsSilent(t *testing.T) {
	if testing.Short() {
		t.Skip("a long simulation")
	}
	for seed := range uint64(60) {
		c := newChurn(t, seed)
		actions := []func(){c.roll, c.recreate, c.scale, c.drain, c.evictSpot, c.rollAgent, c.rollDatabase, c.reinstall}
		actions = append(actions, c.otherKinds()...)
		for range 25 {
			actions[c.random.IntN(len(actions))]()
			// A second outage within the recovery time would count as the first going on.
			c.now += 61
			c.wait(900)
		}
		if findings := c.findingsBy(c.now + 3600); len(findings) > 0 {
			t.Fatalf("seed %d: %s: %s", seed, brief(findings[0]), findings[0].Summary)
		}

		// Silence must not come from a watcher that has gone deaf.
		c.now += 3600
		c.see(c.now, deployment("api", c.version+1, 1), replicaSet("api", c.version+1, 1), pod("api", c.version+1, 0, on(c.nodes[0]), cannotPull))
		if len(c.findingsBy(c.now+60)) == 0 {
			t.Fatalf("seed %d: a fault after the churn went untold", seed)
		}
	}
}

func newChurn(t *testing.T, seed uint64) *churn {
	c := &churn{
		watcher: newWatcher(t), random: rand.New(rand.NewPCG(seed, 0)),
		nodes: []string{"a", "b"}, version: 1, agentVersion: 1, dbVersion: 1, dbNode: "a", pods: []placed{{1, 0, "b"}},
	}
	c.see(0, node("a", true), node("b", true), deployment("api", 1, 1), replicaSet("api", 1, 1), c.pods[0].pod(), service("api"),
		daemonSet(1, 2), daemonPod(1, "a"), daemonPod(1, "b"), service("agent"), statefulSet(1, 1, 1), statefulPod(1, 0), service("db"),
		gateway("edge", "Programmed=True"))
	return c
}

func (c *churn) wait(atMost int) { c.now += c.random.IntN(atMost + 1) }

// then delivers objects in any order, as separate watches do, after a wait.
func (c *churn) then(atMost int, objs ...runtime.Object) {
	c.wait(atMost)
	for _, obj := range interleave(c.random, objs) {
		c.see(c.now, obj)
	}
}

// boot takes pods from creation to Ready, in up to eight minutes.
func (c *churn) boot(builders ...func(...podEdit) *corev1.Pod) {
	for _, stage := range []struct {
		wait  int
		edits []podEdit
	}{{1, []podEdit{unschedulable("")}}, {90, []podEdit{waiting("ContainerCreating", "")}}, {90, []podEdit{starting}}, {300, nil}} {
		var objs objects
		for _, build := range builders {
			objs = append(objs, build(stage.edits...))
		}
		c.then(stage.wait, objs...)
	}
}

func (c *churn) stop(p *corev1.Pod) {
	c.then(1, with(p.DeepCopy(), terminating))
	c.then(30, gone{p})
}

func (c *churn) place() placed {
	c.serial++
	return placed{c.version, c.serial, c.nodes[c.random.IntN(len(c.nodes))]}
}

func (c *churn) database(edits ...podEdit) *corev1.Pod {
	return statefulPod(c.dbVersion, 0, append([]podEdit{on(c.dbNode)}, edits...)...)
}

func (c *churn) agent(node string) func(...podEdit) *corev1.Pod {
	return func(edits ...podEdit) *corev1.Pod { return daemonPod(c.agentVersion, node, edits...) }
}

func (c *churn) roll() {
	c.version++
	c.then(0, deployment("api", c.version, len(c.pods)), replicaSet("api", c.version, 0))
	for i, old := range c.pods {
		c.pods[i] = c.place()
		c.then(1, replicaSet("api", c.version, i+1))
		c.boot(c.pods[i].pod)
		c.then(1, replicaSet("api", old.version, len(c.pods)-i-1))
		c.stop(old.pod())
	}
}

func (c *churn) recreate() {
	replicas := len(c.pods)
	c.then(0, deployment("api", c.version+1, replicas), replicaSet("api", c.version, 0))
	c.resize(0)
	c.version++
	c.then(1, replicaSet("api", c.version, replicas))
	c.resize(replicas)
}

func (c *churn) scale() {
	replicas := c.random.IntN(5)
	c.then(0, deployment("api", c.version, replicas), replicaSet("api", c.version, replicas))
	c.resize(replicas)
}

func (c *churn) resize(replicas int) {
	for len(c.pods) > replicas {
		c.stop(c.pods[0].pod())
		c.pods = c.pods[1:]
	}
	var builders []func(...podEdit) *corev1.Pod
	for len(c.pods) < replicas {
		p := c.place()
		c.pods, builders = append(c.pods, p), append(builders, p.pod)
	}
	if len(builders) > 0 {
		c.boot(builders...)
	}
}

func (c *churn) reinstall() {
	all := objects{gone{service("api")}, gone{deployment("api", c.version, 0)}}
	for version := 1; version <= c.version; version++ {
		all = append(all, gone{replicaSet("api", version, 0)})
	}
	c.then(0, all...)
	c.resize(0)
	c.version = 1
	c.then(600, service("api"), deployment("api", 1, 2), replicaSet("api", 1, 2))
	c.resize(2)
}

func (c *churn) addNode() {
	c.serial++
	name := fmt.Sprint("node-", c.serial)
	created := func(n *corev1.Node) { n.CreationTimestamp = at(c.now) }
	c.then(0, node(name, false, created), daemonSet(c.agentVersion, len(c.nodes)+1))
	c.then(120, node(name, true, created))
	c.boot(c.agent(name))
	c.nodes = append(c.nodes, name)
}

// drain replaces a node, as an upgrade or a scale-down does.
func (c *churn) drain() {
	c.addNode()
	old := c.nodes[0]
	cordon := func(n *corev1.Node) { n.Spec.Unschedulable = true }
	c.then(0, node(old, true, cordon))
	c.vacate(terminating)
	c.then(60, node(old, false, cordon), c.agent(old)(turnedUnready))
	c.then(900, gone{node(old, false)}, daemonSet(c.agentVersion, len(c.nodes)))
	c.then(60, gone{c.agent(old)()})
}

// evictSpot takes a machine away with no warning. Its pods are collected a while after its Node.
func (c *churn) evictSpot() {
	old := c.nodes[0]
	c.then(0, node(old, false), c.agent(old)(turnedUnready))
	c.then(20, gone{node(old, false)}, daemonSet(c.agentVersion, len(c.nodes)-1))
	c.vacate(turnedUnready)
	c.then(0, gone{c.agent(old)()})
	c.addNode()
}

// vacate moves the first node's pods to the others.
func (c *churn) vacate(leaving podEdit) {
	old := c.nodes[0]
	c.nodes = slices.Delete(c.nodes, 0, 1)
	var going, removed objects
	var builders []func(...podEdit) *corev1.Pod
	for i, p := range c.pods {
		if p.node == old {
			c.pods[i] = c.place()
			going, removed, builders = append(going, p.pod(leaving)), append(removed, gone{p.pod()}), append(builders, c.pods[i].pod)
		}
	}
	if c.dbNode == old {
		going, removed, builders = append(going, c.database(leaving)), append(removed, gone{c.database()}), append(builders, c.database)
		c.dbNode = c.nodes[0]
	}
	c.then(0, going...)
	c.then(60, removed...)
	c.boot(builders...)
}

func (c *churn) rollAgent() {
	c.agentVersion++
	c.then(0, daemonSet(c.agentVersion, len(c.nodes)))
	for _, name := range c.nodes {
		c.stop(daemonPod(c.agentVersion-1, name))
		c.boot(c.agent(name))
	}
}

func (c *churn) rollDatabase() {
	c.then(0, statefulSet(c.dbVersion, c.dbVersion+1, 1))
	c.stop(c.database())
	c.dbVersion++
	c.boot(c.database)
	c.then(1, statefulSet(c.dbVersion, c.dbVersion, 1))
}
