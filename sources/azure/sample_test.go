package azure_test

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/sources/azure"
	"github.com/watcherd/watcherd/test/armstub"
)

func cache(name, state string) armstub.Any {
	return armstub.Any{
		Meta: armstub.Meta{Group: "Shop", Name: name, State: state}, Type: "Microsoft.Cache/redis",
		Properties: map[string]any{"accessKeys": map[string]string{"primaryKey": armstub.EnvValue}, "port": 6379},
	}
}

func (w *world) failing(r armstub.Resource) bool {
	c := w.resources[key(r)].Condition
	return c != nil && c.State == model.ConditionFailing
}

func (h *harness) expectTheSameInAReplay(rules ...model.Rule) {
	h.t.Helper()
	h.see(func(live *world) {
		replayed, text := replay(h.t, live.lines, rules...)
		if diff := cmp.Diff(live.resources, replayed.resources, cmpopts.IgnoreFields(model.Parts{}, "Restore")) + cmp.Diff(live.changes, replayed.changes); diff != "" {
			h.t.Errorf("-live +replayed:\n%s", diff)
		}
		if strings.Contains(text+fmt.Sprint(live.history), armstub.EnvValue) {
			h.t.Error("the recording holds a secret")
		}
	})
}

func TestAnyTypeIsReadOnlyWhileItIsSuspect(t *testing.T) {
	h := newHarness(t)
	well, sick := cache("well", ""), cache("sick", "Failed")
	sick.ChangedAt = time.Date(2025, 1, 1, 0, 0, 0, 0, time.UTC)
	sick.Properties["error"] = map[string]string{"code": "NoRoom", "message": "The subnet is full."}
	database := armstub.Any{Meta: armstub.Meta{Group: "Shop", Name: "sql/orders", State: "Scaling"}, Type: "Microsoft.Sql/servers/databases"}
	h.stub.Put(well, sick, database)
	h.startSynced(func(o *azure.Options) { o.UnsettledInterval = 15 * time.Millisecond })
	h.see(func(w *world) {
		if p := w.resources[key(sick)].Condition.Problem; p.Code != "NoRoom" || p.Class != model.Definite || !p.Since.Equal(sick.ChangedAt) {
			t.Errorf("the failure: %+v", p)
		}
		if p := w.resources[key(database)].Condition.Problem; p.Class != model.Slow {
			t.Errorf("the database: %+v", p)
		}
	})
	h.deliver(armstub.Activity{Resource: well.ID()}, armstub.Activity{Resource: sick.ID(), Actor: "mender"})
	h.check("only the suspect's record is kept", func(w *world) bool { return len(w.changes) == 1 && w.changes[0].Actor == "mender" })
	h.stub.Put(cache("sick", ""))
	h.await("the recovery", func(w *world) bool { return w.ever(sick, func(r model.Resource) bool { return r.Condition == nil }) })
	h.await("it to be let go", func(w *world) bool {
		h.source.Sweep()
		return !w.has(sick)
	})
	h.stub.Delete(database.ID())
	h.source.Sweep()
	h.await("the deletion", func(w *world) bool { return !w.has(database) })
	if reads, lookUps := h.stub.Requests("/well"), h.stub.Requests("/providers/Microsoft.Cache"); reads != 0 || lookUps != 1 {
		t.Errorf("%d reads of a healthy resource, and %d of its provider", reads, lookUps)
	}
	h.expectTheSameInAReplay()
}

func TestWhatTheListingLacksIsFoundByItsRecordOrItsFinding(t *testing.T) {
	h := newHarness(t)
	logged, known := cache("logged", "Failed"), cache("known", "Failed")
	h.stub.Put(logged, known)
	h.stub.Fail(armstub.Fault{Path: scope + "/resources$", Status: 403})
	h.refreshFirst = []string{key(known)}
	h.startSynced()
	h.check("the first listing has what had a finding", func(w *world) bool { return w.failing(known) && !w.has(logged) })
	h.deliver(armstub.Activity{Resource: logged.ID(), Status: "Failed"})
	h.await("the other", func(w *world) bool { return w.failing(logged) })
}

