package notify

import (
	"context"
	"iter"
	"log/slog"

	"github.com/cenkalti/backoff/v5"

	"github.com/watcherd/watcherd/model"
)

const pageSize = 100

// queue reads one destination's outbox and records what was sent. It retries
// each call until the store works, since going on would lose or repeat a message.
type queue struct {
	store   Store
	to      model.Destination
	log     *slog.Logger
	backoff backoff.ExponentialBackOff
	// finishing lets a write go on for a while at shutdown.
	finishing context.Context
}

// all yields the waiting deliveries in order, until ctx ends.
func (q *queue) all(ctx context.Context) iter.Seq[model.Delivery] {
	return func(yield func(model.Delivery) bool) {
		for after, more := int64(0), true; more; {
			page := q.page(ctx, after, pageSize)
			for _, d := range page {
				if ctx.Err() != nil || !yield(d) {
					return
				}
				after = d.Position
			}
			more = len(page) == pageSize
		}
	}
}

// page is empty if ctx ends first.
func (q *queue) page(ctx context.Context, after int64, limit int) (page []model.Delivery) {
	q.retry(ctx, func(ctx context.Context) (err error) {
		page, err = q.store.Deliveries(ctx, q.to, after, limit)
		return err
	})
	return page
}

func (q *queue) finish(d model.Delivery) {
	q.retry(q.finishing, func(ctx context.Context) error { return q.store.Delivered(ctx, d) })
}

func (q *queue) saveReceipt(incident string, r model.Receipt) bool {
	return q.retry(q.finishing, func(ctx context.Context) error { return q.store.SaveReceipt(ctx, q.to.Name, incident, r) })
}

// saveStorm stores a storm if it has changed.
func (q *queue) saveStorm(s *storm) bool {
	if s.unsaved {
		s.unsaved = !q.retry(q.finishing, func(ctx context.Context) error { return q.store.SaveStorm(ctx, q.to.Name, s.Storm) })
	}
	return !s.unsaved
}

// retry repeats a call to the store until it works. It reports false if ctx ended first.
func (q *queue) retry(ctx context.Context, call func(context.Context) error) bool {
	delays := q.backoff
	for first := true; ; first = false {
		err := call(ctx)
		if err == nil {
			return true
		}
		if first && ctx.Err() == nil {
			q.log.Error("the store failed; deliveries wait for it", "error", err)
		}
		if !sleep(ctx, delays.NextBackOff()) {
			return false
		}
	}
}
