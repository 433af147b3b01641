// Package e2e runs the built binary against a real Kubernetes control plane, a
// real NATS server, and stand-ins for Azure, Event Hubs, AWS, Atlas and Slack.
package e2e

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/test/armstub"
	"github.com/watcherd/watcherd/test/binary"
	"github.com/watcherd/watcherd/test/natstest"
	"github.com/watcherd/watcherd/test/slackstub"
)

const stream = "WATCHERD"

// rig is a daemon with its two destinations.
type rig struct {
	*binary.Daemon
	t       *testing.T
	program string
	slack   *slackstub.Server
	nats    *natstest.Server
}

// startRig runs a daemon that records a timeline. Sources and graces are YAML.
func startRig(t *testing.T, program, sources, graces string) *rig {
	t.Helper()
	r := &rig{t: t, program: program, slack: slackstub.Start(t), nats: natstest.Start(t)}
	r.Daemon = binary.Run(t, program, fmt.Sprintf(`
sources: {%s}
graces: {%s}
schedules: {sweep: "@every 2s"}
notify:
  slack: {token: %s, channel: %q, api_url: %q}
  nats: {url: %q, create_stream: true}
`, sources, graces, slackstub.Token, slackstub.Channel, r.slack.APIURL(), r.nats.URL()), "--record", "timeline.jsonl")
	return r
}

func azureSource(arm *armstub.Server, more string) string {
	return fmt.Sprintf(`azure: {subscriptions: [%s], credential: client_secret, tenant_id: %s, client_id: %s, client_secret: %s,
  arm_endpoint: %q, authority_host: %q, ca_file: %q, unsettled_interval: 500ms, %s}`,
		armstub.Subscription, armstub.TenantID, armstub.ClientID, armstub.ClientSecret, arm.URL, arm.URL, arm.CAFile, more)
}

// published waits for NATS to have an event about a resource, with all the words in its finding.
func (r *rig) published(event model.Event, detector, resource string, words ...string) model.Finding {
	r.t.Helper()
	return r.nats.Wait(stream, func(m natstest.Message) bool {
		f := m.Finding
		text := fmt.Sprint(f.Summary, f.Cause, f.Fix, f.Change)
		lacks := func(word string) bool { return !strings.Contains(text, word) }
		return (event == "" || m.Subject == fmt.Sprintf("watcherd.findings.%s.%s", event, detector)) &&
			f.Detector == detector && strings.EqualFold(f.Resource, resource) && !slices.ContainsFunc(words, lacks)
	}).Finding
}

// expectAlerts fails unless Slack has one thread, and NATS one incident, for each alert.
func (r *rig) expectAlerts(n int) {
	r.t.Helper()
	incidents := map[string]bool{}
	for _, m := range r.nats.Messages(stream) {
		incidents[m.Finding.Incident] = true
	}
	if posts := r.slack.Posts(); len(posts) != n || len(incidents) != n {
		r.t.Errorf("want %d alerts; NATS has %d, and Slack has:\n%+v", n, len(incidents), posts)
	}
}

func (r *rig) waitUntilAllIsSent() {
	r.t.Helper()
	r.Wait("the outbox to be empty", func() bool {
		_, metrics := r.Request("GET", "/metrics", "")
		return strings.Contains(metrics, `watcherd_outbox_depth{destination="slack"} 0`) &&
			strings.Contains(metrics, `watcherd_outbox_depth{destination="nats"} 0`)
	})
}

// outline is which findings fired and resolved, in no particular order.
func outline(told []model.Transition) (lines []string) {
	for _, t := range told {
		if t.Event != model.EventUpdated {
			lines = append(lines, fmt.Sprint(t.Finding.Resource, " ", t.Finding.Detector, " ", t.Event))
		}
	}
	slices.Sort(lines)
	return lines
}

// expectTheRecordingToReplay stops the daemon and plays its timeline.
func (r *rig) expectTheRecordingToReplay() {
	r.t.Helper()
	r.Stop()
	replay := exec.CommandContext(r.t.Context(), r.program, "replay", "-o", "json", "--settle", "1m",
		"--config", filepath.Join(r.Dir, "watcherd.yaml"), filepath.Join(r.Dir, "timeline.jsonl"))
	output, err := replay.Output()
	if err != nil {
		r.t.Fatalf("replay: %v", err)
	}
	if got, want := outline(binary.Transitions(r.t, string(output))), outline(r.Told()); !slices.Equal(got, want) {
		r.t.Errorf("the recording replays to\n%s\nbut the daemon told\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}
