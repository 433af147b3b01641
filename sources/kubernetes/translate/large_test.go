package translate_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// many is more than the translator reads one by one.
const many = 150

func oneOf[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

// largeWorkloads returns a maker of updates to a Deployment, a StatefulSet and a DaemonSet, and to their nodes and Events.
func largeWorkloads(random *rand.Rand) func() runtime.Object {
	states := []podEdit{
		func(*corev1.Pod) {}, starting, turnedUnready, cannotPull, crashed(1, 1, "Error"), crashed(5, 137, "Error"),
		terminating, unschedulable("full"), waiting("ContainerCreating", ""),
	}
	// With only a few of the states, a Service can be empty, and mild trouble can be the worst.
	random.Shuffle(len(states), func(i, j int) { states[i], states[j] = states[j], states[i] })
	states = states[:1+random.IntN(3)]
	return func() runtime.Object {
		i, version := random.IntN(many), 1+random.IntN(2)
		host := fmt.Sprint("node-", i)
		edits := []podEdit{on(host), oneOf(random, states...), func(p *corev1.Pod) { p.CreationTimestamp = at(-10 * (i * 7 % many)) }}
		event := warning("Pod", fmt.Sprint("api-v2-p", oneOf(random, 107, 64)), oneOf(random, "Unhealthy", "FailedMount"),
			oneOf(random, "Readiness probe failed: connection refused", "Liveness probe failed", "Unable to attach or mount"))
		event.Name, event.LastTimestamp = fmt.Sprint("event-", i), at(random.IntN(1000))
		slice := endpointSlice("db", random.IntN(2) == 0)
		slice.Name = fmt.Sprint("db-", i)
		if random.IntN(20) == 0 {
			replicas := many - random.IntN(20)
			return oneOf[runtime.Object](random, service("api"), service("db"), service("agent"),
				deployment("api", 2, replicas), replicaSet("api", version, replicas), daemonSet(version, replicas),
				statefulSet(1, version, replicas, func(s *appsv1.StatefulSet) {
					s.Spec.UpdateStrategy.RollingUpdate = &appsv1.RollingUpdateStatefulSetStrategy{Partition: new(int32(i))}
				}))
		}
		return oneOf[runtime.Object](random, pod("api", version, i, edits...), statefulPod(version, i, edits...), daemonPod(version, host, edits...),
			event, slice, node(host, random.IntN(20) > 0, func(n *corev1.Node) {
				n.Spec.Unschedulable, n.CreationTimestamp = random.IntN(5) == 0, at(oneOf(random, 2*longAgo, i))
				n.Labels["eks.amazonaws.com/nodegroup"] = fmt.Sprint("pool-", i%3)
			}))
	}
}

// largeNamespace returns a maker of updates to many workloads, pods and Services with similar names and labels.
func largeNamespace(random *rand.Rand) func() runtime.Object {
	name := func() string {
		return oneOf(random, "api", "apj", "payments", "paymnets", "cart", "queue", "ledger") +
			oneOf(random, "", "-svc", "-old", fmt.Sprint(random.IntN(40)), fmt.Sprint(random.IntN(40)))
	}
	labels := func() map[string]string {
		labels := map[string]string{oneOf(random, "app", "app", "apps", "role"): name()}
		if random.IntN(5) > 0 {
			labels["tier"] = oneOf(random, "web", "web", "web", "web", "wed", "batch")
		}
		return labels
	}
	podsOnly := random.IntN(3) == 0
	return func() runtime.Object {
		switch choice := random.IntN(3); {
		case choice == 0:
			return service(name(), func(s *corev1.Service) { s.Spec.Selector = labels() })
		case choice == 1 && !podsOnly:
			return deployment(name(), 1, random.IntN(3), func(d *appsv1.Deployment) { d.Spec.Template.Labels = labels() })
		}
		return pod(name(), 1, 0, oneOf(random, starting, on("a"), on("a")), func(p *corev1.Pod) { p.Labels = labels() })
	}
}

func someDeleted(random *rand.Rand, next func() runtime.Object, count int) (updates objects) {
	for range count {
		update := next()
		if random.IntN(8) == 0 {
			update = gone{update}
		}
		updates = append(updates, update)
	}
	return updates
}

func TestWhatIsKeptOfALargeClusterStaysTrue(t *testing.T) {
	for name, world := range map[string]func(*rand.Rand) func() runtime.Object{"workloads": largeWorkloads, "namespace": largeNamespace} {
		for seed := range uint64(4) {
			random := rand.New(rand.NewPCG(seed, 0))
			updates := someDeleted(random, world(random), 1200)
			translator, got := newTranslator(), picture{}
			for _, update := range updates {
				if give(t, translator, update); random.IntN(10) == 0 {
					got.update(translator)
				}
			}
			// With no flush before its last, a translator has kept nothing.
			if diff := cmp.Diff(pictureOf(t, updates), got.update(translator)); diff != "" {
				t.Fatalf("%s, seed %d (-at once +bit by bit):\n%s", name, seed, diff)
			}
		}
	}
}

func TestALargeWorkloadIsCountedAndExplainedByItsOldestPod(t *testing.T) {
	translator, seen := newTranslator(), picture{}
	give(t, translator, node("a", true), deployment("api", 1, many), replicaSet("api", 1, many), service("api"))
	created := func(i int) podEdit { return func(p *corev1.Pod) { p.CreationTimestamp = at(-i) } }
	for i := range many {
		give(t, translator, pod("api", 1, i, created(i)))
	}
	for i := range many {
		give(t, translator, pod("api", 1, i, created(i), crashed(5, 1, "Error")))
		seen.update(translator)
		rollout, pool := seen["k8s://prod/shop/deployment/api"].Rollout, seen["k8s://prod/shop/service/api"].Pool
		if left := many - i - 1; rollout.Ready != left || pool.Usable != left || pool.Members != many ||
			!strings.Contains(rollout.Problem.Fix, fmt.Sprintf("logs api-v1-p%d ", i)) {
			t.Fatalf("after pod %d: %+v, %+v, %+v", i, rollout, rollout.Problem, pool)
		}
	}
}

func TestLeftoverServicesHearOnlyOfWhatChangesTheirAnswer(t *testing.T) {
	for name, c := range map[string]struct {
		apiHasService bool
		code          string
	}{"with no near miss": {true, "NoMatchingPods"}, "with a near miss": {false, "SelectorMismatch"}} {
		const leftover = "k8s://prod/shop/service/retired"
		translator := largeCluster(t, many*podsPerApp)
		give(t, translator, deployment("api", 1, 2), replicaSet("api", 1, 2), pod("api", 1, 0), pod("api", 1, 1),
			service("retired", selecting("app", "payments", "tier", "web")))
		if c.apiHasService {
			give(t, translator, service("api"))
		}
		if got := (picture{}).update(translator)[leftover].Pool.Problem; got.Code != c.code {
			t.Errorf("%s: got %+v", name, got)
		}

		give(t, translator, pod("api", 1, 0, turnedUnready), pod("app-0", 1, 0, turnedUnready), node("b", true),
			deployment("shipping", 1, 1), service("shipping"))
		if _, judged := (picture{}).update(translator)[leftover]; judged {
			t.Errorf("%s: it was judged again", name)
		}

		give(t, translator, deployment("paymnets", 1, 1))
		if got := (picture{}).update(translator)[leftover].Pool; got == nil || !strings.Contains(got.Problem.Message, "Deployment paymnets") {
			t.Errorf("%s: a misspelt workload left it at %+v", name, got)
		}
	}
}
