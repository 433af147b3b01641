package live

import (
	"errors"
	"log/slog"
	"os"
	"strings"
	"testing"

	"github.com/watcherd/watcherd/internal/config"
)

func TestBadContextHasItsLineUnlessAFlagGaveIt(t *testing.T) {
	t.Chdir(t.TempDir())
	const (
		kubeconfig = "{apiVersion: v1, kind: Config, clusters: [{name: a, cluster: {server: 'https://127.0.0.1:1'}}], contexts: [{name: a, context: {cluster: a}}]}"
		text       = "sources:\n  kubernetes:\n  - {kubeconfig: kube, context: typo}"
	)
	if err := errors.Join(os.WriteFile("kube", []byte(kubeconfig), 0o600), os.WriteFile("w.yaml", []byte(text), 0o600)); err != nil {
		t.Fatal(err)
	}
	c, err := config.Load("w.yaml", os.LookupEnv)
	if err != nil {
		t.Fatal(err)
	}
	for located, request := range map[bool]Request{true: {}, false: {Kubeconfig: "kube", Context: "typo"}} {
		request.Config, request.Env = c, func(string) string { return "" }
		_, _, err := Open(t.Context(), request, slog.New(slog.DiscardHandler))
		if err == nil || !strings.Contains(err.Error(), "typo") || strings.HasPrefix(err.Error(), "w.yaml:3: sources.kubernetes[0]: ") != located {
			t.Errorf("got %v; want a line: %t", err, located)
		}
	}
}
