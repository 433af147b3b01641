//go:build unix

package gate_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
)

// play sets the status of the container that runs an image, once the player has started it.
func (c cluster) play(image string, edit func(*corev1.ContainerStatus)) {
	c.t.Helper()
	client := c.lab.Client.CoreV1().Pods(c.namespace)
	err := wait.ExponentialBackoff(wait.Backoff{Duration: 100 * time.Millisecond, Steps: 900}, func() (bool, error) {
		pods, err := client.List(c.t.Context(), metav1.ListOptions{})
		if err != nil {
			return false, err
		}
		for _, pod := range pods.Items {
			if pod.Spec.Containers[0].Image != image || len(pod.Status.ContainerStatuses) == 0 {
				continue
			}
			container := &pod.Status.ContainerStatuses[0]
			edit(container)
			ready := map[bool]corev1.ConditionStatus{false: corev1.ConditionFalse, true: corev1.ConditionTrue}[container.Ready]
			for i, condition := range pod.Status.Conditions {
				if condition.Type == corev1.PodReady || condition.Type == corev1.ContainersReady {
					pod.Status.Conditions[i].Status = ready
				}
			}
			if container.Started = new(container.State.Running != nil); *container.Started {
				pod.Status.Phase = corev1.PodRunning
			}
			_, err := client.UpdateStatus(c.t.Context(), &pod, metav1.UpdateOptions{})
			return err == nil, nil
		}
		return false, nil
	})
	if err != nil {
		c.t.Fatalf("playing %s: %v", image, err)
	}
}

func runs(container *corev1.ContainerStatus) {
	container.Ready, container.State = true, corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: metav1.Now()}}
}

func waits(reason, message string) func(*corev1.ContainerStatus) {
	return func(container *corev1.ContainerStatus) {
		container.Ready, container.State = false, corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: reason, Message: message}}
	}
}

// crashInTheSoak is a container that is back so soon that its pod is never seen unready.
func crashInTheSoak(c cluster) {
	c.start(brief+"--soak 4s -n soak -- kubectl apply -f "+c.manifest("1")).exits(0, "the soak of 4s passed")
	p := c.start(brief + "--soak 60s -o json -n soak -- kubectl apply -f " + c.manifest("2"))
	p.awaits("reading what is there")
	c.must("kubectl -n soak rollout status deployment")
	p.awaits("all must go on working")
	// By now it would have passed without the soak.
	<-time.After(4 * time.Second)
	c.play("worker:2", func(container *corev1.ContainerStatus) {
		container.RestartCount, container.LastTerminationState.Terminated = 1, &corev1.ContainerStateTerminated{ExitCode: 3}
	})
	p.exits(1, "was restarted during the soak", "exits with code 3", "--previous").finds("firing failed-rollout worker-soak CrashLoopBackOff")
}

func throttledPull(c cluster) {
	// The first back-off gives no reason, as on a kubelet whose event has not come yet.
	p := c.start("verify --only-named -n throttled -- kubectl apply -f " + c.manifest("1-missing"))
	p.awaits("cannot be pulled")
	<-time.After(7 * time.Second)
	c.play("worker:1-missing", waits("ErrImagePull", "429 Too Many Requests"))
	p.awaits("Too Many Requests")
	c.play("worker:1-missing", runs)
	p.exits(0, "worker:1-missing serves")
}

func waitForTheDatabase(c cluster) {
	apply := " -n database -- kubectl apply -f " + c.manifest("1-crash")
	c.start(brief+"--allow-restarts 2"+apply).exits(1, "exits with code 1")
	p := c.start(brief + "--allow-restarts 3" + apply)
	p.awaits("exits with code 1")
	<-time.After(5 * time.Second)
	c.play("worker:1-crash", runs)
	p.exits(0, "worker:1-crash serves")
}

func missingSecret(c cluster) {
	p := c.start(brief + "-o json -n secretless -- kubectl apply -f " + c.manifest("1-unready"))
	c.play("worker:1-unready", waits("CreateContainerConfigError", `secret "db" not found`))
	p.exits(1, "create secret generic db").finds("firing failed-rollout worker-secretless CreateContainerConfigError")
}

