//go:build unix

package gate_test

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/test/binary"
	"github.com/watcherd/watcherd/test/kubelab"
)

// cluster is one test's namespace in the lab.
type cluster struct {
	*shell
	lab       *kubelab.Lab
	namespace string
	chart     string
}

func TestCluster(t *testing.T) {
	for _, program := range []string{"helm", "kubectl"} {
		const advice = "%s is not on PATH, so THE GATE WAS NOT TESTED against Kubernetes: run `make test`, which installs it"
		if _, err := exec.LookPath(program); err != nil && os.Getenv("CI") != "" {
			t.Fatalf(advice, program)
		} else if err != nil {
			t.Skipf(advice, program)
		}
	}
	watcherd := binary.Build(t)
	t.Parallel()
	lab := kubelab.Start(t)
	lab.AddNode(t, "node-1", nil)
	chart, err := filepath.Abs("testdata/chart")
	if err != nil {
		t.Fatal(err)
	}
	in := func(namespace string, test func(cluster)) func(*testing.T) {
		return func(t *testing.T) {
			lab.AddNamespace(t, namespace)
			test(cluster{newShell(t, watcherd, "KUBECONFIG="+lab.Kubeconfig), lab, namespace, chart})
		}
	}
	// These run alone, since they judge whatever changes in the cluster.
	t.Run("a crashing image fails every run", in("crash", crashingImage))
	t.Run("a namespace that only the manifest names", in("unnamed", unnamedNamespace))
	t.Run("custom kinds are installed", in("kinds", addKinds))
	t.Run("random deploys", in("random", randomDeploys))
	together(t, map[string]func(*testing.T){
		"own: a failed migration":        in("migration", failedMigration),
		"own: every object":              in("every", everyObject),
		"own: a namesake":                in("namesake", namesake),
		"own: another team":              in("team", anotherTeam),
		"own: what it breaks":            in("breaks", breaksANeighbour),
		"own: a broken Ingress":          in("ingress", brokenIngress),
		"own: other verbs":               in("verbs", otherVerbs),
		"own: a helpful verdict":         in("helpful", helpfulVerdict),
		"own: an idle preview":           in("preview", idlePreview),
		"own: only a Job":                in("lone", onlyAJob),
		"own: only configuration":        in("config", onlyConfiguration),
		"own: a forbidden kind":          in("older", forbiddenKind),
		"own: another server":            in("server", anotherServer),
		"the commands agree":             in("agree", commandsAgree),
		"a healthy upgrade":              in("healthy", healthyUpgrade),
		"a selector typo":                in("typo", selectorTypo),
		"a Service that selects nothing": in("orphan", orphanService),
		"a rollout that never ends":      in("unready", endlessRollout),
		"ready for a moment":             in("moment", readyForAMoment),
		"a failed command":               in("failed", failedHelm),
		"an account of one namespace":    in("limited", limitedAccount),
		"an unreachable cluster":         in("unreachable", unreachableCluster),
		"Jobs":                           in("jobs", jobs),
		"a CronJob":                      in("cron", cronJob),
		"claims":                         in("claims", claims),
		"an autoscaler":                  in("scaler", autoscaler),
		"a hook that fails":              in("hook", failedHook),
		"a killed helm":                  in("killed", killedHelm),
		"undo with helm":                 in("undo-helm", undoWithHelm),
		"undo with kubectl":              in("undo-deploy", undoWithKubectl("Deployment")),
		"undo of a StatefulSet":          in("undo-stateful", undoWithKubectl("StatefulSet")),
		"undo of a DaemonSet":            in("undo-daemon", undoWithKubectl("DaemonSet")),
		"an edited ConfigMap and Secret": in("edited", editedConfig),
		"a crash in the soak":            in("soak", crashInTheSoak),
		"a throttled pull":               in("throttled", throttledPull),
		"a wait for the database":        in("database", waitForTheDatabase),
		"a missing Secret":               in("secretless", missingSecret),
		"an image, a URL and a name":     in("expected", imageURLAndName),
		"a push to Argo CD":              in("argo", argoPush),
		"a push to Flux":                 in("flux", fluxPush),
		"doctor's grants work":           in("doctor", doctorGrants),
	})
}

func (c cluster) helm(settings string) string {
	return fmt.Sprintf("helm upgrade --install api %s -n %s %s", c.chart, c.namespace, settings)
}

