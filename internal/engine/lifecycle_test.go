package engine_test

import (
	"fmt"
	"testing"

	"github.com/watcherd/watcherd/model"
)

func TestEachClassFiresAtItsDeadline(t *testing.T) {
	w := newWorld(t)
	w.at(10).put(
		endpoint("rejected", problem("Rejected")),
		endpoint("slow", &model.Problem{Code: "InProgress"}),
		endpoint("unapproved", &model.Problem{Class: model.Approval, Code: "Pending"}),
	)
	if len(w.findings) != 3 || len(w.told) != 0 {
		t.Fatalf("want three pending findings at once and nothing told, got %v and %v", w.findings, w.told)
	}
	w.at(7200).expect("50 firing stuck-endpoint rejected", "550 firing stuck-endpoint slow", "1690 firing stuck-endpoint unapproved")
	w.expectIncidents(3)
}

func TestAFaultThatHealsInTimeLeavesNoTrace(t *testing.T) {
	w := newWorld(t, serving("api", "v1"))
	w.at(10).put(rolling("api", "v2", 0, nil, "v1"))
	w.at(490).put(serving("api", "v2"))
	if len(w.findings) != 0 {
		t.Errorf("the pending finding is still stored: %v", w.findings)
	}
	w.at(7200).expect()
}

func TestOnlyNewProgressResetsTheStall(t *testing.T) {
	w := newWorld(t, serving("api", "v1"))
	w.at(0).put(rolling("api", "v2", 1, nil, "v1"))
	w.at(400).put(rolling("api", "v2", 2, nil, "v1"))
	w.at(600).put(rolling("api", "v2", 1, nil, "v1"))
	w.at(800).put(rolling("api", "v2", 2, nil, "v1"))
	w.at(3600).expect("940 firing silent-rollback api")
}

func TestNewEvidenceNeverPostponesADeadline(t *testing.T) {
	w := newWorld(t, serving("api", "v1"))
	w.at(0).put(rolling("api", "v2", 0, nil, "v1"))
	w.at(530).put(rolling("api", "v2", 0, problem("Crash"), "v1"))
	w.at(3600).expect("540 firing silent-rollback api")
}

func TestAMomentOfDefiniteEvidenceIsNoAlert(t *testing.T) {
	w := newWorld(t, serving("api", "v1"))
	w.at(0).put(rolling("api", "v2", 0, problem("ImagePull"), "v1"))
	w.at(15).put(rolling("api", "v2", 1, nil, "v1"))
	w.at(300).put(serving("api", "v2"))
	w.at(3600).expect()
}

func TestAFlappingFaultStillFiresOnce(t *testing.T) {
	w := newWorld(t, pool("web", "a"))
	for second := 0; second < 600; second += 30 {
		w.at(second).put(pool("web"))
		w.at(second + 25).put(pool("web", "a"))
	}
	w.at(3600).expect(
		"45 firing empty-backend-pool web", "60 updated empty-backend-pool web", "120 updated empty-backend-pool web",
		"240 updated empty-backend-pool web", "480 updated empty-backend-pool web", "655 resolved empty-backend-pool web",
	)
}

func TestTwoSlowStartsInARowDoNotAddUp(t *testing.T) {
	starting := func(step int64) model.Resource {
		r := pool("web")
		r.Pool.Starting, r.Pool.Progress.Step = true, step
		return r
	}
	w := newWorld(t, pool("web", "a"))
	for _, second := range []int{0, 440} {
		w.at(second).put(starting(1))
		w.at(second + 5).put(starting(2))
		w.at(second + 420).put(pool("web", "a"))
	}
	w.at(3600).expect()
}

func TestApprovalGivesProvisioningItsOwnTime(t *testing.T) {
	w := newWorld(t)
	w.at(0).put(endpoint("pe", &model.Problem{Class: model.Approval}))
	w.at(1400).put(endpoint("pe", &model.Problem{Code: "Updating"}))
	w.at(1500).put(endpoint("pe", nil))
	w.at(7200).expect()
}

func TestAFixOnItsWayIsNotBlamed(t *testing.T) {
	w := newWorld(t, serving("api", "v1"))
	w.at(10).put(writtenBy(rolling("api", "v2", 0, problem("Crash"), "v1"), "breaker", 9))
	w.at(300).put(writtenBy(rolling("api", "v3", 0, nil, "v1"), "fixer", 299))
	w.at(400).put(writtenBy(serving("api", "v3"), "fixer", 299))
	w.at(3600).expect("50 firing silent-rollback api", "460 resolved silent-rollback api")
	if f := w.last("api"); f.Change.Actor != "breaker" || f.Cause.Code != "Crash" {
		t.Errorf("resolved as %+v by %+v", f.Cause, f.Change)
	}
}

func TestAFixIsNotBlamedEvenIfNobodyElseIs(t *testing.T) {
	w := newWorld(t, serving("api", "v1"))
	w.at(10).put(rolling("api", "v2", 0, problem("Crash"), "v1"))
	w.at(300).put(writtenBy(rolling("api", "v3", 0, nil, "v1"), "fixer", 299))
	w.at(320).record(write("api", "breaker", 5))
	w.at(600).expect("50 firing silent-rollback api", "320 updated silent-rollback api")
	if got := w.actor("api"); got != "breaker" {
		t.Errorf("blames %q", got)
	}
}

