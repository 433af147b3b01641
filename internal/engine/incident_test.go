package engine_test

import (
	"testing"

	"github.com/watcherd/watcherd/model"
)

func cluster(ready int) model.Resource {
	return model.Resource{ID: "cluster", Nodes: &model.Nodes{
		Wanted: 1, Ready: ready, Registered: ready, Pools: map[string]model.NodeCount{"workers": {Ready: ready, Registered: ready}},
	}}
}

func nodePool(wanted int, why *model.Problem) model.Resource {
	return model.Resource{ID: "workers", Nodes: &model.Nodes{Wanted: wanted, Cluster: "cluster", Pool: "workers", Problem: why}}
}

func (w *world) expectRoot(root string, symptoms ...string) {
	w.t.Helper()
	top := w.last(root)
	if top.CausedBy != "" || w.incidents[top.Incident].Root != top.ID {
		w.t.Fatalf("%s is not its incident's root: %+v", root, top)
	}
	for _, id := range symptoms {
		if f := w.last(id); f.CausedBy != top.ID || f.Incident != top.Incident {
			w.t.Fatalf("%s is not a symptom of %s: %+v", id, root, f)
		}
	}
}

func TestOneCauseAcrossPlanesIsOneIncident(t *testing.T) {
	w := newWorld(t, cluster(2), nodePool(2, nil), serving("hook", "v1"), needing(pool("hook-service", "a"), "hook"), serving("api", "v1"))
	w.at(100).put(cluster(0), needing(rolling("hook", "v1", 0, nil), "cluster"), needing(pool("hook-service"), "hook"))
	w.at(150).put(needing(rolling("api", "v2", 0, problem("FailedCreate"), "v1"), "hook-service"))
	w.at(600).expect()
	w.at(3600).expectIncidents(1)
	w.expectRoot("workers", "cluster", "hook-service", "api")
	if w.told[0].Finding.Resource != "workers" || len(w.told) != 4 {
		t.Errorf("want the root first and each symptom once, got %q", w.story())
	}
}

func TestASymptomGetsTimeToHealAfterItsCause(t *testing.T) {
	w := newWorld(t, cluster(1), needing(pool("service", "a"), "cluster"))
	w.at(0).put(cluster(0), needing(pool("service"), "cluster"))
	w.at(300).put(cluster(1))
	w.at(320).put(pool("service", "b"))
	w.at(3600).expect()
}

func TestARootThatShowsUpLateTakesOver(t *testing.T) {
	a, b := needing(pool("a"), "api"), needing(endpoint("b", problem("Failed")), "api")
	w := newWorld(t, serving("api", "v1"), needing(pool("a", "x"), "api"))
	w.at(0).put(a)
	w.at(10).put(b)
	w.at(200).put(rolling("api", "v1", 0, problem("Crash")))
	w.at(3600).expectRoot("api", "a", "b")
	first, second := w.incidents[w.told[0].Finding.Incident], w.incidents[w.told[1].Finding.Incident]
	if w.last("api").Incident != first.ID || second.MergedInto != first.ID || first.Severity != model.Critical {
		t.Errorf("want the second incident merged into the first, which is critical: %+v and %+v", first, second)
	}
}

func TestAnIncidentOutlivesAChangeOfDetector(t *testing.T) {
	w := newWorld(t, serving("api", "v1"), needing(pool("service", "a"), "api"))
	w.at(0).put(rolling("api", "v2", 0, problem("Crash"), "v1"))
	w.at(500).put(rolling("api", "v2", 0, problem("Crash")), needing(pool("service"), "api"))
	w.at(3600).expect(
		"40 firing silent-rollback api", "500 firing failed-rollout api", "500 resolved silent-rollback api",
		"540 firing empty-backend-pool service",
	)
	w.expectIncidents(1)
	if i := w.incidents[w.last("service").Incident]; i.Root != w.told[1].Finding.ID || i.Severity != model.Critical || !i.ResolvedAt.IsZero() {
		t.Errorf("incident is %+v", i)
	}
}

func TestARecurrenceReopensItsIncidentForHalfAnHour(t *testing.T) {
	w := newWorld(t, pool("web", "a"))
	for _, second := range []int{0, 1000, 5000} {
		w.at(second).put(pool("web"))
		w.at(second + 100).put(pool("web", "a"))
	}
	w.at(9000).expect(
		"40 firing empty-backend-pool web", "160 resolved empty-backend-pool web",
		"1040 firing empty-backend-pool web", "1220 resolved empty-backend-pool web",
		"5040 firing empty-backend-pool web", "5160 resolved empty-backend-pool web",
	)
	if first := w.told[0].Finding; w.told[2].Finding.Incident != first.Incident || w.told[4].Finding.Incident == first.Incident {
		t.Errorf("want only the second fault in the first's incident: %+v", w.incidents)
	}
}

func TestADependencyCycleStillFires(t *testing.T) {
	w := newWorld(t, serving("hook", "v1"), needing(pool("service", "a"), "hook"))
	w.at(0).put(needing(pool("service"), "hook"))
	w.at(5).put(needing(rolling("hook", "v1", 0, problem("FailedCreate")), "service"))
	w.at(3600).expect("40 firing empty-backend-pool service", "45 firing failed-rollout hook")
	w.expectRoot("service", "hook")
}

func TestAnIncidentEndsWithItsLastFinding(t *testing.T) {
	w := newWorld(t, rolling("api", "v1", 0, problem("Crash")), needing(pool("service"), "api"))
	w.at(1000).put(serving("api", "v1"))
	w.at(2000).expectRoot("service")
	id := w.last("service").Incident
	if !w.incidents[id].ResolvedAt.IsZero() {
		t.Fatal("the incident ended while its Service is still empty")
	}
	w.put(pool("service", "a"))
	if w.at(2100); !w.incidents[id].ResolvedAt.Equal(sec(2060)) {
		t.Errorf("incident is %+v", w.incidents[id])
	}
}

func TestAScopeAndItsPartsGoDarkAsOneAlert(t *testing.T) {
	w := newWorld(t)
	for _, id := range []string{scope + "/log", scope, scope + "-other"} {
		w.see(model.Observation{Scope: id, Unreadable: "timeout"})
	}
	w.at(3600).expectIncidents(2)
	if whole, part := w.last(scope), w.last(scope+"/log"); whole.Incident != part.Incident || part.CausedBy != "" {
		t.Errorf("got %+v and %+v", whole, part)
	}
}

func TestANodePoolIsNotCountedWhileItsClusterIsUnreadable(t *testing.T) {
	pool := nodePool(3, nil)
	pool.Nodes.Cluster = "k8s://prod"
	nodes := cluster(1)
	nodes.ID = "k8s://prod"
	w := newWorld(t, pool)
	w.at(1000).see(model.Observation{Scope: nodes.ID, Resources: []model.Resource{nodes}, Synced: true})
	w.at(2000).see(model.Observation{Scope: nodes.ID, Unreadable: "timeout"})
	w.at(2200).see(model.Observation{Scope: nodes.ID, Synced: true})
	w.at(3600).expect("1540 firing missing-nodes workers")
}
