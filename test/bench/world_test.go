package bench

import (
	"fmt"
	"maps"
	"strconv"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
)

const (
	podsPerApp       = 10
	appsPerNamespace = 20
	podsPerNode      = 30
	templateHash     = "7c9d5b6f48"
)

// app is a Deployment with its ReplicaSet, pods, Service and EndpointSlice, as a typical Helm chart makes them.
type app int

func (a app) name() string      { return fmt.Sprintf("service-%05d", a) }
func (a app) namespace() string { return namespaceName(int(a) / appsPerNamespace) }

func namespaceName(i int) string { return fmt.Sprintf("team-%03d", i) }
func nodeName(i int) string      { return fmt.Sprintf("aks-general-31415926-vmss%06d", i) }

func longAgo() metav1.Time { return metav1.Date(2026, 1, 5, 9, 0, 0, 0, time.UTC) }

func (a app) selector() map[string]string {
	return map[string]string{"app.kubernetes.io/name": a.name(), "app.kubernetes.io/instance": a.name()}
}

func (a app) labels() map[string]string {
	labels := map[string]string{"app.kubernetes.io/version": "2.4.0", "app.kubernetes.io/managed-by": "Helm", "helm.sh/chart": "service-1.8.2"}
	maps.Copy(labels, a.selector())
	return labels
}

func (a app) meta(name, manager, owned string) metav1.ObjectMeta {
	return metav1.ObjectMeta{
		Namespace: a.namespace(), Name: name, Labels: a.labels(), Generation: 1, ResourceVersion: "1", CreationTimestamp: longAgo(),
		UID:           types.UID(fmt.Sprintf("%08x-0000-4000-8000-%012x", int(a), len(name))),
		ManagedFields: []metav1.ManagedFieldsEntry{managedFields(manager, "", owned)},
	}
}

func managedFields(manager, subresource, owned string) metav1.ManagedFieldsEntry {
	return metav1.ManagedFieldsEntry{
		Manager: manager, Operation: metav1.ManagedFieldsOperationUpdate, APIVersion: "v1", Time: new(longAgo()),
		Subresource: subresource, FieldsType: "FieldsV1", FieldsV1: metav1.NewFieldsV1(owned),
	}
}

// fields is a list of a field manager's fields, about as long as the API server's would be.
func fields(part string, count int) string {
	return `{"f:` + part + `":{` + strings.Repeat(`"f:terminationMessagePolicy":{},`, count) + `".":{}}}`
}

func ownedBy(kind, name string) []metav1.OwnerReference {
	return []metav1.OwnerReference{{APIVersion: "apps/v1", Kind: kind, Name: name, UID: "00000000-0000-4000-8000-000000000000", Controller: new(true)}}
}

func (a app) template() corev1.PodTemplateSpec {
	probe := &corev1.Probe{ProbeHandler: corev1.ProbeHandler{HTTPGet: &corev1.HTTPGetAction{Path: "/healthz", Port: intstr.FromString("http")}}, PeriodSeconds: 10}
	room := corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("100m"), corev1.ResourceMemory: resource.MustParse("128Mi")}
	container := corev1.Container{
		Name: "main", Image: "registry.example.com/" + a.name() + ":2.4.0", ImagePullPolicy: corev1.PullIfNotPresent,
		Ports:          []corev1.ContainerPort{{Name: "http", ContainerPort: 8080}, {Name: "metrics", ContainerPort: 9090}},
		Resources:      corev1.ResourceRequirements{Requests: room, Limits: room},
		ReadinessProbe: probe, LivenessProbe: probe,
		VolumeMounts: []corev1.VolumeMount{{Name: "config", MountPath: "/etc/service"}},
	}
	for i := range 8 {
		container.Env = append(container.Env, corev1.EnvVar{Name: "SETTING_" + strconv.Itoa(i), Value: "https://" + a.name() + ".example.com"})
	}
	config := &corev1.ConfigMapVolumeSource{LocalObjectReference: corev1.LocalObjectReference{Name: a.name()}}
	return corev1.PodTemplateSpec{
		ObjectMeta: metav1.ObjectMeta{Labels: a.labels(), Annotations: map[string]string{"checksum/config": strings.Repeat("5f", 32), "prometheus.io/scrape": "true"}},
		Spec:       corev1.PodSpec{Containers: []corev1.Container{container}, Volumes: []corev1.Volume{{Name: "config", VolumeSource: corev1.VolumeSource{ConfigMap: config}}}},
	}
}

func (a app) deployment() *appsv1.Deployment {
	d := &appsv1.Deployment{
		ObjectMeta: a.meta(a.name(), "helm", fields("spec", 60)),
		Spec:       appsv1.DeploymentSpec{Replicas: new(int32(podsPerApp)), Selector: &metav1.LabelSelector{MatchLabels: a.selector()}, Template: a.template()},
		Status: appsv1.DeploymentStatus{
			ObservedGeneration: 1, Replicas: podsPerApp, UpdatedReplicas: podsPerApp, ReadyReplicas: podsPerApp, AvailableReplicas: podsPerApp,
			Conditions: []appsv1.DeploymentCondition{
				{Type: appsv1.DeploymentAvailable, Status: corev1.ConditionTrue, Reason: "MinimumReplicasAvailable"},
				{Type: appsv1.DeploymentProgressing, Status: corev1.ConditionTrue, Reason: "NewReplicaSetAvailable"},
			},
		},
	}
	d.Annotations = map[string]string{"deployment.kubernetes.io/revision": "1", "meta.helm.sh/release-name": a.name(), "meta.helm.sh/release-namespace": a.namespace()}
	return d
}