func TestAFixThatFailsTooIsTheSameFinding(t *testing.T) {
	w := newWorld(t, serving("api", "v1"))
	w.at(10).put(writtenBy(rolling("api", "v2", 0, problem("Crash"), "v1"), "first", 9))
	w.at(300).put(writtenBy(rolling("api", "v3", 0, problem("ImagePull"), "v1"), "second", 299))
	w.at(3600).expect("50 firing silent-rollback api", "340 updated silent-rollback api")
	if got := w.actor("api"); got != "second" {
		t.Errorf("blames %q", got)
	}
}

func TestAServedVersionNeedsProofThatNoneCanRun(t *testing.T) {
	w := newWorld(t, serving("evicted", "v1"), serving("limping", "v1"), serving("dead", "v1"))
	limping := rolling("limping", "v1", 0, problem("Crash"))
	limping.Rollout.Ready = 1
	w.at(100).put(rolling("evicted", "v1", 0, nil), limping, rolling("dead", "v1", 0, problem("Crash")))
	w.at(3600).expect("140 firing failed-rollout dead")
}

func TestChangingWordsAreToldEverMoreSeldom(t *testing.T) {
	w := newWorld(t)
	for second := 0; second < 3600; second += 10 {
		why := problem("Refused")
		why.Message = fmt.Sprint("attempt ", second)
		w.at(second).put(endpoint("pe", why))
	}
	if len(w.told) != 6 {
		t.Errorf("want the firing and five rewordings in an hour, got %q", w.story())
	}
}

func TestDeletionResolvesAtOnceAndIsForgotten(t *testing.T) {
	w := newWorld(t, endpoint("pe", problem("Rejected")))
	w.at(100).remove("pe")
	w.at(7200).expect("40 firing stuck-endpoint pe", "100 resolved stuck-endpoint pe")
	if len(w.memories) != 1 {
		t.Errorf("want only the scope remembered, got %v", w.memories)
	}
}

func TestDeliberateIgnoredAndFilteredAreSilent(t *testing.T) {
	stopped, optedOut := pool("stopped"), pool("opted-out")
	stopped.Deliberate, optedOut.Ignored = "scaled to zero", true
	w := newWorld(t)
	w.options.Watch = func(r *model.Resource) bool { return r.ID != "filtered" }
	w.restart()
	w.at(0).put(pool("stopped", "a"), pool("opted-out", "a"), pool("filtered", "a"))
	w.at(10).put(stopped, optedOut, pool("filtered"))
	// Coming back from zero is a start, and gets a start's patience.
	w.at(3600).put(pool("stopped"))
	w.at(3900).put(pool("stopped", "b"))
	w.at(7200).expect()
}

func TestNothingFiresOrResolvesWhileTheSourceIsDown(t *testing.T) {
	w := newWorld(t, endpoint("old", problem("Rejected")))
	w.at(100).put(endpoint("new", problem("Failed")))
	w.at(110).see(model.Observation{Scope: scope, Unreadable: "connection refused"})
	w.at(120).remove("old")
	w.at(1000).see(model.Observation{Scope: scope, Synced: true})
	w.at(3600).expect(
		"40 firing stuck-endpoint old", "410 firing blind-spot "+scope,
		"1000 resolved stuck-endpoint old", "1000 firing stuck-endpoint new", "1060 resolved blind-spot "+scope,
	)
	w.expectIncidents(3)
}

func TestAStoppedClusterIsNoBlindSpot(t *testing.T) {
	w := newWorld(t, model.Resource{ID: "managed", Hosts: "k8s://prod"})
	w.see(model.Observation{Scope: "k8s://prod", Resources: []model.Resource{pool("service", "a")}, Synced: true})
	w.at(10).put(model.Resource{ID: "managed", Hosts: "k8s://prod", Deliberate: "stopped"})
	w.at(20).see(model.Observation{Scope: "k8s://prod", Resources: []model.Resource{pool("service")}})
	w.at(90).see(model.Observation{Scope: "k8s://prod", Unreadable: "no such host"})
	w.at(3600).put(model.Resource{ID: "managed", Hosts: "k8s://prod"})
	w.at(7200).expect("3900 firing blind-spot k8s://prod")
}

func TestOnlyACompleteListingEndsAFindingAfterARestart(t *testing.T) {
	forbidden := endpoint("forbidden", problem("Failed"))
	forbidden.Kind = "Ingress"
	w := newWorld(t, endpoint("deleted", problem("Rejected")), forbidden)
	w.at(100).reopen()
	w.at(1000).see(model.Observation{Scope: scope, Synced: true, Unlisted: []string{"Ingress"}})
	w.at(3600).expect("40 firing stuck-endpoint deleted", "40 firing stuck-endpoint forbidden", "1000 resolved stuck-endpoint deleted")
}

func TestASourceThatIsNoLongerConfiguredEndsItsFindings(t *testing.T) {
	w := newWorld(t, endpoint("pe", problem("Rejected")))
	w.at(100).reopen()
	w.engine.KeepScopes(w.now, []string{scope})
	w.at(200).reopen()
	w.engine.KeepScopes(w.now, []string{"cloud://other"})
	w.at(300).expect("40 firing stuck-endpoint pe", "200 resolved stuck-endpoint pe")
}
