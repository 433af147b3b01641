package translate

import (
	"cmp"
	"fmt"
	"iter"
	"regexp"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/watcherd/watcherd/sources/internal/failing"
)

const (
	codeCrashLoop     = "CrashLoopBackOff"
	codeOOMKilled     = "OOMKilled"
	codeImagePull     = "ImagePullBackOff"
	codeUnschedulable = "Unschedulable"
	codeInitializing  = "PodInitializing"
	codeConfig        = "CreateContainerConfigError"

	crashLoopRestarts = 3
	// goodRun is how long a container must run for the kubelet to forget its crashes.
	goodRun = 10 * time.Minute
)

// trouble is what a pod's status says about why it is not ready.
type trouble struct {
	code      string
	definite  bool
	container string
	image     string
	// signalled is set when the exit code is one that the kubelet's stop signals bring about.
	signalled bool
	// final is set if the container will not be started again.
	final bool
	// what is a sentence, and detail the provider's words for it.
	what, detail string
}

func readTrouble(p *corev1.Pod) *trouble {
	if c := podCondition(p, corev1.PodScheduled); c.Reason == corev1.PodReasonSchedulingGated {
		return &trouble{code: c.Reason, what: "the pod is held back by a scheduling gate, which its controller has not lifted"}
	} else if c.Status == corev1.ConditionFalse {
		return &trouble{code: codeUnschedulable, what: "no node can take the pod", detail: schedulingReason(c.Message)}
	}
	var worst *trouble
	for c := range containersOf(p) {
		if t := c.trouble(); t != nil && (worst == nil || t.definite && !worst.definite) {
			worst = t
		}
	}
	return cmp.Or(worst, gateTrouble(p))
}

// readFailure says why a pod has ended in the phase Failed, or returns nil.
func readFailure(p *corev1.Pod) *trouble {
	if isRejection(p.Status.Reason) {
		return &trouble{code: p.Status.Reason, what: "the kubelet refused or evicted its pod", detail: rejectionText(p.Status.Message)}
	}
	for c := range containersOf(p) {
		if last := c.status.State.Terminated; last != nil && last.ExitCode != 0 && !c.sidecar() {
			t := c.exit(last)
			t.final = true
			return t
		}
	}
	return nil
}

func gateTrouble(p *corev1.Pod) *trouble {
	if podCondition(p, corev1.ContainersReady).Status != corev1.ConditionTrue {
		return nil
	}
	for _, gate := range p.Spec.ReadinessGates {
		if c := podCondition(p, gate.ConditionType); c.Status != corev1.ConditionTrue {
			return &trouble{
				code: "ReadinessGatesNotReady", detail: stableText(c.Message),
				what: fmt.Sprintf("the readiness gate %s does not pass", gate.ConditionType),
			}
		}
	}
	return nil
}

const roleInit = "init container"

type container struct {
	pod    *corev1.Pod
	role   string
	spec   corev1.Container
	status *corev1.ContainerStatus
}

// containersOf yields the containers that have a status, init containers first.
func containersOf(p *corev1.Pod) iter.Seq[container] {
	return func(yield func(container) bool) {
		each := func(role string, specs []corev1.Container, statuses []corev1.ContainerStatus) bool {
			for i := range statuses {
				c := container{pod: p, role: role, status: &statuses[i]}
				for j := range specs {
					if specs[j].Name == c.status.Name {
						c.spec = specs[j]
					}
				}
				if !yield(c) {
					return false
				}
			}
			return true
		}
		if each(roleInit, p.Spec.InitContainers, p.Status.InitContainerStatuses) {
			each("container", p.Spec.Containers, p.Status.ContainerStatuses)
		}
	}
}

func (c container) String() string {
	if c.sidecar() {
		return "sidecar " + c.status.Name
	}
	return c.role + " " + c.status.Name
}

func (c container) sidecar() bool {
	return c.role == roleInit && c.spec.RestartPolicy != nil && *c.spec.RestartPolicy == corev1.ContainerRestartPolicyAlways
}

func (c container) trouble() *trouble {
	state := c.status.State
	done := c.role == roleInit && !c.sidecar() && state.Terminated != nil && state.Terminated.ExitCode == 0
	if c.status.Ready || done {
		return nil
	}
	if state.Waiting == nil {
		return c.crash()
	}
	t := &trouble{code: state.Waiting.Reason, container: c.status.Name, image: c.spec.Image, detail: stableText(state.Waiting.Message)}
	switch state.Waiting.Reason {
	case "ErrImagePull", codeImagePull, "InvalidImageName", "ErrImageNeverPull", "SignatureValidationFailed", "RegistryUnavailable":
		t.code, t.detail = codeImagePull, pullFailure(t.detail)
		t.definite = state.Waiting.Reason != "RegistryUnavailable" && !failing.PullMayPass(c.spec.Image, t.detail)
		t.what = fmt.Sprintf("image %s of %s cannot be pulled", c.spec.Image, c)
	case "", "ContainerCreating", codeInitializing, codeCrashLoop, "RunContainerError":
		return c.crash()
	default:
		t.what = c.String() + " cannot be created"
	}
	return t
}

