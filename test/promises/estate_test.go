// Package promises holds a test for each promise in docs/operations.md, on the built binary.
package promises

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/test/armstub"
	"github.com/watcherd/watcherd/test/binary"
	"github.com/watcherd/watcherd/test/hubstub"
	"github.com/watcherd/watcherd/test/natstest"
	"github.com/watcherd/watcherd/test/slackstub"
)

const stream = "WATCHERD"

// estate is a subscription with its hub, and two destinations. Its faults are rejected private endpoints.
type estate struct {
	t       *testing.T
	program string
	arm     *armstub.Server
	hubs    *hubstub.Server
	hub     *hubstub.Hub
	slack   *slackstub.Server
	nats    *natstest.Server
}

// newEstate also lets the test run beside the others.
func newEstate(t *testing.T) *estate {
	t.Helper()
	program := binary.Build(t)
	t.Parallel()
	e := &estate{
		t: t, program: program, arm: armstub.Start(t), hubs: hubstub.Start(t, hubstub.Options{}),
		slack: slackstub.Start(t), nats: natstest.Start(t),
	}
	e.arm.SetPageSize(1000)
	e.hub = e.hubs.CreateHub("activity", 2)
	return e
}

// config takes further top-level lines, and further lines of the sources section.
func (e *estate) config(more, sources string) string {
	return fmt.Sprintf(`%s
graces: {definite: 500ms, recovery: 500ms, unreadable: 2s, together: 1ns}
schedules: {sweep: "@every 1s"}
notify:
  gather: 1ms
  storm_threshold: 1000
  slack: {token: %s, channel: %q, api_url: %q}
  nats: {url: %q, create_stream: true}
sources:
  azure:
    subscriptions: [%s]
    credential: client_secret
    tenant_id: %s
    client_id: %s
    client_secret: %s
    arm_endpoint: %q
    authority_host: %q
    ca_file: %q
    unsettled_interval: 1s
    event_hub: {connection_string: %q, name: activity}
  %s
`, more, slackstub.Token, slackstub.Channel, e.slack.APIURL(), e.nats.URL(),
		armstub.Subscription, armstub.TenantID, armstub.ClientID, armstub.ClientSecret, e.arm.URL, e.arm.URL, e.arm.CAFile,
		e.hub.ConnectionString(), sources)
}

func (e *estate) run(more string) *binary.Daemon {
	e.t.Helper()
	return binary.Run(e.t, e.program, e.config(more, ""))
}

func endpoint(name, status string) armstub.PrivateEndpoint {
	return armstub.PrivateEndpoint{Meta: armstub.Meta{Group: "shop", Name: name}, Manual: true, Status: status}
}

func idOf(name string) string { return strings.ToLower(endpoint(name, "").ID()) }

func (e *estate) reject(name string)  { e.arm.Put(endpoint(name, "Rejected")) }
func (e *estate) approve(name string) { e.arm.Put(endpoint(name, "Approved")) }

// record sends the hub a write of the endpoint by the actor.
func (e *estate) record(partition int, name, actor string) {
	e.hub.Send(partition, armstub.HubMessage(armstub.Activity{Resource: endpoint(name, "").ID(), Actor: actor, CorrelationID: actor}))
}

func heardOf(d *binary.Daemon, name, actor string) bool {
	_, changes := d.Request(http.MethodGet, "/api/v1/changes?limit=1000&resource="+idOf(name), "")
	return strings.Contains(changes, `"`+actor+`"`)
}

func eventOf(m natstest.Message) model.Event { return model.Event(strings.Split(m.Subject, ".")[2]) }

func (e *estate) published(event model.Event, resource string) model.Finding {
	e.t.Helper()
	return e.nats.Wait(stream, func(m natstest.Message) bool { return m.Finding.Resource == resource && eventOf(m) == event }).Finding
}

// count is how often NATS has had an event about a resource.
func (e *estate) count(event model.Event, resource string) (n int) {
	for _, m := range e.nats.Messages(stream) {
		if m.Finding.Resource == resource && eventOf(m) == event {
			n++
		}
	}
	return n
}

func (e *estate) expectOnce(name string, resolutions int) {
	e.t.Helper()
	if fired, resolved := e.count(model.EventFiring, idOf(name)), e.count(model.EventResolved, idOf(name)); fired != 1 || resolved != resolutions {
		e.t.Errorf("%s fired %d times and resolved %d times, want 1 and %d", name, fired, resolved, resolutions)
	}
}

func (e *estate) threads(name string) []slackstub.Message {
	return slices.DeleteFunc(e.slack.Posts(), func(m slackstub.Message) bool { return !m.Contains(name) })
}

func waitUntilAllIsSent(d *binary.Daemon) {
	d.Wait("the outboxes to be empty", func() bool {
		return d.Metric(`watcherd_outbox_depth{destination="slack"}`) == "0" && d.Metric(`watcherd_outbox_depth{destination="nats"}`) == "0"
	})
}

// expectNATSToHaveTheHistory fails unless the stream has each stored transition once, and each finding's in order.
func (e *estate) expectNATSToHaveTheHistory(d *binary.Daemon) {
	e.t.Helper()
	published := map[string][]string{}
	var last natstest.Message
	for i, m := range e.nats.Messages(stream) {
		if i > 0 && m.Event.Time().Before(last.Event.Time()) {
			e.t.Errorf("%s came after the later %s", m.Event.ID(), last.Event.ID())
		}
		published[m.Finding.ID], last = append(published[m.Finding.ID], m.Event.ID()), m
	}
	for _, f := range d.Findings("limit=1000") {
		var detail model.FindingDetail
		if _, body := d.Request(http.MethodGet, "/api/v1/findings/"+f.ID, ""); json.Unmarshal([]byte(body), &detail) != nil {
			e.t.Fatalf("finding %s is %s", f.ID, body)
		}
		var stored []string
		for _, transition := range detail.History {
			stored = append(stored, transition.ID)
		}
		if !slices.Equal(published[f.ID], stored) {
			e.t.Errorf("%s: the store has %q, and NATS %q", f.Resource, stored, published[f.ID])
		}
		delete(published, f.ID)
	}
	if len(published) > 0 {
		e.t.Errorf("NATS has transitions that the store lacks: %v", published)
	}
}
