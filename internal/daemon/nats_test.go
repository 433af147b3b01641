package daemon_test

import (
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/nats-io/nats-server/v2/server"

	"github.com/watcherd/watcherd/internal/config"
	"github.com/watcherd/watcherd/internal/daemon"
	"github.com/watcherd/watcherd/test/natstest"
)

func TestEachNATSKeyReachesTheDoctor(t *testing.T) {
	t.Parallel()
	url := natstest.Start(t, func(o *server.Options) { o.JetStreamDomain = "hub" }).URL()
	for keys, want := range map[string]string{
		"max_bytes: 3GiB, domain: hub":               "--max-bytes 3221225472 --defaults --js-domain hub",
		"nkey_seed_file: nats.go":                    "the NKey seed in nats.go",
		"cert_file: nats.go, key_file: nats_test.go": "client certificate",
	} {
		path := filepath.Join(t.TempDir(), "watcherd.yaml")
		if err := os.WriteFile(path, fmt.Appendf(nil, "notify: {nats: {url: %q, %s}}", url, keys), 0o600); err != nil {
			t.Fatal(err)
		}
		c, err := config.Load(path, os.LookupEnv)
		if err != nil {
			t.Fatal(err)
		}
		probes := daemon.Probes(c, slog.New(slog.DiscardHandler))
		if got := fmt.Sprint(probes[len(probes)-1](t.Context())); !strings.Contains(got, want) {
			t.Errorf("%s: got %s, want %s", keys, got, want)
		}
	}
}
