package translate_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"strconv"
	"strings"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// confidential stands wherever a real object may hold a secret.
const confidential = "hunter2"

const longAgo = -86400

type objects = []runtime.Object

// gone is an object's deletion.
type gone struct{ runtime.Object }

func at(seconds int) metav1.Time {
	return metav1.NewTime(time.Date(2026, 5, 4, 12, 0, seconds, 0, time.UTC))
}

// with applies edits to an object that is being built.
func with[T any](obj T, edits ...func(T)) T {
	for _, edit := range edits {
		edit(obj)
	}
	return obj
}

func named(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{
		Namespace: "shop", Name: name, CreationTimestamp: at(longAgo),
		Annotations: map[string]string{corev1.LastAppliedConfigAnnotation: confidential},
	}
}

func ownedBy(kind, name string) []metav1.OwnerReference {
	return []metav1.OwnerReference{{APIVersion: "apps/v1", Kind: kind, Name: name, Controller: new(true)}}
}

func written(manager, subresource, fields string, seconds int) metav1.ManagedFieldsEntry {
	return metav1.ManagedFieldsEntry{
		Manager: manager, Operation: metav1.ManagedFieldsOperationUpdate, Subresource: subresource,
		Time: new(at(seconds)), FieldsV1: metav1.NewFieldsV1(fields),
	}
}

func podTemplate(app string, version int) corev1.PodTemplateSpec {
	return corev1.PodTemplateSpec{
		ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{"app": app, "tier": "web"}},
		Spec: corev1.PodSpec{Containers: []corev1.Container{{
			Name: "main", Image: fmt.Sprintf("registry.example.com/%s:%d", app, version),
			Args: []string{confidential}, Env: []corev1.EnvVar{{Name: "TOKEN", Value: confidential}},
			Ports: []corev1.ContainerPort{{Name: "http", ContainerPort: 8080}},
			ReadinessProbe: &corev1.Probe{ProbeHandler: corev1.ProbeHandler{HTTPGet: &corev1.HTTPGetAction{
				HTTPHeaders: []corev1.HTTPHeader{{Name: "Authorization", Value: confidential}},
			}}},
		}}},
	}
}

func namespace(edits ...func(*corev1.Namespace)) *corev1.Namespace {
	return with(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "shop"}}, edits...)
}

func node(name string, ready bool, edits ...func(*corev1.Node)) *corev1.Node {
	condition := corev1.NodeCondition{Type: corev1.NodeReady, Status: corev1.ConditionTrue}
	if !ready {
		condition.Status, condition.Message = corev1.ConditionUnknown, "Kubelet stopped posting node status."
	}
	return with(&corev1.Node{
		ObjectMeta: metav1.ObjectMeta{
			Name: name, CreationTimestamp: at(2 * longAgo), Labels: map[string]string{"eks.amazonaws.com/nodegroup": "workers"},
		},
		Status: corev1.NodeStatus{Conditions: []corev1.NodeCondition{condition}},
	}, edits...)
}

func deployment(app string, version, replicas int, edits ...func(*appsv1.Deployment)) *appsv1.Deployment {
	return with(&appsv1.Deployment{
		ObjectMeta: named(app),
		Spec:       appsv1.DeploymentSpec{Replicas: new(int32(replicas)), Template: podTemplate(app, version)},
	}, edits...)
}

func progressing(status corev1.ConditionStatus, reason, set string) func(*appsv1.Deployment) {
	return func(d *appsv1.Deployment) {
		d.Status.Conditions = []appsv1.DeploymentCondition{{
			Type: appsv1.DeploymentProgressing, Status: status, Reason: reason, Message: fmt.Sprintf("ReplicaSet %q is so.", set),
		}}
	}
}

func inRelease(d *appsv1.Deployment) { d.Annotations["meta.helm.sh/release-name"] = "store" }

func setName(app string, version int) string { return fmt.Sprintf("%s-v%d", app, version) }

