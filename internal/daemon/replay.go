package daemon

import (
	"context"
	"log/slog"
	"time"

	"github.com/watcherd/watcherd/internal/config"
	"github.com/watcherd/watcherd/internal/engine"
	"github.com/watcherd/watcherd/internal/providers"
	"github.com/watcherd/watcherd/internal/snapshot"
	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/sources/timeline"
)

// ReplayOptions configure [Replay].
type ReplayOptions struct {
	// Config gives the graces, policies, filters and cluster names. No source or destination in it is used.
	Config config.Config
	// Settle is how long the clock runs on after the last line.
	Settle time.Duration
	// Output gets the engine's output, in order.
	Output func(model.Batch) error
	// Observed, if set, gets each observation that the engine does.
	Observed func(time.Time, model.Observation)
	// Logger, if set, is warned of unknown keys in the timelines.
	Logger *slog.Logger

	demo bool
	// ended, if set, gets the engine after the last step.
	ended func(*engine.Engine)
}

// Replay runs timelines through the translators and the engine, on a virtual clock.
func Replay(ctx context.Context, files []timeline.File, options ReplayOptions) error {
	engineOptions := options.Config.Engine()
	engineOptions.Demo = options.demo
	e := engine.New(engineOptions)
	drain := func() error {
		batch, err := e.Drain()
		if err != nil || batch.Empty() {
			return err
		}
		return options.Output(batch)
	}
	end, err := timeline.Play(ctx, files, timeline.Options{
		Translator: providers.Translators(options.Config),
		Logger:     options.Logger,
		Respell:    snapshot.Respell,
		Observe: func(now time.Time, seen []model.Observation) error {
			e.Observe(now, seen...)
			for _, o := range seen {
				if options.Observed != nil {
					options.Observed(now, o)
				}
			}
			return drain()
		},
	})
	if err != nil {
		return err
	}
	e.Advance(end.Add(options.Settle))
	if options.ended != nil {
		options.ended(e)
	}
	return drain()
}
