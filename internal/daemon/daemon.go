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
	"fmt"
	"log/slog"
	"net"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/watcherd/watcherd/internal/api"
	"github.com/watcherd/watcherd/internal/config"
	"github.com/watcherd/watcherd/internal/providers"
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
	// Told, if set, gets each transition once it is stored. It must not block, and nor must Logger or Recorder.
	Told func(model.Transition)
	// Skipped counts what each output has left unwritten, by the output's name.
	Skipped map[string]func() int
	// Recorder, if set, gets a timeline of what the sources see.
	Recorder model.Recorder
}

// forSources returns the options of the daemon's sources. The store may be nil for sources that will not be run.
func (o Options) forSources(checkpoints *store.Store) providers.Options {
	return providers.Options{Config: o.Config, Logger: o.Logger, Checkpoints: checkpoints, Recorder: o.Recorder, Now: o.Now}
}

// daemon is the parts that live data and the demo share.
type daemon struct {
	Options
	metrics      *metrics
	store        *store.Store
	destinations destinations
	// probed are sources that are asked, on any replica, and never run. A term has its own.
	probed providers.Sources
	// dispatcher is nil while another replica leads.
	dispatcher atomic.Pointer[notify.Dispatcher]
	// inspector is nil while this replica has no engine.
	inspector atomic.Pointer[inspector]
	counts    counts
	// reported gets a value when a deployment report is left in the inbox.
	reported       chan struct{}
	sourceHealth   *health
	storeHealth    storeHealth
	commitFailedAt atomic.Pointer[time.Time]
	progress       *progress
	attempts       attempts
	committed      api.Broadcast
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
	d.sourceHealth = newHealth(d.Logger, d.metrics, d.Now)
	d.storeHealth.logger = options.Logger
	d.progress = newProgress(options.Config.Lease, options.Now)
	d.metrics.watchOutbox(d.store.Backlogs)
	d.metrics.watchRestores(d.store.RolloutStats, d.Now)
	d.metrics.watchFindings(d.store.Firing)
	// A counter that starts at zero shows its first increase.
	for _, outcome := range []model.Outcome{model.OutcomeWorked, model.OutcomeFailed, model.OutcomeRolledBack, model.OutcomeSuperseded} {
		d.metrics.rollouts.WithLabelValues(string(outcome))
	}
	for _, to := range d.destinations.all {
		d.countSetAside(to.Name, reasonRefused, 0)
		d.countSetAside(to.Name, reasonOverflow, 0)
	}
	dispatcher, err := d.newDispatcher(d.store)
	d.dispatcher.Store(dispatcher)
	return d, err
}

func (d *daemon) newDispatcher(outbox *store.Store) (*notify.Dispatcher, error) {
	return notify.New(notify.Options{
		Store: outbox, Destinations: d.destinations.all, Routes: d.destinations.routes, Windows: d.destinations.windows,
		Logger: d.Logger,
		OnAttempt: func(a notify.Attempt) {
			d.attempted(a)
			if a.Outcome == notify.BadPayload {
				// A stop waits for this, as for a commit. The store bounds the wait.
				d.listRefused(context.Background(), outbox, a)
			}
		},
	})
}

// wake tells the dispatcher that the outbox may have grown. A leader on another replica polls for that.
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
	sources, err := providers.Open(options.forSources(nil))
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
	if d.probed = sources; len(sources) == 0 {
		d.Logger.Warn("the configuration names no source, so nothing is watched")
	}
	return d.run(ctx, listener, sources.Scopes())
}

func (d *daemon) run(ctx context.Context, listener net.Listener, scopes []string) (err error) {
	var ops net.Listener
	if d.Config.OpsListen != "" {
		if ops, err = new(net.ListenConfig).Listen(ctx, "tcp", d.Config.OpsListen); err != nil {
			return fmt.Errorf("ops_listen: %w", err)
		}
		d.Logger.Info("serving probes and metrics", "ops_listen", ops.Addr().String())
	}
	d.sourceHealth.begin(scopes, nil)
	d.metrics.watchSources(d.sourceHealth)
	d.metrics.watchSelf(&d.storeHealth, d.progress)
	d.metrics.watchSkipped(d.Skipped)
	d.dispatcher.Store(nil)

	group, ctx := errgroup.WithContext(ctx)
	handler := d.handler(ctx, d.postReport)
	group.Go(func() error { return d.serve(ctx, listener, handler, d.Config.API.TLS) })
	if ops != nil {
		group.Go(func() error { return d.serve(ctx, ops, onlyOps(handler), nil) })
	}
	runAll(ctx, group, d.serveButtons, d.campaign, d.checkStore, d.scanStore, d.watchEngine)
	d.Logger.Info("started", "version", d.Version, "listen", listener.Addr().String(), "store", store.Describe(string(d.Config.Store)))
	return group.Wait()
}

// announce passes on what has just been stored. It ends each of the engine's steps, empty ones too.
func (d *daemon) announce(batch model.Batch) {
	d.progress.stepped()
	d.metrics.countRollouts(batch.Outcomes)
	if len(batch.Transitions)+len(batch.Outcomes) > 0 {
		d.wake()
		d.committed.Notify()
	}
	for _, t := range batch.Transitions {
		d.metrics.transitions.WithLabelValues(string(t.Event), t.Finding.Detector).Inc()
		if t.Event == model.EventFiring {
			d.metrics.timeToDetect.Observe(t.Time.Sub(t.Finding.Since).Seconds())
		}
		if d.Told != nil {
			d.Told(t)
		}
	}
}
