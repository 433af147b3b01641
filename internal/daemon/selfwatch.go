package daemon

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/watcherd/watcherd/internal/api"
	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/notify"
	"github.com/watcherd/watcherd/util/redact"
)

const (
	destinationsInterval = time.Second
	heartbeatTimeout     = 10 * time.Second
)

func destinationScope(name string) string { return "destination://" + name }

func (d *daemon) destinationScopes() (scopes []string) {
	for _, to := range d.destinations.all {
		scopes = append(scopes, destinationScope(to.Name))
	}
	return scopes
}

// watchDestinations bounds each destination's outbox, and tells the engine of its outages, which become blind spots.
func (t *term) watchDestinations(ctx context.Context) {
	told, outboxes := map[string]string{}, notify.Outboxes(t.destinations.all)
	every(ctx, destinationsInterval, func() {
		destinations, err := t.destinationStates(ctx)
		if err != nil {
			return
		}
		for i, to := range destinations {
			t.boundOutbox(ctx, t.store, outboxes[i], to.Waiting, outboxLimit)
			o := model.Observation{Scope: destinationScope(to.Name), Destination: true, Synced: to.outage() == "", Unreadable: to.outage()}
			untried := to.State == api.Unknown && to.Waiting > 0
			if last, known := told[to.Name]; untried || known && last == o.Unreadable {
				continue
			}
			if t.core.Observe(ctx, o) == nil {
				told[to.Name] = o.Unreadable
			}
		}
	})
}

// sendHeartbeats calls the dead-man switch while watcherd could tell somebody of a fault:
// it leads, its engine runs, its store works and some destination works.
func (t *term) sendHeartbeats(ctx context.Context) {
	if t.Config.Heartbeat.URL == "" {
		return
	}
	failing := false
	every(ctx, t.Config.Heartbeat.Interval, func() {
		if t.core.Observe(ctx, model.Observation{}) != nil || !t.storeHealth.up() {
			return
		}
		destinations, err := t.destinationStates(ctx)
		works := func(to destinationState) bool {
			return to.outage() == "" && !strings.HasSuffix(to.Name, rolloutsSuffix)
		}
		if err != nil || len(destinations) > 0 && !slices.ContainsFunc(destinations, works) {
			return
		}
		err = ping(ctx, string(t.Config.Heartbeat.URL))
		if err != nil && !failing && ctx.Err() == nil {
			t.Logger.Warn("cannot send the heartbeat", "error", err)
		}
		failing = err != nil
	})
}

// ping keeps the address out of its error, since the address is the secret.
func ping(ctx context.Context, address string) error {
	ctx, cancel := context.WithTimeout(ctx, heartbeatTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return errors.New("heartbeat.url is not a URL")
	}
	response, err := new(http.Client).Do(request)
	if err != nil {
		return redact.RequestError(err)
	}
	defer response.Body.Close()
	if response.StatusCode >= http.StatusMultipleChoices {
		return fmt.Errorf("the answer was HTTP %d", response.StatusCode)
	}
	return nil
}
