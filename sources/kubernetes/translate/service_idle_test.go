package translate_test

import (
	"slices"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
)

// slot is a Deployment of one ready pod, with the labels app=api and slot=value.
func slot(name, value string) objects {
	labels := map[string]string{"app": "api", "slot": value}
	return objects{
		node("a", true),
		deployment(name, 1, 1, func(d *appsv1.Deployment) { d.Spec.Template.Labels = labels }),
		replicaSet(name, 1, 1, func(rs *appsv1.ReplicaSet) { rs.Spec.Template.Labels = labels }),
		pod(name, 1, 0, func(p *corev1.Pod) { p.Labels = labels }),
	}
}

func retire(name string) objects {
	return objects{gone{deployment(name, 1, 1)}, gone{replicaSet(name, 1, 1)}, gone{pod(name, 1, 0)}}
}

// idleServiceStories pairs each Service that may be empty on purpose with the outage that looks like it.
func idleServiceStories() []story {
	empty := func(rest string) []string { return []string{"empty-backend-pool service/" + rest} }
	inSlot := func(name, value string, edits ...func(*corev1.Service)) *corev1.Service {
		return service(name, append(edits, selecting("app", "api", "slot", value))...)
	}
	green := append(slot("api-green", "green"), inSlot("green", "green"))
	blue := append(slot("api-blue", "blue"), inSlot("blue", "blue"))
	nodePort := func(s *corev1.Service) { s.Spec.Type = corev1.ServiceTypeNodePort }
	headless := func(s *corev1.Service) { s.Spec.ClusterIP = corev1.ClusterIPNone }
	role := func(index int, name string) *corev1.Pod {
		return pod("db", 1, index, func(p *corev1.Pod) { p.Labels["role"] = name })
	}
	database := objects{
		node("a", true), deployment("db", 1, 1), replicaSet("db", 1, 1), role(0, "primary"),
		service("writer", selecting("app", "db", "role", "primary")), service("db", selecting("app", "db", "role", "replica")),
	}
	noSecret := waiting("CreateContainerConfigError", `secret "keys" not found`)
	twoPaths := func(second string) *networkingv1.Ingress {
		in := ingress("site", "api", true)
		backend := *ingress("site", second, true).Spec.DefaultBackend
		in.Spec.Rules = make([]networkingv1.IngressRule, 1)
		in.Spec.Rules[0].HTTP = &networkingv1.HTTPIngressRuleValue{Paths: []networkingv1.HTTPIngressPath{{Backend: backend}}}
		return in
	}
	return []story{
		{
			name: "an idle slot", steps: []objects{slices.Concat(green, objects{inSlot("blue", "blue")})},
			want: empty("blue SelectorMismatch late info"), says: []string{"edit service blue"},
		},
		{
			name: "an idle slot with a node port", steps: []objects{slices.Concat(green, objects{inSlot("blue", "blue", nodePort)})},
			want: empty("blue SelectorMismatch soon"), says: []string{"edit service blue"},
		},
		{
			name: "a Service is switched to an idle slot", steps: []objects{slices.Concat(green, objects{inSlot("live", "green")}), {inSlot("live", "blue")}},
			want: empty("live SelectorMismatch soon"),
		},
		{name: "a slot is retired", steps: []objects{slices.Concat(green, blue), retire("api-blue")}, want: empty("blue WorkloadDeleted late info")},
		{
			name: "a slot is scaled to zero and then retired",
			steps: []objects{slices.Concat(green, blue), {deployment("api-blue", 1, 0, func(d *appsv1.Deployment) {
				d.Spec.Template.Labels = map[string]string{"app": "api", "slot": "blue"}
			}), gone{pod("api-blue", 1, 0)}}, retire("api-blue")},
		},
		{
			name:  "the only Service is left on a retired slot",
			steps: []objects{slices.Concat(slot("api-green", "green"), slot("api-blue", "blue"), objects{inSlot("api", "blue")}), retire("api-blue")},
			want:  empty("api SelectorMismatch soon"),
		},
		{
			name:  "a workload is retired beside one with no Service",
			steps: []objects{slices.Concat(app("mailer")[:4], app("api"), objects{service("api", selecting("app", "api", "tier", "web"))}), retire("api")},
			want:  empty("api WorkloadDeleted late info"), says: []string{"describe service api"},
		},
		{
			name: "a routed Service's workload is deleted", steps: []objects{append(app("api"), ingress("site", "api", true)), retire("api")},
			want: empty("api NoMatchingPods soon"),
		},
		{
			name: "a fail-open webhook's workload is deleted", steps: []objects{append(app("api"), webhook("api", admissionv1.Ignore)), retire("api")},
			want: empty("api NoMatchingPods soon"),
		},
		{
			name: "a selector is edited to match nothing", steps: []objects{append(app("api")[:4], service("front", selecting("app", "api"))), {service("front")}},
			want: empty("front NoMatchingPods soon"),
		},
		{name: "a database with no replica", steps: []objects{database}, want: empty("db SelectorMismatch late info")},
		{
			name: "a database gives up its replica", steps: []objects{slices.Concat(database, objects{role(1, "replica")}), {gone{role(1, "replica")}}},
			want: empty("db SelectorMismatch late info"),
		},
		{
			name: "a database loses its primary", steps: []objects{slices.Concat(database, objects{role(1, "replica")}), {role(0, "replica")}},
			want: empty("writer SelectorMismatch soon"),
		},
		{
			name: "a headless Service that never matched", steps: []objects{append(app("api"), service("scrape", headless, selecting("name", "api")))},
			want: empty("scrape SelectorMismatch late info"),
		},
		{
			name:  "a headless Service stops matching",
			steps: []objects{append(app("api"), service("api", headless)), {service("api", headless, selecting("name", "api"))}},
			want:  empty("api SelectorMismatch soon"),
		},
		{
			name: "the only pod's replacement lacks its Secret", steps: []objects{app("api"), {gone{pod("api", 1, 0)}, pod("api", 1, 1, noSecret)}},
			want: empty("api CreateContainerConfigError soon"),
		},
		{
			name:  "a new version replaces every pod, and lacks its Secret",
			steps: []objects{app("api"), append(update(noSecret), gone{pod("api", 1, 0)}, replicaSet("api", 1, 0))},
			want:  append(empty("api CreateContainerConfigError soon symptom"), "failed-rollout deployment/api CreateContainerConfigError soon"),
		},
		{
			name:  "a new workload's Secret comes a little later",
			steps: []objects{{node("a", true)}, append(app("api"), pod("api", 1, 0, noSecret)), nil, nil, {pod("api", 1, 0)}},
		},
		{
			name: "an Ingress is edited to a missing Service", steps: []objects{append(app("api"), twoPaths("api")), {twoPaths("apii")}, {twoPaths("apii")}},
			want: empty("apii ServiceNotFound soon"), says: []string{"edit ingress site"},
		},
		{
			name:  "an Ingress gains a path before its Service",
			steps: []objects{append(app("api"), ingress("site", "api", true)), {twoPaths("docs")}, nil, nil, app("docs")},
		},
		{
			name: "an Ingress is left on a renamed Service", want: empty("api ServiceNotFound soon"),
			steps: []objects{append(app("api"), ingress("site", "api", true)), {gone{service("api")}, service("web", selecting("app", "api"))}},
		},
	}
}
