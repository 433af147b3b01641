package engine_test

import (
	"fmt"
	"testing"

	"github.com/watcherd/watcherd/model"
)

func downTo(kind, name string) *model.Problem {
	why := problem("Failed")
	why.Failing = model.Evidence{Kind: kind, Name: name}
	return why
}

// expectShared fails unless the resources are in one incident as equals.
func (w *world) expectShared(evidence string, resources ...string) {
	w.t.Helper()
	for _, id := range resources {
		if f := w.last(id); f.Shared.String() != evidence || f.CausedBy != "" || f.Incident != w.last(resources[0]).Incident {
			w.t.Fatalf("%s does not share %s with %s: %+v", id, evidence, resources[0], f)
		}
	}
}

func TestACauseCodeAndATimeJoinNothing(t *testing.T) {
	w := newWorld(t)
	w.at(0).put(rolling("shop", "v2", 0, problem("Crash"), "v1"), rolling("pay", "v2", 0, problem("Crash"), "v1"))
	w.at(5).put(rolling("a", "v2", 0, downTo("image", "a:2"), "v1"), rolling("b", "v2", 0, downTo("image", "b:2"), "v1"))
	w.at(3600).expectIncidents(4)
}

func TestFaultsThatShareAFailingThingAreOneAlertOfEquals(t *testing.T) {
	w := newWorld(t)
	var ids []string
	for i := range 300 {
		ids = append(ids, fmt.Sprint("app-", i))
		w.at(i).put(rolling(ids[i], "v2", 0, downTo("registry", "acr"), "v1"))
	}
	w.at(500).expectIncidents(1)
	w.expectShared("registry acr", ids...)
	w.put(rolling("later", "v2", 0, downTo("registry", "acr"), "v1"))
	w.at(3600).expectIncidents(2)

	w.put(serving("app-0", "v2"))
	if i := w.at(4000).incidents[w.last("app-1").Incident]; i.Root != w.last("app-1").ID || !i.ResolvedAt.IsZero() {
		t.Errorf("the next oldest does not lead the incident: %+v", i)
	}
}

func TestEvidenceHoldsAcrossARestartAndNotAcrossScopes(t *testing.T) {
	w := newWorld(t)
	w.at(0).put(endpoint("b", downTo("subnet", "nodes")))
	w.at(30).put(endpoint("a", downTo("subnet", "nodes")))
	w.see(model.Observation{Scope: "cloud://other", Synced: true, Resources: []model.Resource{endpoint("c", downTo("subnet", "nodes"))}})
	w.at(50).restart()
	w.see(model.Observation{Scope: "cloud://other", Synced: true, Resources: []model.Resource{endpoint("c", downTo("subnet", "nodes"))}})
	w.at(3600).expectIncidents(2)
	w.expectShared("subnet nodes", "b", "a")
}

func TestOneReleaseWriteOrRunIsEvidence(t *testing.T) {
	broken := func(id, code string) model.Resource {
		return writtenBy(rolling(id, "v2", 0, problem(code), "v1"), "deployer", 8)
	}
	t.Run("a release", func(t *testing.T) {
		api, worker, other := broken("api", "Crash"), broken("worker", "Pull"), broken("other", "Crash")
		api.Release, worker.Release, other.Release = "shop", "shop", "pay"
		w := newWorld(t)
		w.at(10).put(api, worker, other)
		w.at(3600).expectIncidents(2)
		w.expectShared("release shop", "api", "worker")
	})
	t.Run("an operation", func(t *testing.T) {
		w := newWorld(t)
		w.at(10).put(broken("api", "Crash"), broken("worker", "Pull"), broken("other", "Crash"))
		w.record(write("api", "template", 5))
		w.record(write("worker", "template", 5))
		w.record(write("other", "template", 6))
		w.at(3600).expectIncidents(2)
		w.expectShared("operation template5", "api", "worker")
	})
	for named, incidents := range map[bool]int{true: 1, false: 2} {
		t.Run(fmt.Sprint("a run that names them: ", named), func(t *testing.T) {
			run := model.Deployment{Outcome: model.Succeeded, StartedAt: sec(0), FinishedAt: sec(10), URL: "https://ci.example.com/1"}
			if named {
				run.Resources = []string{"api", "worker"}
			}
			w := newWorld(t)
			w.at(10).put(broken("api", "Crash"), broken("worker", "Pull"))
			w.report(run)
			w.at(3600).expectIncidents(incidents)
		})
	}
}

