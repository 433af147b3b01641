package engine_test

import (
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/watcherd/watcherd/model"
)

// step is one thing that happens to a world.
type step struct {
	second    int
	resources []model.Resource
	records   []model.Change
}

// plot makes a story of faults and look-alikes, each on its own resources and
// apart from the others in time. It returns the first listing, what happens
// to the resources, the records as they are made, and how many alerts are right.
func plot(random *rand.Rand) (listing []model.Resource, states []step, records []model.Change, alerts int) {
	for i := range 2 + random.IntN(5) {
		id, at := fmt.Sprint("r", i), 100+i*400+random.IntN(100)
		becomes := func(second int, resources ...model.Resource) {
			states = append(states, step{second: second, resources: resources})
		}
		written := func(actor string, second int, asked ...string) {
			began, ended := write(id, actor+id, second, asked...)
			records = append(records, began, ended)
		}
		switch random.IntN(7) {
		case 0: // a write empties a pool
			listing, alerts = append(listing, pool(id, "a")), alerts+1
			written("emptier", at)
			becomes(at+20, pool(id))
		case 1: // a new pool's addresses are ignored
			alerts++
			written("creator", at, "a", "b")
			becomes(at+20, pool(id))
		case 2: // another caller erases a member
			listing, alerts = append(listing, pool(id, "a")), alerts+1
			written("setter", at, "a", "b")
			becomes(at+20, pool(id, "a", "b"))
			written("eraser", at+200)
			becomes(at+220, pool(id, "a"))
		case 3: // the owner removes its own member
			listing = append(listing, pool(id, "a"))
			written("owner", at, "a", "b")
			becomes(at+20, pool(id, "a", "b"))
			written("owner", at+200, "a")
			becomes(at+220, pool(id, "a"))
		case 4: // a later call fills the pool
			written("creator", at)
			becomes(at+20, pool(id))
			becomes(at+320, pool(id, "a"))
		case 5: // a rollout crashes, the old version dies too, and a fix mends both
			service := id + "-service"
			listing, alerts = append(listing, serving(id, "v1"), needing(pool(service, "a"), id)), alerts+1
			written("releaser", at)
			becomes(at+10, rolling(id, "v2", 0, problem("Crash"), "v1"))
			becomes(at+150, rolling(id, "v2", 0, problem("Crash")), needing(pool(service), id))
			becomes(at+2000, serving(id, "v3"), needing(pool(service, "b"), id))
		case 6: // a slow rollout
			listing = append(listing, serving(id, "v1"))
			written("releaser", at)
			becomes(at+10, rolling(id, "v2", 0, nil, "v1"))
			becomes(at+480, serving(id, "v2"))
		}
	}
	return listing, states, records, alerts
}

const storyEnds = 9000

func play(t *testing.T, listing []model.Resource, steps []step, restarts ...int) *world {
	for _, second := range restarts {
		steps = append(slices.Clone(steps), step{second: second})
	}
	slices.SortStableFunc(steps, func(a, b step) int { return cmp.Compare(a.second, b.second) })
	w := newWorld(t, listing...)
	for _, s := range steps {
		switch w.at(s.second); {
		case s.resources != nil:
			w.put(s.resources...)
		case s.records != nil:
			w.record(s.records...)
		default:
			w.restart()
		}
	}
	return w.at(storyEnds)
}

// deliver makes each record arrive once or more, up to longestDelay seconds late.
func deliver(random *rand.Rand, records []model.Change, longestDelay, mostCopies int) (steps []step) {
	for _, record := range records {
		for range 1 + random.IntN(mostCopies) {
			late := int(record.Time.Sub(start()).Seconds()) + 30 + random.IntN(longestDelay)
			steps = append(steps, step{second: late, records: []model.Change{record}})
		}
	}
	return steps
}

// outcome is what each finding says in the end, whenever it was told.
func outcome(w *world) []string {
	var lines []string
	for f := range maps.Values(w.findings) {
		actor := ""
		if f.Change != nil && f.State == model.Firing {
			actor = f.Change.Actor
		}
		lines = append(lines, fmt.Sprint(f.Resource, " ", f.Detector, " ", f.State, " ", f.Cause.Code, " ", actor))
	}
	slices.Sort(lines)
	return lines
}

func TestLateDuplicatedAndReorderedRecordsGiveTheSameAlerts(t *testing.T) {
	if testing.Short() {
		t.Skip("a long simulation")
	}
	for seed := range uint64(300) {
		random := rand.New(rand.NewPCG(seed, 1))
		listing, states, records, alerts := plot(random)
		prompt := play(t, listing, slices.Concat(states, deliver(random, records, 1, 1)))
		unruly := play(t, listing, slices.Concat(states, deliver(random, records, 1200, 3)))
		if len(prompt.incidents) != alerts || len(unruly.incidents) != alerts {
			t.Fatalf("seed %d: %d and %d alerts, want %d: %q", seed, len(prompt.incidents), len(unruly.incidents), alerts, unruly.story())
		}
		if got, want := outcome(unruly), outcome(prompt); !slices.Equal(got, want) {
			t.Fatalf("seed %d:\n got %q\nwant %q", seed, got, want)
		}
	}
}

func TestARestartAtAnyPointChangesNoTransition(t *testing.T) {
	if testing.Short() {
		t.Skip("a long simulation")
	}
	for seed := range uint64(300) {
		random := rand.New(rand.NewPCG(seed, 2))
		listing, states, records, _ := plot(random)
		steps := slices.Concat(states, deliver(random, records, 600, 2))
		var restarts []int
		for range 1 + random.IntN(20) {
			restarts = append(restarts, random.IntN(4000))
		}
		steady, restarted := play(t, listing, steps), play(t, listing, steps, restarts...)
		if got, want := fmt.Sprint(restarted.story(), outcome(restarted)), fmt.Sprint(steady.story(), outcome(steady)); got != want {
			t.Fatalf("seed %d, restarts at %v:\n got %s\nwant %s", seed, restarts, got, want)
		}
		if !maps.Equal(restarted.incidents, steady.incidents) {
			t.Fatalf("seed %d: incidents\n got %v\nwant %v", seed, restarted.incidents, steady.incidents)
		}
	}
}
