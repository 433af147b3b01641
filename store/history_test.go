package store_test

import (
	"testing"
	"time"

	"github.com/watcherd/watcherd/model"
)

func TestHistoryResumesAfterAPosition(t *testing.T) {
	s := open(t, options(t))
	must(t, s.Commit(t.Context(), batch(finding("a", 1))))
	position, err := s.Position(t.Context())
	must(t, err)
	must(t, s.Commit(t.Context(), batch(finding("b", 2))))
	must(t, s.Commit(t.Context(), batch(resolve(finding("a", 1), 3))))
	for _, want := range []string{"b/firing", "a/resolved"} {
		entries, err := s.Transitions(t.Context(), position, 1)
		must(t, err)
		same(t, "next", entries[0].ID, want)
		position = entries[0].Position
	}
	entries, err := s.Transitions(t.Context(), position, 1)
	must(t, err)
	same(t, "after the last", entries, nil)
}

func TestChangesOfAResource(t *testing.T) {
	const balancer = "/subscriptions/s/resourcegroups/g/providers/microsoft.network/loadbalancers/lb"
	const pool = balancer + "/backendaddresspools/web"
	s := open(t, options(t))
	changes := []model.Change{
		{Resource: balancer, Owner: balancer, Time: at(3)},
		{Resource: pool, Owner: pool, Time: at(2)},
		{Resource: balancer + "/probes/p", Owner: balancer, Time: at(1)},
		{Resource: balancer + "2", Owner: balancer + "2", Time: at(0)},
	}
	must(t, s.Commit(t.Context(), model.Batch{Changes: changes}))
	for resource, want := range map[string][]model.Change{pool: changes[:2], balancer: {changes[0], changes[2]}, "unknown": nil} {
		got, err := s.Changes(t.Context(), resource, 0)
		must(t, err)
		same(t, resource, got, want)
	}
}

func TestFiredIsCountedBySeverity(t *testing.T) {
	s := open(t, options(t))
	critical, pending := finding("c", 59), finding("p", 5)
	critical.Severity, pending.State, pending.FiredAt = model.Critical, model.Pending, time.Time{}
	save(t, s, finding("old", -1), finding("a", 0), critical, pending, resolve(finding("b", 125), 130))
	got, err := s.Fired(t.Context(), at(0), time.Hour)
	must(t, err)
	same(t, "counts", got, []model.FiredCount{{Start: at(0), Critical: 1, Warning: 1}, {Start: at(120), Warning: 1}})
}
