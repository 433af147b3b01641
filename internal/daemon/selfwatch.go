package daemon

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"time"

	"github.com/watcherd/watcherd/internal/api"
	"github.com/watcherd/watcherd/model"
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

// stuck leaves out a destination whose only failure was a message that has been dropped.
func stuck(to api.DestinationHealth) bool { return to.State == api.Failing && to.Waiting > 0 }

// watchDestinations tells the engine of each destination's outages, which it turns into blind spots.
func (t *term) watchDestinations(ctx context.Context) {
	told := map[string]string{}
	every(ctx, destinationsInterval, func() {
		destinations, err := t.destinationHealth(ctx)
		if err != nil {
			return
		}
		for _, to := range destinations {
			o := model.Observation{Scope: destinationScope(to.Name), Destination: true, Synced: !stuck(to)}
			if stuck(to) {
				o.Unreadable = to.Error
			}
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

// beat calls the dead-man switch while watcherd could tell somebody of a fault:
// it leads, its engine turns, its store takes writes and some destination works.
func (t *term) beat(ctx context.Context) {
	if t.Config.Heartbeat.URL == "" {
		return
	}
	failing := false
	every(ctx, t.Config.Heartbeat.Interval, func() {
		if t.core.Observe(ctx, model.Observation{}) != nil || t.storeDown.Load() {
			return
		}
		destinations, err := t.destinationHealth(ctx)
		if err != nil || len(destinations) > 0 && len(slices.DeleteFunc(destinations, stuck)) == 0 {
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
	if withAddress, ok := errors.AsType[*url.Error](err); ok {
		return withAddress.Err
	} else if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode >= http.StatusMultipleChoices {
		return fmt.Errorf("the answer was HTTP %d", response.StatusCode)
	}
	return nil
}
