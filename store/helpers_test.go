package store_test

import (
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/store"
)

func bus() model.Destination  { return model.Destination{Name: "bus", Audience: model.Machines} }
func chat() model.Destination { return model.Destination{Name: "chat", Audience: model.People} }

func at(minute int) time.Time { return time.Date(2026, 3, 2, 10, minute, 0, 0, time.UTC) }

func options(t *testing.T) store.Options {
	return store.Options{
		Path:         emptyDatabase(t),
		Destinations: []model.Destination{bus(), chat()},
		Now:          func() time.Time { return at(0) },
	}
}

func open(t *testing.T, o store.Options) *store.Store {
	t.Helper()
	s, err := store.Open(t.Context(), o)
	must(t, err)
	t.Cleanup(func() { must(t, s.Close()) })
	return s
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func same[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func finding(id string, minute int) model.Finding {
	return model.Finding{
		ID: id, Incident: "i-" + id, Detector: "failed-rollout", Resource: "k8s://prod/shop/deployment/" + id,
		Installation: "default", State: model.Firing, Severity: model.Warning, Summary: id + " does not run", Since: at(minute), FiredAt: at(minute),
	}
}

func resolve(f model.Finding, minute int) model.Finding {
	f.State, f.ResolvedAt = model.Resolved, at(minute)
	return f
}

// batch tells of a finding that is the root of its incident.
func batch(f model.Finding) model.Batch {
	return model.Batch{
		Findings:    []model.Finding{f},
		Transitions: []model.Transition{{ID: f.ID + "/" + string(f.State), Time: f.Since, Event: model.Event(f.State), Finding: f}},
		Incidents:   []model.Incident{{ID: f.Incident, Root: f.ID, Severity: f.Severity, OpenedAt: f.Since, ResolvedAt: f.ResolvedAt}},
	}
}

func save(t *testing.T, s *store.Store, findings ...model.Finding) {
	t.Helper()
	must(t, s.Commit(t.Context(), model.Batch{Findings: findings}))
}

func list(t *testing.T, s *store.Store, q model.Query) (ids []string, cursor string) {
	t.Helper()
	page, err := s.Findings(t.Context(), q)
	must(t, err)
	for _, f := range page.Items {
		ids = append(ids, f.ID)
	}
	return ids, page.NextCursor
}

func holds(t *testing.T, s *store.Store, want ...string) {
	t.Helper()
	got, _ := list(t, s, model.Query{})
	same(t, "findings", got, want)
}

func waiting(t *testing.T, s *store.Store, to model.Destination) []model.Delivery {
	t.Helper()
	deliveries, err := s.Deliveries(t.Context(), to, 0, model.MaxLimit)
	must(t, err)
	return deliveries
}

func deliverAll(t *testing.T, s *store.Store, to model.Destination) {
	t.Helper()
	for _, d := range waiting(t, s, to) {
		must(t, s.Delivered(t.Context(), d))
	}
}
