// Package oncall_test checks what people are told. The real engine, store,
// dispatcher and Slack sender run against the stand-in, on a fake clock.
package oncall_test

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/watcherd/watcherd/internal/engine"
	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/notify"
	"github.com/watcherd/watcherd/notify/slack"
	"github.com/watcherd/watcherd/store"
	"github.com/watcherd/watcherd/test/slackstub"
)

const (
	scope = "k8s://prod"
	// The default destination, and the one that the namespace pay is routed to.
	deploys, payments = slackstub.ChannelID, slackstub.TeamChannelID
	onCall            = "S0PAYONCALL"
)

// setup is what a test may change before the rig starts.
type setup struct {
	routes      []notify.Route
	threshold   int
	remindAfter time.Duration
	digest      notify.Schedule
	webhook     bool
}

type rig struct {
	testing.TB
	setup
	slack      *slackstub.Server
	engine     *engine.Engine
	store      *store.Store
	dispatcher *notify.Dispatcher
	stop       func()
	// transitions are all that the engine has made, and findings the latest of each resource.
	transitions []model.Transition
	findings    map[string]model.Finding
	// read counts each channel's notifications that the test has seen.
	read map[string]int
}

func run(t *testing.T, s setup, body func(*rig)) {
	synctest.Test(t, func(t *testing.T) {
		if s.routes == nil {
			s.routes = []notify.Route{{Match: model.Matcher{Namespace: "pay"}, To: []string{payments}, Mention: []string{onCall}}}
		}
		r := &rig{TB: t, setup: s, stop: func() {}, findings: map[string]model.Finding{}, read: map[string]int{}}
		var transport http.RoundTripper
		r.slack, transport = slackstub.StartInMemory(t)
		// The sender uses the default transport.
		http.DefaultTransport, transport = transport, http.DefaultTransport
		defer func() { http.DefaultTransport = transport }()
		var err error
		r.store, err = store.Open(t.Context(), store.Options{Path: ":memory:", Destinations: notify.Outboxes(r.destinations())})
		r.must(err)
		defer r.store.Close()
		r.engine = engine.New(engine.Options{Graces: engine.DefaultGraces()})
		r.restart()
		defer func() { r.stop() }()
		// The first listing is past, so that what a test breaks is no fault from before the start.
		r.engine.Observe(time.Now().Add(-time.Second), model.Observation{Scope: scope, Synced: true})
		r.drain()
		body(r)
	})
}

func (r *rig) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r *rig) destinations() (all []notify.Destination) {
	for _, channel := range []string{deploys, payments} {
		options := slack.Options{Token: slackstub.Token, Channel: channel, APIURL: r.slack.APIURL()}
		if r.webhook && channel == deploys {
			options = slack.Options{WebhookURL: r.slack.WebhookURL()}
		}
		sender, err := slack.New(options)
		r.must(err)
		all = append(all, notify.Destination{
			Name: channel, Kind: "slack", OnlyRouted: channel != deploys, Alerts: sender, Summaries: sender,
			Gathering: notify.Gathering{Wait: 5 * time.Second, Threshold: r.threshold}, RemindAfter: r.remindAfter, Digest: r.digest,
		})
	}
	return all
}

// restart makes a new dispatcher and new senders.
func (r *rig) restart() {
	r.stop()
	d, err := notify.New(notify.Options{Store: r.store, Destinations: r.destinations(), Routes: r.routes})
	r.must(err)
	ctx, cancel := context.WithCancel(r.Context())
	var running sync.WaitGroup
	running.Go(func() { d.Run(ctx) })
	r.dispatcher, r.stop = d, func() { cancel(); running.Wait() }
	synctest.Wait()
}

func (r *rig) see(o model.Observation) {
	r.engine.Observe(time.Now(), o)
	r.drain()
}

func (r *rig) put(resources ...model.Resource) {
	r.see(model.Observation{Scope: scope, Resources: resources})
}

func (r *rig) drain() {
	batch, err := r.engine.Drain()
	r.must(err)
	r.commit(batch)
}

func (r *rig) commit(batch model.Batch) {
	for _, t := range batch.Transitions {
		r.transitions = append(r.transitions, t)
		if t.Finding.ReplacedBy == "" {
			r.findings[t.Finding.Resource] = t.Finding
		}
	}
	// Nothing here restores the engine.
	batch.Memories = nil
	if r.must(r.store.Commit(r.Context(), batch)); len(batch.Incidents) > 0 {
		r.dispatcher.Wake()
	}
	synctest.Wait()
}

// wait lets time pass for the engine too.
func (r *rig) wait(d time.Duration) {
	for end := time.Now().Add(d); time.Now().Before(end); {
		next := end
		if due, ok := r.engine.NextDue(); ok && due.Before(end) {
			next = due
		}
		<-time.After(time.Until(next))
		r.engine.Advance(time.Now())
		r.drain()
	}
}

