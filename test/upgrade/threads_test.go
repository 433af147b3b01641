package upgrade_test

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"

	slackgo "github.com/slack-go/slack"

	"github.com/watcherd/watcherd/internal/engine"
	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/notify"
	"github.com/watcherd/watcherd/notify/slack"
	"github.com/watcherd/watcherd/store"
	"github.com/watcherd/watcherd/test/slackstub"
)

// Each folder in threads has a store with open alerts, and the Slack messages
// that the release of that name had posted for them. To add one:
//
//	NEW_THREADS=COMMIT go test ./test/upgrade

const (
	// ledger crashes as checkout does, which once made them one alert.
	ledger = scope + "/pay/deployment/ledger"
	search = scope + "/find/deployment/search"
)

// posted is a message in the channel, or in a thread.
type posted struct{ TS, ThreadTS, Text string }

func failing(id, code string) model.Resource {
	return workload(id, false, &model.Problem{Class: model.Definite, Code: code, Message: "because of " + code})
}

func alone() []model.Resource {
	return []model.Resource{failing(crashing, "Crash"), service(symptom, 0, crashing), failing(ledger, "Crash"), failing(search, "NoImage")}
}

func inAStorm() (resources []model.Resource) {
	for i := range 5 {
		resources = append(resources, failing(fmt.Sprint(scope, "/batch/deployment/job", i), fmt.Sprint("Code", i)))
	}
	return resources
}

// onCall is an engine whose alerts reach Slack.
type onCall struct {
	t          *testing.T
	engine     *engine.Engine
	store      *store.Store
	dispatcher *notify.Dispatcher
	stop       func()
}

func startOnCall(t *testing.T, path string, stub *slackstub.Server) *onCall {
	sender := must(slack.New(slack.Options{Token: slackstub.Token, Channel: slackstub.Channel, APIURL: stub.APIURL(), Pace: time.Millisecond}))(t)
	to := []notify.Destination{{
		Name: "slack", Alerts: sender, Summaries: sender,
		Gathering: notify.Gathering{Wait: 10 * time.Millisecond, Threshold: 3, Calm: 20 * time.Millisecond},
	}}
	c := &onCall{t: t, store: must(store.Open(t.Context(), store.Options{Path: path, Destinations: notify.Outboxes(to)}))(t)}
	c.engine = must(engine.Restore(engineOptions(), must(c.store.Snapshot(t.Context(), at(0)))(t)))(t)
	c.dispatcher = must(notify.New(notify.Options{Store: c.store, Destinations: to}))(t)
	ctx, cancel := context.WithCancel(t.Context())
	var running sync.WaitGroup
	running.Go(func() { c.dispatcher.Run(ctx) })
	c.stop = sync.OnceFunc(func() {
		cancel()
		running.Wait()
		check(t, c.store.Close())
	})
	t.Cleanup(c.stop)
	return c
}

// see shows the engine some resources for two minutes, and delivers what follows.
func (c *onCall) see(minute int, resources ...model.Resource) {
	step(c.t, c.engine, c.store, minute, model.Observation{Scope: scope, Synced: true, Resources: resources})
	step(c.t, c.engine, c.store, minute+2)
	check(c.t, c.dispatcher.Drain(c.t.Context()))
}

func makeThreads(t *testing.T, dir string) {
	stub, path := slackstub.Start(t), filepath.Join(t.TempDir(), "watcherd.db")
	c := startOnCall(t, path, stub)
	c.see(0, service(symptom, 1, crashing))
	c.see(2, alone()...)
	must(c.store.Acknowledge(t.Context(), must(c.store.OpenAlerts(t.Context(), 1))(t)[0].Incident.ID, "on-call"))(t)
	c.see(6, inAStorm()...)
	stub.WaitReply(stub.WaitPost("5 alerts").TS, "job4")
	c.stop()
	var messages []posted
	for _, m := range stub.Messages() {
		messages = append(messages, posted{m.TS, m.ThreadTS, m.Text})
	}
	check(t, os.MkdirAll(dir, 0o755))
	pack(t, filepath.Join(dir, "sqlite.db"), must(os.ReadFile(path))(t))
	pack(t, filepath.Join(dir, "slack.json"), must(json.Marshal(messages))(t))
}

func TestOpenAlertsGoOnInTheirThreads(t *testing.T) {
	if name := os.Getenv("NEW_THREADS"); name != "" {
		makeThreads(t, filepath.Join("threads", name))
	}
	for _, dir := range must(filepath.Glob("threads/*"))(t) {
		t.Run(filepath.Base(dir), func(t *testing.T) { continueThreads(t, dir) })
	}
}

func continueThreads(t *testing.T, dir string) {
	stub, path := slackstub.Start(t), filepath.Join(t.TempDir(), "watcherd.db")
	check(t, os.WriteFile(path, unpack(t, filepath.Join(dir, "sqlite.db")), 0o600))
	var earlier []posted
	check(t, json.Unmarshal(unpack(t, filepath.Join(dir, "slack.json")), &earlier))
	client := slackgo.New(slackstub.Token, slackgo.OptionAPIURL(stub.APIURL()))
	for _, m := range earlier {
		_, ts, err := client.PostMessage(slackstub.Channel, slackgo.MsgOptionText(m.Text, false), slackgo.MsgOptionTS(m.ThreadTS))
		if err != nil || ts != m.TS {
			t.Fatalf("restoring message %s: got %s, %v", m.TS, ts, err)
		}
	}
	posts := len(stub.Posts())
	grouped, searching, storm := stub.WaitPost("ledger").TS, stub.WaitPost("search").TS, stub.WaitPost("5 alerts").TS

	c, all := startOnCall(t, path, stub), slices.Concat(alone(), inAStorm())
	// A change that is no news has every open alert looked at again.
	for i := range all {
		all[i].Link = "https://console.example.com/"
	}
	c.see(20, all...)
	if now := stub.Messages(); len(now) != len(earlier) {
		t.Fatalf("the upgrade announced %+v", now[len(earlier):])
	}
	if m := stub.WaitPost("ledger"); m.TS != grouped || !m.Contains("Acknowledged", "on-call") {
		t.Errorf("the acknowledged alert is now %+v", m)
	}

	c.see(24, service(scope+"/shop/service/search", 1, search))
	c.see(26, service(scope+"/shop/service/search", 0, search))
	if reply := stub.WaitReply(searching, "service/search"); !reply.Broadcast {
		t.Errorf("bad news stayed in its thread: %+v", reply)
	}

	mended := []model.Resource{service(symptom, 1), service(scope+"/shop/service/search", 1)}
	for _, r := range all {
		if r.Rollout != nil {
			mended = append(mended, workload(r.ID, true, nil))
		}
	}
	c.see(30, mended...)
	stub.WaitReply(grouped, "Resolved")
	stub.WaitReply(searching, "Resolved")
	stub.WaitReply(storm, "resolved", "job4")
	if now := stub.Posts(); len(now) != posts {
		t.Errorf("new threads began: %+v", now[posts:])
	}
}
