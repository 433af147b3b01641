package pagerduty_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/notify"
	"github.com/watcherd/watcherd/notify/pagerduty"
	"github.com/watcherd/watcherd/test/pagerdutystub"
)

type rig struct {
	*testing.T
	service *pagerdutystub.Server
	sender  *pagerduty.Sender
	receipt model.Receipt
}

func newRig(t *testing.T) *rig {
	service := pagerdutystub.Start(t)
	sender, err := pagerduty.New(pagerduty.Options{RoutingKey: pagerdutystub.RoutingKey + "\n", URL: service.URL})
	if err != nil {
		t.Fatal(err)
	}
	return &rig{T: t, service: service, sender: sender}
}

// send calls until there is nothing left, as the dispatcher does.
func (r *rig) send(a model.Alert) {
	r.Helper()
	for range 5 {
		next, err := r.sender.SendAlert(r.Context(), a, r.receipt)
		if err != nil {
			r.Fatal(err)
		} else if next == nil {
			return
		}
		r.receipt = next
	}
	r.Fatal("the sender never finishes")
}

// expect takes each alert as "SEVERITY STATUS".
func (r *rig) expect(want ...string) {
	r.Helper()
	var got []string
	for _, a := range r.service.Alerts() {
		got = append(got, a.Severity+" "+a.Status)
	}
	if !slices.Equal(got, want) {
		r.Fatalf("alerts %q, want %q", got, want)
	}
}

func alert(severity model.Severity, code string) model.Alert {
	return model.Alert{
		Incident: model.Incident{ID: "i1", Root: "f1", Severity: severity},
		Root: model.Finding{
			ID: "f1", Incident: "i1", State: model.Firing, Severity: severity, Resource: "k8s://prod/shop/deployment/api",
			Summary: strings.Repeat("障", 2000), Cause: model.Cause{Code: code}, Undo: "helm rollback api 3",
		},
	}
}

func TestOnlyBadNewsCallsAgain(t *testing.T) {
	r := newRig(t)
	r.send(alert(model.Warning, "Crash"))
	r.send(alert(model.Warning, "OOMKilled"))
	r.expect("warning triggered")
	if first := r.service.Alerts()[0]; len(first.Log) != 1 || first.Details["Undo"] != "helm rollback api 3" {
		t.Errorf("log %q, details %q", first.Log, first.Details)
	}

	taken := alert(model.Warning, "OOMKilled")
	taken.Acknowledgement = &model.Acknowledgement{By: "on-call"}
	r.send(taken)
	r.expect("warning acknowledged")

	r.send(alert(model.Critical, "OOMKilled"))
	r.expect("warning resolved", "critical triggered")

	ended := alert(model.Critical, "OOMKilled")
	ended.Incident.ResolvedAt, ended.Root.State = time.Now(), model.Resolved
	r.send(ended)
	r.expect("warning resolved", "critical resolved")

	r.send(alert(model.Warning, "Crash"))
	r.expect("warning resolved", "critical resolved", "warning triggered")
}

func TestALostReceiptCallsNobodyTwice(t *testing.T) {
	r := newRig(t)
	r.send(alert(model.Warning, "Crash"))
	r.receipt = nil
	r.send(alert(model.Warning, "Crash"))
	r.expect("warning triggered")
}

func TestAFloodIsOneAlertUntilMoreJoin(t *testing.T) {
	r, storm := newRig(t), model.Storm{ID: "s1"}
	for i := range 5000 {
		storm.Members = append(storm.Members, model.StormMember{Summary: fmt.Sprint("app ", i), Severity: model.Warning, State: model.Firing})
	}
	show := func() {
		t.Helper()
		shown, err := r.sender.ShowStorm(t.Context(), storm)
		if shown != nil {
			storm.Receipt = shown
		}
		listed, told, tellErr := r.sender.TellStorm(t.Context(), storm, storm.Members[:200])
		if told != nil {
			storm.Receipt = told
		}
		if err != nil || tellErr != nil || listed != 200 {
			t.Fatal(listed, err, tellErr)
		}
	}
	show()
	show()
	r.expect("warning triggered")

	storm.Members = append(storm.Members, model.StormMember{Summary: "checkout is down", Severity: model.Critical, State: model.Firing, Late: true})
	show()
	r.expect("warning resolved", "critical triggered")
	if details := r.service.Alerts()[1].Details; details["New"] != "[critical] checkout is down" {
		t.Errorf("details %q", details)
	}

	for i := range storm.Members {
		storm.Members[i].State = model.Resolved
	}
	show()
	r.expect("warning resolved", "critical resolved")
}

func TestAnUnknownKeyIsRefusedWithoutBeingShown(t *testing.T) {
	key := strings.Repeat("z", 32)
	sender, err := pagerduty.New(pagerduty.Options{RoutingKey: key, URL: pagerdutystub.Start(t).URL})
	if err != nil {
		t.Fatal(err)
	}
	_, err = sender.SendAlert(t.Context(), alert(model.Warning, "Crash"), nil)
	if notify.OutcomeOf(err) != notify.BadPayload || strings.Contains(err.Error(), key) {
		t.Errorf("error %v", err)
	}
	if check := sender.Probe(t.Context())[0]; !strings.Contains(check.Fix, "routing_key") {
		t.Errorf("check %+v", check)
	}
}
