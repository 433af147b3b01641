package engine_test

import (
	"slices"
	"testing"

	"github.com/watcherd/watcherd/model"
)

func crashing(version, pod string) model.Resource {
	why := problem("Crash")
	why.Container = "shop/" + pod + "/api"
	return rolling("api", version, 0, why, "1")
}

// withLogs starts a crashing rollout at second 10.
func withLogs(t *testing.T, on bool) *world {
	w := newWorld(t, serving("api", "1"))
	w.options.Logs = on
	w.restart()
	w.at(10).put(crashing("2", "a"))
	return w
}

func (w *world) expectLogs(requests int, lines ...string) {
	w.t.Helper()
	var got []string
	if len(w.told) > 0 {
		got = w.last("api").Logs
	}
	if len(w.logRequests) != requests || !slices.Equal(got, lines) {
		w.t.Fatalf("at %s: %d requests and the lines %q, want %d and %q", w.now, len(w.logRequests), got, requests, lines)
	}
}

func (w *world) answer(lines ...string) {
	w.see(model.Observation{Logs: []model.Logs{{LogRequest: w.logRequests[len(w.logRequests)-1], Lines: lines}}})
}

func TestLogsAreAskedForJustBeforeTheAlertAndSurviveARestart(t *testing.T) {
	w := withLogs(t, true)
	w.at(30).expectLogs(0)
	w.at(41).answer("panic")
	w.at(100).expectLogs(1, "panic")
	w.restart()
	w.at(200).put(crashing("2", "another-pod"))
	w.at(1000).expectLogs(1, "panic")
	if len(w.told) != 1 {
		t.Errorf("want one transition, which has the lines: %q", w.story())
	}

	w.put(crashing("3", "b"))
	w.at(1044).answer("another panic")
	w.at(1200).expectLogs(2, "another panic")
	w.put(crashing("4", "c"))
	w.at(1450).expectLogs(3)
}

func TestAnAlertDoesNotWaitForLogs(t *testing.T) {
	off, w := withLogs(t, false), withLogs(t, true)
	off.at(100).expectLogs(0)
	w.at(100).expect(off.story()...)
	w.at(400).expectLogs(2)
	w.answer("late")
	w.expectLogs(2, "late")
}

func TestARecordHasTheToolsVerdictAndTheGates(t *testing.T) {
	w := newWorld(t, serving("api", "1"), serving("web", "1"))
	w.at(100).put(writtenBy(crashing("2", "a"), "flux", 100), writtenBy(serving("web", "2"), "ann", 100))
	run := func(began, ended int, verdict model.GateVerdict) model.Deployment {
		return model.Deployment{
			Tool: "git", Outcome: model.Succeeded, StartedAt: sec(began), FinishedAt: sec(began + 1),
			Resources: []string{"api"}, Verdict: verdict, VerdictAt: sec(ended),
		}
	}
	w.at(200).report(run(20, 30, model.GatePassed))
	w.report(run(50, 190, model.GateFailed))
	w.report(run(195, 199, model.GatePassed))
	for _, r := range w.rollouts {
		if want := map[string]string{"api": "git succeeded, gate failed"}[r.Resource]; r.Run.String() != want {
			t.Errorf("%s has %q, want %q", r.Resource, r.Run, want)
		}
	}
}
