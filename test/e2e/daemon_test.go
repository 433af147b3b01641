package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/test/armstub"
	"github.com/watcherd/watcherd/test/binary"
	"github.com/watcherd/watcherd/test/hubstub"
	"github.com/watcherd/watcherd/test/kubelab"
	"github.com/watcherd/watcherd/test/slackstub"
)

func TestFaultsAreToldOnceAndResolve(t *testing.T) {
	program := binary.Build(t)
	t.Parallel()
	lab := kubelab.Start(t)
	lab.AddNode(t, "node-1", nil)
	lab.AddNamespace(t, "shop")
	for _, name := range []string{"api", "web"} {
		lab.AddDeployment(t, kubelab.Deployment("shop", name, name+":1.0", 2))
		lab.AddService(t, kubelab.Service("shop", name))
	}

	arm, hubs := armstub.Start(t), hubstub.Start(t, hubstub.Options{})
	hub := hubs.CreateHub("activity", 2)
	app := armstub.ContainerApp{Meta: armstub.Meta{Group: "shop", Name: "orders"}, Image: "example.com/orders:1.0", Latest: "orders--1", MinReplicas: 1}
	full := armstub.LoadBalancer{Meta: armstub.Meta{Group: "shop", Name: "front"}, Pools: []armstub.Pool{
		{Name: "backends", Addresses: []string{"10.0.0.4", "10.0.0.5"}, Rules: []string{"https"}},
	}}
	approved := armstub.PrivateEndpoint{Meta: armstub.Meta{Group: "shop", Name: "ledger"}, Manual: true}
	arm.Put(app, app.Revision(), full, approved)

	r := startRig(t, program,
		fmt.Sprintf("kubernetes: [{name: prod, kubeconfig: %q}], ", lab.Kubeconfig)+
			azureSource(arm, fmt.Sprintf("event_hub: {connection_string: %q, name: activity}", hub.ConnectionString())),
		"definite: 3s, stalled: 5m, recovery: 1s")
	rolledOut := func(name string) {
		r.Wait(name+" to roll out", func() bool {
			d, err := lab.Client.AppsV1().Deployments("shop").Get(t.Context(), name, metav1.GetOptions{})
			return err == nil && d.Status.ObservedGeneration == d.Generation &&
				d.Status.Replicas == 2 && d.Status.UpdatedReplicas == 2 && d.Status.AvailableReplicas == 2
		})
	}
	rolledOut("api")
	rolledOut("web")

	// A healthy rollout, of which nothing may be heard.
	lab.SetImage(t, "shop", "web", "web:2.0")
	rolledOut("web")

	// A Container App's new revision fails. The app does not say who wrote it: only the hub does.
	app.Image, app.Latest, app.LatestReady = "example.com/orders:2.0", "orders--2", "orders--1"
	failed := app.Revision()
	failed.Running, failed.Details = "Failed", "1/1 Container crashing: orders"
	release := armstub.Activity{Time: time.Now().Add(-2 * time.Second), Resource: app.ID(), Actor: "release@example.com", CorrelationID: "release", RequestBody: app.JSON()}
	arm.Put(app, failed)
	hub.Send(0, []byte(`{"records": [{'not': json`))
	hub.Send(0, armstub.HubMessage(release.Records()...))
	r.published("", "silent-rollback", app.ID(), "orders:1.0", "orders:2.0", "Container crashing", "release@example.com")
	threads := []slackstub.Message{r.slack.WaitPost("orders:1.0", "orders:2.0", "Container crashing", "release@example.com")}

	// A pool is emptied.
	empty := full
	empty.Pools = []armstub.Pool{{Name: "backends", Rules: []string{"https"}}}
	emptied := armstub.Activity{Time: time.Now().Add(-2 * time.Second), Resource: full.ID(), Actor: "infra@example.com", CorrelationID: "infra"}
	arm.Put(empty)
	if f := r.published(model.EventFiring, "empty-backend-pool", full.PoolID("backends"), "10.0.0.4"); f.Severity != model.Critical {
		t.Errorf("the empty pool is %s", f.Severity)
	}
	threads = append(threads, r.slack.WaitPost("front/backends", "rule https"))

	// The daemon dies. The pool's record arrives, and an endpoint is rejected, while it is away.
	r.waitUntilAllIsSent()
	r.Kill()
	hub.Send(1, armstub.HubMessage(emptied.Records()...))
	rejected := approved
	rejected.Status, rejected.Description = "Rejected", "<!channel> not ours"
	arm.Put(rejected)
	r.Start()
	r.published(model.EventUpdated, "empty-backend-pool", full.PoolID("backends"), "infra@example.com")
	if edited := r.slack.WaitPost("front/backends", "infra@example.com"); edited.TS != threads[1].TS {
		t.Errorf("the actor came in a new message, not an edit: %+v", edited)
	}
	r.published(model.EventFiring, "stuck-endpoint", approved.ID(), "Rejected", "not ours")
	threads = append(threads, r.slack.WaitPost("ledger", "Rejected", "<!channel> not ours"))

	// A Deployment's new pods crash while the old ones serve.
	const api = "k8s://prod/shop/deployment/api"
	lab.SetImage(t, "shop", "api", "api:2.0-"+kubelab.TagCrash)
	r.published(model.EventFiring, "silent-rollback", api, "api:1.0", "api:2.0", "CrashLoopBackOff", "kubectl", kubelab.FieldManager)
	threads = append(threads, r.slack.WaitPost("shop/api", "api:2.0", "code 1", kubelab.FieldManager))
	if firing := r.Findings("state=firing"); len(firing) != 4 || firing[0].Resource != api {
		t.Errorf("want four firing findings, the Deployment's first; the API has %+v", firing)
	}

	// Each is fixed, across an orderly restart.
	r.Stop()
	r.Start()
	app.Image, app.Latest, app.LatestReady = "example.com/orders:2.1", "orders--3", ""
	arm.Put(app, app.Revision(), full, approved)
	lab.SetImage(t, "shop", "api", "api:2.1")
	r.published(model.EventResolved, "silent-rollback", app.ID())
	r.published(model.EventResolved, "empty-backend-pool", full.PoolID("backends"))
	r.published(model.EventResolved, "stuck-endpoint", approved.ID())
	r.published(model.EventResolved, "silent-rollback", api)
	for _, thread := range threads {
		r.slack.WaitReply(thread.TS, "Resolved")
	}
	r.waitUntilAllIsSent()

	r.expectAlerts(4)
	if messages := r.slack.Messages(); len(messages) != 8 || slices.ContainsFunc(messages, func(m slackstub.Message) bool { return len(m.Pings) > 0 }) {
		t.Errorf("want four posts and four replies that ping nobody, got %+v", messages)
	}
	var printed, published []string
	for _, transition := range r.Told() {
		printed = append(printed, transition.ID)
	}
	for _, m := range r.nats.Messages(stream) {
		published = append(published, m.Event.ID())
	}
	if !slices.Equal(published, printed) || len(outline(r.Told())) != 8 {
		t.Errorf("want each fault to fire and resolve once, and NATS to have every transition in order: %q\n%q\n%q", outline(r.Told()), printed, published)
	}
	if _, rejects := r.Request("GET", "/api/v1/rejects", ""); strings.Count(rejects, `"where"`) != 1 || strings.Count(r.Log(), "set aside") != 1 {
		t.Errorf("want the malformed message set aside and logged once: %s", rejects)
	}

	r.expectTheRecordingToReplay()
	for _, name := range []string{"timeline.jsonl", "watcherd.db"} {
		kept, err := os.ReadFile(filepath.Join(r.Dir, name))
		if err != nil {
			t.Fatal(err)
		}
		for _, secret := range []string{armstub.EnvValue, armstub.ClientSecret, slackstub.Token, "SharedAccessKey"} {
			if strings.Contains(string(kept)+r.Log(), secret) {
				t.Errorf("%s or the log holds %s", name, secret)
			}
		}
	}
}