func imageURLAndName(c cluster) {
	var asked atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/private" {
			http.Redirect(w, r, "/login?state=s3cret", http.StatusFound)
		} else if asked.Add(1) == 1 {
			w.WriteHeader(http.StatusBadGateway)
		}
	}))
	defer server.Close()
	// What is about to be replaced may well be broken.
	c.must(c.helm("--set tag=1-crash"))
	p := c.start("verify --settle 6s -n expected --expect-image registry.example.com/api:2 --cluster prod --junit junit.xml --url " + server.URL)
	p.awaits("and not registry.example.com/api:2")
	<-time.After(6 * time.Second)
	c.must(c.helm("--set tag=2"))
	p.exits(0, "api:2 serves", "answers with 502", "answers with 2xx")
	contains(c.t, c.read("junit.xml"), "k8s://prod/expected/deployment/api")

	c.start("verify --settle 1s -n expected --expect-image api:2").exits(3, "the nearest is registry.example.com/api")
	c.start("verify --settle 1s -n expected --url "+server.URL+"/private?key=s3cret").exits(1, "302 Found", "/login is not followed").lacks("s3cret")
	for flags, cause := range map[string]string{
		"--soak -1s": "cannot be negative", "--allow-restarts -1": "cannot be negative",
		"--expect-image api:": "is a variable not set", "--expect-image localhost:5000/api": "neither REPOSITORY:TAG",
		"--url shop.example.com": "http or https", "--cluster a/b": "only letters", "--cluster=": "is empty",
		"--revision=": "is empty", "--revision main": "git rev-parse", "--revision 1234567 --resource deployment/api": "Argo CD Application",
	} {
		c.start("verify "+flags+" -- echo deployed").exits(2, cause).lacks("deployed")
	}
}

func commit(digit string) string { return strings.Repeat(digit, 40) }

// managed applies a Deployment as a GitOps controller would, in a namespace of its own.
func (c cluster) managed(metadata, tag string) {
	c.must("kubectl apply -f " + c.write("managed.yaml", fmt.Sprintf(`---
{apiVersion: apps/v1, kind: Deployment, metadata: {name: web, namespace: %s-apps, %s},
  spec: {selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web}}, spec: {containers: [{name: web, image: "web:%s"}]}}}}`,
		c.namespace, metadata, tag)))
}

// report writes an object's status as its controller would.
func (c cluster) report(object, manager, status string) {
	c.must("kubectl -n "+c.namespace+" patch "+object+" --type merge --field-manager "+manager+" -p", `{"status": {`+status+`}}`)
}

func argoPush(c cluster) {
	c.lab.AddNamespace(c.t, "argo-apps")
	c.lab.AddCustom(c.t, "argo", []byte(`{"apiVersion": "argoproj.io/v1alpha1", "kind": "Application", "metadata": {"name": "shop"},
		"spec": {"destination": {"name": "in-cluster"}, "syncPolicy": {"automated": {}}}}`))
	var history []string
	sync := func(digit, tag string) {
		c.managed(`annotations: {argocd.argoproj.io/tracking-id: "shop:apps/Deployment:argo-apps/web"}`, tag)
		now := time.Now().UTC().Format(time.RFC3339)
		history = append(history, fmt.Sprintf(`{"revision": %q, "deployedAt": %q}`, commit(digit), now))
		c.report("application/shop", "argocd-application-controller", fmt.Sprintf(`"sync": {"status": "Synced", "revision": %q}, "health": {"status": "Healthy"},
			"history": [%s], "operationState": {"phase": "Succeeded", "startedAt": %q, "syncResult": {"revision": %[1]q}}`, commit(digit), strings.Join(history, ","), now))
	}
	const gate = "verify --settle 2s -n argo --resource application/shop --revision "
	sync("a", "1")
	c.start(gate+"bbbbbbb --timeout 7s -- true").exits(3, "has applied aaaaaaa, and not yet bbbbbbb")

	p := c.start(gate + "bbbbbbb -o json")
	p.awaits("not yet bbbbbbb")
	sync("b", "2-crash")
	p.exits(1).finds("firing silent-rollback web CrashLoopBackOff")

	p = c.start(gate + commit("c"))
	p.awaits("not yet ccccccc")
	sync("c", "3")
	p.exits(0, "web:3 serves")
	c.start(gate+"bbbbbbb").exits(3, "bbbbbbb was overtaken by ccccccc")
}

func fluxPush(c cluster) {
	c.lab.AddNamespace(c.t, "flux-apps")
	c.lab.AddCustom(c.t, "flux", []byte(`{"apiVersion": "kustomize.toolkit.fluxcd.io/v1", "kind": "Kustomization", "metadata": {"name": "shop"}}`))
	apply := func(digit, tag string) {
		c.managed("labels: {kustomize.toolkit.fluxcd.io/name: shop, kustomize.toolkit.fluxcd.io/namespace: flux}", tag)
		// This definition has no status subresource, so each write moves the generation.
		c.report("kustomization/shop", "kustomize-controller", fmt.Sprintf(`"lastAppliedRevision": "main@sha1:%s", "lastAttemptedRevision": "main@sha1:%[1]s",
			"observedGeneration": 99, "conditions": [{"type": "Ready", "status": "True"}]`, commit(digit)))
	}
	apply("1", "1")
	p := c.start("verify --settle 2s --resource k8s://lab/flux/kustomization/shop --revision " + commit("2"))
	p.awaits("not yet 2222222")
	apply("2", "2")
	p.exits(0, "web:2 serves")
}