func TestOneReadJoinsABalancersPoolsAndNotAClustersNodePools(t *testing.T) {
	of := func(parent, id string, r model.Resource) model.Resource {
		r.ID, r.Parent = id, parent
		return r
	}
	w := newWorld(t, of("lb", "web", pool("", "a")), of("lb", "api", pool("", "b")))
	w.at(10).put(of("lb", "web", pool("")), of("lb", "api", pool("")),
		of("aks", "system", nodePool(1, problem("Quota"))), of("aks", "user", nodePool(1, problem("Image"))))
	w.at(3600).expectIncidents(3)
	w.expectShared("write of lb seen at 2026-05-04 12:00 UTC", "web", "api")
}

func TestFaultsFoundAtAStartAreGroupedByWhenTheyBegan(t *testing.T) {
	failed := func(id string, written int, since ...int) model.Resource {
		why := downTo("node", "n1")
		for _, second := range since {
			why.Since = sec(second)
		}
		return writtenBy(endpoint(id, why), "deployer", written)
	}
	w := newWorld(t, failed("a", -9000, -300), failed("b", -5000, -290), failed("c", -5000, -4000), failed("d", -90000))
	w.at(3600).expectIncidents(3)
	w.expectShared("node n1", "a", "b")
}

func TestFaultsThatShareEvidenceStayOneAlertAsTheirRootsShowUp(t *testing.T) {
	w := newWorld(t)
	ids := []string{"a", "b", "c"}
	for _, id := range ids {
		w.put(serving(id, "v1"), needing(pool(id+"-service", "pod"), id))
	}
	for i, id := range ids {
		empty := needing(pool(id+"-service"), id)
		empty.Pool.Problem = downTo("image", "proxy:2")
		w.at(100 + 30*i).put(empty)
		w.at(110 + 30*i).put(rolling(id, "v1", 0, downTo("image", "proxy:2")))
	}
	w.at(3600).expectIncidents(1)
	w.expectShared("image proxy:2", ids...)
	for _, id := range ids {
		if f := w.last(id + "-service"); f.CausedBy != w.last(id).ID {
			t.Errorf("%s is not the symptom of its own workload: %+v", f.Resource, f)
		}
	}
}

func TestAnOldIncidentIsNoEvidence(t *testing.T) {
	t.Run("of those that shared a cause", func(t *testing.T) {
		w := newWorld(t)
		w.at(0).put(endpoint("a", downTo("node", "n1")), endpoint("b", downTo("node", "n1")))
		w.at(100).put(endpoint("a", nil), endpoint("b", nil))
		w.at(400).put(endpoint("a", downTo("node", "n1")), endpoint("b", problem("Crash")))
		w.at(3600).expectIncidents(2)
		if first := w.told[0].Finding.Incident; w.last("a").Incident != first {
			t.Error("the same fault did not reopen its incident")
		}
	})
	t.Run("of a root and its symptom", func(t *testing.T) {
		w := newWorld(t)
		w.at(0).put(endpoint("root", problem("Failed")), needing(endpoint("symptom", problem("Failed")), "root"))
		w.at(100).put(endpoint("root", nil), endpoint("symptom", nil))
		w.at(400).put(endpoint("symptom", problem("Rejected")))
		w.at(500).put(endpoint("root", problem("Failed")))
		w.at(3600).expectIncidents(2)
		if first := w.told[0].Finding.Incident; w.last("root").Incident != first {
			t.Error("the same fault did not reopen its incident")
		}
	})
}
