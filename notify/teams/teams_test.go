package teams_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/notify"
	"github.com/watcherd/watcherd/notify/teams"
	"github.com/watcherd/watcherd/test/teamsstub"
)

func send(t *testing.T, url string, f model.Finding) error {
	t.Helper()
	sender, err := teams.New(teams.Options{URL: url, ExternalURL: "https://watcherd.example.com"})
	if err != nil {
		t.Fatal(err)
	}
	f.ID, f.State, f.Severity = "f1", model.Firing, model.Critical
	_, err = sender.SendAlert(t.Context(), model.Alert{Incident: model.Incident{ID: "i1", Root: f.ID, Severity: f.Severity}, Root: f}, nil)
	return err
}

func TestACardIsEnoughToActOn(t *testing.T) {
	channel := teamsstub.Start(t)
	err := send(t, channel.URL, model.Finding{
		Summary: "shop/api is down", Cause: model.Cause{Message: "it exits with code 1"}, Fix: "kubectl logs api", Undo: "helm rollback api 3",
		Runbook: "https://wiki.example.com/api", Link: "javascript:alert(1)", Logs: []string{"panic: no database"},
		Change: &model.Attribution{Actor: "helm", TriggeredBy: "release-train", Commit: "0123456789abcdef", Diff: &model.Diff{{Field: "image", From: "api:1", To: "api:2"}}},
	})
	want := `Critical: shop/api is down
Cause: it exits with code 1
Change: by release-train with helm, commit 0123456789ab
What changed: image: api:1 → api:2
Fix: kubectl logs api
Undo: helm rollback api 3
Last log lines: panic: no database
Open in watcherd <https://watcherd.example.com/findings/f1>
Runbook <https://wiki.example.com/api>`
	if cards := channel.Cards(); err != nil || !slices.Equal(cards, []string{want}) {
		t.Errorf("%v\n%s", err, strings.Join(cards, "\n\n"))
	}
}

func TestOutsideTextStaysTextAndFits(t *testing.T) {
	channel := teamsstub.Start(t)
	long := "[click](https://evil.example) {{DATE(2026-01-01T00:00:00Z)}} " + strings.Repeat("<&>", 5000)
	err := send(t, channel.URL, model.Finding{
		Summary: long, Cause: model.Cause{Message: long}, Fix: long, Undo: long, Resource: long, Logs: slices.Repeat([]string{"", "x"}, 2000),
	})
	if cards := channel.Cards(); err != nil || len(cards) != 1 || !strings.Contains(cards[0], "Cause: [click](") {
		t.Errorf("%v: %.300q", err, cards)
	}
}

func TestALongLogKeepsItsEndAndALongCommandIsLeftOut(t *testing.T) {
	channel := teamsstub.Start(t)
	logs := append(slices.Repeat([]string{strings.Repeat("x", 300)}, 19), "panic: no database")
	err := send(t, channel.URL, model.Finding{Summary: "down", Undo: "kubectl delete " + strings.Repeat("y", 5000), Logs: logs})
	if cards := channel.Cards(); err != nil || len(cards) != 1 || !strings.Contains(cards[0], "panic: no database") || strings.Contains(cards[0], "kubectl delete") {
		t.Errorf("%v: %.300q", err, cards)
	}
}

func TestAWrongSignatureKeepsTheMessageAndIsNotShown(t *testing.T) {
	err := send(t, teamsstub.Start(t).URL+"-revoked", model.Finding{Summary: "down"})
	if notify.OutcomeOf(err) != notify.NeedsOperator || strings.Contains(err.Error(), "revoked") {
		t.Errorf("error %v", err)
	}
}
