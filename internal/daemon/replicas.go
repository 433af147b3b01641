package daemon

import (
	"context"
	"encoding/json"
	"time"

	"github.com/watcherd/watcherd/internal/api"
)

// replicaInterval is how long what another replica wrote may wait for the leader to see it.
const replicaInterval = time.Second

// serveOtherReplicas wakes the dispatcher for silences and acknowledgements that other
// replicas stored, answers their questions, and saves the leader's health for them to serve.
func (t *term) serveOtherReplicas(ctx context.Context) {
	var savedAt time.Time
	every(ctx, replicaInterval, func() {
		t.wake()
		t.answerQuestions(ctx)
		if t.Now().Sub(savedAt) < t.Config.Lease/renewals {
			return
		}
		// The lease's renewal reports a store that fails.
		if health, err := t.health(ctx); err == nil {
			if status, err := json.Marshal(health); err == nil && t.store.SaveStatus(ctx, status) == nil {
				savedAt = t.Now()
			}
		}
	})
}

// health is the leader's own, or on another replica what the leader last said.
func (d *daemon) health(ctx context.Context) (api.Health, error) {
	destinations, err := d.destinationStates(ctx)
	own := api.Health{
		Store: partHealth(d.storeHealth.problem()), Engine: partHealth(d.progress.stalled()),
		Sources: d.sourceHealth.report(), Destinations: []api.DestinationHealth{},
	}
	for _, to := range destinations {
		own.Destinations = append(own.Destinations, to.DestinationHealth)
	}
	if err != nil || !d.store.Shared() || d.dispatcher.Load() != nil {
		return own, err
	}
	status, savedAt, err := d.store.Status(ctx)
	if err != nil || status == nil {
		return own, err
	}
	var said api.Health
	if err := json.Unmarshal(status, &said); err != nil {
		return own, err
	}
	said.Store = own.Store
	if d.Now().Sub(savedAt) > 2*d.Config.Lease {
		said.Engine = partHealth("no replica is leading")
		for i := range said.Sources {
			source := &said.Sources[i]
			source.State, source.Since, source.Error = api.Failing, savedAt, said.Engine.Error
		}
	}
	return said, nil
}

func partHealth(problem string) api.PartHealth {
	if problem != "" {
		return api.PartHealth{State: api.Failing, Error: problem}
	}
	return api.PartHealth{State: api.OK}
}