func (a app) replicaSet() *appsv1.ReplicaSet {
	d := a.deployment()
	rs := &appsv1.ReplicaSet{
		ObjectMeta: a.meta(a.name()+"-"+templateHash, "kube-controller-manager", fields("spec", 60)),
		Spec:       appsv1.ReplicaSetSpec{Replicas: d.Spec.Replicas, Selector: d.Spec.Selector, Template: d.Spec.Template},
		Status:     appsv1.ReplicaSetStatus{ObservedGeneration: 1, Replicas: podsPerApp, ReadyReplicas: podsPerApp, AvailableReplicas: podsPerApp},
	}
	rs.Annotations, rs.OwnerReferences = d.Annotations, ownedBy("Deployment", d.Name)
	rs.Spec.Template.Labels["pod-template-hash"] = templateHash
	return rs
}

func (a app) service() *corev1.Service {
	return &corev1.Service{
		ObjectMeta: a.meta(a.name(), "helm", fields("spec", 15)),
		Spec:       corev1.ServiceSpec{Selector: a.selector(), Ports: []corev1.ServicePort{{Name: "http", Port: 80, TargetPort: intstr.FromString("http")}}},
	}
}

func (a app) slice(ready bool) *discoveryv1.EndpointSlice {
	s := &discoveryv1.EndpointSlice{
		ObjectMeta:  a.meta(a.name()+"-x2x4q", "kube-controller-manager", fields("endpoints", 10)),
		AddressType: discoveryv1.AddressTypeIPv4, Ports: []discoveryv1.EndpointPort{{Name: new("http"), Port: new(int32(8080))}},
	}
	s.Labels[discoveryv1.LabelServiceName] = a.name()
	for i := range podsPerApp {
		s.Endpoints = append(s.Endpoints, discoveryv1.Endpoint{
			Addresses: []string{a.address(i)}, Conditions: discoveryv1.EndpointConditions{Ready: &ready}, NodeName: new(a.node(i)),
			TargetRef: &corev1.ObjectReference{Kind: "Pod", Namespace: a.namespace(), Name: a.podName(i)},
		})
	}
	return s
}

func (a app) podName(i int) string { return fmt.Sprintf("%s-%s-p%04d", a.name(), templateHash, i) }
func (a app) node(i int) string    { return nodeName(int(a)/podsPerNode*podsPerApp + i) }

// address is data: nothing dials it.
func (a app) address(i int) string { return fmt.Sprintf("10.%d.%d.%d", a/256, a%256, i+1) }

type podHealth int

const (
	serving podHealth = iota
	unready
	crashing
)

func (a app) pod(i int, health podHealth) *corev1.Pod {
	template := a.template()
	p := &corev1.Pod{ObjectMeta: a.meta(a.podName(i), "kube-controller-manager", fields("spec", 50)), Spec: template.Spec}
	p.Labels["pod-template-hash"], p.Annotations, p.Spec.NodeName = templateHash, template.Annotations, a.node(i)
	p.OwnerReferences = ownedBy("ReplicaSet", a.name()+"-"+templateHash)
	p.ManagedFields = append(p.ManagedFields, managedFields("kubelet", "status", fields("status", 22)))

	container := corev1.ContainerStatus{
		Name: "main", Ready: health == serving, Started: new(health != crashing), Image: p.Spec.Containers[0].Image,
		ImageID: "registry.example.com/service@sha256:" + strings.Repeat("9b", 32), ContainerID: "containerd://" + strings.Repeat("e4", 32),
		State: corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: longAgo()}},
	}
	if health == crashing {
		container.RestartCount = 3
		container.State = corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: "CrashLoopBackOff"}}
		container.LastTerminationState.Terminated = &corev1.ContainerStateTerminated{ExitCode: 1, Reason: "Error", StartedAt: metav1.Now(), FinishedAt: metav1.Now()}
	}
	p.Status = corev1.PodStatus{Phase: corev1.PodRunning, PodIP: a.address(i), StartTime: new(longAgo()), ContainerStatuses: []corev1.ContainerStatus{container}}
	for _, kind := range []corev1.PodConditionType{corev1.PodScheduled, corev1.PodReadyToStartContainers, corev1.PodInitialized, corev1.ContainersReady, corev1.PodReady} {
		condition := corev1.PodCondition{Type: kind, Status: corev1.ConditionTrue, LastTransitionTime: longAgo()}
		if health != serving && (kind == corev1.PodReady || kind == corev1.ContainersReady) {
			condition.Status, condition.LastTransitionTime = corev1.ConditionFalse, metav1.Now()
		}
		p.Status.Conditions = append(p.Status.Conditions, condition)
	}
	return p
}

func node(i int) *corev1.Node {
	n := &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{
			Name: nodeName(i), CreationTimestamp: longAgo(), Labels: map[string]string{"kubernetes.azure.com/agentpool": "general"},
			ManagedFields: []metav1.ManagedFieldsEntry{managedFields("kubelet", "status", fields("status", 80))},
		},
		Status: corev1.NodeStatus{Conditions: []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}}},
	}
	for image := range podsPerNode {
		n.Status.Images = append(n.Status.Images, corev1.ContainerImage{Names: []string{"registry.example.com/" + app(image).name() + "@sha256:" + strings.Repeat("9b", 32)}})
	}
	return n
}
