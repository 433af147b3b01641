package engine_test

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"testing"

	"github.com/watcherd/watcherd/model"
)

func TestAListingInPiecesIsStoredAsAWholeOneIs(t *testing.T) {
	resources := []model.Resource{endpoint("broken", problem("Rejected")), serving("api", "v1")}
	for i := range 20 {
		resources = append(resources, model.Resource{ID: fmt.Sprint("widget-", i), Created: sec(-i), Condition: &model.Condition{}})
	}
	whole, w := newWorld(t, resources...), newWorld(t)
	clear(w.memories)
	w.reopen()
	for piece := range slices.Chunk(resources, 5) {
		w.see(model.Observation{Scope: scope, Resources: piece})
	}
	if len(w.memories) > 0 {
		t.Errorf("%d subjects were stored before the listing was complete", len(w.memories))
	}
	w.engine.Observe(w.now, model.Observation{Scope: scope, Synced: true})
	for pieces := 0; ; pieces++ {
		piece, err := w.engine.DrainNewcomers(5)
		if err != nil || len(piece.Memories) > 5 || piece.Empty() && pieces < 4 {
			t.Fatalf("piece %d has %d memories; %v", pieces, len(piece.Memories), err)
		}
		if piece.Empty() {
			break
		}
		for _, m := range piece.Memories {
			w.memories[m.Key] = m
		}
	}
	if w.memories["subject/broken"].Value != nil {
		t.Error("a fault was stored ahead of its finding")
	}
	if w.store(); !reflect.DeepEqual(w.memories, whole.memories) {
		t.Errorf("stored %s, want %s", slices.Collect(maps.Values(w.memories)), slices.Collect(maps.Values(whole.memories)))
	}
	w.at(100).expect("40 firing stuck-endpoint broken")
}

func TestFindingsOnUndiscoveredKindsOutlastARestart(t *testing.T) {
	ofKind := func(id, kind string) model.Resource {
		r := endpoint(id, problem(id))
		r.Kind = kind
		return r
	}
	w := newWorld(t, ofKind("a", "Ingress"), ofKind("b", "Widget.sub.down.example"), ofKind("c", "Widget.down.example"))
	w.at(100).reopen()
	w.at(1000).see(model.Observation{Scope: scope, Synced: true, Unlisted: []string{"*.*"}})
	w.at(2000).see(model.Observation{Scope: scope, Synced: true, Unlisted: []string{"*.down.example"}})
	w.at(3000).see(model.Observation{Scope: scope, Synced: true})
	w.at(3600).expect("40 firing stuck-endpoint a", "40 firing stuck-endpoint b", "40 firing stuck-endpoint c",
		"1000 resolved stuck-endpoint a", "2000 resolved stuck-endpoint b", "3000 resolved stuck-endpoint c")
}
