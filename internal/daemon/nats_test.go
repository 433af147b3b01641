package daemon_test

import (
	"fmt"
	"log/slog"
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
	for want, keys := range map[string]config.NATS{
		"--max-bytes 3221225472 --defaults --js-domain hub": {MaxBytes: "3GiB", Domain: "hub"},
		"the NKey seed in nats.go":                          {NKeySeedFile: "nats.go"},
		"client certificate":                                {CertFile: "nats.go", KeyFile: "nats_test.go"},
	} {
		c := config.Default()
		keys.URL = config.Secret(url)
		c.Notify.NATS = &keys
		probes := daemon.Probes(c, slog.New(slog.DiscardHandler))
		if got := fmt.Sprint(probes[len(probes)-1](t.Context())); !strings.Contains(got, want) {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