// replicaSet builds one whose first version is old, and whose later ones are made at second 60.
func replicaSet(app string, version, replicas int, edits ...func(*appsv1.ReplicaSet)) *appsv1.ReplicaSet {
	rs := &appsv1.ReplicaSet{
		ObjectMeta: named(setName(app, version)),
		Spec:       appsv1.ReplicaSetSpec{Replicas: new(int32(replicas)), Template: podTemplate(app, version)},
	}
	rs.OwnerReferences = ownedBy("Deployment", app)
	rs.Annotations["deployment.kubernetes.io/revision"] = strconv.Itoa(version)
	if version > 1 {
		rs.CreationTimestamp = at(60)
	}
	return with(rs, edits...)
}

func refused(message string) func(*appsv1.ReplicaSet) {
	return func(rs *appsv1.ReplicaSet) {
		rs.Status.Conditions = []appsv1.ReplicaSetCondition{{
			Type: appsv1.ReplicaSetReplicaFailure, Status: corev1.ConditionTrue, Reason: "FailedCreate", Message: message,
		}}
	}
}

type podEdit = func(*corev1.Pod)

// pod builds a Deployment's pod that is ready, unless an edit says otherwise.
func pod(app string, version, index int, edits ...podEdit) *corev1.Pod {
	template := podTemplate(app, version)
	p := &corev1.Pod{ObjectMeta: named(fmt.Sprintf("%s-p%d", setName(app, version), index)), Spec: template.Spec}
	p.Labels, p.OwnerReferences, p.Spec.NodeName = template.Labels, ownedBy("ReplicaSet", setName(app, version)), "a"
	p.Status = corev1.PodStatus{
		Phase: corev1.PodRunning, StartTime: new(at(longAgo)),
		Conditions: []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}},
		ContainerStatuses: []corev1.ContainerStatus{{
			Name: "main", Ready: true,
			State: corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: at(longAgo + 5)}},
		}},
	}
	return with(p, edits...)
}

func starting(p *corev1.Pod) {
	p.Status.Conditions[0].Status, p.Status.Conditions[0].LastTransitionTime = corev1.ConditionFalse, at(longAgo)
	p.Status.ContainerStatuses[0].Ready = false
}

func turnedUnready(p *corev1.Pod) {
	starting(p)
	p.Status.Conditions[0].LastTransitionTime = at(60)
}

func waiting(reason, message string) podEdit {
	return func(p *corev1.Pod) {
		starting(p)
		p.Status.Phase = corev1.PodPending
		p.Status.ContainerStatuses[0].State = corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: reason, Message: message}}
	}
}

func cannotPull(p *corev1.Pod) {
	waiting("ErrImagePull", "rpc error: code = NotFound desc = no such tag")(p)
}

func crashed(restarts, exitCode int32, reason string) podEdit {
	return func(p *corev1.Pod) {
		waiting("CrashLoopBackOff", "back-off 40s restarting failed container")(p)
		p.Status.Phase = corev1.PodRunning
		s := &p.Status.ContainerStatuses[0]
		s.RestartCount = restarts
		s.LastTerminationState.Terminated = &corev1.ContainerStateTerminated{
			ExitCode: exitCode, Reason: reason, Message: confidential, StartedAt: at(50), FinishedAt: at(52),
		}
	}
}

func runningSince(seconds int) podEdit {
	return func(p *corev1.Pod) {
		p.Status.ContainerStatuses[0].State = corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: at(seconds)}}
	}
}

// inInit moves the main container's state to an init container.
func inInit(policy *corev1.ContainerRestartPolicy) podEdit {
	return func(p *corev1.Pod) {
		status := p.Status.ContainerStatuses[0]
		status.Name = "setup"
		p.Spec.InitContainers = []corev1.Container{{Name: "setup", Image: "setup:1", RestartPolicy: policy}}
		p.Status.InitContainerStatuses = []corev1.ContainerStatus{status}
		p.Status.ContainerStatuses[0] = corev1.ContainerStatus{Name: "main"}
		waiting("PodInitializing", "")(p)
	}
}

