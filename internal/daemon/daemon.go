// Package daemon wires sources, engine, store, destinations and API together.
//
// Live data, a replay and the demo differ only in who feeds the translators and
// which clock runs. A source or destination that is down stops nothing else. If
// the store is down the sources wait, and nothing is sent or checkpointed that
// was not stored.
package daemon

import (
	"context"
	"fmt"
	"log/slog"
	"net"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/watcherd/watcherd/internal/api"
	"github.com/watcherd/watcherd/internal/config"
	"github.com/watcherd/watcherd/internal/engine"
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
	dispatcher   *notify.Dispatcher
	attempts     attempts
	committed    api.Bell
}

func open(ctx context.Context, options Options) (_ *daemon, err error) {
	d := &daemon{Options: options, metrics: newMetrics()}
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
	d.dispatcher, err = notify.New(notify.Options{
		Store: d.store, Destinations: d.destinations.all, Routes: d.destinations.routes, Windows: d.destinations.windows, Logger: options.Logger,
		OnAttempt: d.attempted,
	})
	return d, err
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
	// Sources come first, so that a mistake in one leaves no store behind.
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
	if err := sources.addEventHub(d); err != nil {
		return err
	}
	return d.run(ctx, sources, listener)
}

func (d *daemon) run(ctx context.Context, sources *sources, listener net.Listener) error {
	if len(sources.scopes) == 0 {
		d.Logger.Warn("the configuration names no source, so nothing is watched")
	}
	health := newHealth(sources.scopes, d.Logger, d.metrics, d.Now)
	core, err := d.newCore(ctx, sources.scopes, health)
	if err != nil {
		return err
	}
	sweep, err := d.Config.Schedules.Sweep.Parse()
	if err != nil {
		return fmt.Errorf("schedules.sweep %w", err)
	}
	retention, err := d.Config.Schedules.Retention.Parse()
	if err != nil {
		return fmt.Errorf("schedules.retention %w", err)
	}

	group, ctx := errgroup.WithContext(ctx)
	background := func(job func()) { group.Go(func() error { job(); return nil }) }
	group.Go(func() error { return core.run(ctx) })
	group.Go(func() error {
		return d.serve(ctx, listener, health, sources.reportTo(core, d.Recorder))
	})
	for _, run := range sources.runs {
		group.Go(func() error {
			if err := run(ctx, core); ctx.Err() == nil {
				return err
			}
			return nil
		})
	}
	background(func() { d.dispatch(ctx) })
	background(func() { runOnSchedule(ctx, sweep, d.Now, sources.sweep) })
	background(func() { runOnSchedule(ctx, retention, d.Now, func() { d.prune(ctx) }) })
	d.Logger.Info("started", "version", d.Version, "listen", listener.Addr().String(), "store", d.Config.Store)
	return group.Wait()
}

func (d *daemon) newCore(ctx context.Context, scopes []string, health *health) (*core, error) {
	snapshot, err := d.store.Snapshot(ctx, d.Now().Add(-d.Config.Graces.Event))
	if err != nil {
		return nil, err
	}
	e, err := engine.Restore(d.Config.Engine(), snapshot)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", d.Config.Store, err)
	}
	e.KeepScopes(d.Now(), scopes)
	return &core{
		engine: e, commit: d.store.Commit, now: d.Now, logger: d.Logger,
		requests: make(chan request), stopped: make(chan struct{}),
		committed: func(observations []model.Observation, batch model.Batch) {
			d.announce(batch)
			for _, o := range observations {
				health.note(o)
			}
		},
	}, nil
}

// announce passes on what has just been stored.
func (d *daemon) announce(batch model.Batch) {
	if len(batch.Transitions) > 0 {
		d.dispatcher.Wake()
		d.committed.Ring()
	}
	for _, t := range batch.Transitions {
		d.metrics.transitions.WithLabelValues(string(t.Event), t.Finding.Detector).Inc()
		if d.Told == nil {
			continue
		}
		if err := d.Told(t); err != nil {
			d.Logger.Warn("cannot print a finding", "error", err)
		}
	}
}

func (d *daemon) prune(ctx context.Context) {
	if err := d.store.Prune(ctx, d.Now().Add(-d.Config.Retention)); err != nil && ctx.Err() == nil {
		d.Logger.Warn("cannot delete old findings", "error", err)
	}
}
