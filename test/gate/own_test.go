//go:build unix

package gate_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"

	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/watcherd/watcherd/test/kubelab"
)

// quick leaves it to the gate to tell this deploy from those of the tests beside it.
const quick = "verify --settle 3s --timeout 90s "

// addKinds installs custom kinds with no controller, so that a manifest can bring its own status.
func addKinds(c cluster) {
	c.lab.AddKind(c.t, "example.com", "v1", "Widget")
	c.lab.AddKind(c.t, "argoproj.io", "v1alpha1", "Application")
	c.lab.AddKind(c.t, "kustomize.toolkit.fluxcd.io", "v1", "Kustomization")
	c.must(c.apply(`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition,
  metadata: {name: httproutes.gateway.networking.k8s.io, annotations: {api-approved.kubernetes.io: unapproved}},
  spec: {group: gateway.networking.k8s.io, scope: Namespaced, names: {kind: HTTPRoute, plural: httproutes},
    versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]}}`))
	c.must("kubectl wait --for=condition=Established --timeout=90s crd/httproutes.gateway.networking.k8s.io crd/widgets.example.com")
}

func documents(objects ...string) string { return strings.Join(objects, "\n---\n") }

// workload runs pods with the labels app and slot. more goes into its container.
func workload(name, tag, more string) string {
	return fmt.Sprintf(`{apiVersion: apps/v1, kind: Deployment, metadata: {name: %s}, spec: {selector: {matchLabels: {app: %[1]s}},
  template: {metadata: {labels: {app: %[1]s, slot: live}},
    spec: {containers: [{name: main, image: "%[1]s:%s", ports: [{name: http, containerPort: 8080}], %s}]}}}}`, name, tag, more)
}

func service(name, selector, port string) string {
	return fmt.Sprintf("{apiVersion: v1, kind: Service, metadata: {name: %s}, spec: {selector: {%s}, ports: [{port: 80, targetPort: %s}]}}", name, selector, port)
}

func job(name, tag string) string {
	return fmt.Sprintf("{apiVersion: batch/v1, kind: Job, metadata: {name: %s}, spec: %s}", name, jobSpec(tag))
}

func configMap(name, value string) string {
	return fmt.Sprintf("{apiVersion: v1, kind: ConfigMap, metadata: {name: %s}, data: {level: %q}}", name, value)
}

func widget(name, condition, status string) string {
	return fmt.Sprintf(`{apiVersion: example.com/v1, kind: Widget, metadata: {name: %s},
  status: {conditions: [{type: %s, status: %q, reason: Reconciled, message: as the test says}]}}`, name, condition, status)
}

func withMetadata(manifest, fields string) string {
	return strings.ReplaceAll(manifest, "metadata: {name:", "metadata: {"+fields+", name:")
}

// folder writes files in a new folder, and returns its path.
func (c cluster) folder(files map[string]string) string {
	dir := c.t.TempDir()
	for name, content := range files {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			c.t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte("---\n"+content), 0o600); err != nil {
			c.t.Fatal(err)
		}
	}
	return dir
}

func (c cluster) release(name, manifest string) string {
	chart := c.folder(map[string]string{"Chart.yaml": "{apiVersion: v2, name: app, version: 1.0.0}", "templates/all.yaml": strings.ReplaceAll(manifest, "}}", "} } ")})
	return fmt.Sprintf("helm upgrade --install %s %s -n %s", name, chart, c.namespace)
}

func (c cluster) kustomize(manifest string) string {
	return "kubectl apply -k " + c.folder(map[string]string{"kustomization.yaml": "{resources: [all.yaml], namespace: " + c.namespace + "}", "all.yaml": manifest})
}

// pipe starts watcherd with a manifest on its standard input.
func (c cluster) pipe(line, manifest string) *process {
	p := c.start(line)
	if _, err := io.WriteString(p.stdin, "---\n"+withMetadata(manifest, "namespace: "+c.namespace)); err != nil {
		c.t.Fatal(err)
	}
	p.stdin.Close()
	return p
}

func failedMigration(c cluster) {
	c.start(quick+"-- "+c.release("shop", documents(workload("web", "1", ""), withMetadata(job("check", "done"), "annotations: {helm.sh/hook: post-install}"),
		withMetadata(job("tidy", "done"), "annotations: {helm.sh/hook: pre-install, helm.sh/hook-delete-policy: hook-succeeded}")))).
		exits(0, "verified  Job migration/check (new)", "Job migration/tidy: not judged: a hook")
	c.start(quick+"-- "+c.release("shop", documents(workload("web", "2", ""), job("migrate", "fail")))).
		exits(1, "failed    Job migration/migrate (new)", "although helm exited with status 0")
}