// crash describes a container that keeps stopping, whether it is stopped or running just now.
func (c container) crash() *trouble {
	state := c.status.State
	last := cmp.Or(state.Terminated, c.status.LastTerminationState.Terminated)
	backingOff := state.Waiting != nil && state.Waiting.Reason == codeCrashLoop
	if last == nil && !backingOff || c.readySinceStart() {
		return nil
	}
	t := c.exit(last)
	t.definite = c.restarts() >= crashLoopRestarts && (last == nil || !ranWell(last))
	return t
}

// exit describes how a run of the container ended. The run is nil if the status has lost it.
func (c container) exit(last *corev1.ContainerStateTerminated) *trouble {
	t := &trouble{code: codeCrashLoop, container: c.status.Name, image: c.spec.Image}
	switch {
	case last == nil:
		t.what = c.String() + " keeps crashing"
	case last.Reason == codeOOMKilled:
		t.code, t.what = codeOOMKilled, c.String()+" crashes, killed for running out of memory (OOMKilled)"
		if limit, ok := c.spec.Resources.Limits[corev1.ResourceMemory]; ok {
			t.detail = "its limit is " + limit.String()
		}
	case startError(last) != "":
		t.what, t.detail = c.String()+" cannot start", startError(last)
	default:
		t.what = fmt.Sprintf("%s exits with code %d", c, last.ExitCode)
		t.signalled = slices.Contains([]int32{0, 2, 137, 143}, last.ExitCode)
	}
	return t
}

// restarts returns the restart count. If the pod is ready between crashes it adds
// the restart that is due, because once that happens the pod will look healthy.
func (c container) restarts() int32 {
	if c.status.State.Running == nil && turnedUnready(c.pod) {
		return c.status.RestartCount + 1
	}
	return c.status.RestartCount
}

func ranWell(run *corev1.ContainerStateTerminated) bool {
	// A container that could not start has the Unix epoch as its start.
	return run.StartedAt.Unix() > 0 && run.FinishedAt.Sub(run.StartedAt.Time) >= goodRun
}

// readySinceStart reports whether the pod was ready during the container's present run.
func (c container) readySinceStart() bool {
	running := c.status.State.Running
	return running != nil && !running.StartedAt.IsZero() &&
		podCondition(c.pod, corev1.PodReady).LastTransitionTime.After(running.StartedAt.Time)
}

// startError is the runtime's reason for a container that never ran.
func startError(t *corev1.ContainerStateTerminated) string {
	if t.Reason != "StartError" && t.Reason != "ContainerCannotRun" {
		return ""
	}
	return stableText(t.Message)
}

var (
	pullWrapping = regexp.MustCompile(`(?i)(Back-off pulling image|failed to (pull( and unpack)? image|resolve reference)) "[^"]*"(: )?|` +
		`ErrImagePull: |rpc error: code = \w+ desc = `)
	nodeCounts = regexp.MustCompile(`^\d+/\d+ nodes are available: |\b\d+ (node\(s\) )|\b\d+ (Insufficient|Too many)`)
)

// pullFailure gives the registry's answer, the same from ErrImagePull, ImagePullBackOff and the Event.
func pullFailure(message string) string { return pullWrapping.ReplaceAllString(message, "") }

// schedulingReason drops the counts of nodes, which move as a cluster scales.
func schedulingReason(message string) string {
	message, _, _ = strings.Cut(stableText(message), " preemption:")
	message, _, _ = strings.Cut(message, " no new claims to deallocate")
	return strings.TrimRight(nodeCounts.ReplaceAllString(message, "$1$2"), "., ")
}

// obstacle is what keeps the scheduler from placing a pod.
type obstacle uint8

const (
	// noSuitableNode stands for any reason but those below.
	noSuitableNode obstacle = iota
	// noNodeAtAll means that the cluster has no node.
	noNodeAtAll
	// unusableClaim means that the pod waits for a PersistentVolumeClaim, which no node would mend.
	unusableClaim
)

// readObstacle reads the scheduler's message.
func readObstacle(message string) obstacle {
	switch {
	case strings.Contains(strings.ToLower(message), "persistentvolumeclaim"):
		return unusableClaim
	case strings.HasPrefix(message, "no nodes available"), strings.HasPrefix(message, "0/0 nodes"):
		return noNodeAtAll
	}
	return noSuitableNode
}
