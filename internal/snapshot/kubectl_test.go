package snapshot_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/watcherd/watcherd/internal/snapshot"
	"github.com/watcherd/watcherd/test/kubelab"
)

func TestWhatKubectlPrints(t *testing.T) {
	if _, err := exec.LookPath("kubectl"); err != nil && os.Getenv("CI") == "" {
		t.Skip("kubectl is not on PATH; `make test` installs it")
	}
	lab := kubelab.Start(t)
	cache := t.TempDir()
	kubectl := func(arguments string) string {
		t.Helper()
		words := append([]string{"--kubeconfig", lab.Kubeconfig, "--cache-dir", cache}, strings.Fields(arguments)...)
		out, err := exec.CommandContext(t.Context(), "kubectl", words...).CombinedOutput()
		if err != nil {
			t.Fatalf("kubectl %s: %v\n%s", arguments, err, out)
		}
		return string(out)
	}
	get := func(arguments string) string { return kubectl("get " + arguments) }
	const everything = "all,endpointslices,endpoints,nodes -A"
	await := func(want string) (saved string) {
		t.Helper()
		deadline := time.Now().Add(90 * time.Second)
		for previous := ""; ; <-time.After(300 * time.Millisecond) {
			previous, saved = saved, get(everything+" -o json")
			if got := brief(judge(snapshot.Options{}, saved)); got == want && len(saved) == len(previous) {
				return saved
			} else if time.Now().After(deadline) {
				t.Fatalf("got %s, want %s", got, want)
			}
		}
	}

	lab.AddNode(t, "one", nil)
	lab.AddNode(t, "two", nil)
	serveLogs(t, lab, "one", "two")
	lab.AddNamespace(t, "shop")
	for name, replicas := range map[string]int32{"api": 3, "apis": 1, "idle": 0} {
		lab.AddDeployment(t, kubelab.Deployment("shop", name, name+":1", replicas))
		lab.AddService(t, kubelab.Service("shop", name))
	}
	healthy := await("")
	checkParts(t, healthy, nil)
	for _, kinds := range []string{"all", "deployments", "services,pods", "services,endpointslices -l app!=none"} {
		want := ""
		if strings.HasPrefix(kinds, "services") { // Only its workload shows that one is empty on purpose.
			want = "gap: kubectl get all,endpointslices -n shop -o json"
		}
		if got := brief(judge(snapshot.Options{}, get(kinds+" -n shop -o json"))); got != want {
			t.Errorf("%s of a healthy cluster: %s", kinds, got)
		}
	}

	typo := kubelab.Service("shop", "web")
	typo.Spec.Selector["app"] = "wed"
	lab.AddService(t, typo)
	lab.AddDeployment(t, kubelab.Deployment("shop", "web", "web:1", 1))
	lab.SetImage(t, "shop", "api", "api:2-"+kubelab.TagCrash)
	const faults = "firing empty-backend-pool web; firing silent-rollback api"
	checkParts(t, await(faults), []string{"web", "deployment/api"})
	for name, saved := range map[string]string{
		"yaml":          get(everything + " -o yaml"),
		"all":           get("all -n shop -o yaml --show-managed-fields"),
		"appended yaml": get("deployments,services -n shop -o yaml") + get("replicasets,pods -n shop -o yaml"),
		"dump":          kubectl("cluster-info dump --namespaces shop"),
		"yaml dump":     kubectl("cluster-info dump --namespaces shop -o yaml"),
		"watch events":  get("deployments,services,replicasets -n shop -o json") + get("pods -n shop -o json --watch --output-watch-events --request-timeout 2s"),
		"raw lists":     get("deployments,services,replicasets -n shop -o json") + get("--raw /api/v1/namespaces/shop/pods"),
	} {
		if got := brief(judge(snapshot.Options{}, saved)); got != faults {
			t.Errorf("%s: %s", name, got)
		}
	}
}

// serveLogs stands in for the nodes' kubelets, from which the API server fetches containers' logs.
func serveLogs(t *testing.T, lab *kubelab.Lab, nodes ...string) {
	t.Helper()
	kubelet := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, "Error: bad config\n{\"level\":\"info\"}\nno line end")
	}))
	t.Cleanup(kubelet.Close)
	patch := fmt.Appendf(nil, `{"status":{"daemonEndpoints":{"kubeletEndpoint":{"Port":%d}}}}`, kubelet.Listener.Addr().(*net.TCPAddr).Port)
	for _, node := range nodes {
		if _, err := lab.Client.CoreV1().Nodes().PatchStatus(t.Context(), node, patch); err != nil {
			t.Fatal(err)
		}
	}
}

// checkParts judges random parts of a snapshot. Only what is at fault in the whole may be so in a part.
func checkParts(t *testing.T, saved string, faulty []string) {
	t.Helper()
	var list struct{ Items []json.RawMessage }
	if err := json.Unmarshal([]byte(saved[strings.Index(saved, "{"):]), &list); err != nil {
		t.Fatal(err)
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range 150 {
		part, share := []string{"[]"}, random.Float64()
		for _, item := range list.Items {
			if random.Float64() < share {
				part = append(part, string(item))
			}
		}
		v, err := judge(snapshot.Options{}, strings.Join(part, "\n"))
		if err != nil {
			t.Fatal(err)
		}
		for _, f := range v.Findings {
			if !slices.ContainsFunc(faulty, func(name string) bool { return strings.HasSuffix(f.Resource, name) }) {
				t.Fatalf("%d of %d objects give a false fault: %s: %s", len(part)-1, len(list.Items), f.Summary, f.Cause.Message)
			}
		}
	}
}