func everyObject(c cluster) {
	route := `{apiVersion: gateway.networking.k8s.io/v1, kind: HTTPRoute, metadata: {name: front},
  spec: {parentRefs: [{name: edge}], rules: [{backendRefs: [{name: wbe, port: 80}]}]},
  status: {parents: [{parentRef: {name: edge}, controllerName: example.com/edge,
    conditions: [{type: ResolvedRefs, status: "False", reason: BackendNotFound, message: no Service wbe, observedGeneration: 1}]}]}}`
	all := documents(workload("web", "1", ""), service("web", "app: web", "http"), job("seed", "fail"), route, widget("cache", "Ready", "False"),
		configMap("settings", "info"), "{apiVersion: example.com/v1, kind: Widget, metadata: {name: plain}}",
		`{apiVersion: v1, kind: Pod, metadata: {name: loose}, spec: {containers: [{name: main, image: "loose:1"}]}}`)
	p := c.start(quick+"--junit junit.xml -- "+c.apply(all)).exits(1, "Deployment every/web", "Service every/web", "failed    Job every/seed",
		"applied   ConfigMap every/settings (new): it is there, and has no health of its own",
		"applied   Widget every/plain (new): it is there, and has no status", "Pod every/loose (new): not judged")
	for _, broken := range []string{"HTTPRoute every/front", "Widget every/cache"} {
		contains(c.t, strings.ReplaceAll(p.output(), "pending   ", "failed    "), "failed    "+broken)
	}
	contains(c.t, c.read("junit.xml"), `tests="10"`)
}

func namesake(c cluster) {
	c.lab.AddNamespace(c.t, "namesake-b")
	c.lab.AddDeployment(c.t, kubelab.Deployment("namesake-b", "web", "web:1-crash", 1))
	c.lab.AddDeployment(c.t, kubelab.Deployment("namesake", "old", "old:1-crash", 1))
	good := workload("web", "1", "")
	c.start(quick+"-- "+c.apply(good)).exits(0, "verified  Deployment namesake/web (new)", "not this deploy's")
	// kubectl prints no namespace, and these runs change nothing that would show it.
	runs := []*process{c.start(quick + "-- " + c.kustomize(good)), c.pipe(quick+"-- kubectl apply -f -", good)}
	for _, p := range runs {
		p.exits(0, "verified  Deployment namesake/web", "1 resource works")
	}
	c.start(quick+"-n namesake -- "+c.apply(good)).exits(1, "failed    Deployment namesake/old")
}

func anotherTeam(c cluster) {
	c.lab.AddNamespace(c.t, "team-b")
	p := c.start(quick + "-- " + c.release("shop", documents(workload("web", "1", ""), service("web", "app: web", "http"))))
	p.awaits("NAME: shop")
	for _, namespace := range []string{"team-b", c.namespace} {
		c.lab.AddDeployment(c.t, kubelab.Deployment(namespace, "theirs", "theirs:1-missing", 1))
	}
	p.exits(0, "not this deploy's", "3 resources work")
}

func breaksANeighbour(c cluster) {
	c.must(c.apply(documents(workload("web", "1", ""), service("front", "app: web, slot: live", "http"))))
	c.must("kubectl -n breaks rollout status deployment/web")
	relabelled := strings.Replace(workload("web", "2", ""), "slot: live", "slot: next", 1)
	for range 2 {
		c.start(quick+"-- "+c.apply(relabelled)).exits(1, "failed    Service breaks/front")
	}
}

// brokenIngress has its fault on a Service that the deploy does not hold.
func brokenIngress(c cluster) {
	c.must(c.apply(documents(workload("web", "1", ""), service("web", "app: web", "http"))))
	for _, backend := range []struct{ service, want string }{
		{"{name: wbe, port: {number: 80}}", "the Service does not exist"}, {"{name: web, port: {number: 81}}", "asks for port 81"},
	} {
		ingress := "{apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: front}, spec: {defaultBackend: {service: " + backend.service + "}}}"
		c.start(quick+"-- "+c.apply(ingress)).exits(1, backend.want)
	}
}

func otherVerbs(c cluster) {
	c.lab.AddDeployment(c.t, kubelab.Deployment("verbs", "old", "old:1-crash", 1))
	c.start(quick+"-- "+c.apply(workload("web", "1", ""))+" -o yaml").exits(0, "verified  Deployment verbs/web (new)")
	c.start(quick+"-- kubectl -n verbs set image deployment/web main=web:2-missing").exits(1, "failed    Deployment verbs/web")
	c.start(quick+"-- kubectl -n verbs rollout undo deployment/web").exits(0, "web:1 serves")
	c.start(quick+"-- kubectl -n verbs delete deployment web").exits(0, "Deployment verbs/web: it was deleted")
}

