package engine_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/watcherd/watcherd/model"
)

// starting is a pool whose members of some version are on their way.
func starting(id, version string, step int64) model.Resource {
	r := pool(id)
	r.Pool.Starting, r.Pool.Progress = true, model.Progress{Goal: version, Step: step}
	return r
}

func TestRedeployingCannotPutOffAnOutage(t *testing.T) {
	for _, every := range []int{30, 300, 480} {
		w := newWorld(t, serving("api", "v0"), pool("service", "a"))
		for second := 100; second < 4000; second += every {
			version, actor := fmt.Sprint("v", second), fmt.Sprint("pusher", second)
			w.at(second).put(
				writtenBy(rolling("api", version, 0, nil), actor, second),
				writtenBy(needing(starting("service", version, 0), "api"), actor, second))
			if every == 300 {
				w.restart()
			}
		}
		w.expect("680 firing failed-rollout api", "680 firing empty-backend-pool service")
		w.expectRoot("api", "service")
		if f := w.last("service"); !f.Since.Equal(sec(100)) || f.Change.Actor != "pusher100" {
			t.Errorf("every %d s: the outage began at %s, by %s", every, f.Since, f.Change.Actor)
		}
	}
}

func TestProgressCannotPutOffAnOutage(t *testing.T) {
	w := newWorld(t, pool("service", "a"))
	for step := range 5 {
		w.at(300 * step).put(starting("service", "v2", int64(step)))
	}
	w.expect("580 firing empty-backend-pool service")
}

func TestDeletingAndMakingAgainCannotPutOffAnOutage(t *testing.T) {
	w := newWorld(t, pool("service", "a"))
	for second := 0; second < 2000; second += 400 {
		w.at(second).put(starting("service", fmt.Sprint("v", second), 0))
		w.at(second + 390).remove("service")
	}
	if len(w.told) == 0 || !w.told[0].Time.Equal(sec(580)) {
		t.Errorf("told %q", w.story())
	}
}

func TestARunOfVersionsOfWhichNoneRunsIsTold(t *testing.T) {
	w := newWorld(t, serving("api", "v0"))
	for second := 0; second < 4000; second += 480 {
		w.at(second).put(writtenBy(rolling("api", fmt.Sprint("v", second+1), 0, nil, "v0"), "pusher", second))
	}
	w.expect("1620 firing silent-rollback api")
	f := w.last("api")
	if !strings.Contains(f.Summary, "no version asked for since 2026-05-04 12:00 UTC has had a ready instance") || f.Since.Before(f.Change.Time) {
		t.Errorf("got %+v, changed at %s", f, f.Change.Time)
	}
}

func TestVersionsThatEachGetSomewhereAreNoFault(t *testing.T) {
	w := newWorld(t, serving("api", "v0"))
	for second := 0; second < 4000; second += 480 {
		r := rolling("api", fmt.Sprint("v", second+1), 0, nil, "v0")
		w.at(second).put(r)
		r = rolling("api", r.Rollout.Wanted.ID, 1, nil, "v0")
		r.Rollout.Ready = 1
		w.at(second + 200).put(r)
	}
	w.expect()
}

func TestRedeployingCannotHideThatAnExposedAppGotWorse(t *testing.T) {
	exposed := func(r model.Resource) model.Resource {
		r.Rollout.Exposed = true
		return r
	}
	w := newWorld(t, exposed(serving("app", "v0")))
	w.at(0).put(exposed(rolling("app", "v1", 0, problem("Crash"), "v0")))
	for second := 100; second < 2000; second += 300 {
		w.at(second).put(exposed(rolling("app", fmt.Sprint("v", second), 0, nil)))
	}
	w.expect("40 firing silent-rollback app", "680 firing failed-rollout app", "680 resolved silent-rollback app")
}
