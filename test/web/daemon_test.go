package web_test

import (
	"bufio"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/watcherd/watcherd/internal/api"
	"github.com/watcherd/watcherd/internal/client"
	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/test/binary"
)

func TestTLSAndAStreamThatEndsAtShutdown(t *testing.T) {
	// Only its certificate is wanted, which is for 127.0.0.1.
	lender := httptest.NewTLSServer(nil)
	defer lender.Close()
	key, err := x509.MarshalPKCS8PrivateKey(lender.TLS.Certificates[0].PrivateKey)
	if err != nil {
		t.Fatal(err)
	}
	path := filepath.Join(t.TempDir(), "tls.pem")
	both := append(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: lender.Certificate().Raw}), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})...)
	if err := os.WriteFile(path, both, 0o600); err != nil {
		t.Fatal(err)
	}
	demo := startDemo(t, fmt.Sprintf("api: {tls: {cert_file: %q, key_file: %[1]q}}", path))
	trusting, err := client.New(client.Options{Server: demo.url, CAFile: path})
	if err != nil {
		t.Fatal(err)
	}
	if findings, err := trusting.Findings(t.Context(), model.Query{}); len(findings) == 0 || !strings.HasPrefix(demo.url, "https://") {
		t.Fatalf("%s has no findings: %v", demo.url, err)
	}

	response, err := lender.Client().Get(demo.url + "/api/v1/events")
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	stream := bufio.NewReader(response.Body)
	if line, err := stream.ReadString('\n'); !strings.HasPrefix(line, "id: ") {
		t.Fatalf("the stream begins with %q, %v", line, err)
	}
	if err := demo.Process.Signal(syscall.SIGTERM); err != nil {
		t.Fatal(err)
	}
	if _, err := io.ReadAll(stream); err != nil {
		t.Errorf("the stream was cut, not ended: %v", err)
	}
	if err := demo.Wait(); err != nil {
		t.Errorf("the demo ended with %v", err)
	}
}

func TestHealthNamesWhatCannotBeReadOrReached(t *testing.T) {
	cluster := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusUnauthorized) }))
	defer cluster.Close()
	kubeconfig := filepath.Join(t.TempDir(), "kubeconfig")
	text := `{apiVersion: v1, kind: Config, current-context: c, contexts: [{name: c, context: {cluster: c}}], clusters: [{name: c, cluster: {server: "` + cluster.URL + `"}}]}`
	if err := os.WriteFile(kubeconfig, []byte("---\n"+text), 0o600); err != nil {
		t.Fatal(err)
	}
	slack := httptest.NewServer(http.NotFoundHandler())
	defer slack.Close()
	daemon := binary.Run(t, binary.Build(t), fmt.Sprintf(`
sources: {kubernetes: [{name: prod, kubeconfig: %q}]}
graces: {unreadable: 1s}
notify: {slack: {webhook_url: "%s/secret-path"}}`, kubeconfig, slack.URL))
	var health api.Health
	var body string
	daemon.Wait("the blind spot's message to be refused", func() bool {
		_, body = daemon.Request(http.MethodGet, "/api/v1/health", "")
		return json.Unmarshal([]byte(body), &health) == nil && len(health.Destinations) == 1 && health.Destinations[0].State == api.Failing
	})
	source, destination := health.Sources[0], health.Destinations[0]
	if source.Scope != "k8s://prod" || source.State != api.Failing || source.Error == "" ||
		destination.Waiting == 0 || destination.Error == "" || strings.Contains(body, "secret-path") {
		t.Errorf("the health is %s", body)
	}
}
