package translate_test

import (
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
)

func deploymentStories() []story {
	rollback := func(code string) []string { return []string{"silent-rollback deployment/api " + code} }
	const quota = `pods "api-v2-x7k2p" is forbidden: exceeded quota: compute, requested: cpu=2, used: cpu=3, limited: cpu=4`
	finished := progressing(corev1.ConditionTrue, "NewReplicaSetAvailable", "api-v1")
	ignored := map[string]string{"watcherd.io/ignore": "true"}
	return []story{
		{
			name:  "a rollout that works",
			steps: []objects{app("api"), update(starting), {pod("api", 2, 0), replicaSet("api", 1, 0), gone{pod("api", 1, 0)}}},
		},
		{
			name: "the third restart", steps: []objects{app("api"), update(crashed(3, 1, "Error"))},
			want: rollback("CrashLoopBackOff soon"),
			says: []string{"api:1", "api:2", "container main exits with code 1", "kubectl -n shop logs api-v2-p0 -c main --previous"},
		},
		{name: "two restarts may heal", steps: []objects{app("api"), update(crashed(2, 1, "Error"))}, want: rollback("CrashLoopBackOff late")},
		{
			name: "a crash loop between crashes", steps: []objects{app("api"), update(crashed(3, 1, "Error"), runningSince(59))},
			want: rollback("CrashLoopBackOff soon"),
		},
		{
			name:  "old restarts are no crash loop",
			steps: []objects{app("api"), {pod("api", 1, 0, crashed(7, 1, "Error"), runningSince(-3600), turnedUnready)}},
			want:  []string{"empty-backend-pool service/api NotReady soon"},
		},
		{
			name: "an init container out of memory", steps: []objects{app("api"), update(crashed(3, 137, "OOMKilled"), inInit(nil))},
			want: rollback("OOMKilled soon"), says: []string{"init container setup", "-c setup"},
		},
		{
			name:  "a sidecar that exits cleanly",
			steps: []objects{app("api"), update(crashed(4, 0, "Completed"), inInit(new(corev1.ContainerRestartPolicyAlways)))},
			want:  rollback("CrashLoopBackOff soon"), says: []string{"sidecar setup exits with code 0"},
		},
		{
			name: "killed by its liveness probe",
			steps: []objects{app("api"), append(update(crashed(3, 137, "Error")), warning("Pod", "api-v2-p0", "Unhealthy",
				`Liveness probe failed: Get "http://10.1.2.3:8080/live?key=`+confidential+`": dial tcp 10.1.2.3:8080: connect: connection refused`))},
			want: rollback("CrashLoopBackOff soon"), says: []string{"Liveness probe failed on :8080/live: connection refused"},
		},
		{
			name: "an image that cannot be pulled", steps: []objects{app("api"), update(cannotPull)},
			want: rollback("ImagePullBackOff soon"), says: []string{"registry.example.com/api:2 of container main cannot be pulled: no such tag"},
		},
		{
			name:  "a missing Secret",
			steps: []objects{app("api"), update(waiting("CreateContainerConfigError", `secret "keys" not found`))},
			want:  rollback("CreateContainerConfigError late"), says: []string{"create secret generic keys"},
		},
		{
			name: "a missing ConfigMap volume",
			steps: []objects{app("api"), append(update(waiting("ContainerCreating", "")),
				warning("Pod", "api-v2-p0", "FailedMount", `MountVolume.SetUp failed for volume "c" : configmap "conf" not found`))},
			want: rollback("FailedMount late"), says: []string{"create configmap conf"},
		},
		{
			name: "a probe's output is not repeated",
			steps: []objects{app("api"), append(update(starting),
				warning("Pod", "api-v2-p0", "Unhealthy", "Readiness probe failed: no answer on db://user:1"+confidential))},
			want: rollback("ProbeFailed late"), says: []string{"Readiness probe failed"},
		},
		{
			name:  "no room for the new pod",
			steps: []objects{app("api"), update(unschedulable("0/3 nodes are available: 3 Insufficient cpu. preemption: 0/3 nodes"))},
			want:  rollback("Unschedulable late"), says: []string{"no node can take the pod: Insufficient cpu kubectl"},
		},
		{
			name: "a quota refuses", steps: []objects{app("api"), {deployment("api", 2, 1), replicaSet("api", 2, 1, refused(quota))}},
			want: rollback("QuotaExceeded soon"),
			says: []string{"(FailedCreate): exceeded quota: compute, requested: cpu=2, limited: cpu=4", "describe resourcequota compute"},
		},
		{
			name: "a quota that frees itself",
			steps: []objects{
				app("api"), {deployment("api", 2, 1), replicaSet("api", 2, 1, refused(quota)), replicaSet("api", 1, 0), pod("api", 1, 0, terminating)},
				{gone{pod("api", 1, 0)}, replicaSet("api", 2, 1), pod("api", 2, 0)},
			},
		},
		{
			name: "the controller's deadline",
			steps: []objects{app("api"), append(update(starting),
				deployment("api", 2, 1, progressing(corev1.ConditionFalse, "ProgressDeadlineExceeded", "api-v2")))},
			want: rollback("NotReady soon"),
		},
		{
			name: "the verdict on an earlier revision",
			steps: []objects{app("api"), append(update(starting),
				deployment("api", 2, 1, progressing(corev1.ConditionFalse, "ProgressDeadlineExceeded", "api-v1")))},
			want: rollback("NotReady late"),
		},
		{
			name:  "paused",
			steps: []objects{app("api"), append(update(cannotPull), deployment("api", 2, 1, func(d *appsv1.Deployment) { d.Spec.Paused = true }))},
		},
		{
			name:  "a long minReadySeconds",
			steps: []objects{app("api"), append(update(), deployment("api", 2, 1, func(d *appsv1.Deployment) { d.Spec.MinReadySeconds = 1800 }))},
		},
		{
			name:  "scaling up with no room, first seen then",
			steps: []objects{append(app("api"), deployment("api", 1, 2, finished), replicaSet("api", 1, 2), pod("api", 1, 1, unschedulable("")))},
			want:  []string{"degraded-workload deployment/api Unschedulable late"},
		},
		{
			name: "every pod of a finished rollout crashes", steps: []objects{app("api", finished), {pod("api", 1, 0, crashed(3, 1, "Error"))}},
			want: []string{"failed-rollout deployment/api CrashLoopBackOff soon", "empty-backend-pool service/api CrashLoopBackOff soon symptom"},
		},
		{
			name: "every node dies", steps: []objects{app("api"), {node("a", false), pod("api", 1, 0, turnedUnready)}},
			want: []string{"missing-nodes k8s://prod NodesNotReady late", "empty-backend-pool service/api NodeNotReady late symptom"},
		},
		{name: "an input with no Nodes", steps: []objects{app("api")[1:]}},
		{
			name: "opted out, with its Service",
			steps: []objects{app("api"), {
				deployment("api", 1, 1, func(d *appsv1.Deployment) { d.Annotations = ignored }), pod("api", 1, 0, cannotPull),
			}},
		},
		{
			name:  "in a namespace that opted out",
			steps: []objects{app("api"), append(update(cannotPull), namespace(func(ns *corev1.Namespace) { ns.Annotations = ignored }))},
		},
		{
			name: "in a namespace being deleted",
			steps: []objects{app("api"), {
				namespace(func(ns *corev1.Namespace) { ns.Status.Phase = corev1.NamespaceTerminating }),
				gone{deployment("api", 1, 1)}, gone{pod("api", 1, 0)},
			}},
		},
		{
			name: "a Deployment alone", withheld: []string{"Pod", "ReplicaSet", "Node"},
			steps: []objects{{deployment("api", 2, 2, progressing(corev1.ConditionFalse, "ProgressDeadlineExceeded", "api-v2"), func(d *appsv1.Deployment) {
				d.Status.Replicas, d.Status.UpdatedReplicas, d.Status.ReadyReplicas = 3, 1, 2
			})}},
			want: rollback("ProgressDeadlineExceeded soon"),
		},
		{
			name: "a rollout with ReplicaSets withheld", withheld: []string{"ReplicaSet"},
			steps: []objects{app("api"), update(cannotPull)}, want: rollback("ImagePullBackOff soon"), says: []string{"still serves api:1"},
		},
		{
			name: "healthy, with Pods withheld", withheld: []string{"Pod"},
			steps: []objects{append(app("api"), replicaSet("api", 1, 1, func(rs *appsv1.ReplicaSet) { rs.Status.ReadyReplicas = 1 }))},
		},
	}
}

