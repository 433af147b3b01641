package chart

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/watcherd/watcherd/internal/config"
	"github.com/watcherd/watcherd/test/binary"
)

const moduleDir = "../../deploy/azure"

func TestTerraformModule(t *testing.T) {
	t.Parallel()
	mirror, err := filepath.Abs("../../.tools/conda/plugins")
	must(t, err)
	if _, err := os.Stat(mirror); err != nil {
		binary.Lacks(t, "the azurerm provider in "+mirror)
	}
	dir := t.TempDir()
	must(t, os.CopyFS(dir, os.DirFS(moduleDir)))
	terraform := func(args ...string) string {
		return run(t, "terraform", slices.Concat([]string{"-chdir=" + dir}, args, []string{"-no-color"})...)
	}
	terraform("fmt", "-check", "-recursive")
	terraform("init", "-plugin-dir="+mirror)
	if output := terraform("validate"); strings.Contains(output, "Warning") {
		t.Error(output)
	}

	// The values that each mocked run prints must suit the chart, and then the daemon.
	sources := map[string]*config.Azure{}
	for line := range strings.Lines(terraform("test", "-json", "-verbose")) {
		var message struct {
			Run   string `json:"@testrun"`
			State struct {
				Outputs map[string]struct{ Value string }
			} `json:"test_state"`
		}
		must(t, json.Unmarshal([]byte(line), &message))
		if text := message.State.Outputs["helm_values"].Value; text != "" {
			sources[message.Run] = load(t, render(t, values(t, text)), nil).Sources.Azure
		}
	}
	polling := config.Azure{
		Subscriptions: []string{"00000000-0000-0000-0000-000000000001", "00000000-0000-0000-0000-000000000002"},
		ClientID:      "00000000-0000-0000-0000-00000000000a", TenantID: "00000000-0000-0000-0000-00000000000c",
		Credential: "managed_identity", Cloud: "public",
	}
	streaming := polling
	streaming.Credential = "workload_identity"
	streaming.EventHub = &config.EventHub{Namespace: "example.servicebus.windows.net", Name: "insights-activity-logs", ConsumerGroup: "watcherd"}
	expect(t, "sources.azure", sources, map[string]*config.Azure{"polling_as_reader": &polling, "hub_and_workload_identity": &streaming})
}