func unschedulable(message string) podEdit {
	return func(p *corev1.Pod) {
		p.Spec.NodeName = ""
		p.Status = corev1.PodStatus{Phase: corev1.PodPending, Conditions: []corev1.PodCondition{{
			Type: corev1.PodScheduled, Status: corev1.ConditionFalse, Reason: "Unschedulable", Message: message,
		}}}
	}
}

func terminating(p *corev1.Pod) { p.DeletionTimestamp = new(at(60)) }

func on(node string) podEdit { return func(p *corev1.Pod) { p.Spec.NodeName = node } }

func service(app string, edits ...func(*corev1.Service)) *corev1.Service {
	return with(&corev1.Service{ObjectMeta: named(app), Spec: corev1.ServiceSpec{
		Selector: map[string]string{"app": app},
		Ports:    []corev1.ServicePort{{Name: "web", Port: 80, TargetPort: intstr.FromString("http")}},
	}}, edits...)
}

func selecting(pairs ...string) func(*corev1.Service) {
	return func(s *corev1.Service) {
		s.Spec.Selector = map[string]string{}
		for i := 0; i < len(pairs); i += 2 {
			s.Spec.Selector[pairs[i]] = pairs[i+1]
		}
	}
}

func endpointSlice(app string, ready ...bool) *discoveryv1.EndpointSlice {
	s := &discoveryv1.EndpointSlice{ObjectMeta: named(app + "-slice"), Ports: []discoveryv1.EndpointPort{{Name: new("web")}}}
	s.Labels = map[string]string{discoveryv1.LabelServiceName: app}
	for _, r := range ready {
		s.Endpoints = append(s.Endpoints, discoveryv1.Endpoint{Conditions: discoveryv1.EndpointConditions{Ready: &r}})
	}
	return s
}

func warning(kind, name, reason, message string) *corev1.Event {
	return &corev1.Event{
		ObjectMeta: named(name + "." + reason), Type: corev1.EventTypeWarning, Reason: reason, Message: message,
		InvolvedObject: corev1.ObjectReference{Kind: kind, Namespace: "shop", Name: name}, LastTimestamp: at(60),
	}
}

// app is a Deployment of one ready pod, and its Service.
func app(name string, edits ...func(*appsv1.Deployment)) objects {
	return objects{node("a", true), deployment(name, 1, 1, edits...), replicaSet(name, 1, 1), pod(name, 1, 0), service(name)}
}

// update starts a rollout of the Deployment api, with one new pod.
func update(edits ...podEdit) objects {
	return objects{deployment("api", 2, 1), replicaSet("api", 2, 1), pod("api", 2, 0, edits...)}
}

func statefulSet(current, wanted, replicas int, edits ...func(*appsv1.StatefulSet)) *appsv1.StatefulSet {
	return with(&appsv1.StatefulSet{
		ObjectMeta: named("db"),
		Spec:       appsv1.StatefulSetSpec{Replicas: new(int32(replicas)), Template: podTemplate("db", wanted)},
		Status:     appsv1.StatefulSetStatus{CurrentRevision: setName("db", current), UpdateRevision: setName("db", wanted)},
	}, edits...)
}

func statefulPod(version, ordinal int, edits ...podEdit) *corev1.Pod {
	p := pod("db", version, ordinal, edits...)
	p.Name, p.OwnerReferences = "db-"+strconv.Itoa(ordinal), ownedBy("StatefulSet", "db")
	maps.Copy(p.Labels, map[string]string{"controller-revision-hash": setName("db", version), appsv1.StatefulSetPodNameLabel: p.Name})
	return p
}