func TestARuleJudgesEveryResourceOfItsType(t *testing.T) {
	h := newHarness(t)
	good, bad, lb := cache("good", ""), cache("bad", ""), armstub.Any{Meta: in("lb"), Type: "Microsoft.Network/trafficManagerProfiles"}
	bad.Properties["port"] = 1
	rules := []model.Rule{
		{Type: "microsoft.cache/redis", ARMVersion: "2020-02-02", Current: "properties.port == 6379", Failed: "properties.port < 1024", Message: "name + ' is wrong'"},
		{Type: lb.Type, Current: "properties.absent"},
	}
	h.stub.Put(good, bad, lb)
	h.startSynced(func(o *azure.Options) { o.Rules = rules })
	h.check("the verdicts", func(w *world) bool {
		return w.has(good) && !w.failing(good) && w.failing(bad) && w.resources[key(bad)].Condition.Problem.Message == "bad is wrong" &&
			w.resources[key(lb)].Unknown != "" && len(w.rejects) == 1 && h.stub.Requests("/providers/Microsoft.Cache") == 0
	})
	h.expectTheSameInAReplay(rules...)
}

func TestARollbackIsFoundWithNoRecord(t *testing.T) {
	h := newHarness(t)
	run := func(name, state string, age time.Duration, rollback string) armstub.Deployment {
		meta := armstub.Meta{Group: "Shop", Name: name, State: state}
		return armstub.Deployment{Meta: meta, Time: time.Now().Add(-age), RollsBackTo: "web-1", Rollback: rollback}
	}
	failed := run("web-2", "Failed", time.Hour, "Succeeded")
	h.stub.Put(armstub.ResourceGroup{Meta: in("")}, failed, run("web-1", "", time.Minute, ""), run("policy", "", time.Second, ""),
		run("plain", "Failed", time.Minute, ""), run("ancient", "Failed", 50*time.Hour, "Succeeded"))
	h.startSynced()
	h.check("one rollback, with the inner reason", func(w *world) bool {
		r := w.resources[key(failed)].Rollout
		return len(w.resources) == 1 && r.RolledBack && r.Problem.Code == "QuotaExceeded"
	})
	h.stub.Put(run("web-3", "", 0, ""))
	h.source.Sweep()
	h.await("the next release to mend it", func(w *world) bool { return w.resources[key(failed)].Rollout.Complete })
	h.expectTheSameInAReplay()
}

func TestARoleThatLacksOptionalTypesAlertsNobody(t *testing.T) {
	h := newHarness(t)
	h.stub.Put(armstub.ResourceGroup{Meta: in("")}, balancer("lb", "10.0.0.1"))
	h.stub.Fail(armstub.Fault{Path: scope + "/resources$", Status: 403})
	h.stub.Fail(armstub.Fault{Path: scope + "$", Status: 403})
	h.stub.Fail(armstub.Fault{Path: "/deployments", Status: 404, Code: "InvalidResourceType"})
	h.startSynced()
	h.await("no gap", func(w *world) bool { return w.synced[gapScope] > 0 })
	h.check("both are listed as optional", func(w *world) bool {
		return len(w.unreadable) == 0 && len(w.unlisted) == 2 && slices.Equal(w.optional, w.unlisted) && w.has(balancer("lb"))
	})
	if c := h.source.Probe(t.Context())[1]; c.Result != model.CheckWarning || !strings.Contains(c.Detail, "subscriptions/resources/read") {
		t.Errorf("got %+v", c)
	}
}

func TestProbeFailsOnAVersionThatTheCloudLacks(t *testing.T) {
	h := newHarness(t)
	h.start(func(o *azure.Options) { o.APIVersions = map[string]string{"Microsoft.App/containerApps": "2099-01-01"} })
	if c := h.source.Probe(t.Context())[1]; c.Result != model.CheckFailed || !strings.Contains(c.Fix, "api_versions") {
		t.Errorf("got %+v", c)
	}
}

func TestADisabledSubscriptionIsOneOutage(t *testing.T) {
	h := newHarness(t)
	h.stub.Put(balancer("lb"))
	h.stub.SetState(armstub.Subscription, "Disabled")
	h.start()
	h.await("the cause", func(w *world) bool {
		return strings.Contains(w.unreadable[scope], "is Disabled") && len(w.resources) == 0
	})
	h.stub.SetState(armstub.Subscription, "Enabled")
	h.await("its return", func(w *world) bool { return w.has(balancer("lb")) })
}

