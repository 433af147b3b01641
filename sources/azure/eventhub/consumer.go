// Package eventhub reads Azure's activity log from an event hub.
//
// It has authority over the checkpoints of one consumer group, of which it
// must be the only reader, and over whether the hub counts as readable.
// Delivery is at least once: a checkpoint moves only after its records are handled.
//
// Every failure has one remedy. The connection, the SDK's Processor and all the
// partition readers are dropped, and after a pause new ones start from the stored
// checkpoints. That covers an error from the hub, the store or the handler, a
// partition taken by another reader, and the failures that the SDK keeps quiet
// about, which are found by asking the hub how far its partitions reach.
//
// A malformed message is handed over as a reject, and its partition moves on.
// So are events that expired unread, and checkpoints that the hub no longer
// knows, after which reading goes on from the oldest event kept.
package eventhub

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/sources/azure/activitylog"
	"github.com/watcherd/watcherd/sources/internal/publish"
)

// Consumer reads one hub.
type Consumer struct {
	options  Options
	progress progress
}

// New checks the options. It does not connect.
func New(options Options) (*Consumer, error) {
	if err := options.complete(); err != nil {
		return nil, fmt.Errorf("event hub: %w", err)
	}
	c := &Consumer{options: options}
	c.options.Logger = options.Logger.With("scope", c.Scope())
	return c, nil
}

// Scope is "eventhub://HOST/NAME".
func (c *Consumer) Scope() string {
	return strings.ToLower("eventhub://" + c.options.Namespace + "/" + c.options.Name)
}

// Lag returns, by partition, how many events the hub held at the last probe
// that have not been handled. It may be called at any time.
func (c *Consumer) Lag() map[string]int64 { return c.progress.lag() }

// Run reads until ctx ends, and then returns nil. It tells sink whether its
// scope is readable. It gives handle each batch, one call at a time and in
// order within a partition; a batch that handle fails is read again.
// Run may be called again once it has returned.
func (c *Consumer) Run(ctx context.Context, sink model.Sink, handle func(context.Context, []activitylog.Record, []model.Reject) error) error {
	r := &run{
		Consumer:  c,
		sink:      sink,
		publisher: publish.New(publish.Options{Scope: c.Scope(), Recorder: c.options.Recorder, Source: "azure-activity", Name: c.Scope()}),
		handle:    handle,
		source:    c.Scope() + "/" + strings.ToLower(c.options.ConsumerGroup),
		from:      c.options.Now().Add(-c.options.Lookback),
		delay:     backoff.NewExponentialBackOff(),
	}
	r.delay.InitialInterval, r.delay.MaxInterval = c.options.RetryDelay, 30*c.options.RetryDelay
	defer c.progress.reset(nil)
	for {
		err := r.runSession(ctx)
		if ctx.Err() != nil {
			return nil
		}
		r.failed(ctx, err)
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(r.delay.NextBackOff()):
		}
	}
}

// run is what lasts from one connection to the next.
type run struct {
	*Consumer
	sink      model.Sink
	publisher *publish.Publisher
	handle    func(context.Context, []activitylog.Record, []model.Reject) error
	handling  sync.Mutex
	// source is the key of the checkpoints.
	source string
	// from is where a partition with no checkpoint starts. It is fixed, because
	// the SDK's default, the latest event, skips whatever arrives during a reconnect.
	from  time.Time
	delay *backoff.ExponentialBackOff
	// failures counts the sessions that have failed since the hub last worked.
	failures int
}

func (r *run) deliver(ctx context.Context, records []activitylog.Record, rejects []model.Reject) error {
	if len(records)+len(rejects) == 0 {
		return nil
	}
	r.handling.Lock()
	defer r.handling.Unlock()
	if err := ctx.Err(); err != nil {
		return err
	}
	if err := r.handle(ctx, records, rejects); err != nil {
		return fmt.Errorf("handling records: %w", err)
	}
	return nil
}

// failed reports an outage, unless this is the first failure of a hub that was
// working: the service drops connections whenever it moves a partition.
func (r *run) failed(ctx context.Context, err error) {
	reason := describe(err)
	if reason != r.publisher.Failure() {
		r.options.Logger.Warn("reconnecting to the event hub", "error", reason)
	}
	if r.failures++; r.failures > 1 || !r.publisher.Readable() {
		r.publisher.SetFailure(reason)
		_ = r.publisher.Send(ctx, r.sink) // It fails only when the daemon stops, which also ends ctx.
	}
}

// working reports that every partition is being read.
func (r *run) working(ctx context.Context) error {
	r.failures = 0
	r.delay.Reset()
	if !r.publisher.Readable() {
		r.options.Logger.Info("reading the event hub")
	}
	r.publisher.Listed()
	return r.publisher.Send(ctx, r.sink)
}
