package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"

	"github.com/watcherd/watcherd/internal/config"
	"github.com/watcherd/watcherd/internal/providers"
	"github.com/watcherd/watcherd/model"
)

// probeMatchers lists the sources once, if a matcher or filter names resources.
func probeMatchers(ctx context.Context, c config.Config) []model.Check {
	survey := c.NewSurvey()
	if !survey.Needed() {
		return nil
	}
	check := model.Check{Subject: "configuration", What: "matchers"}
	if err := listOnce(ctx, c, survey); err != nil {
		return []model.Check{check.Warned("they were not compared with what is watched: "+err.Error(), "")}
	}
	var checks []model.Check
	for _, u := range survey.Unmatched() {
		checks = append(checks, check.Warned(u.String(), ""))
	}
	if checks == nil {
		return []model.Check{check.Passed("each fits something")}
	}
	return checks
}

var errListed = errors.New("every source is listed")

func listOnce(ctx context.Context, c config.Config, survey *config.Survey) error {
	// Each source's own probe says all that it would log.
	sources, err := providers.Open(providers.Options{Config: c, Logger: slog.New(slog.DiscardHandler)})
	if err != nil {
		return err
	}
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	err = sources.Run(ctx, &listing{survey: survey, awaited: sources.Scopes(), stop: stop})
	if cause := context.Cause(ctx); !errors.Is(cause, errListed) {
		return cmp.Or(cause, err, errors.New("there is no source"))
	}
	return nil
}

// listing is a [model.Sink] that stops the sources once all are listed, or one cannot be.
type listing struct {
	mu      sync.Mutex
	survey  *config.Survey
	awaited []string
	stop    context.CancelCauseFunc
}

func (l *listing) Observe(_ context.Context, o model.Observation) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.survey.SeeAll(o)
	switch i := slices.Index(l.awaited, o.Scope); {
	case i < 0:
	case o.Unreadable != "":
		l.stop(fmt.Errorf("%s cannot be read", o.Scope))
	case o.Synced:
		if l.awaited = slices.Delete(l.awaited, i, i+1); len(l.awaited) == 0 {
			l.stop(errListed)
		}
	}
	return nil
}
