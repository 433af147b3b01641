package translate_test

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/sources/kubernetes/translate"
)

// picture is what the reader of a translator's observations believes.
type picture map[string]model.Resource

func (p picture) update(translator *translate.Translator) picture {
	o := translator.Flush()
	for _, r := range o.Resources {
		p[r.ID] = r
	}
	for _, id := range o.Gone {
		delete(p, id)
	}
	return p
}

func pictureOf(t *testing.T, objs objects) picture {
	translator := newTranslator()
	give(t, translator, objs...)
	return picture{}.update(translator)
}

// interleave shuffles updates, but keeps those of each object in order, as a watch does.
func interleave(random *rand.Rand, updates objects) objects {
	queues := map[string]objects{}
	var turns []string
	for _, update := range updates {
		obj := update
		if deleted, ok := update.(gone); ok {
			obj = deleted.Object
		}
		key := fmt.Sprintf("%T %s", obj, obj.(metav1.Object).GetName())
		queues[key], turns = append(queues[key], update), append(turns, key)
	}
	random.Shuffle(len(turns), func(i, j int) { turns[i], turns[j] = turns[j], turns[i] })
	var shuffled objects
	for _, key := range turns {
		shuffled, queues[key] = append(shuffled, queues[key][0]), queues[key][1:]
	}
	return shuffled
}

func TestOrderOfArrivalDoesNotMatter(t *testing.T) {
	if testing.Short() {
		t.Skip("a long simulation")
	}
	stories := allStories()
	for seed := range uint64(1000) {
		random := rand.New(rand.NewPCG(seed, 0))
		// Stories share names, so a few together make states that none has alone.
		var updates objects
		for range 1 + random.IntN(3) {
			updates = append(updates, slices.Concat(stories[random.IntN(len(stories))].steps...)...)
		}
		translator, got := newTranslator(), picture{}
		for _, update := range interleave(random, updates) {
			give(t, translator, update)
			got.update(translator)
		}
		if diff := cmp.Diff(pictureOf(t, updates), got); diff != "" {
			t.Fatalf("seed %d (-at once +one by one):\n%s", seed, diff)
		}
	}
}

func TestARecordingGivesTheSameResourcesAndNoSecret(t *testing.T) {
	if testing.Short() {
		t.Skip("a long simulation")
	}
	for _, s := range allStories() {
		live, replay := newTranslator(), newTranslator()
		for _, obj := range slices.Concat(s.steps...) {
			give(t, live, obj)
			deleted, isDeleted := obj.(gone)
			if isDeleted {
				obj = deleted.Object
			}
			before := obj.DeepCopyObject()
			recorded, err := live.Redact(obj)
			if err == nil {
				err = replay.Apply(recorded, isDeleted)
			}
			if err != nil {
				t.Fatalf("%s: %v", s.name, err)
			}
			for _, secret := range []string{confidential, base64.StdEncoding.EncodeToString([]byte(confidential))} {
				if strings.Contains(string(recorded), secret) {
					t.Errorf("%s: a secret is in %s", s.name, recorded)
				}
			}
			if diff := cmp.Diff(before, obj); diff != "" {
				t.Errorf("%s: Redact modified its argument:\n%s", s.name, diff)
			}
			if diff := cmp.Diff(live.Flush(), replay.Flush()); diff != "" {
				t.Errorf("%s (-live +replayed):\n%s", s.name, diff)
			}
		}
	}
}

