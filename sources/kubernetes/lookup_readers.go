package kubernetes

import (
	"cmp"
	"context"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/tools/pager"
)

// StalePod is a running pod that started before a ConfigMap or Secret that it uses was written.
type StalePod struct {
	// Workload is its owner as kubectl names it, such as "deployment/api", or else the pod itself.
	Workload string
	// Refreshed is set if it only mounts the object, in such a way that the kubelet updates the files.
	Refreshed bool
}

// StalePods returns the stale pods of each ConfigMap and Secret in one namespace, by its id.
func (s *Source) StalePods(ctx context.Context, namespace string, configs []Found) (map[string][]StalePod, error) {
	pages := pager.New(func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
		return s.clients.untyped.Resource(corev1.SchemeGroupVersion.WithResource("pods")).Namespace(namespace).List(ctx, options)
	})
	stale := map[string][]StalePod{}
	err := pages.EachListItem(ctx, metav1.ListOptions{FieldSelector: "status.phase=Running"}, func(item runtime.Object) error {
		var pod corev1.Pod
		if err := runtime.DefaultUnstructuredConverter.FromUnstructured(item.(runtime.Unstructured).UnstructuredContent(), &pod); err != nil {
			return err
		}
		for _, config := range configs {
			if atStart, mounted := config.usedBy(&pod.Spec); (atStart || mounted) && pod.DeletionTimestamp == nil && config.writtenAfterStartOf(&pod) {
				stale[config.ID] = append(stale[config.ID], StalePod{workloadOf(&pod), !atStart})
			}
		}
		return nil
	})
	return stale, err
}

func (f Found) writtenAfterStartOf(pod *corev1.Pod) bool {
	started := pod.CreationTimestamp.Time
	for _, container := range pod.Status.ContainerStatuses {
		if running := container.State.Running; running != nil && running.StartedAt.After(started) {
			started = running.StartedAt.Time
		}
	}
	// Times are in whole seconds. Within one, the store's counter tells which came first.
	order := cmp.Or(f.Written.Compare(started), cmp.Compare(len(f.version), len(pod.ResourceVersion)), cmp.Compare(f.version, pod.ResourceVersion))
	return order > 0
}

// usedBy reports whether the pod takes the object in as it starts, and whether it mounts it.
func (f Found) usedBy(pod *corev1.PodSpec) (atStart, mounted bool) {
	is := func(kind, name string) bool { return f.Kind == kind && f.Name == name }
	var volumes []string
	for _, v := range pod.Volumes {
		projected := v.Projected != nil && slices.ContainsFunc(v.Projected.Sources, func(p corev1.VolumeProjection) bool {
			return p.ConfigMap != nil && is("ConfigMap", p.ConfigMap.Name) || p.Secret != nil && is("Secret", p.Secret.Name)
		})
		if projected || v.ConfigMap != nil && is("ConfigMap", v.ConfigMap.Name) || v.Secret != nil && is("Secret", v.Secret.SecretName) {
			volumes = append(volumes, v.Name)
		}
	}
	for _, c := range slices.Concat(pod.InitContainers, pod.Containers) {
		for _, from := range c.EnvFrom {
			atStart = atStart || from.ConfigMapRef != nil && is("ConfigMap", from.ConfigMapRef.Name) || from.SecretRef != nil && is("Secret", from.SecretRef.Name)
		}
		for _, variable := range c.Env {
			if from := variable.ValueFrom; from != nil {
				atStart = atStart || from.ConfigMapKeyRef != nil && is("ConfigMap", from.ConfigMapKeyRef.Name) || from.SecretKeyRef != nil && is("Secret", from.SecretKeyRef.Name)
			}
		}
		for _, mount := range c.VolumeMounts {
			atStart = atStart || slices.Contains(volumes, mount.Name) && mount.SubPath+mount.SubPathExpr != ""
		}
	}
	return atStart, len(volumes) > 0
}

func workloadOf(pod *corev1.Pod) string {
	owner := metav1.GetControllerOfNoCopy(pod)
	if owner == nil {
		return "pod/" + pod.Name
	}
	if name, ok := strings.CutSuffix(owner.Name, "-"+pod.Labels[appsv1.DefaultDeploymentUniqueLabelKey]); ok && owner.Kind == "ReplicaSet" {
		return "deployment/" + name
	}
	return strings.ToLower(owner.Kind) + "/" + owner.Name
}
