package daemon

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/watcherd/watcherd/internal/engine"
	"github.com/watcherd/watcherd/model"
)

// mostPerCommit bounds how many waiting observations share one transaction.
const mostPerCommit = 256

var errStopped = errors.New("watcherd is stopping")

// core is the one goroutine that owns the engine. It is the sources' [model.Sink].
type core struct {
	engine *engine.Engine
	commit func(context.Context, model.Batch) error
	// committed is told of what is safely stored.
	committed func([]model.Observation, model.Batch)
	now       func() time.Time
	logger    *slog.Logger

	requests chan request
	stopped  chan struct{}
}

type request struct {
	observation model.Observation
	stored      chan struct{}
}

// Observe implements [model.Sink]. There is no queue: while the store is slow
// or down, the sources wait, and what they have not read stays with its provider.
func (c *core) Observe(ctx context.Context, o model.Observation) error {
	r := request{observation: o, stored: make(chan struct{})}
	select {
	case c.requests <- r:
	case <-c.stopped:
		return errStopped
	case <-ctx.Done():
		return ctx.Err()
	}
	select {
	case <-r.stored:
		return nil
	case <-c.stopped:
		return errStopped
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (c *core) run(ctx context.Context) error {
	defer close(c.stopped)
	timer := time.NewTimer(0)
	defer timer.Stop()
	for {
		var requests []request
		select {
		case <-ctx.Done():
			return nil
		case <-timer.C:
		case r := <-c.requests:
			requests = c.gather(r)
		}
		if err := c.step(ctx, requests); err != nil && ctx.Err() == nil {
			return err
		}
		wait := time.Minute
		if due, ok := c.engine.NextDue(); ok {
			wait = min(wait, due.Sub(c.now()))
		}
		timer.Reset(wait)
	}
}

func (c *core) gather(first request) []request {
	requests := []request{first}
	for len(requests) < mostPerCommit {
		select {
		case r := <-c.requests:
			requests = append(requests, r)
		default:
			return requests
		}
	}
	return requests
}

func (c *core) step(ctx context.Context, requests []request) error {
	observations := make([]model.Observation, len(requests))
	for i, r := range requests {
		observations[i] = r.observation
	}
	c.engine.Observe(c.now(), observations...)
	batch, err := c.engine.Drain()
	if err != nil {
		return err
	}
	if err := c.store(ctx, batch); err != nil {
		return err
	}
	c.committed(observations, batch)
	for _, r := range requests {
		close(r.stored)
	}
	return nil
}

// store tries for as long as the daemon runs: the engine has moved on, so a
// batch that was dropped would be a transition lost.
func (c *core) store(ctx context.Context, batch model.Batch) error {
	if batch.Empty() {
		return nil
	}
	pause := backoff.NewExponentialBackOff()
	pause.MaxInterval = 10 * time.Second
	for failures := 0; ; failures++ {
		err := c.commit(ctx, batch)
		switch {
		case ctx.Err() != nil && err != nil:
			return err
		case err == nil && failures > 0:
			c.logger.Info("the store works again")
			return nil
		case err == nil:
			return nil
		case failures == 0:
			c.logger.Error("cannot write to the store; watching is paused until it works again", "error", err)
		}
		select {
		case <-time.After(pause.NextBackOff()):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}