func statefulAndDaemonStories() []story {
	db := objects{node("a", true), statefulSet(1, 1, 2), statefulPod(1, 0), statefulPod(1, 1), service("db")}
	partition := func(n int32) func(*appsv1.StatefulSet) {
		return func(s *appsv1.StatefulSet) {
			s.Spec.UpdateStrategy.RollingUpdate = &appsv1.RollingUpdateStatefulSetStrategy{Partition: &n}
		}
	}
	onDelete := func(s *appsv1.StatefulSet) { s.Spec.UpdateStrategy.Type = appsv1.OnDeleteStatefulSetStrategyType }
	agent := objects{node("a", true), node("b", true), daemonSet(1, 2), daemonPod(1, "a"), daemonPod(1, "b"), service("agent")}
	newNode := node("c", true, func(n *corev1.Node) { n.CreationTimestamp = at(-5) })
	return []story{
		{name: "a partition", steps: []objects{db, {statefulSet(1, 2, 2, partition(1)), statefulPod(2, 1)}}},
		{name: "a partition above every replica", steps: []objects{db, {statefulSet(1, 2, 2, partition(5))}}},
		{
			name:  "a partition lowered onto a fault",
			steps: []objects{db, {statefulSet(1, 2, 2, partition(1)), statefulPod(2, 1)}, {statefulSet(1, 2, 2), statefulPod(2, 0, cannotPull)}},
			want:  []string{"failed-rollout statefulset/db ImagePullBackOff soon"},
		},
		{name: "updated on delete", steps: []objects{db, {statefulSet(1, 2, 2, onDelete)}, {statefulPod(2, 0)}}},
		{
			name: "deleted, and the new pod fails", steps: []objects{db, {statefulSet(1, 2, 2, onDelete)}, {statefulPod(2, 0, cannotPull)}},
			want: []string{"silent-rollback statefulset/db ImagePullBackOff soon"},
		},
		{
			name: "a pod left from an abandoned revision", steps: []objects{db, {statefulPod(2, 1, cannotPull)}},
			want: []string{"failed-rollout statefulset/db ImagePullBackOff soon"}, says: []string{"kubectl -n shop delete pod db-1"},
		},
		{
			name:  "a first StatefulSet pod waits for its volume",
			steps: []objects{{node("a", true), statefulSet(1, 1, 2), statefulPod(1, 0, unschedulable("pod has unbound immediate PersistentVolumeClaims"))}},
			want:  []string{"failed-rollout statefulset/db Unschedulable late"},
		},
		{
			name: "a StatefulSet's pod is refused",
			steps: []objects{db, {statefulSet(1, 2, 2), gone{statefulPod(1, 1)}, warning("StatefulSet", "db", "FailedCreate",
				`create Pod db-1 in StatefulSet db failed error: admission webhook "p.example.com" denied the request: no`)}},
			want: []string{"silent-rollback statefulset/db WebhookDenied soon"},
		},
		{
			name:  "the Service of a replica that is scaled away",
			steps: []objects{append(objects{service("second", selecting(appsv1.StatefulSetPodNameLabel, "db-1"))}, db...), {statefulSet(1, 1, 1), gone{statefulPod(1, 1)}}},
		},
		{
			name: "a DaemonSet's update fails", steps: []objects{agent, {daemonSet(2, 2), daemonPod(2, "a", crashed(3, 1, "Error"))}},
			want: []string{"silent-rollback daemonset/agent CrashLoopBackOff soon"},
		},
		{
			name:  "a DaemonSet first seen with a dead node and a new one",
			steps: []objects{append(append(objects{}, agent...), node("b", false), daemonPod(1, "b", turnedUnready), newNode, daemonSet(1, 3), daemonPod(1, "c", cannotPull))},
			want:  []string{"degraded-workload daemonset/agent ImagePullBackOff soon"},
		},
		{
			name:  "a DaemonSet updated on delete",
			steps: []objects{agent, {daemonSet(2, 2, func(d *appsv1.DaemonSet) { d.Spec.UpdateStrategy.Type = appsv1.OnDeleteDaemonSetStrategyType })}},
		},
		{
			name: "a DaemonSet undone",
			steps: []objects{agent, {daemonSet(3, 2, func(d *appsv1.DaemonSet) {
				d.Spec.Template, d.Status.UpdatedNumberScheduled = podTemplate("agent", 1), 2
			})}},
		},
		{name: "a DaemonSet for nodes of another sort", steps: []objects{{node("a", true), daemonSet(1, 0), service("agent")}}},
		{
			name:  "a DaemonSet in a cluster with no nodes",
			steps: []objects{{daemonSet(1, 0), service("agent"), pod("api", 1, 0, unschedulable("no nodes available to schedule pods"))}},
			want:  []string{"missing-nodes k8s://prod NoNodes late", "empty-backend-pool service/agent NoNodes late symptom"},
		},
	}
}
