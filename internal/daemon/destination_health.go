package daemon

import (
	"cmp"
	"context"
	"sync"

	"github.com/watcherd/watcherd/internal/api"
	"github.com/watcherd/watcherd/notify"
)

// refusalsInARow is how many refused messages show that the fault is the destination's, and not theirs.
const refusalsInARow = 3

// destinationState is what a destination's requests have shown since the start.
type destinationState struct {
	api.DestinationHealth
	// refusals counts the messages that it has refused for good since it last took one.
	refusals int
}

// outage says why a destination is getting nothing, or is empty. One refused
// message is no outage if the destination has taken others.
func (s destinationState) outage() string {
	switch {
	case s.refusals >= refusalsInARow, s.refusals > 0 && s.LastSent.IsZero():
		return "it takes no message, and those that it refuses are set aside: " + s.Error
	case s.State == api.Failing && s.Waiting > 0:
		return s.Error
	}
	return ""
}

// attempts holds each destination's state. Its zero value is ready for use.
type attempts struct {
	mu     sync.Mutex
	states map[string]destinationState
}

func (a *attempts) update(destination string, change func(*destinationState)) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.states == nil {
		a.states = map[string]destinationState{}
	}
	state := a.states[destination]
	change(&state)
	a.states[destination] = state
}

// attempted is the dispatcher's OnAttempt.
func (d *daemon) attempted(a notify.Attempt) {
	d.metrics.deliveries.WithLabelValues(a.Destination, string(a.Outcome)).Inc()
	d.attempts.update(a.Destination, func(s *destinationState) {
		if a.Err == nil {
			s.State, s.Error, s.LastSent, s.refusals = api.OK, "", d.Now().UTC(), 0
			return
		}
		s.State, s.Error = api.Failing, a.Err.Error()
		if a.Outcome == notify.BadPayload {
			s.refusals++
		}
	})
}

func (d *daemon) destinationStates(ctx context.Context) ([]destinationState, error) {
	backlogs, err := d.store.Backlogs(ctx)
	d.attempts.mu.Lock()
	defer d.attempts.mu.Unlock()
	var states []destinationState
	for _, backlog := range backlogs {
		s := d.attempts.states[backlog.Destination]
		s.Name, s.State, s.Waiting = backlog.Destination, cmp.Or(s.State, api.Unknown), backlog.Depth
		if backlog.Depth > 0 {
			s.WaitingFrom = d.Now().Add(-backlog.Age).UTC()
		}
		states = append(states, s)
	}
	return states, err
}
