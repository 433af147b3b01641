package translate_test

import (
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
)

type claimEdit = func(*corev1.PersistentVolumeClaim)

func storage(size string) corev1.ResourceList {
	return corev1.ResourceList{corev1.ResourceStorage: resource.MustParse(size)}
}

func claim(name string, edits ...claimEdit) *corev1.PersistentVolumeClaim {
	c := &corev1.PersistentVolumeClaim{ObjectMeta: named(name)}
	c.Spec.StorageClassName, c.Spec.Resources.Requests, c.Status.Phase = new("fast"), storage("2Gi"), corev1.ClaimPending
	return with(c, edits...)
}

func provisioning(c *corev1.PersistentVolumeClaim) {
	c.Annotations["volume.kubernetes.io/selected-node"], c.Annotations["volume.kubernetes.io/storage-provisioner"] = "a", "disk.example.com"
}

func bound(size string, conditions ...corev1.PersistentVolumeClaimConditionType) claimEdit {
	return func(c *corev1.PersistentVolumeClaim) {
		c.Status.Phase, c.Status.Capacity = corev1.ClaimBound, storage(size)
		for _, t := range conditions {
			c.Status.Conditions = append(c.Status.Conditions, corev1.PersistentVolumeClaimCondition{Type: t, Status: corev1.ConditionTrue, Message: "disk quota"})
		}
	}
}

// awaiting is a pod for whose claim the scheduler waits, which it does not report.
func awaiting(name string) podEdit {
	return func(p *corev1.Pod) {
		p.Spec.NodeName, p.Status = "", corev1.PodStatus{Phase: corev1.PodPending}
		p.Spec.Volumes = []corev1.Volume{
			{Name: "data", VolumeSource: corev1.VolumeSource{PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: name}}},
			{Name: "key", VolumeSource: corev1.VolumeSource{Secret: &corev1.SecretVolumeSource{SecretName: confidential}}},
		}
	}
}

func claimStories() []story {
	cluster := objects{node("a", true)}
	parallel := statefulSet(1, 1, 2, func(s *appsv1.StatefulSet) { s.Spec.PodManagementPolicy = appsv1.ParallelPodManagement })
	const symptom = "failed-rollout statefulset/db ClaimNotBound late symptom"
	return []story{
		{
			name: "no provisioner makes the volumes",
			steps: []objects{cluster, {
				parallel, claim("data-0", provisioning), claim("data-1", provisioning), statefulPod(1, 0, awaiting("data-0")), statefulPod(1, 1, awaiting("data-1")),
			}},
			want: []string{
				"failed-resource persistentvolumeclaim/data-0 ClaimNotBound late", "failed-resource persistentvolumeclaim/data-1 ClaimNotBound late symptom", symptom,
			},
			says: []string{"disk.example.com"},
		},
		{
			name: "claims cannot be read", withheld: []string{"PersistentVolumeClaim"},
			steps: []objects{cluster, {statefulSet(1, 1, 1), statefulPod(1, 0, awaiting("data-0"))}},
			want:  []string{"failed-rollout statefulset/db Unschedulable late"}, says: []string{"claim data-0"},
		},
		{
			name:  "a claim is not why its pod has no node",
			steps: []objects{cluster, {statefulSet(1, 1, 1), claim("data-0"), statefulPod(1, 0, awaiting("data-0"), unschedulable("Insufficient cpu"))}},
			want:  []string{"failed-rollout statefulset/db Unschedulable late"},
		},
		{name: "a claim is not used yet", steps: []objects{cluster, {claim("data-0")}}},
		{name: "a resize waits for a pod", steps: []objects{cluster, {claim("data-0", bound("1Gi", corev1.PersistentVolumeClaimFileSystemResizePending))}}},
		{
			name: "a resize fails", steps: []objects{cluster, {claim("data-0", bound("1Gi", corev1.PersistentVolumeClaimControllerResizeError))}},
			want: []string{"failed-resource persistentvolumeclaim/data-0 VolumeResizeFailed late"}, says: []string{"disk quota"},
		},
		{
			name:  "only an Event says that a resize fails",
			steps: []objects{cluster, {claim("data-0", bound("1Gi")), warning("PersistentVolumeClaim", "data-0", "VolumeResizeFailed", "too large")}},
			want:  []string{"failed-resource persistentvolumeclaim/data-0 VolumeResizeFailed late"},
		},
		{name: "a resize worked in the end", steps: []objects{{claim("data-0", bound("2Gi")), warning("PersistentVolumeClaim", "data-0", "VolumeResizeFailed", "busy")}}},
	}
}
