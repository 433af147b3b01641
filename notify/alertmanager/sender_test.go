package alertmanager_test

import (
	"context"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/notify"
	"github.com/watcherd/watcherd/notify/alertmanager"
	"github.com/watcherd/watcherd/store"
)

type rig struct {
	*server
	store      *store.Store
	dispatcher *notify.Dispatcher
}

func newRig(t *testing.T, resend time.Duration, routes ...notify.Route) *rig {
	t.Parallel()
	r := &rig{server: startServer(t)}
	sender, err := alertmanager.New(alertmanager.Options{URL: "http://" + r.address + "/", Resend: resend, ExternalURL: "https://watcherd.example.com"})
	must(t, err)
	to := []notify.Destination{{Name: "pager", Alerts: sender, Refresher: sender, OnlyRouted: routes != nil}}
	r.store, err = store.Open(t.Context(), store.Options{Path: ":memory:", Destinations: notify.Outboxes(to)})
	must(t, err)
	r.dispatcher, err = notify.New(notify.Options{Store: r.store, Destinations: to, Routes: routes, MinBackoff: 10 * time.Millisecond, MaxBackoff: 100 * time.Millisecond})
	must(t, err)
	var running sync.WaitGroup
	running.Go(func() { r.dispatcher.Run(t.Context()) })
	t.Cleanup(func() {
		running.Wait()
		must(t, r.store.Close())
	})
	return r
}

func (r *rig) tell(f model.Finding) {
	must(r.t, r.store.Commit(r.t.Context(), model.Batch{
		Findings:  []model.Finding{f},
		Incidents: []model.Incident{{ID: f.Incident, Root: f.ID, Severity: f.Severity, OpenedAt: f.Since, ResolvedAt: f.ResolvedAt}},
	}))
	r.drain()
}

func (r *rig) drain() {
	ctx, cancel := context.WithTimeout(r.t.Context(), 30*time.Second)
	defer cancel()
	must(r.t, r.dispatcher.Drain(ctx))
}

func rollback(severity model.Severity) model.Finding {
	return model.Finding{
		ID: "f1", Incident: "i1", Detector: "silent-rollback", Resource: "k8s://prod/shop/deployment/api", State: model.Firing,
		Severity: severity, Summary: `shop/api serves "1.4" {{ .x }}`, Labels: map[string]string{model.LabelNamespace: "shop"},
		// A source's clock may be ahead.
		Since: time.Now().Add(time.Hour),
	}
}

func mended(f model.Finding) model.Finding {
	f.State, f.ResolvedAt = model.Resolved, time.Now()
	return f
}

func has(severity string) func(held) bool {
	return func(a held) bool { return a.Labels["severity"] == severity }
}

func TestOneAlertFollowsTheIncident(t *testing.T) {
	r := newRig(t, time.Hour)
	f := rollback(model.Warning)
	r.tell(f)
	got := r.wait(1, has("warning"))[0]
	want := held{
		Labels: map[string]string{
			"alertname": "silent-rollback", "severity": "warning", "incident": "i1", "installation": "default", "namespace": "shop", "resource": f.Resource,
		},
		Annotations: map[string]string{"summary": f.Summary}, GeneratorURL: "https://watcherd.example.com/findings/f1", EndsAt: got.EndsAt,
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
	f.Detector, f.Summary = "failed-rollout", "shop/api does not run"
	r.tell(f)
	r.wait(1, func(a held) bool { return a.Annotations["summary"] == f.Summary && cmp.Equal(a.Labels, want.Labels) })
	for _, step := range []model.Finding{rollback(model.Critical), rollback(model.Warning)} {
		r.tell(step)
		r.wait(1, has("critical"))
	}
	for _, end := range []model.Finding{mended(f), rollback(model.Info)} {
		r.tell(end)
		r.wait(0, has(""))
		r.tell(f)
		r.wait(1, has("warning"))
	}
}

func TestTeamsAlertIsOfItsOwnFinding(t *testing.T) {
	r := newRig(t, time.Hour, notify.Route{Match: model.Matcher{Namespace: "shop"}, To: []string{"pager"}})
	own := rollback(model.Warning)
	own.CausedBy, own.Fix = "root", "mend the app"
	root := model.Finding{
		ID: "root", Incident: "i1", Detector: "missing-nodes", Resource: "k8s://prod", State: model.Firing, Severity: model.Critical,
		Summary: "prod has no nodes", Fix: "add nodes", Shared: model.Evidence{Kind: "subnet", Name: "pods"},
	}
	must(t, r.store.Commit(t.Context(), model.Batch{Findings: []model.Finding{own}}))
	r.tell(root)
	got := r.wait(1, has("warning"))[0]
	want := map[string]string{"summary": own.Summary, "fix": own.Fix, "root_cause": root.Summary, "shared_cause": "subnet pods"}
	if got.Labels["resource"] != own.Resource || got.Labels["alertname"] != own.Detector || !cmp.Equal(got.Annotations, want) {
		t.Errorf("%+v", got)
	}
	must(t, r.store.Commit(t.Context(), model.Batch{Findings: []model.Finding{mended(own)}}))
	r.tell(root)
	r.wait(0, has(""))
}

func TestOpenAlertIsResentAndOutlivesARestartOfAlertmanager(t *testing.T) {
	r := newRig(t, 200*time.Millisecond)
	r.tell(rollback(model.Warning))
	first := r.wait(1, has("warning"))[0]
	r.wait(1, func(held) bool { return time.Now().After(first.EndsAt) })
	r.stop()
	r.start()
	r.wait(1, has("warning"))
}

func TestSilenceHoldsBackAllButTheEnd(t *testing.T) {
	r := newRig(t, time.Hour)
	r.tell(rollback(model.Warning))
	silence, err := r.store.AddSilence(t.Context(), model.Silence{
		Matchers: model.Matcher{Namespace: "shop"}, Author: "on-call", Reason: "known", Expires: time.Now().Add(time.Hour),
	})
	must(t, err)
	r.tell(rollback(model.Critical))
	r.wait(1, has("warning"))
	r.tell(mended(rollback(model.Critical)))
	r.tell(rollback(model.Critical))
	r.wait(0, has(""))
	must(t, r.store.ExpireSilence(t.Context(), silence.ID))
	r.drain()
	r.wait(1, has("critical"))
}

func TestCredentialsAreSent(t *testing.T) {
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, password, _ := r.BasicAuth(); r.URL.Path != "/am/api/v2/alerts" || password != "right" && r.Header.Get("Authorization") != "Bearer right" {
			w.WriteHeader(http.StatusUnauthorized)
		}
	}))
	defer proxy.Close()
	as := func(password string) string {
		return strings.Replace(proxy.URL, "//", "//user:"+password+"@", 1) + "/am"
	}
	for _, test := range []struct {
		url, token string
		want       notify.Outcome
	}{{as("right"), "", notify.Sent}, {proxy.URL + "/am/api/v2/alerts", "right", notify.Sent}, {as("wrong"), "", notify.NeedsOperator}} {
		sender, err := alertmanager.New(alertmanager.Options{URL: test.url, Token: test.token})
		must(t, err)
		if _, err := sender.SendAlert(t.Context(), model.Alert{}, nil); notify.OutcomeOf(err) != test.want {
			t.Errorf("%s: %v", test.url, err)
		}
	}
}
