package kubelab

import (
	"fmt"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// FieldManager is the name that the lab's writes carry.
const FieldManager = "deployer"

// AddNode registers a Ready node. Labels may be nil.
func (l *Lab) AddNode(t testing.TB, name string, labels map[string]string) {
	t.Helper()
	room := corev1.ResourceList{
		corev1.ResourcePods:   resource.MustParse("250"),
		corev1.ResourceCPU:    resource.MustParse("64"),
		corev1.ResourceMemory: resource.MustParse("256Gi"),
	}
	now := metav1.Now()
	_, err := l.Client.CoreV1().Nodes().Create(t.Context(), &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: labels},
		Status: corev1.NodeStatus{
			Capacity: room, Allocatable: room,
			DaemonEndpoints: corev1.NodeDaemonEndpoints{KubeletEndpoint: corev1.DaemonEndpoint{Port: l.kubeletPort}},
			Addresses:       []corev1.NodeAddress{{Type: corev1.NodeInternalIP, Address: "127.0.0.1"}},
			Conditions: []corev1.NodeCondition{{
				Type: corev1.NodeReady, Status: corev1.ConditionTrue, Reason: "KubeletReady",
				LastHeartbeatTime: now, LastTransitionTime: now,
			}},
		},
	}, metav1.CreateOptions{})
	check(t, err)
}

// AddNamespace makes a namespace that accepts pods at once.
func (l *Lab) AddNamespace(t testing.TB, name string) {
	t.Helper()
	_, err := l.Client.CoreV1().Namespaces().Create(t.Context(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}, metav1.CreateOptions{})
	check(t, err)
	// The controller manager makes this account too, but a pod that comes first is refused.
	_, err = l.Client.CoreV1().ServiceAccounts(name).Create(t.Context(), &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Name: "default"}}, metav1.CreateOptions{})
	if !apierrors.IsAlreadyExists(err) {
		check(t, err)
	}
}

// Deployment describes pods labelled app=name, with one container of that name and a port "http".
func Deployment(namespace, name, image string, replicas int32) *appsv1.Deployment {
	return &appsv1.Deployment{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name},
		Spec: appsv1.DeploymentSpec{
			Replicas: &replicas,
			Selector: &metav1.LabelSelector{MatchLabels: map[string]string{"app": name}},
			Template: corev1.PodTemplateSpec{
				ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{"app": name}},
				Spec: corev1.PodSpec{Containers: []corev1.Container{{
					Name: name, Image: image, Ports: []corev1.ContainerPort{{Name: "http", ContainerPort: 8080}},
				}}},
			},
		},
	}
}

// Service describes a Service in front of the [Deployment] of the same name.
func Service(namespace, name string) *corev1.Service {
	return &corev1.Service{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name},
		Spec: corev1.ServiceSpec{
			Selector: map[string]string{"app": name},
			Ports:    []corev1.ServicePort{{Name: "http", Port: 80, TargetPort: intstr.FromString("http")}},
		},
	}
}

// AddDeployment creates a Deployment.
func (l *Lab) AddDeployment(t testing.TB, d *appsv1.Deployment) {
	t.Helper()
	_, err := l.Client.AppsV1().Deployments(d.Namespace).Create(t.Context(), d, metav1.CreateOptions{FieldManager: FieldManager})
	check(t, err)
}

// AddService creates a Service.
func (l *Lab) AddService(t testing.TB, s *corev1.Service) {
	t.Helper()
	_, err := l.Client.CoreV1().Services(s.Namespace).Create(t.Context(), s, metav1.CreateOptions{FieldManager: FieldManager})
	check(t, err)
}

// SetImage starts a rollout of a Deployment's first container.
func (l *Lab) SetImage(t testing.TB, namespace, name, image string) {
	t.Helper()
	patch := fmt.Appendf(nil, `[{"op": "replace", "path": "/spec/template/spec/containers/0/image", "value": %q}]`, image)
	_, err := l.Client.AppsV1().Deployments(namespace).Patch(t.Context(), name, types.JSONPatchType, patch, metav1.PatchOptions{FieldManager: FieldManager})
	check(t, err)
}
