package web_test

import (
	"encoding/json"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"github.com/watcherd/watcherd/internal/access"
	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/test/apitest"
	"github.com/watcherd/watcherd/test/binary"
)

// read returns the files of the project that fit a pattern, as one text.
func read(t *testing.T, pattern string) (text string) {
	t.Helper()
	paths, _ := filepath.Glob(filepath.Join("..", "..", pattern))
	for _, path := range paths {
		content, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		text += string(content)
	}
	if text == "" {
		t.Fatalf("no file fits %s", pattern)
	}
	return text
}

func TestTheManualsExamplesRunAsWritten(t *testing.T) {
	binary.Require(t, "sh", "curl", "jq")
	script := "set -eu\n"
	for _, example := range regexp.MustCompile("(?s)```sh\n(.*?)```").FindAllStringSubmatch(read(t, "docs/api.md"), -1) {
		script += example[1]
	}
	shell := exec.CommandContext(t.Context(), "sh", "-c", script)
	shell.Env = []string{"PATH=" + os.Getenv("PATH"), "WATCHERD_TOKEN=secret", "WATCHERD_SERVER=" + startDemo(t, "api: {token: secret}").url}
	output, err := shell.CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	for _, want := range []string{
		`(?m)^EKS node group`, `(?m)(^\w+\t.*\n){10}`, `write by release@example.com`, `"by":"on-call@example.com"`,
		`(?m)^resolved: Deployment shop/search`, `until .*: node group is being rebuilt`, `k8s://prod ok`,
	} {
		if !regexp.MustCompile(want).Match(output) {
			t.Errorf("the output lacks %s:\n%s", want, output)
		}
	}
}

func TestTheManualHasEveryRouteFieldAndMetric(t *testing.T) {
	var document struct {
		Paths map[string]map[string]json.RawMessage
	}
	if err := json.Unmarshal(apitest.New(t, access.Guard{}).Do(http.MethodGet, "/openapi.json", "").Body.Bytes(), &document); err != nil {
		t.Fatal(err)
	}
	var names []string
	for path, operations := range document.Paths {
		for method := range operations {
			names = append(names, strings.ToUpper(method)+" "+path)
		}
	}
	for field := range reflect.TypeFor[model.Finding]().Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		names = append(names, name)
	}
	// A metric with labels is served only once it has a value, so the names come from the source.
	for _, metric := range regexp.MustCompile(`"(watcherd_\w+)"`).FindAllStringSubmatch(read(t, "internal/daemon/metrics.go"), -1) {
		names = append(names, metric[1])
	}
	manual := read(t, "docs/api.md")
	for _, name := range names {
		if !strings.Contains(manual, "`"+name+"`") {
			t.Errorf("docs/api.md lacks %s", name)
		}
	}
}
