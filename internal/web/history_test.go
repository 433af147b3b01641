package web_test

import (
	"strings"
	"testing"
	"time"

	"github.com/watcherd/watcherd/internal/access"
	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/test/apitest"
)

const roles = `<small>([^<·]+) ·`

func TestAResolvedFindingKeepsItsStoryWhenItsIncidentReopens(t *testing.T) {
	site, first := apitest.New(t, access.Guard{}), apitest.Firing("first", 20*time.Minute)
	acknowledge := func(by string) {
		if _, err := site.Store.Acknowledge(t.Context(), first.Incident, by); err != nil {
			t.Fatal(err)
		}
	}
	site.Commit(first, apitest.Symptom("then", first))
	acknowledge("early-shift")
	first.State, first.ResolvedAt = model.Resolved, time.Now()
	site.Commit(first, apitest.Resolved(apitest.Symptom("then", first)))

	second := apitest.Firing("second", -2*time.Hour)
	second.Incident, second.Severity = first.Incident, model.Critical
	site.Commit(second)
	acknowledge("late-shift")
	for id, chain := range map[string]string{"first": "first, then", "then": "first, then", "second": "second"} {
		got := page(t, site, "/findings/"+id)
		if links := all(`id="link-(\w+)"`, got); links != chain {
			t.Errorf("the chain of %s is %s", id, links)
		}
		if want := map[bool]string{false: "early-shift", true: "late-shift"}[id == "second"]; all(`Acknowledged by ([\w-]+)`, got) != want {
			t.Errorf("%s is acknowledged by %s", id, all(`Acknowledged by ([\w-]+)`, got))
		}
	}
}

func TestAFaultThatGotWorseIsNotShownAsRecovered(t *testing.T) {
	site, old := apitest.New(t, access.Guard{}), apitest.Resolved(apitest.Firing("old", time.Hour))
	worse := apitest.Firing("worse", time.Minute)
	worse.Detector, worse.Incident, worse.Replaces, old.ReplacedBy = "failed-rollout", old.Incident, old.ID, worse.ID
	site.Commit(old, worse)
	_, got, _ := strings.Cut(page(t, site, "/findings/old"), `id="headline"`)
	if !strings.Contains(got, `It got worse: <a href="/findings/worse">`) || strings.Contains(got, "Resolved") || strings.Contains(got, "icon-resolved") {
		t.Errorf("its page is\n%s", got)
	}
	if got := all(`id="finding-old" class="row (\w+)`, page(t, site, "/?state=resolved")); got != "plain" {
		t.Errorf("its row is %q", got)
	}
}

func TestFaultsThatShareACauseAreNotCalledSymptoms(t *testing.T) {
	site, shop, pay := apitest.New(t, access.Guard{}), apitest.Firing("shop", time.Hour), apitest.Firing("pay", time.Minute)
	shop.Shared = model.Evidence{Kind: "subnet", Name: "nodes"}
	pay.Shared, pay.Incident = shop.Shared, shop.Incident
	site.Commit(pay, shop, apitest.Symptom("cart", shop))
	if got := all(roles, page(t, site, "/findings/pay")); got != "Shares the subnet nodes, Shares the subnet nodes, Symptom" {
		t.Errorf("the chain reads %q", got)
	}
	if got := page(t, site, "/"); !strings.Contains(got, "these share the subnet nodes") || strings.Contains(got, `aria-label="Symptoms"`) {
		t.Errorf("the list is\n%s", got)
	}
}