func daemonSet(version, nodes int, edits ...func(*appsv1.DaemonSet)) *appsv1.DaemonSet {
	d := &appsv1.DaemonSet{
		ObjectMeta: named("agent"), Spec: appsv1.DaemonSetSpec{Template: podTemplate("agent", version)},
		Status: appsv1.DaemonSetStatus{DesiredNumberScheduled: int32(nodes)},
	}
	d.Annotations[appsv1.DeprecatedTemplateGeneration] = strconv.Itoa(version)
	return with(d, edits...)
}

func daemonPod(version int, node string, edits ...podEdit) *corev1.Pod {
	p := pod("agent", version, 0, append([]podEdit{on(node)}, edits...)...)
	p.Name, p.OwnerReferences = "agent-"+node, ownedBy("DaemonSet", "agent")
	maps.Copy(p.Labels, map[string]string{"controller-revision-hash": setName("agent", version), "pod-template-generation": strconv.Itoa(version)})
	return p
}

func webhook(service string, policy admissionv1.FailurePolicyType) *admissionv1.MutatingWebhookConfiguration {
	return &admissionv1.MutatingWebhookConfiguration{
		ObjectMeta: metav1.ObjectMeta{Name: "policy"},
		Webhooks: []admissionv1.MutatingWebhook{{
			Name: "policy.example.com", FailurePolicy: &policy, Rules: []admissionv1.RuleWithOperations{{}},
			ClientConfig: admissionv1.WebhookClientConfig{
				Service: &admissionv1.ServiceReference{Namespace: "shop", Name: service}, CABundle: []byte(confidential),
			},
		}},
	}
}

func ingress(name, service string, addressed bool) *networkingv1.Ingress {
	in := &networkingv1.Ingress{ObjectMeta: named(name), Spec: networkingv1.IngressSpec{
		IngressClassName: new("edge"),
		DefaultBackend:   &networkingv1.IngressBackend{Service: &networkingv1.IngressServiceBackend{Name: service}},
	}}
	if addressed {
		in.Status.LoadBalancer.Ingress = []networkingv1.IngressLoadBalancerIngress{{IP: "192.0.2.1"}}
	}
	return in
}

func helmSecret(revision int, status string, created, modified int) *metav1.PartialObjectMetadata {
	s := &metav1.PartialObjectMetadata{ObjectMeta: named("sh.helm.release.v1.store.v" + strconv.Itoa(revision))}
	s.Labels = map[string]string{"owner": "helm", "name": "store", "status": status, "version": strconv.Itoa(revision)}
	s.CreationTimestamp = at(created)
	s.ManagedFields = []metav1.ManagedFieldsEntry{written("Helm", "", `{"f:data":{}}`, modified)}
	return s
}

// custom builds an unstructured object. The body is JSON with single quotes.
func custom(apiVersion, kind, name, body string) *unstructured.Unstructured {
	u := &unstructured.Unstructured{}
	if err := json.Unmarshal([]byte(strings.ReplaceAll(body, "'", `"`)), &u.Object); err != nil {
		panic(err)
	}
	u.SetAPIVersion(apiVersion)
	u.SetKind(kind)
	u.SetNamespace("shop")
	u.SetName(name)
	return u
}

func argoRollout(status string) *unstructured.Unstructured {
	return custom("argoproj.io/v1alpha1", "Rollout", "api", `{'spec':{'selector':{'matchLabels':{'app':'api'}}},'status':{`+status+`}}`)
}

func argoSet(version, replicas int) *appsv1.ReplicaSet {
	return replicaSet("api", version, replicas, func(rs *appsv1.ReplicaSet) {
		rs.OwnerReferences = ownedBy("Rollout", "api")
		rs.Labels = map[string]string{"rollouts-pod-template-hash": "v" + strconv.Itoa(version)}
	})
}

func fluxRelease(spec, status string) *unstructured.Unstructured {
	return custom("helm.toolkit.fluxcd.io/v2", "HelmRelease", "store",
		`{'spec':{`+spec+`'values':{'password':'`+confidential+`'}},'status':{`+status+`}}`)
}
