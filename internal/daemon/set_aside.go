package daemon

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/notify"
	"github.com/watcherd/watcherd/store"
)

const (
	// outboxLimit bounds what waits for one destination. A storm of 5,000 faults, each
	// with a workload and a Service that fire and resolve, is 20,000 transitions.
	outboxLimit = 100_000
	idsPerLine  = 100
)

// The reasons for setting a message aside, as a metric's label.
const (
	reasonRefused  = "refused"
	reasonOverflow = "overflow"
)

// listRefused lists a message that can never be sent. The dispatcher
// waits for this call, so the message is listed before it leaves the outbox.
func (d *daemon) listRefused(ctx context.Context, outbox *store.Store, a notify.Attempt) {
	d.countSetAside(a.Destination, reasonRefused, 1)
	if err := outbox.ListSetAside(ctx, a.Destination, a.Subject, "refused: "+a.Err.Error()); err != nil {
		d.Logger.Error("cannot list a message that was set aside", "destination", a.Destination, "subject", a.Subject, "error", err)
	}
}

// boundOutbox sets aside the oldest of what waits for a destination, down to the limit.
func (d *daemon) boundOutbox(ctx context.Context, outbox *store.Store, to model.Destination, waiting, limit int) {
	for waiting > limit {
		subjects, err := outbox.SetAsideOldest(ctx, to, waiting-limit, fmt.Sprintf("the outbox held over %d messages", limit))
		if err != nil || len(subjects) == 0 {
			// The store's check reports a store that fails, and the next look tries again.
			return
		}
		waiting -= len(subjects)
		d.countSetAside(to.Name, reasonOverflow, len(subjects))
		for ids := range slices.Chunk(subjects, idsPerLine) {
			d.Logger.Error("the outbox is full; set aside its oldest messages", "destination", to.Name, "limit", limit, "subjects", strings.Join(ids, ","))
		}
	}
}

func (d *daemon) countSetAside(destination, reason string, count int) {
	d.metrics.setAside.WithLabelValues(destination, reason).Add(float64(count))
	d.attempts.update(destination, func(s *destinationState) { s.SetAside += count })
}
