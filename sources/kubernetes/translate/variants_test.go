package translate_test

import (
	"slices"
	"testing"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func crashStories() []story {
	finished := progressing(corev1.ConditionTrue, "NewReplicaSetAvailable", "api-v1")
	writtenAt := func(seconds int) func(*appsv1.Deployment) {
		return func(d *appsv1.Deployment) {
			d.ManagedFields = append(d.ManagedFields, written("deployer", "", `{"f:spec":{}}`, seconds))
		}
	}
	failedHook := append(app("api", inRelease), helmSecret(1, "deployed", longAgo, longAgo), helmSecret(2, "failed", -60, -10))
	return []story{
		{
			name:  "the third crash of a pod that is ready in between",
			steps: []objects{app("api", finished)[:4], {pod("api", 1, 0, crashed(2, 1, "Error"), turnedUnready)}},
			want:  []string{"failed-rollout deployment/api CrashLoopBackOff soon"},
		},
		{
			name: "a pod that has long been stuck replaces nothing",
			steps: []objects{
				append(app("api"), deployment("api", 1, 2, finished), replicaSet("api", 1, 2), pod("api", 1, 1, unschedulable(""))),
				{pod("api", 1, 0, turnedUnready)},
			},
			want: []string{"empty-backend-pool service/api NotReady soon symptom", "failed-rollout deployment/api Unschedulable late"},
		},
		{
			name: "two outages found at a start, with nothing in common",
			steps: []objects{slices.Concat(app("api", writtenAt(-9000)), app("cart", writtenAt(-5000)),
				objects{pod("api", 1, 0, turnedUnready), pod("cart", 1, 0, turnedUnready)},
				objects{deployment("api", 1, 1, finished, writtenAt(-9000))},
				objects{deployment("cart", 1, 1, progressing(corev1.ConditionTrue, "NewReplicaSetAvailable", "cart-v1"), writtenAt(-5000))})},
			want:  []string{"empty-backend-pool service/api NotReady soon", "empty-backend-pool service/cart NotReady soon"},
			apart: true,
		},
		{
			name: "a version rolled out with no replicas never starts",
			steps: []objects{
				{node("a", true), deployment("api", 1, 0, finished), replicaSet("api", 1, 0)},
				{deployment("api", 1, 1, finished), replicaSet("api", 1, 1), pod("api", 1, 0, starting)},
			},
			want: []string{"failed-rollout deployment/api NotReady late"},
		},
		{
			name: "scaled from zero, with no room for every pod",
			steps: []objects{
				{node("a", true), deployment("api", 1, 0, finished), replicaSet("api", 1, 0)},
				{deployment("api", 1, 2, finished), replicaSet("api", 1, 2), pod("api", 1, 0), pod("api", 1, 1, unschedulable(""))},
			},
			want: []string{"degraded-workload deployment/api Unschedulable late"},
		},
		{
			name: "a Flux with no history rolls back",
			steps: []objects{{fluxRelease("", `'lastAppliedRevision':'1.0','lastAttemptedRevision':'2.0','conditions':[{'type':'Ready','status':'False'},`+
				`{'type':'Released','status':'False','reason':'UpgradeFailed'},{'type':'Remediated','status':'True'}]`)}},
			want: []string{"silent-rollback helmrelease/store UpgradeFailed soon"}, says: []string{"rolled back to chart 1.0"},
		},
		{
			name:  "a later write does not mend a failed hook",
			steps: []objects{append(slices.Clone(failedHook), deployment("api", 1, 1, inRelease, writtenAt(30)))},
			want:  []string{"silent-rollback helmrelease/store HelmReleaseFailed soon"},
		},
		{
			name:  "nor does it undo what Helm applied",
			steps: []objects{append(slices.Clone(failedHook), deployment("api", 1, 1, inRelease, writtenAt(-50), writtenAt(30)))},
		},
	}
}

func deadNodeStories() []story {
	const nodes = "missing-nodes k8s://prod NodesNotReady late"
	const unreachable = `failed calling webhook "policy.example.com": no endpoints available`
	return []story{
		{
			name: "a StatefulSet's pod cannot end on its dead node",
			steps: []objects{
				{node("a", true), statefulSet(1, 1, 1), statefulPod(1, 0), service("db")},
				{node("a", false), statefulPod(1, 0, turnedUnready)}, {statefulPod(1, 0, turnedUnready, terminating)},
			},
			want: []string{nodes, "empty-backend-pool service/db NodeNotReady late symptom"},
		},
		{
			name: "a webhook that died with the nodes refuses its own pods",
			steps: []objects{
				append(app("policy"), webhook("policy", admissionv1.Fail)), {node("a", false), pod("policy", 1, 0, turnedUnready)},
				{pod("policy", 1, 0, turnedUnready, terminating), replicaSet("policy", 1, 1, refused(unreachable))},
			},
			want: []string{
				nodes, "empty-backend-pool service/policy WebhookUnreachable late symptom", "failed-rollout deployment/policy WebhookUnreachable late symptom",
			},
		},
	}
}

func lookAlikeStories() []story {
	empty := func(rest string) []string { return []string{"empty-backend-pool service/" + rest} }
	job := func(phase corev1.PodPhase, edits ...podEdit) *corev1.Pod {
		p := pod("api", 9, 0, append(edits, starting)...)
		p.OwnerReferences, p.Status.Phase, p.Spec.Containers[0].Ports = ownedBy("Job", "migrate"), phase, nil
		return p
	}
	asking := func(port networkingv1.ServiceBackendPort) *networkingv1.Ingress {
		in := ingress("site", "api", true)
		in.Spec.DefaultBackend.Service.Port = port
		return in
	}
	return []story{
		{
			name: "a Service made before its workload, beside another of its release",
			steps: []objects{
				app("api"), {service("worker", selecting("app", "worker", "tier", "web"))}, nil, nil, app("worker")[:4],
			},
		},
		{
			name:  "the workload with no Service is the nearer match",
			steps: []objects{slices.Concat(app("api"), app("orders")[:4], objects{service("front", selecting("app", "purchase", "tier", "web"))})},
			want:  empty("front SelectorMismatch soon"), says: []string{"Deployment orders"},
		},
		{
			name:  "names that differ only in saying their kind",
			steps: []objects{append(app("web-deployment")[:4], service("web-svc", selecting("app", "frontend")))},
			want:  empty("web-svc SelectorMismatch soon"),
		},
		{
			name: "a finished Job keeps a label that the workload lost",
			steps: []objects{append(app("api"), service("api", selecting("app", "api", "release", "r")),
				job(corev1.PodSucceeded, func(p *corev1.Pod) { p.Labels["release"] = "r" }))},
			want: empty("api SelectorMismatch soon"),
		},
		{
			name:  "a Job runs with the labels of a workload scaled to zero",
			steps: []objects{app("api"), {deployment("api", 1, 0), replicaSet("api", 1, 0), gone{pod("api", 1, 0)}}, {job(corev1.PodRunning)}},
		},
		{
			name: "an Ingress names a Service that does not exist", steps: []objects{append(app("api"), ingress("site", "apii", true))},
			want: empty("apii ServiceNotFound late"), says: []string{"edit ingress site"},
		},
		{
			name:  "an Ingress names a port that does not exist",
			steps: []objects{append(app("api"), asking(networkingv1.ServiceBackendPort{Number: 8443}))},
			want:  empty("api ServicePortNotFound soon"), says: []string{"Ingress site asks for port 8443, but the Service has only web"},
		},
		{name: "an Ingress names a port's number", steps: []objects{append(app("api"), asking(networkingv1.ServiceBackendPort{Number: 80}))}},
		{name: "an Ingress names a target port", steps: []objects{append(app("api"), asking(networkingv1.ServiceBackendPort{Name: "http"}))}},
		{
			name: "a fail-closed webhook first seen with no workload", steps: []objects{{service("policy"), webhook("policy", admissionv1.Fail)}},
			want: empty("policy NoMatchingPods soon"),
		},
		{name: "annotated with destinations", steps: []objects{annotatedWithDestinations()}},
	}
}

const destination = "watcherd.io/destination"

func annotatedWithDestinations() objects {
	to := func(name string) metav1.ObjectMeta {
		return metav1.ObjectMeta{Name: "shop", Annotations: map[string]string{destination: name}}
	}
	return append(app("api", func(d *appsv1.Deployment) { d.Annotations = to("payments").Annotations }), &corev1.Namespace{ObjectMeta: to("shop-team")})
}

func TestADestinationComesFromTheObjectOrElseItsNamespace(t *testing.T) {
	got := pictureOf(t, annotatedWithDestinations())
	for id, want := range map[string]string{"deployment/api": "payments", "service/api": "shop-team"} {
		if tags := got["k8s://prod/shop/"+id].Tags; tags[destination] != want {
			t.Errorf("%s has the tags %v", id, tags)
		}
	}
}
