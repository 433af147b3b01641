// Package notify delivers what waits in the store's outbox.
//
// A sender makes one attempt and classifies its failure; the [Dispatcher] alone
// decides when to try again. Each destination has its own lane, so none waits
// for another. Machines get every transition in order, and a failure holds
// back those behind it. People get the present state of their own findings in
// each incident. There a failure holds back that incident only, unless it is a
// rate limit or needs an operator.
//
// A delivery for people passes through a row of stages: see pipeline.round in
// lane.go. Routes, silences and storms apply when a delivery is sent, not when
// it is queued. Silences affect people only, and whoever was told of a fault is
// told of its end.
//
// A delivery leaves the outbox once it is sent, or when its payload can never
// be. A crash between a request and its record repeats that one request. While
// the store is down a lane waits, and sends nothing more.
package notify

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/watcherd/watcherd/model"
)

// Store is what the dispatcher needs of the store.
type Store interface {
	Deliveries(ctx context.Context, to model.Destination, after int64, limit int) ([]model.Delivery, error)
	Delivered(ctx context.Context, d model.Delivery) error
	Receipt(ctx context.Context, destination, incident string) (model.Receipt, error)
	SaveReceipt(ctx context.Context, destination, incident string, receipt model.Receipt) error
	Told(ctx context.Context, destination string) ([]model.Told, error)

	Alert(ctx context.Context, incident string) (model.Alert, error)
	Members(ctx context.Context, incident string) ([]model.Finding, error)
	OpenAlerts(ctx context.Context, limit int) ([]model.Alert, error)
	EndedAlerts(ctx context.Context, after time.Time, limit int) ([]model.Alert, error)
	Earlier(ctx context.Context, finding string, position int64) ([]model.Transition, error)

	Silences(ctx context.Context, expiringAfter time.Time) ([]model.Silence, error)
	AddSilence(ctx context.Context, s model.Silence) (model.Silence, error)
	AdvanceSilences(ctx context.Context) (next time.Time, err error)

	Storms(ctx context.Context, destination string) ([]model.Storm, error)
	SaveStorm(ctx context.Context, destination string, s model.Storm) error
	LastRun(ctx context.Context, job string) (time.Time, error)
	SaveRun(ctx context.Context, job string, at time.Time) error
}

// Options configure a [Dispatcher].
type Options struct {
	// Store must have been opened with the [Outboxes] of Destinations.
	Store        Store
	Destinations []Destination
	Routes       []Route
	Windows      []Window
	// Logger is told of failures, recoveries, drops and tags that name no destination. Default: none.
	Logger *slog.Logger
	// OnAttempt is called after each request, from the destination's own goroutine. The lane waits for it.
	OnAttempt func(Attempt)
	// MinBackoff and MaxBackoff bound the wait after a failure. Defaults 1 s and
	// 30 s. A larger maximum spares a failing destination, and notices its recovery later.
	MinBackoff, MaxBackoff time.Duration
}

const (
	// shutdownGrace lets a request in flight end and be recorded, so that a restart does not repeat it.
	shutdownGrace = 5 * time.Second
	drainInterval = 50 * time.Millisecond
)

// Dispatcher empties the outbox.
type Dispatcher struct {
	lanes    []*lane
	silences *silenceScheduler
}

// New checks the options. Nothing is sent until [Dispatcher.Run].
func New(o Options) (*Dispatcher, error) {
	o.Logger = cmp.Or(o.Logger, slog.New(slog.DiscardHandler))
	o.MinBackoff = cmp.Or(o.MinBackoff, time.Second)
	o.MaxBackoff = max(cmp.Or(o.MaxBackoff, 30*time.Second), o.MinBackoff)
	if o.OnAttempt == nil {
		o.OnAttempt = func(Attempt) {}
	}
	d := &Dispatcher{silences: &silenceScheduler{Options: o, wake: make(chan struct{}, 1), stored: map[string]time.Time{}}}
	router := &router{destinations: o.Destinations, routes: o.Routes, log: o.Logger, unknown: map[string]bool{}}
	for _, to := range o.Destinations {
		if findings := to.Transitions != nil || to.Alerts != nil; findings == (to.Rollouts != nil) || to.Transitions != nil && to.Alerts != nil {
			return nil, fmt.Errorf("destination %q needs exactly one sender", to.Name)
		}
		if (to.Summaries == nil || to.Alerts == nil) && (to.Gathering.Wait > 0 || to.Digest != nil || to.RemindAfter > 0) {
			return nil, fmt.Errorf("destination %q cannot send summaries", to.Name)
		}
		if slices.ContainsFunc(d.lanes, func(l *lane) bool { return l.to.Name == to.Name }) {
			return nil, fmt.Errorf("two destinations are named %q", to.Name)
		}
		d.lanes = append(d.lanes, newLane(o, to, router))
	}
	for _, route := range o.Routes {
		for _, name := range route.To {
			if !slices.ContainsFunc(d.lanes, func(l *lane) bool { return l.to.Name == name }) {
				return nil, fmt.Errorf("a route names %q, which is no destination", name)
			}
		}
	}
	return d, nil
}

