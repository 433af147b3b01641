package kubelab

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/kubernetes"
)

// A container plays the part that its image's tag ends in, as "api:1.5-crash"
// does. With any other tag it is ready at once.
const (
	// TagCrash exits with code 1, and backs off after its third restart.
	TagCrash = "crash"
	// TagMissing cannot be pulled.
	TagMissing = "missing"
	// TagUnready runs and never becomes ready.
	TagUnready = "unready"
	// TagDone and TagFail end a Job's pod, with the exit codes 0 and 1.
	TagDone, TagFail = "done", "fail"
)

// player stands in for the kubelets. It polls, so a write that fails or an API
// server that restarts needs no handling but the next round.
type player struct {
	client    kubernetes.Interface
	addresses int
}

func (l *Lab) startPlayer(t testing.TB) {
	p := &player{client: l.Client}
	ctx, cancel := context.WithCancel(t.Context())
	done := make(chan struct{})
	go func() {
		defer close(done)
		wait.UntilWithContext(ctx, p.playRound, 200*time.Millisecond)
	}()
	l.stopPlayer = func() {
		cancel()
		<-done
	}
	t.Cleanup(l.stopPlayer)
}

// StopPlayer leaves every pod as it is, and spares the API server the player's listings.
func (l *Lab) StopPlayer() { l.stopPlayer() }

func (p *player) playRound(ctx context.Context) {
	scheduled, err := p.client.CoreV1().Pods("").List(ctx, metav1.ListOptions{FieldSelector: "spec.nodeName!="})
	if err != nil {
		return
	}
	for _, pod := range scheduled.Items {
		pods := p.client.CoreV1().Pods(pod.Namespace)
		switch {
		case pod.DeletionTimestamp != nil:
			_ = pods.Delete(ctx, pod.Name, metav1.DeleteOptions{GracePeriodSeconds: new(int64), Preconditions: metav1.NewUIDPreconditions(string(pod.UID))})
		case pod.Status.PodIP == "":
			p.start(&pod)
			_, _ = pods.UpdateStatus(ctx, &pod, metav1.UpdateOptions{FieldManager: "kubelet"})
		}
	}
}

func (p *player) start(pod *corev1.Pod) {
	now := metav1.Now()
	status := &pod.Status
	// EndpointSlices refuse loopback addresses. These are data: nothing dials them.
	p.addresses++
	status.PodIP = fmt.Sprintf("10.244.%d.%d", p.addresses/250, p.addresses%250+1)
	status.PodIPs = []corev1.PodIP{{IP: status.PodIP}}
	status.Phase, status.StartTime = corev1.PodRunning, &now

	ready, reason := corev1.ConditionTrue, ""
	for _, container := range pod.Spec.Containers {
		played := playContainer(container, now)
		status.ContainerStatuses = append(status.ContainerStatuses, played)
		if !played.Ready {
			ready, reason = corev1.ConditionFalse, "ContainersNotReady"
		}
		if strings.HasSuffix(container.Image, TagMissing) {
			status.Phase = corev1.PodPending
		} else if end := played.State.Terminated; end != nil && end.ExitCode == 0 {
			status.Phase = corev1.PodSucceeded
		} else if end != nil {
			status.Phase = corev1.PodFailed
		}
	}
	status.Conditions = append(status.Conditions,
		corev1.PodCondition{Type: corev1.PodInitialized, Status: corev1.ConditionTrue, LastTransitionTime: now},
		corev1.PodCondition{Type: corev1.ContainersReady, Status: ready, Reason: reason, LastTransitionTime: now},
		corev1.PodCondition{Type: corev1.PodReady, Status: ready, Reason: reason, LastTransitionTime: now},
	)
}

func playContainer(container corev1.Container, now metav1.Time) corev1.ContainerStatus {
	status := corev1.ContainerStatus{Name: container.Name, Image: container.Image}
	switch {
	case strings.HasSuffix(container.Image, TagCrash):
		status.RestartCount = 3
		status.State.Waiting = &corev1.ContainerStateWaiting{Reason: "CrashLoopBackOff", Message: "back-off 40s restarting failed container=" + container.Name}
		status.LastTerminationState.Terminated = &corev1.ContainerStateTerminated{ExitCode: 1, Reason: "Error", StartedAt: now, FinishedAt: now}
	case strings.HasSuffix(container.Image, TagMissing):
		status.State.Waiting = &corev1.ContainerStateWaiting{Reason: "ImagePullBackOff", Message: fmt.Sprintf("Back-off pulling image %q", container.Image)}
	case strings.HasSuffix(container.Image, TagDone):
		status.State.Terminated = &corev1.ContainerStateTerminated{Reason: "Completed", StartedAt: now, FinishedAt: now}
	case strings.HasSuffix(container.Image, TagFail):
		status.State.Terminated = &corev1.ContainerStateTerminated{ExitCode: 1, Reason: "Error", StartedAt: now, FinishedAt: now}
	default:
		status.State.Running = &corev1.ContainerStateRunning{StartedAt: now}
		status.Ready = !strings.HasSuffix(container.Image, TagUnready)
	}
	status.Started = new(status.State.Running != nil)
	return status
}