func TestOneProvidersLimitHoldsUpNoOther(t *testing.T) {
	h := newHarness(t)
	h.stub.Enforce(armstub.Limit{Path: regexp.MustCompile(`(microsoft.containerservice)`), Requests: 1, Per: time.Hour})
	h.stub.Put(balancer("lb", "10.0.0.1"))
	h.startSynced(func(o *azure.Options) { o.Gradual = true })
	h.sweepTwice()
	h.stub.Put(balancer("lb"))
	h.source.Sweep()
	h.await("the other's news", func(w *world) bool {
		return w.members(balancer("lb")) == 0 && w.unreadable[scope] == "" && strings.Contains(w.unreadable[gapScope], "containerservice has asked for a pause")
	})
}

func TestAGradualRunJudgesBeforeEveryChildIsRead(t *testing.T) {
	h := newHarness(t)
	for i := range 50 {
		a := app(fmt.Sprint("app", i))
		h.stub.Put(a, a.Revision())
	}
	h.refreshFirst = []string{key(app("app7"))}
	h.startSynced(func(o *azure.Options) { o.Gradual, o.UnsettledInterval = true, 600*time.Millisecond })
	h.check("what had a finding came first, and the rest is unknown and not gone", func(w *world) bool {
		unknown := func(r model.Resource) bool { return r.Unknown != "" }
		return !w.ever(app("app7"), unknown) && w.ever(app("app8"), unknown) && len(w.resources) == 50
	})
	h.await("the rest", func(w *world) bool {
		for _, r := range w.resources {
			if r.Unknown != "" {
				return false
			}
		}
		return true
	})
}

func TestResourceGraphFindsCandidatesAndCallers(t *testing.T) {
	h := newHarness(t)
	sick := cache("sick", "Failed")
	h.startSynced(func(o *azure.Options) { o.ResourceGraph, o.ActivityInterval = true, 300*time.Millisecond })
	h.stub.Put(sick)
	h.stub.AddChanges(armstub.Change{Time: time.Now(), Resource: sick.ID(), Actor: "ops@example.com", CorrelationID: "1", Values: map[string][2]string{
		"sku.name": {"Basic", "Premium"}, "properties.password": {"", armstub.EnvValue}, "properties.provisioningState": {"Succeeded", "Failed"},
	}})
	// These push it to the second page.
	for i := range 1000 {
		h.stub.AddChanges(armstub.Change{Time: time.Now(), Resource: cache(fmt.Sprint(i), "").ID(), Actor: "other", CorrelationID: "2"})
	}
	h.await("the failure and its caller, with no sweep", func(w *world) bool { return w.failing(sick) && len(w.changes) > 0 })
	h.awaitRequests("/Microsoft.ResourceGraph/resources", 16)
	h.check("one change, with no secret value", func(w *world) bool {
		return len(w.changes) == 1 && w.changes[0].Diff.String() == "password changed\nsku.name: Basic → Premium"
	})
	h.expectTheSameInAReplay()
}

func TestAllWorksWithoutResourceGraph(t *testing.T) {
	h := newHarness(t)
	h.stub.Fail(armstub.Fault{Path: "ResourceGraph", Status: 403})
	h.stub.Put(cache("sick", "Failed"))
	h.startSynced(func(o *azure.Options) { o.ResourceGraph = true })
	h.awaitRequests("/Microsoft.ResourceGraph/resources", 1)
	h.check("the verdict, and no outage", func(w *world) bool { return w.failing(cache("sick", "")) && len(w.unreadable) == 0 })
}

func TestASubscriptionThatExportsNothingToTheHubIsPolled(t *testing.T) {
	h := newHarness(t)
	const other = "00000000-0000-4000-8000-000000000002"
	h.stub.Export(other, "logs.servicebus.windows.net")
	h.stub.Export(armstub.Subscription, "security.servicebus.windows.net")
	h.stub.AddActivity(armstub.Activity{Resource: balancer("lb").ID()})
	h.startSynced(func(o *azure.Options) {
		o.HubNamespace, o.Subscriptions = "logs.servicebus.windows.net", append(o.Subscriptions, other)
	})
	h.await("the record", func(w *world) bool { return len(w.changes) == 1 })
	warned := slices.DeleteFunc(h.source.Probe(t.Context()), func(c model.Check) bool { return c.What != "activity log" })
	if n := h.stub.Requests(other + "/providers/Microsoft.Insights/eventtypes/management/values"); n > 0 || len(warned) != 1 || warned[0].Subject != scope {
		t.Errorf("the one that exports was polled %d times; checks: %+v", n, warned)
	}
}
