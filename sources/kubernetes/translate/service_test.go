package translate_test

import (
	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

func serviceStories() []story {
	empty := func(rest string) []string { return []string{"empty-backend-pool service/" + rest} }
	metrics := func(s *corev1.Service) {
		s.Spec.Ports = append(s.Spec.Ports, corev1.ServicePort{Name: "stats", Port: 9090, TargetPort: intstr.FromString("metrics")})
	}
	withMetrics := func(spec *corev1.PodSpec) {
		spec.Containers[0].Ports = append(spec.Containers[0].Ports, corev1.ContainerPort{Name: "metrics"})
	}
	operator := func(s *corev1.Service) {
		s.OwnerReferences = []metav1.OwnerReference{{APIVersion: "db.example.com/v1", Kind: "Database", Name: "api"}}
	}
	ofJob := func(p *corev1.Pod) { p.OwnerReferences = ownedBy("Job", "batch") }
	done := func(p *corev1.Pod) { starting(p); p.Status.Phase = corev1.PodSucceeded }
	return []story{
		{
			name: "a selector's value misses", steps: []objects{append(app("api"), service("api", selecting("app", "api", "tier", "backend")))},
			want: empty("api SelectorMismatch soon"),
			says: []string{"tier=backend", "Deployment api", `patch service api --type=merge -p '{"spec":{"selector":{"tier":"web"}}}'`},
		},
		{
			name: "a selector's key is gone", steps: []objects{append(app("api"), service("api", selecting("app", "api", "release", "r")))},
			want: empty("api SelectorMismatch soon"), says: []string{"no label release", `{"release":null}`},
		},
		{
			name: "a misspelt selector of one label", steps: []objects{append(app("payments")[:4], service("front", selecting("app", "paymnets")))},
			want: empty("front SelectorMismatch soon"), says: []string{"app=payments"},
		},
		{
			name: "the right value under the wrong key", steps: []objects{append(app("api"), service("front", selecting("name", "api")))},
			want: empty("front SelectorMismatch soon"), says: []string{`{"app":"api","name":null}`},
		},
		{
			name: "a selector misses a bare pod", steps: []objects{{node("a", true), pod("api", 1, 0), service("front", selecting("app", "api", "tier", "db"))}},
			want: empty("front SelectorMismatch soon"),
		},
		{name: "a Service with nothing near it", steps: []objects{append(app("api"), service("legacy"))}, want: empty("legacy NoMatchingPods late info")},
		{
			name: "a Service for a role that is not in use", steps: []objects{append(app("api"),
				pod("api", 1, 0, func(p *corev1.Pod) { p.Labels["role"] = "leader" }), service("standby", selecting("app", "api", "role", "standby")))},
			want: empty("standby SelectorMismatch late info"),
		},
		{
			name: "a selector with a word too many", steps: []objects{append(app("api")[:4], service("front", selecting("app", "api-server")))},
			want: empty("front SelectorMismatch soon"),
		},
		{
			name: "a name like that of a workload with its own Service", steps: []objects{append(app("api"), service("api-legacy"))},
			want: empty("api-legacy NoMatchingPods late info"),
		},
		{
			name: "a pod with no timestamps turns unready", steps: []objects{app("api"), {pod("api", 1, 0, starting)}},
			want: empty("api NotReady soon"),
		},
		{name: "an operator's Service", steps: []objects{append(app("api")[:4], service("replicas", operator, selecting("app", "api", "role", "replica")))}},
		{
			name: "its workload is deleted", steps: []objects{app("api"), {gone{deployment("api", 1, 1)}, gone{pod("api", 1, 0)}}},
			want: empty("api WorkloadDeleted late info"), says: []string{"workload api was deleted"},
		},
		{
			name: "its workload may be one that is withheld", withheld: []string{"StatefulSet"},
			steps: []objects{{node("a", true), service("db"), statefulPod(1, 0)}, {gone{statefulPod(1, 0)}}},
		},
		{
			name: "one port's name is missing", steps: []objects{append(app("api"), service("api", metrics), endpointSlice("api", true))},
			want: empty("api PortNameMismatch soon"), says: []string{"port stats", "named metrics"},
		},
		{
			name:  "the only port is renamed",
			steps: []objects{append(app("api"), service("api", func(s *corev1.Service) { s.Spec.Ports[0].TargetPort = intstr.FromString("www") }))},
			want:  empty("api PortNameMismatch soon"), says: []string{`"path":"/spec/ports/0/targetPort","value":"http"`},
		},
		{
			name: "a new port comes with the rollout",
			steps: []objects{app("api"), {
				service("api", metrics), deployment("api", 2, 1, func(d *appsv1.Deployment) { withMetrics(&d.Spec.Template.Spec) }), replicaSet("api", 2, 1),
			}, nil, {pod("api", 2, 0, func(p *corev1.Pod) { withMetrics(&p.Spec) }), gone{pod("api", 1, 0)}}},
		},
		{
			name: "every pod turns unready",
			steps: []objects{append(app("api"), endpointSlice("api", true)), {
				pod("api", 1, 0, turnedUnready), endpointSlice("api", false),
				warning("Pod", "api-v1-p0", "Unhealthy", "Readiness probe failed: HTTP probe failed with statuscode: 503"),
			}},
			want: empty("api ProbeFailed soon"), says: []string{"statuscode: 503"},
		},
		{
			name:  "the only pod is replaced",
			steps: []objects{app("api"), {pod("api", 1, 0, terminating)}, {gone{pod("api", 1, 0)}, pod("api", 1, 1, starting)}, nil, {pod("api", 1, 1)}},
		},
		{
			name: "the replacement never comes up", steps: []objects{app("api"), {gone{pod("api", 1, 0)}, pod("api", 1, 1, starting)}},
			want: empty("api NotReady late"),
		},
		{name: "scaled to zero", steps: []objects{app("api"), {deployment("api", 1, 0), replicaSet("api", 1, 0), gone{pod("api", 1, 0)}}}},
		{
			name:  "a Job finishes and is cleaned up",
			steps: []objects{{node("a", true), service("batch"), pod("batch", 1, 0, ofJob)}, {pod("batch", 1, 0, ofJob, done)}, {gone{pod("batch", 1, 0)}}},
		},
		{
			name: "no selector, or an external name",
			steps: []objects{{
				service("manual", selecting()), service("outside", func(s *corev1.Service) { s.Spec.Type = corev1.ServiceTypeExternalName }),
			}},
		},
		{
			name: "a load balancer that gets no address",
			steps: []objects{append(app("api"), service("api", func(s *corev1.Service) { s.Spec.Type = corev1.ServiceTypeLoadBalancer }),
				warning("Service", "api", "SyncLoadBalancerFailed", "Retriable: false, RetryAfter: 0s, PublicIPCountLimitReached"))},
			want: []string{"stuck-endpoint service/api SyncLoadBalancerFailed late"}, says: []string{"no address: PublicIPCountLimitReached"},
		},
	}
}

func routeStories() []story {
	const unreachable = `Internal error occurred: failed calling webhook "policy.example.com": no endpoints available`
	policy := func(failure admissionv1.FailurePolicyType) objects {
		return append(append(app("api"), app("policy")...), webhook("policy", failure))
	}
	stopPolicy := objects{deployment("policy", 1, 0), replicaSet("policy", 1, 0), gone{pod("policy", 1, 0)}}
	blocked := objects{deployment("api", 2, 1), replicaSet("api", 2, 1, refused(unreachable))}
	const symptom = "silent-rollback deployment/api WebhookUnreachable soon symptom"
	return []story{
		{
			name: "a fail-closed webhook scaled to zero", steps: []objects{policy(admissionv1.Fail), stopPolicy, blocked},
			want: []string{"empty-backend-pool service/policy WebhookWithoutBackend soon", symptom},
			says: []string{"webhook policy.example.com", "scale deployment policy --replicas=1"},
		},
		{name: "a fail-open webhook scaled to zero", steps: []objects{policy(admissionv1.Ignore), stopPolicy}},
		{
			name: "a webhook outlives its Service", steps: []objects{policy(admissionv1.Fail), append(objects{gone{service("policy")}}, blocked...)},
			want: []string{"empty-backend-pool service/policy ServiceNotFound soon", symptom},
			says: []string{"kubectl delete mutatingwebhookconfiguration policy"},
		},
		{name: "a webhook, with Services withheld", withheld: []string{"Service"}, steps: []objects{{webhook("policy", admissionv1.Fail)}}},
		{
			name:  "a webhook that refuses its own pods",
			steps: []objects{policy(admissionv1.Fail), {gone{pod("policy", 1, 0)}, replicaSet("policy", 1, 1, refused(unreachable))}},
			want:  []string{"empty-backend-pool service/policy WebhookUnreachable soon", "failed-rollout deployment/policy WebhookUnreachable soon symptom"},
		},
		{
			name:  "an APIService with no Service",
			steps: []objects{{custom("apiregistration.k8s.io/v1", "APIService", "v1.metrics", `{'spec':{'service':{'namespace':'shop','name':'metrics'}}}`)}},
			want:  []string{"empty-backend-pool service/metrics ServiceNotFound soon"},
		},
		{
			name: "an Ingress routes to an empty Service", steps: []objects{{service("web"), ingress("site", "web", true)}},
			want: []string{"empty-backend-pool service/web NoMatchingPods late"}, says: []string{"Ingress site"},
		},
		{name: "an Ingress class with no addresses", steps: []objects{append(app("api"), ingress("site", "api", false))}},
		{
			name: "the only Ingress of its class with no address", steps: []objects{append(app("api"), ingress("site", "api", false), ingress("blog", "api", true))},
			want: []string{"stuck-endpoint ingress/site NoAddress late"},
		},
		{
			name:  "an Ingress whose controller fails",
			steps: []objects{append(app("api"), ingress("site", "api", false), warning("Ingress", "site", "FailedBuildModel", "no subnets"))},
			want:  []string{"stuck-endpoint ingress/site FailedBuildModel late"},
		},
	}
}