func idlePreview(c cluster) {
	c.start(quick+"-- "+c.apply(documents(workload("web", "1", ""), service("web", "app: web, slot: live", "http"),
		service("web-preview", "app: web, slot: preview", "http"), service("next", "app: next", "http")))).
		exits(0, "skipped   Service preview/web-preview", "skipped   Service preview/next")
}

func onlyAJob(c cluster) {
	c.start(quick+"-- "+c.apply(job("seed", "done"))).exits(0, "verified  Job lone/seed")
}

func onlyConfiguration(c cluster) {
	secret := func(value string) string {
		return "{apiVersion: v1, kind: Secret, metadata: {name: login}, stringData: {password: " + value + "}}"
	}
	const reads = "envFrom: [{configMapRef: {name: settings}}, {secretRef: {name: login}}]"
	c.start(quick+"-- "+c.apply(configMap("settings", "info"))).exits(0, "applied   ConfigMap config/settings (new)", "PASSED")
	c.must(c.apply(documents(secret("first-value"), workload("web", "1", reads))))
	c.must("kubectl -n config rollout status deployment/web")
	changed := documents(configMap("settings", "debug"), secret("second-value"))
	c.start(quick+"-- "+c.apply(changed)).exits(0, "ConfigMap config/settings (changed): running pods have not read it",
		"Secret config/login (changed): running pods have not read it", "kubectl --context lab -n config rollout restart deployment/web").lacks("second-value")
	c.start(brief+"-n config -- sh -c", c.apply(configMap("settings", "trace"))).
		exits(0, "not judged: configmap/settings; running pods may not have read")
	c.start(quick + "-- " + c.apply(documents(configMap("settings", "warn"), workload("web", "2", reads)))).exits(0).lacks("have not read")
}

func helpfulVerdict(c cluster) {
	c.lab.SetLog("web:2-crash", "panic: no database\n")
	c.must(c.release("shop", workload("web", "1", "")) + " --wait")
	config := c.write("watcherd.yaml", "evidence: {logs: true}\n")
	p := c.with("GITHUB_STEP_SUMMARY=summary.md").start(quick + "--junit junit.xml -c " + config + " -- " + c.release("shop", workload("web", "2-crash", ""))).exits(1)
	for _, report := range []string{p.output(), c.read("junit.xml"), c.read("summary.md")} {
		contains(c.t, report, "web:1 → web:2-crash", "panic: no database", "rollback shop 1")
	}
}

func forbiddenKind(c cluster) {
	as := c.with("KUBECONFIG=" + c.lab.KubeconfigFor(c.t, "older"))
	c.must("kubectl -n older create role reader --verb=list,watch --resource=pods,deployments,replicasets,statefulsets,daemonsets,services,endpointslices,ingresses")
	c.must("kubectl -n older create role writer --verb=get,create,patch --resource=deployments,jobs")
	for _, role := range []string{"reader", "writer"} {
		c.must("kubectl -n older create rolebinding " + role + " --serviceaccount=default:older --role=" + role)
	}
	as.start(quick+"-- "+c.apply(documents(workload("web", "1", ""), job("seed", "fail")))).exits(0, "Job older/seed (new): not judged", "(1 not judged)")
	as.start(quick+"-- "+c.apply(job("load", "done"))).exits(0, "Job older/load (new): not judged", "verified  Deployment older/web")
}

func anotherServer(c cluster) {
	unused := httptest.NewTLSServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	defer unused.Close()
	file, err := clientcmd.LoadFromFile(c.lab.Kubeconfig)
	if err != nil {
		c.t.Fatal(err)
	}
	file.Clusters["other"] = &clientcmdapi.Cluster{Server: unused.URL, CertificateAuthorityData: c.lab.Config.CAData}
	file.Contexts["other"], file.CurrentContext = &clientcmdapi.Context{Cluster: "other", AuthInfo: kubelab.Context}, "other"
	path := filepath.Join(c.dir, "two")
	if err := clientcmd.WriteToFile(*file, path); err != nil {
		c.t.Fatal(err)
	}
	two, apply := c.with("KUBECONFIG="+path), c.apply(workload("web", "1-crash", ""))
	c.must(apply)
	for _, p := range []*process{
		two.start(quick + "-- " + apply + " --cluster lab"),
		two.start(quick + "-- " + apply + " --server " + c.lab.Config.Host),
		two.start(quick + "-- " + c.release("shop", workload("api", "1-crash", "")) + " --kube-apiserver " + c.lab.Config.Host),
	} {
		p.exits(1, "k8s://lab/server/deployment/", "CrashLoopBackOff").lacks("cannot tell")
	}
	c.start(quick+"-- "+apply+" --server "+unused.URL).exits(2, "another API server").lacks("noting the state")
}
