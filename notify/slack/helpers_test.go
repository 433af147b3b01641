package slack_test

import (
	"context"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/notify"
	"github.com/watcherd/watcherd/notify/slack"
	"github.com/watcherd/watcherd/store"
	"github.com/watcherd/watcherd/test/slackstub"
)

func at(minute int) time.Time { return time.Date(2026, 3, 2, 10, minute, 0, 0, time.UTC) }

func rollback(severity model.Severity) model.Finding {
	return model.Finding{
		ID: "f1", Incident: "i1", Detector: "silent-rollback", Resource: "k8s://prod/shop/deployment/api",
		State: model.Firing, Severity: severity, Summary: "shop/api still serves api:1.4",
		Cause: model.Cause{Code: "CrashLoopBackOff", Message: "container api exits with code 1"},
		Fix:   "kubectl -n shop logs api-1 --previous", Link: "https://console.example.com/api",
		Change: &model.Attribution{Actor: "helm", Operation: "update", Reported: model.Succeeded, Time: at(0), URL: "https://ci.example.com/7"},
		Since:  at(0), FiredAt: at(1),
	}
}

func mended(f model.Finding, minute int) model.Finding {
	f.State, f.ResolvedAt = model.Resolved, at(minute)
	return f
}

func incidentOf(root model.Finding) model.Incident {
	return model.Incident{ID: root.Incident, Root: root.ID, Severity: root.Severity, OpenedAt: at(1), ResolvedAt: root.ResolvedAt}
}

// rig is the real store and dispatcher. Each run is a new dispatcher and
// sender, so every test also shows that a restart repeats nothing.
type rig struct {
	*slackstub.Server
	t         *testing.T
	store     *store.Store
	options   slack.Options
	gathering notify.Gathering
}

func newRig(t *testing.T) *rig {
	r := &rig{Server: slackstub.Start(t), t: t}
	r.options = slack.Options{Token: slackstub.Token, Channel: slackstub.Channel, APIURL: r.APIURL(), Pace: time.Millisecond}
	var err error
	r.store, err = store.Open(t.Context(), store.Options{Path: ":memory:", Destinations: []model.Destination{{Name: "slack", Audience: model.People}}})
	r.must(err)
	t.Cleanup(func() { r.must(r.store.Close()) })
	return r
}

func (r *rig) useWebhook() {
	r.options = slack.Options{WebhookURL: r.WebhookURL(), Pace: time.Millisecond}
}

func (r *rig) must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

func (r *rig) sender() *slack.Sender {
	s, err := slack.New(r.options)
	r.must(err)
	return s
}

func (r *rig) commit(root model.Finding, symptoms ...model.Finding) {
	r.must(r.store.Commit(r.t.Context(), model.Batch{Findings: append(symptoms, root), Incidents: []model.Incident{incidentOf(root)}}))
}

func (r *rig) runUntil(done func(*notify.Dispatcher)) {
	sender := r.sender()
	d, err := notify.New(notify.Options{
		Store: r.store, Destinations: []notify.Destination{{Name: "slack", Alerts: sender, Summaries: sender, Gathering: r.gathering}},
		MinBackoff: time.Millisecond, MaxBackoff: 10 * time.Millisecond,
	})
	r.must(err)
	ctx, cancel := context.WithCancel(r.t.Context())
	var running sync.WaitGroup
	defer running.Wait()
	defer cancel()
	running.Go(func() { d.Run(ctx) })
	done(d)
}

func (r *rig) drain() {
	r.runUntil(func(d *notify.Dispatcher) {
		ctx, cancel := context.WithTimeout(r.t.Context(), 20*time.Second)
		defer cancel()
		r.must(d.Drain(ctx))
	})
}

func (r *rig) tell(root model.Finding, symptoms ...model.Finding) {
	r.commit(root, symptoms...)
	r.drain()
}

// expect wants one message for each text, in order, that shows it.
func (r *rig) expect(messages []slackstub.Message, texts ...string) []slackstub.Message {
	r.t.Helper()
	if !slices.EqualFunc(messages, texts, func(m slackstub.Message, text string) bool { return m.Contains(text) }) {
		r.t.Fatalf("want %q, got %+v", texts, messages)
	}
	return messages
}