func TestRedactKeepsOnlyTheNameOfAnotherSecret(t *testing.T) {
	got, err := translate.Redact(&corev1.Secret{ObjectMeta: named("keys"), StringData: map[string]string{"key": confidential}})
	if want := `{"apiVersion":"v1","kind":"Secret","metadata":{"name":"keys","namespace":"shop"}}`; err != nil || string(got) != want {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestProblemsStaySteady(t *testing.T) {
	const answer = `rpc error: code = NotFound desc = failed to pull and unpack image "api:2": not found`
	refusal := func(suffix, used string) objects {
		return objects{deployment("api", 2, 1), replicaSet("api", 2, 1, refused(
			`pods "api-v2-`+suffix+`" is forbidden: exceeded quota: q, requested: cpu=1, used: cpu=`+used+`, limited: cpu=4; Pod/api-v2-`+suffix))}
	}
	for name, states := range map[string][]objects{
		"image pull": {
			update(waiting("ErrImagePull", answer)),
			update(waiting("ImagePullBackOff", `Back-off pulling image "api:2": ErrImagePull: `+answer)),
			append(update(waiting("ImagePullBackOff", `Back-off pulling image "api:2"`)),
				warning("Pod", "api-v2-p0", "Failed", `Failed to pull image "api:2": `+answer)),
		},
		"crash loop": {update(crashed(3, 1, "Error")), update(crashed(4, 1, "Error"), runningSince(59))},
		"refusal":    {refusal("x7k2p", "4"), refusal("bb9zq", "3500m")},
		"scheduling": {
			update(unschedulable("0/3 nodes are available: 1 node(s) had a taint, 2 Insufficient cpu.")),
			update(unschedulable("0/12 nodes are available: 2 node(s) had a taint, 10 Insufficient cpu.")),
		},
	} {
		problem := func(state objects) *model.Problem {
			return pictureOf(t, append(app("api"), state...))["k8s://prod/shop/deployment/api"].Rollout.Problem
		}
		for _, state := range states[1:] {
			if diff := cmp.Diff(*problem(states[0]), *problem(state)); diff != "" {
				t.Errorf("%s:\n%s", name, diff)
			}
		}
	}
}

func TestLastWriteIsTheLastToTheSpec(t *testing.T) {
	d := deployment("api", 1, 1, func(d *appsv1.Deployment) {
		d.ManagedFields = []metav1.ManagedFieldsEntry{
			written("kubectl-set", "", `{"f:spec":{"f:template":{}}}`, 20),
			written("helm", "", `{"f:spec":{"f:selector":{}}}`, 10),
			written("autoscaler", "scale", `{"f:spec":{"f:replicas":{}}}`, 30),
			written("kube-controller-manager", "", `{"f:metadata":{"f:annotations":{}}}`, 40),
		}
	})
	want := &model.Attribution{Actor: "kubectl-set", Operation: "update", Reported: model.Succeeded, Time: at(20).Time}
	if diff := cmp.Diff(want, pictureOf(t, objects{d})["k8s://prod/shop/deployment/api"].LastWrite); diff != "" {
		t.Error(diff)
	}
}

func TestNodesAreCountedByPool(t *testing.T) {
	aks := func(n *corev1.Node) { n.Labels = map[string]string{"kubernetes.azure.com/agentpool": "system"} }
	count := func(ready bool) map[string]model.NodeCount {
		return pictureOf(t, objects{node("a", true), node("b", ready), node("c", true, aks)})["k8s://prod"].Nodes.Pools
	}
	short, full := count(false), count(true)
	if w := short["workers"]; w.Ready != 1 || w.Registered != 2 || short["system"].Ready != 1 || full["workers"].Step <= w.Step {
		t.Errorf("got %v, then %v", short, full)
	}
}

func TestCommandsNameTheContext(t *testing.T) {
	translator := translate.New(translate.Options{Cluster: "prod", Context: "admin at prod"})
	give(t, translator, service("api"))
	got := picture{}.update(translator)["k8s://prod/shop/service/api"].Inspect
	if want := "kubectl --context 'admin at prod' -n shop describe service api"; got != want {
		t.Errorf("got %s", got)
	}
}

func TestARelistDropsWhatItLacks(t *testing.T) {
	const id = "k8s://prod/shop/service/old"
	translator := newTranslator()
	give(t, translator, append(app("api"), service("old"))...)
	seen := picture{}.update(translator)

	translator.Withhold("Service")
	translator.StartListing()
	give(t, translator, app("api")[:4]...)
	translator.FinishListing()
	if seen.update(translator)[id].Unknown == "" || !slices.Equal(translator.Unlisted(), []string{"Service"}) {
		t.Fatalf("a withheld Service is %+v, with %v unlisted", seen[id], translator.Unlisted())
	}

	translator.StartKind("Service")
	give(t, translator, service("api"))
	dropped := translator.FinishKind("Service")
	if _, kept := seen.update(translator)[id]; kept || len(dropped) != 1 || len(seen) != 3 || translator.Unlisted() != nil {
		t.Fatalf("dropped %s, leaving %v", dropped, seen)
	}
	replay := newTranslator()
	give(t, replay, service("old"))
	replay.Flush()
	if err := replay.Apply(dropped[0], true); err != nil || !slices.Equal(replay.Flush().Gone, []string{id}) {
		t.Errorf("%s deleted nothing: %v", dropped[0], err)
	}
}

func TestApplyRefusesOnlyWhatIsMalformed(t *testing.T) {
	for object, wantErr := range map[string]bool{
		`[]`: true, `{}`: true, `{"kind":"Pod"}`: true,
		`{"kind":"Deployment","metadata":{"name":"a"},"spec":{"replicas":"two"}}`:     true,
		`{"kind":"ResourceQuota","metadata":7}`:                                       false,
		`{"apiVersion":"serving.knative.dev/v1","kind":"Service","spec":{"ports":7}}`: false,
	} {
		translator := newTranslator()
		if err := translator.Apply(json.RawMessage(object), false); (err != nil) != wantErr || len(translator.Flush().Resources) != 1 {
			t.Errorf("%s: got %v", object, err)
		}
	}
}

func TestObjectsWithOnlyANameAreJudged(t *testing.T) {
	translator := newTranslator()
	for _, kind := range strings.Fields(`Namespace Node Pod Event Service EndpointSlice Deployment ReplicaSet StatefulSet
		DaemonSet Ingress ValidatingWebhookConfiguration MutatingWebhookConfiguration APIService Secret Rollout HelmRelease`) {
		if err := translator.Apply(fmt.Appendf(nil, `{"kind":%q,"metadata":{"name":"a"}}`, kind), false); err != nil {
			t.Error(err)
		}
	}
	if got := len(translator.Flush().Resources); got != 8 {
		t.Errorf("got %d resources", got)
	}
}

const podsPerApp = 10

func largeCluster(t testing.TB, pods int) *translate.Translator {
	translator := newTranslator()
	for i := range pods / podsPerApp {
		name, host := fmt.Sprint("app-", i), fmt.Sprint("node-", i/3)
		give(t, translator, node(host, true), deployment(name, 1, podsPerApp), replicaSet(name, 1, podsPerApp),
			service(name, selecting("app", name, "tier", "web")), endpointSlice(name, true))
		for j := range podsPerApp {
			give(t, translator, pod(name, 1, j, on(host)))
		}
	}
	translator.Flush()
	return translator
}

func TestAnUpdateTouchesOnlyItsOwnResources(t *testing.T) {
	translator := largeCluster(t, 1500)
	give(t, translator, node("node-1", true, func(n *corev1.Node) { n.Status.Conditions[0].LastHeartbeatTime = at(10) }))
	if got := translator.Flush().Resources; len(got) != 0 {
		t.Errorf("a heartbeat gave %v", got)
	}
	give(t, translator, pod("app-7", 1, 0, turnedUnready))
	if got := translator.Flush().Resources; len(got) != 1 || got[0].Name != "shop/app-7" {
		t.Errorf("a pod gave %v", got)
	}
}