func (c cluster) manifest(image string) string {
	return c.write("app.yaml", fmt.Sprintf(`apiVersion: apps/v1
kind: Deployment
metadata: {name: worker-%s, namespace: %[1]s}
spec:
  selector: {matchLabels: {app: worker}}
  template:
    metadata: {labels: {app: worker}}
    spec: {containers: [{name: worker, image: "worker:%s"}]}
`, c.namespace, image))
}

// brief is for tests that share the cluster, and do not test the default waits.
const brief = "verify --only-named --settle 3s --timeout 90s "

func crashingImage(c cluster) {
	c.must(c.helm("--wait"))
	upgrade := c.helm("--set tag=2.0-crash")
	c.with("GITHUB_ACTIONS=true", "GITHUB_STEP_SUMMARY=summary.md").start("verify --settle 3s -o json --junit junit.xml -- "+upgrade).
		exits(1, "still serves api:1.0", "exits with code 1", "although helm exited with status 0", "::error title=watcherd%3A silent-rollback::").
		finds("firing silent-rollback api CrashLoopBackOff")
	contains(c.t, c.read("junit.xml"), `<testcase name="k8s://lab/crash/deployment/api"`, "<failure")
	contains(c.t, c.read("summary.md"), "## watcherd: failed", "--previous")

	// Behind a shell, only the release's new revision shows where the command deploys.
	c.start("verify --settle 3s -- sh -c", upgrade).exits(1, "CrashLoopBackOff")
	c.start("verify --settle 2s --ignore-existing -- "+upgrade).exits(0, "ignored   Deployment crash/api")
	c.start("check -o json").exits(1).finds("firing silent-rollback api CrashLoopBackOff")
}

func unnamedNamespace(c cluster) {
	// The context's namespace is healthy, and the fault in the namespace of the test before is not this pipeline's.
	c.lab.AddDeployment(c.t, kubelab.Deployment("default", "bystander", "bystander:1", 1))
	apply := "verify --settle 3s -o json -- kubectl apply -f " + c.manifest("1-missing")
	for _, said := range []string{"created", "unchanged"} {
		c.start(apply).exits(1, said, "cannot be pulled").finds("firing failed-rollout worker-unnamed ImagePullBackOff")
	}
}

func healthyUpgrade(c cluster) {
	c.must(c.helm("--wait"))
	p := c.start("verify --only-named -- " + c.helm("--set tag=1.1"))
	p.awaits("reading what is there")
	c.must("kubectl -n healthy rollout status deployment/api")
	finished := time.Now()
	p.exits(0, "Deployment healthy/api (changed): api:1.1 serves, 2 of 2 ready", "Service healthy/api: 2 of 2", "PASSED").lacks("\x1b")
	if took := time.Since(finished); took > 10*time.Second {
		c.t.Errorf("the verdict came %v after the rollout had finished", took)
	}
	c.start("verify --settle 1s -n healthy -l app=api").exits(0, "2 resources work")
	c.start("verify --settle 1s -n healthy -l app=other").exits(3, "nothing was verified")
	c.start("verify --settle 1s -n healthy --resource deployment/api --resource service/apo").exits(3, "k8s://lab/healthy/service/apo does not exist")
	c.start("check -n healthy").exits(0, "3 resources work")
}

func selectorTypo(c cluster) {
	c.start(brief+"-o json -- "+c.helm("--wait --set selects=apii")).exits(1, "apii", "although helm exited with status 0")
	findings := lines[model.Finding](c.start("check -n typo -o json").exits(1))
	if len(findings) != 1 || findings[0].Detector != "empty-backend-pool" || findings[0].State != model.Firing {
		c.t.Errorf("check found %+v", findings)
	}
}

func orphanService(c cluster) {
	c.lab.AddDeployment(c.t, kubelab.Deployment("orphan", "web", "web:1", 1))
	file := c.write("service.yaml", "apiVersion: v1\nkind: Service\nmetadata: {name: cache}\nspec: {selector: {tier: memory}, ports: [{port: 6379}]}\n")
	for range 2 {
		c.start(brief + "-o json -- kubectl -n orphan apply -f " + file).exits(1).finds("firing empty-backend-pool cache NoMatchingPods")
	}
	// To a deploy of something else it may be meant.
	c.start(brief+"-n orphan -- kubectl -n orphan set image deployment/web web=web:2").exits(0, "skipped   Service orphan/cache")
}

func endlessRollout(c cluster) {
	c.start("verify --only-named --timeout 8s -n unready -o json -- kubectl apply -f "+c.manifest("1-unready")).
		exits(3, "timed out after 8s", "waiting 0:00  Deployment").finds("pending failed-rollout worker-unready NotReady")
}

