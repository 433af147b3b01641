package engine_test

import (
	"fmt"
	"testing"

	"github.com/watcherd/watcherd/model"
)

func brokenEndpoints(count int) (resources []model.Resource) {
	for i := range count {
		why := problem("Rejected")
		if i > 0 {
			why.Class = model.Stalled
		}
		resources = append(resources, endpoint(fmt.Sprint("old-", i), why))
	}
	return resources
}

func TestOnlyAFirstListingWithManyFaultsMarksThemPreexisting(t *testing.T) {
	expect := func(w *world, want bool, ids ...string) {
		t.Helper()
		for _, id := range ids {
			if f := w.last(id); f.State != model.Firing || f.Preexisting != want {
				t.Errorf("%s is %s, and preexisting is %t", id, f.State, f.Preexisting)
			}
		}
	}
	w := newWorld(t, brokenEndpoints(5)...)
	w.at(5).put(endpoint("fresh", problem("Rejected")))
	w.at(100).restart()
	expect(w.at(800), true, "old-0", "old-4")
	expect(w, false, "fresh")

	expect(newWorld(t, brokenEndpoints(4)...).at(800), false, "old-0", "old-3")

	w = newWorld(t)
	w.at(100).reopen()
	w.see(model.Observation{Scope: scope, Resources: brokenEndpoints(5), Synced: true})
	expect(w.at(900), false, "old-0", "old-4")
}