func newLane(o Options, to Destination, router *router) *lane {
	to.Gathering.Threshold, to.Gathering.Calm = cmp.Or(to.Gathering.Threshold, 10), cmp.Or(to.Gathering.Calm, time.Minute)
	log := o.Logger.With("destination", to.Name)
	delays := backoff.ExponentialBackOff{InitialInterval: o.MinBackoff, MaxInterval: o.MaxBackoff, Multiplier: 2, RandomizationFactor: 0.2}
	delays.Reset()
	requests := &requester{to: to, log: log, onAttempt: o.OnAttempt, outage: delays, holds: holds{delays, map[string]*hold{}}}
	return &lane{to: to, store: o.Store, router: router, requests: requests, log: log, wake: make(chan struct{}, 1)}
}

// Run delivers until ctx ends, and then gives requests in flight 5 s to finish.
// Keep the store and the senders open until it returns.
func (d *Dispatcher) Run(ctx context.Context) {
	finishing, abandon := context.WithCancel(context.WithoutCancel(ctx))
	defer abandon()
	// A maintenance window that is under way must be stored before anything is sent.
	wait := d.silences.advance(ctx)
	var lanes sync.WaitGroup
	for _, l := range d.lanes {
		lanes.Go(func() { l.run(ctx, finishing) })
	}
	for waitFor(ctx, d.silences.wake, wait) {
		wait = d.silences.advance(ctx)
		d.wakeLanes()
	}
	defer time.AfterFunc(shutdownGrace, abandon).Stop()
	lanes.Wait()
}

// Wake says that the outbox may have grown, or a silence been added. It never blocks.
func (d *Dispatcher) Wake() {
	signal(d.silences.wake)
	d.wakeLanes()
}

func (d *Dispatcher) wakeLanes() {
	for _, l := range d.lanes {
		signal(l.wake)
	}
}

func signal(wake chan<- struct{}) {
	select {
	case wake <- struct{}{}:
	default:
	}
}

// waitFor waits for a signal or a time. It reports false if ctx has ended.
func waitFor(ctx context.Context, wake <-chan struct{}, wait time.Duration) bool {
	select {
	case <-wake:
	case <-time.After(wait):
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}

// sleep reports false if ctx has ended.
func sleep(ctx context.Context, wait time.Duration) bool {
	return ctx.Err() == nil && (wait <= 0 || waitFor(ctx, nil, wait))
}

// Drain waits, beside [Dispatcher.Run], until the outbox is empty. If ctx ends
// first, the error names a destination that is behind, and why.
func (d *Dispatcher) Drain(ctx context.Context) error {
	d.Wake()
	for _, l := range d.lanes {
		for {
			waiting, err := l.store.Deliveries(ctx, l.to.outbox(), 0, 1)
			if err == nil && len(waiting) == 0 {
				break
			}
			if err != nil && ctx.Err() == nil {
				return err
			}
			if sleep(ctx, drainInterval) {
				continue
			}
			if failure := l.requests.lastFailure.Load(); failure != nil {
				return fmt.Errorf("%s has undelivered messages (%s): %w", l.to.Name, *failure, ctx.Err())
			}
			return fmt.Errorf("%s has undelivered messages: %w", l.to.Name, ctx.Err())
		}
	}
	return nil
}
