package engine_test

import (
	"strings"
	"testing"

	"github.com/watcherd/watcherd/model"
)

func TestAFaultNeverBeginsBeforeItsChange(t *testing.T) {
	good := func(w *world) {
		w.at(0).put(writtenBy(rolling("api", "v2", 0, nil, "v1"), "good", 0), writtenBy(starting("service", "v2", 0), "good", 0))
	}
	done := func(w *world) {
		good(w)
		w.at(10).put(writtenBy(serving("api", "v2"), "good", 0), writtenBy(pool("service", "b"), "good", 0))
	}
	bad := writtenBy(rolling("api", "v3", 0, problem("Crash"), "v2"), "bad", 30)
	for name, c := range map[string]struct {
		before func(*world)
		broken model.Resource
	}{
		"after a good rollout":         {done, bad},
		"during a good rollout":        {good, bad},
		"a pool, after a good rollout": {done, writtenBy(starting("service", "v2", 0), "bad", 30)},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, serving("api", "v1"), pool("service", "a"))
			c.before(w)
			w.at(30).put(c.broken)
			if f := w.at(3600).last(c.broken.ID); !f.Since.Equal(sec(30)) || f.Change.Actor != "bad" {
				t.Errorf("began at %s, by %s", f.Since, f.Change.Actor)
			}
			for _, f := range w.findings {
				if f.State == model.Pending {
					t.Errorf("a pending finding is left behind: %+v", f)
				}
			}
		})
	}
}

func TestAFaultThatTurnsIntoAnotherSaysSo(t *testing.T) {
	w := newWorld(t, serving("api", "v1"))
	w.at(0).put(rolling("api", "v2", 0, problem("Crash"), "v1"))
	w.at(500).put(rolling("api", "v2", 0, problem("Crash")))
	worse, replaced := w.told[1].Finding, w.told[2].Finding
	if worse.Replaces != replaced.ID || replaced.ReplacedBy != worse.ID || worse.ReplacedBy != "" {
		t.Errorf("got %+v and %+v", replaced, worse)
	}
}

func TestAVersionThatStoppedRunningRecoversOnlyWithAReadyInstance(t *testing.T) {
	unschedulable := rolling("api", "v1", 0, &model.Problem{Code: "Unschedulable"})
	w := newWorld(t, serving("api", "v1"))
	w.at(0).put(rolling("api", "v1", 0, problem("Crash")))
	w.at(300).put(unschedulable)
	w.at(1000).restart()
	oneReady := rolling("api", "v1", 1, nil)
	oneReady.Rollout.Ready = 1
	w.at(2000).put(oneReady)
	// With the fault over, waiting for a node is routine again.
	w.at(3000).put(unschedulable)
	w.at(9000).expect("40 firing failed-rollout api", "540 updated failed-rollout api", "2060 resolved failed-rollout api")
}

func TestAFaultThatIsNoLongerWatchedIsNotCalledRecovered(t *testing.T) {
	for name, stop := range map[string]func(*world){
		"its source is removed": func(w *world) {
			w.reopen()
			w.engine.KeepScopes(w.now, nil)
		},
		"it is filtered out": func(w *world) {
			w.options.Watch = func(*model.Resource) bool { return false }
			w.restart()
		},
	} {
		w := newWorld(t, endpoint("pe", problem("Rejected")))
		stop(w.at(100))
		f := w.at(200).last("pe")
		if f.State != model.Resolved || f.Cause.Code != model.CodeNoLongerWatched || !strings.Contains(f.Cause.Message, "because of Rejected") {
			t.Errorf("%s: got %+v", name, f)
		}
	}
}

func TestANewOwnerIsToldAtOnce(t *testing.T) {
	broken := endpoint("pe", problem("Rejected"))
	w := newWorld(t, broken)
	broken.Tags = map[string]string{"team": "payments"}
	w.at(50).put(broken)
	w.expect("40 firing stuck-endpoint pe", "50 updated stuck-endpoint pe")
}
