package chart

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/watcherd/watcherd/internal/config"
	"github.com/watcherd/watcherd/sources/azure/translate"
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

// ARM leaves out of a listing what the role may not read, so a missing action would fail nowhere else.
func TestTheAzureRoleReadsWhatIsWatchedAndNoMore(t *testing.T) {
	var actions []string
	must(t, json.Unmarshal([]byte(read(t, moduleDir+"/actions.json")), &actions))
	needed := []string{"Microsoft.Insights/eventtypes/values/read", "Microsoft.Resources/subscriptions/resourceGroups/read"}
	manual := read(t, "../../docs/azure.md")
	for _, kind := range translate.Kinds() {
		if kind.Inherited() {
			continue
		}
		needed = append(needed, kind.Type+"/read")
		// Only the manual's table of types names the children that are fetched.
		_, row, _ := strings.Cut(manual, "| `"+kind.Type+"` |")
		children, _, _ := strings.Cut(row, "|")
		for _, child := range regexp.MustCompile(`[\w/]+`).FindAllString(children, -1) {
			needed = append(needed, kind.Type+"/"+child+"/read")
		}
	}
	expect(t, "actions", slices.Sorted(slices.Values(actions)), slices.Sorted(slices.Values(needed)))
}