// readyForAMoment is a pod with no readiness probe, which is Ready until its process exits.
func readyForAMoment(c cluster) {
	p := c.start("verify --only-named -n moment -o json -- sh -c", "kubectl apply -f "+c.manifest("1")+" && kubectl -n moment rollout status deployment")
	p.awaits("reading what is there")
	<-time.After(2 * time.Second)
	client := c.lab.Client.CoreV1().Pods("moment")
	pods, err := client.List(c.t.Context(), metav1.ListOptions{})
	if err != nil || len(pods.Items) != 1 {
		c.t.Fatalf("listing the pod: %v", err)
	}
	pod := &pods.Items[0]
	for i := range pod.Status.Conditions {
		if kind := pod.Status.Conditions[i].Type; kind == corev1.PodReady || kind == corev1.ContainersReady {
			pod.Status.Conditions[i].Status = corev1.ConditionFalse
		}
	}
	container := &pod.Status.ContainerStatuses[0]
	container.Ready, container.RestartCount = false, 1
	container.State = corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: "CrashLoopBackOff"}}
	container.LastTerminationState.Terminated = &corev1.ContainerStateTerminated{ExitCode: 1}
	if pod, err = client.UpdateStatus(c.t.Context(), pod, metav1.UpdateOptions{}); err != nil {
		c.t.Fatal(err)
	}
	p.awaits("has 0 of 1 ready")
	pod.Status.ContainerStatuses[0].RestartCount = 3
	if _, err = client.UpdateStatus(c.t.Context(), pod, metav1.UpdateOptions{}); err != nil {
		c.t.Fatal(err)
	}
	p.exits(1).finds("firing failed-rollout worker-moment CrashLoopBackOff")
}

func failedHelm(c cluster) {
	c.start(brief+"-- "+c.helm("--wait --timeout 3s --set tag=1-missing")).
		exits(1, "helm exited with status 1, yet it made or changed Deployment failed/api", "cannot be pulled")
}

func limitedAccount(c cluster) {
	as := c.with("KUBECONFIG=" + c.lab.KubeconfigFor(c.t, "limited"))
	role := "kubectl -n limited create role deployer --verb=get,list,watch,create,patch --resource="
	c.must(role + "deployments,replicasets,statefulsets,daemonsets,services,endpointslices,ingresses")
	c.must("kubectl -n limited create rolebinding deployer --role=deployer --serviceaccount=default:limited")
	apply := "verify --settle 2s -- kubectl -n limited apply -f " + c.manifest("1")
	p := as.start(apply).exits(3, "may not list and watch pods in namespace limited")
	c.must("sh -c", regexp.MustCompile(`grant that with: (.*)`).FindStringSubmatch(p.stdout.String())[1])
	c.manifest("2")
	as.start(apply).exits(0, "worker:2 serves", "only these namespaces were read: limited")
	c.manifest("3-crash")
	as.start(apply).exits(1, "CrashLoopBackOff")
}

func unreachableCluster(c cluster) {
	// A port of the test's own, which hangs up on every caller.
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		c.t.Fatal(err)
	}
	defer listener.Close()
	go func() {
		for connection, err := listener.Accept(); err == nil; connection, err = listener.Accept() {
			connection.Close()
		}
	}()
	kubeconfig, err := os.ReadFile(c.lab.Kubeconfig)
	if err != nil {
		c.t.Fatal(err)
	}
	away := c.with("KUBECONFIG=" + c.write("away", strings.ReplaceAll(string(kubeconfig), c.lab.Config.Host, "https://"+listener.Addr().String())))
	verify, check, doctor := away.start(brief+"-- "+c.helm("")), away.start("check"), away.start("doctor")
	verify.exits(3, "k8s://lab cannot be read", "the command was not run")
	check.exits(3, "k8s://lab cannot be read")
	doctor.exits(1, "cluster-info")
}

func doctorGrants(c cluster) {
	c.with("KUBECONFIG="+c.lab.KubeconfigWithToken(c.t, "expired")).start("doctor").exits(1, "does not accept the credentials")
	as := c.with("KUBECONFIG=" + c.lab.KubeconfigFor(c.t, "doctor", kubelab.Read("", "pods", "services")))
	p := as.start("doctor -o json").exits(1, "system:serviceaccount:default:doctor may not list and watch endpointslices.discovery.k8s.io, deployments.apps")
	for _, check := range lines[model.Check](p) {
		if check.What == "RBAC" {
			c.must("sh -c", check.Fix)
		}
	}
	as.start("doctor").exits(0, "may list and watch every kind")
}
