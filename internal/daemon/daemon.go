// Package daemon wires sources, engine, store, destinations and API together.
//
// Live data, a replay and the demo differ only in who feeds the translators and
// which clock runs. Every replica serves the API and Slack's buttons; the one
// that holds the store's lease also runs the sources, the engine and the
// dispatcher, for as long as its term lasts. A source or destination that is
// down stops nothing else. If the store is down the sources wait, and nothing is
// sent or checkpointed that was not stored.
package daemon

import (
	"context"
	"log/slog"
	"net"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/watcherd/watcherd/internal/api"
	"github.com/watcherd/watcherd/internal/config"
	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/notify"
	"github.com/watcherd/watcherd/store"
)

// Options configure [Run].
type Options struct {
	Config  config.Config
	Version string
	Logger  *slog.Logger
	Now     func() time.Time
	// Told, if set, gets each transition once it is stored.
	Told func(model.Transition) error
	// Recorder, if set, gets a timeline of what the sources see.
	Recorder model.Recorder
}

// daemon is the parts that live data and the demo share.
type daemon struct {
	Options
	metrics      *metrics
	store        *store.Store
	destinations destinations
	// dispatcher is nil while another replica leads.
	dispatcher atomic.Pointer[notify.Dispatcher]
	// reported is nudged when a deployment report is left in the inbox.
	reported  chan struct{}
	storeDown atomic.Bool
	attempts  attempts
	committed api.Bell
}

func open(ctx context.Context, options Options) (_ *daemon, err error) {
	d := &daemon{Options: options, metrics: newMetrics(), reported: make(chan struct{}, 1)}
	defer func() {
		if err != nil {
			d.close()
		}
	}()
	if d.destinations, err = newDestinations(options); err != nil {
		return nil, err
	}
	d.store, err = store.Open(ctx, store.Options{
		Path: string(options.Config.Store), Installation: options.Config.Installation,
		Destinations: notify.Outboxes(d.destinations.all), Now: options.Now,
	})
	if err != nil {
		return nil, err
	}
	d.metrics.watchOutbox(d.store.Backlogs)
	dispatcher, err := d.newDispatcher(d.store)
	d.dispatcher.Store(dispatcher)
	return d, err
}

func (d *daemon) newDispatcher(outbox *store.Store) (*notify.Dispatcher, error) {
	return notify.New(notify.Options{
		Store: outbox, Destinations: d.destinations.all, Routes: d.destinations.routes, Windows: d.destinations.windows,
		Logger: d.Logger, OnAttempt: d.attempted,
	})
}

// wake says that the outbox may have grown. A leader elsewhere finds out by looking.
func (d *daemon) wake() {
	if dispatcher := d.dispatcher.Load(); dispatcher != nil {
		dispatcher.Wake()
	}
}

func (d *daemon) close() {
	d.destinations.close()
	if d.store == nil {
		return
	}
	if err := d.store.Close(); err != nil {
		d.Logger.Error("closing the store", "error", err)
	}
}

// Run watches until ctx ends. An error means that it could not start, or not go on.
func Run(ctx context.Context, options Options) error {
	// Each term makes its own sources. These show a mistake at once, before a store is left behind.
	sources, err := newSources(options)
	if err != nil {
		return err
	}
	listener, err := listen(ctx, options.Config.Listen)
	if err != nil {
		return err
	}
	defer listener.Close()
	d, err := open(ctx, options)
	if err != nil {
		return err
	}
	defer d.close()
	if err := sources.addEventHub(options, d.store); err != nil {
		return err
	}
	if len(sources.scopes) == 0 {
		d.Logger.Warn("the configuration names no source, so nothing is watched")
	}
	return d.run(ctx, listener, sources.scopes)
}

func (d *daemon) run(ctx context.Context, listener net.Listener, scopes []string) error {
	ops, err := d.listenForOps(ctx)
	if err != nil {
		return err
	}
	health := newHealth(scopes, d.Logger, d.metrics, d.Now)
	d.metrics.watchSources(health)
	d.metrics.watchStore(&d.storeDown)
	d.dispatcher.Store(nil)

	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return d.serve(ctx, listener, health, d.postReport) })
	group.Go(func() error { return d.serveOps(ctx, ops, health) })
	group.Go(func() error { d.serveButtons(ctx); return nil })
	group.Go(func() error { d.campaign(ctx, health); return nil })
	d.Logger.Info("started", "version", d.Version, "listen", listener.Addr().String(), "store", store.Describe(string(d.Config.Store)))
	return group.Wait()
}

// announce passes on what has just been stored.
func (d *daemon) announce(batch model.Batch) {
	if len(batch.Transitions) > 0 {
		d.wake()
		d.committed.Ring()
	}
	for _, t := range batch.Transitions {
		d.metrics.transitions.WithLabelValues(string(t.Event), t.Finding.Detector).Inc()
		if t.Event == model.EventFiring {
			d.metrics.timeToDetect.Observe(t.Time.Sub(t.Finding.Since).Seconds())
		}
		if d.Told == nil {
			continue
		}
		if err := d.Told(t); err != nil {
			d.Logger.Warn("cannot print a finding", "error", err)
		}
	}
}
