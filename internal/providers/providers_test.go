package providers

import (
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/watcherd/watcherd/internal/config"
	"github.com/watcherd/watcherd/sources/azure/eventhub"
	"github.com/watcherd/watcherd/store"
)

const (
	subscriptionID = "00000000-0000-4000-8000-000000000001"
	subscription   = "/subscriptions/" + subscriptionID
	project        = "0123456789abcdef01234567"
)

// everyProvider is only opened, so its addresses are never dialled.
func everyProvider(t *testing.T) Options {
	kubeconfig := filepath.Join(t.TempDir(), "kubeconfig")
	text := "---\n{current-context: c, contexts: [{name: c, context: {cluster: c}}], clusters: [{name: c, cluster: {server: 'http://127.0.0.1:1'}}]}"
	if err := os.WriteFile(kubeconfig, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return Options{Logger: slog.New(slog.DiscardHandler), Config: config.Config{Sources: config.Sources{
		Kubernetes: []config.Kubernetes{{Name: "prod", Kubeconfig: kubeconfig}},
		Azure:      &config.Azure{Subscriptions: []string{subscriptionID}, Credential: "client_secret", TenantID: "t", ClientID: "c", ClientSecret: "s"},
		AWS:        []config.AWS{{Account: "123456789012", Regions: []string{"eu-west-1"}, AccessKeyID: "a", SecretAccessKey: "s"}},
		Atlas:      &config.Atlas{Projects: []string{project}, ClientID: "c", ClientSecret: "s"},
	}}}
}

func TestOnlyWhatIsReadCountsAsASource(t *testing.T) {
	checkpoints := (*store.Store)(nil)
	hub := &config.EventHub{Namespace: "example.invalid", Name: "log"}
	for name, test := range map[string]struct {
		checkpoints eventhub.Checkpoints
		hub         *config.EventHub
		log         []string
	}{
		"state only":   {hub: hub},
		"a polled log": {checkpoints: checkpoints, log: []string{subscription + "/providers/microsoft.insights/eventtypes/management"}},
		"an event hub": {checkpoints: checkpoints, hub: hub, log: []string{"eventhub://example.invalid/log"}},
	} {
		o := everyProvider(t)
		o.Checkpoints, o.Config.Sources.Azure.EventHub = test.checkpoints, test.hub
		sources, err := Open(o)
		if err != nil {
			t.Fatal(err)
		}
		want := append(append([]string{"k8s://prod", subscription}, test.log...), "aws://123456789012", "atlas://"+project)
		if diff := cmp.Diff(want, sources.Scopes()); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
		if diff := cmp.Diff(map[string]string{"k8s://prod/-/kinds": "k8s://prod", subscription + "/resources": subscription}, sources.PartialScopes()); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

func TestAMistakeInOneProviderLeavesTheOthersProbes(t *testing.T) {
	o := everyProvider(t)
	o.Config.Sources.AWS[0].Account = "mistyped"
	probes := Probes(o)
	if len(probes) != 4 {
		t.Fatalf("%d probes, want one for each provider", len(probes))
	}
	if checks := probes[2](t.Context()); len(checks) != 1 || !strings.Contains(checks[0].Detail, "mistyped") {
		t.Errorf("the mistake is told as %+v", checks)
	}
}

func TestMaxIntervalOnlyShortens(t *testing.T) {
	for configured, want := range map[time.Duration]time.Duration{0: 3, 2: 2, 9: 3} {
		if capped, free := (Options{MaxInterval: 3}).interval(configured), (Options{}).interval(configured); capped != want || free != configured {
			t.Errorf("%d becomes %d with a cap of 3, and %d with none", configured, capped, free)
		}
	}
}
