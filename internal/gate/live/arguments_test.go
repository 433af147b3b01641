package live

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/watcherd/watcherd/internal/gate"
)

func TestWhichCommandsSayWhatTheyApply(t *testing.T) {
	for command, want := range map[string]bool{
		"kubectl -n apply get pods":                false,
		"kubectl -nshop --context prod apply -f .": true,
		"kubectl apply -f . --dry-run=server":      false,
		"kubectl apply -f . --dry-run=none":        true,
		"kubectl rollout status deployment/api":    false,
		"kubectl rollout restart deployment/api":   true,
		"kubectl exec api -- apply":                false,
		"helm --debug upgrade --install api .":     true,
		"helm upgrade api . --dry-run":             false,
		"helm uninstall api":                       false,
	} {
		words := strings.Fields(command)
		if args := argumentsOf(words); want != (words[0] == "helm" && helmWrites(args) || words[0] == "kubectl" && kubectlWrites(args)) {
			t.Errorf("%s: want %t", command, want)
		}
	}
}

func TestKubectlsNamespacesComeFromItsManifests(t *testing.T) {
	t.Chdir(t.TempDir())
	for path, text := range map[string]string{
		"set/a.yaml":      "---\n# nothing\n---\napiVersion: v1\nkind: Service\nmetadata: {name: api, namespace: a}",
		"set/notes.txt":   "not: [a manifest",
		"set/more/b.json": `{"kind": "List", "items": [{"apiVersion": "v1", "kind": "Service", "metadata": {"name": "api", "namespace": "b"}}]}`,
		"job.yaml":        "apiVersion: batch/v1\nkind: Job\nmetadata: {generateName: seed-, namespace: c}",
	} {
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for _, c := range []struct{ args, output, want string }{
		{"apply -f set", "service/api unchanged", "[a/api] <nil>"},
		{"apply -R -f set", "service/api", "[a/api b/api] <nil>"},
		{"apply -Rf set", "service/api", "[a/api b/api] <nil>"},
		{"apply -f set -o yaml", "kind: Service", "[a/api] <nil>"},
		{"create -f job.yaml", "job.batch/seed-x2x4q created", "[c/seed-x2x4q] <nil>"},
		{"set image deployment/api api=api:2", "deployment.apps/api image updated", "[team/api] <nil>"},
		{"apply -f https://example.invalid/a.yaml", "service/api created", "[] its manifests cannot be read again; give kubectl --namespace"},
		{"apply -n team -f https://example.invalid/a.yaml", "service/api created", "[team/api] <nil>"},
	} {
		var run gate.Run
		run.Output = c.output
		objects, err := (&tracker{args: argumentsOf(strings.Fields("kubectl " + c.args)), namespace: "team"}).kubectlObjects(t.Context(), run)
		var names []string
		for _, o := range objects {
			names = append(names, o.Namespace+"/"+o.Name)
		}
		if got := fmt.Sprint(names, " ", err); got != c.want {
			t.Errorf("%s: got %s, want %s", c.args, got, c.want)
		}
	}
}
