package engine_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/watcherd/watcherd/model"
)

const day = 86400

func (w *world) count(event model.Event) int {
	return len(slices.DeleteFunc(slices.Clone(w.told), func(t model.Transition) bool { return t.Event != event }))
}

func TestWhatKeepsBreakingIsOneOpenFindingWithItsCount(t *testing.T) {
	if testing.Short() {
		t.Skip("a long simulation")
	}
	for _, shape := range [][2]int{{5, 65}, {30, 90}, {20, 20}, {60, 60}, {60, 110}, {120, 180}, {300, 300}, {120, 780}, {120, 2700}} {
		t.Run(fmt.Sprint(shape), func(t *testing.T) {
			down, up := shape[0], shape[1]
			w := newWorld(t, serving("api", "v1"), pool("service", "a"))
			outages, ended := 0, 0
			for second := 10; second < day; second += down + up {
				w.at(second).put(rolling("api", "v1", 0, problem("Crash")), needing(pool("service"), "api"))
				w.at(second+down).put(serving("api", "v1"), pool("service", "a"))
				if outages, ended = outages+1, second+down; outages%100 == 0 {
					w.restart()
				}
			}
			f := w.last("service")
			if f.State != model.Firing || f.Outages < outages/2 || !strings.Contains(f.Summary, fmt.Sprintf("keeps breaking (%d outages", f.Outages)) {
				t.Errorf("after %d outages: %+v", outages, f)
			}
			w.expectRoot("api", "service")
			if firings := w.count(model.EventFiring); firings > 6 || len(w.told) > 40 || up < 1800 && len(w.incidents) != 1 {
				t.Errorf("%d firings in %d incidents: %q", firings, len(w.incidents), w.story())
			}
			if f = w.at(ended + min(max(2*up, 120), 3600)).last("service"); f.State != model.Resolved || f.Outages < outages-1 || strings.Count(f.Summary, "keeps") != 1 {
				t.Errorf("once it has stopped, after %d outages: %+v", outages, f)
			}
		})
	}
}

func TestTheThirdShortOutageInAnHourFires(t *testing.T) {
	play := func(down func() model.Resource, length int, seconds ...int) *world {
		w := newWorld(t, pool("web", "a"))
		for _, second := range seconds {
			w.at(second).put(pool("web"))
			w.at(second + 1).put(down())
			w.at(second + length).put(pool("web", "a"))
		}
		return w.at(day)
	}
	lost := func() model.Resource { return pool("web") }
	play(lost, 20, 0, 1000, 2000).expect("2004 firing empty-backend-pool web", "3980 resolved empty-backend-pool web")
	play(lost, 20, 0, 2000, 4000, 6000).expect()
	play(lost, 2, 0, 100, 200, 300).expect()
	play(func() model.Resource { return starting("web", "v2", 0) }, 200, 0, 300, 600, 900).expect()
	play(func() model.Resource {
		r := pool("web")
		r.Deliberate = "scaled to zero"
		return r
	}, 20, 0, 100, 200, 300).expect()
}

func TestGoodRolloutsDoNotKeepAFlappingFindingOpen(t *testing.T) {
	w := newWorld(t, serving("api", "v1"))
	for _, second := range []int{0, 600, 1200} {
		w.at(second).put(rolling("api", "v1", 0, problem("Crash")))
		w.at(second + 100).put(serving("api", "v1"))
	}
	for second := 1500; second < 9000; second += 300 {
		version := fmt.Sprint("v", second)
		w.at(second).put(rolling("api", version, 0, nil, "v1"))
		w.at(second + 100).put(serving("api", version))
	}
	if f := w.last("api"); !f.ResolvedAt.Equal(sec(2320)) || f.Outages != 3 || f.Detector != "failed-rollout" {
		t.Errorf("got %+v after %q", f, w.story())
	}
}

func TestAFindingThatIsOpenOnlyForFlappingExplainsNothingNew(t *testing.T) {
	w := newWorld(t, endpoint("link", nil))
	for _, second := range []int{0, 600, 1200} {
		w.at(second).put(endpoint("link", problem("Failed")))
		w.at(second + 100).put(endpoint("link", nil))
	}
	w.at(1600).put(needing(endpoint("other", problem("Rejected")), "link"))
	w.at(1700).expectRoot("other")
	w.expectIncidents(2)
}

// However a resource swings between working, failing in several ways and not being there.
func TestTransitionsADayAreBoundedHoweverAResourceFlaps(t *testing.T) {
	if testing.Short() {
		t.Skip("a long simulation")
	}
	for seed := range uint64(40) {
		random := rand.New(rand.NewPCG(seed, 3))
		w, longest := newWorld(t, serving("api", "v1")), 30<<random.IntN(8)
		states := 3 + random.IntN(3)
		for second := 0; second < day; second += 1 + random.IntN(longest) {
			r := rolling("api", "v2", 0, problem(fmt.Sprint("Code", random.IntN(3))))
			switch w.at(second); random.IntN(states) {
			case 0:
				r = serving("api", "v1")
			case 1:
				r.Rollout.Exposed = true
			case 2:
				r.Rollout.Older = []model.Version{{ID: "v1"}}
			case 3:
				w.remove("api")
				continue
			}
			w.put(r)
		}
		if firings := w.count(model.EventFiring); firings == 0 || firings > 36 || len(w.told) > 120 {
			t.Errorf("seed %d, a change at least every %d s: %d firings, %d transitions", seed, longest, firings, len(w.told))
		}
	}
}