func (r *rig) alert(name string) model.Alert {
	a, err := r.store.Alert(r.Context(), r.findings[idOf(name)].Incident)
	r.must(err)
	return a
}

func (r *rig) silence(m model.Matcher, length time.Duration) {
	_, err := r.store.AddSilence(r.Context(), model.Silence{Matchers: m, Author: "dev", Reason: "known", Expires: time.Now().Add(length)})
	r.must(err)
	r.dispatcher.Wake()
	synctest.Wait()
}

func (r *rig) silenceIncident(name string) {
	r.silence(model.Matcher{Incident: r.alert(name).Incident.ID}, 24*time.Hour)
}

func (r *rig) acknowledge(name, by string) {
	_, err := r.store.Acknowledge(r.Context(), r.alert(name).Incident.ID, by)
	r.must(err)
	r.dispatcher.Wake()
	synctest.Wait()
}

func (r *rig) notifications(channel string) []slackstub.Notification {
	return slices.DeleteFunc(r.slack.Notifications(), func(n slackstub.Notification) bool { return n.Channel != channel })
}

// fresh returns a channel's posts and replies since it was last asked.
func (r *rig) fresh(channel string) []slackstub.Notification {
	all := r.notifications(channel)
	defer func() { r.read[channel] = len(all) }()
	return all[r.read[channel]:]
}

// heard wants one fresh post or reply for each text, in order. Parts of a text are separated by |, and one after ! must be absent.
func (r *rig) heard(channel string, texts ...string) []slackstub.Notification {
	r.Helper()
	fresh := r.fresh(channel)
	if !slices.EqualFunc(fresh, texts, shows) {
		r.Fatalf("%s: want %q, got:\n%s", channel, texts, transcript(fresh))
	}
	return fresh
}

func shows(n slackstub.Notification, text string) bool {
	for part := range strings.SplitSeq(text, "|") {
		if part, absent := strings.CutPrefix(part, "!"); n.Contains(part) == absent {
			return false
		}
	}
	return true
}

func transcript(all []slackstub.Notification) string {
	var text strings.Builder
	for _, n := range all {
		fmt.Fprintf(&text, "--- %s, reply %v, broadcast %v\n%s\n", n.Time.UTC().Format(time.TimeOnly), n.ThreadTS != "", n.Broadcast, model.Clip(n.Shown, 1500))
	}
	return text.String()
}

// inChannel leaves out the replies that only a thread's followers see.
func inChannel(all []slackstub.Notification) []slackstub.Notification {
	return slices.DeleteFunc(slices.Clone(all), func(n slackstub.Notification) bool { return n.ThreadTS != "" && !n.Broadcast })
}

func idOf(name string) string { return scope + "/" + name }

// app is a working app, named as NAMESPACE/NAME.
func app(name string, dependsOn ...string) model.Resource {
	namespace, _, _ := strings.Cut(name, "/")
	a := model.Resource{
		ID: idOf(name), Kind: "App", Name: name, Labels: map[string]string{model.LabelNamespace: namespace},
		Rollout: &model.Rollout{Wanted: model.Version{ID: "2", Label: "v2"}, Desired: 2, Ready: 2, Complete: true, Exposed: true},
	}
	for _, other := range dependsOn {
		a.DependsOn = append(a.DependsOn, idOf(other))
	}
	return a
}

// down makes a critical failed-rollout of an app, which a full subnet causes if one is named.
func down(a model.Resource, code, subnet string) model.Resource {
	why := &model.Problem{Class: model.Definite, Code: code, Message: "cause of " + a.Name, Fix: "mend " + a.Name}
	if subnet != "" {
		why.Failing = model.Evidence{Kind: "subnet", Name: subnet}
	}
	a.Rollout = &model.Rollout{Wanted: a.Rollout.Wanted, Desired: 2, Exposed: true, Problem: why}
	return a
}

// rolledBack makes a warning silent-rollback of an app.
func rolledBack(a model.Resource, code, subnet string) model.Resource {
	a = down(a, code, subnet)
	a.Rollout.Older = []model.Version{{ID: "1", Label: "v1"}}
	return a
}

// many returns apps in one namespace whose names are no part of each other's.
func many(namespace string, count int, state func(model.Resource) model.Resource) (apps []model.Resource) {
	for i := range count {
		apps = append(apps, state(app(fmt.Sprintf("%s/app%05d", namespace, i))))
	}
	return apps
}

func working(a model.Resource) model.Resource  { return a }
func crashed(a model.Resource) model.Resource  { return down(a, "Crash", "") }
func reverted(a model.Resource) model.Resource { return rolledBack(a, "Crash", "") }
