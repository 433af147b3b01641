package daemon

import (
	"context"
	"log/slog"
	"slices"

	"github.com/watcherd/watcherd/internal/api"
	"github.com/watcherd/watcherd/internal/config"
	"github.com/watcherd/watcherd/internal/engine"
	"github.com/watcherd/watcherd/model"
)

// matcherCheck warns, once in a term, of the matchers that fit nothing.
type matcherCheck struct {
	survey *config.Survey
	logger *slog.Logger
	listed chan []*model.Resource
	// done is used only on the core's goroutine.
	done bool
}

func newMatcherCheck(c config.Config, scopes []string, logger *slog.Logger) *matcherCheck {
	survey := c.NewSurvey()
	for _, scope := range scopes {
		survey.SeeScope(scope)
	}
	return &matcherCheck{survey: survey, logger: logger, listed: make(chan []*model.Resource, 1), done: !survey.Needed()}
}

// offer runs on the core's goroutine, and so only hands the resources over. It
// waits for every source, since a matcher may be meant for one that is down.
func (m *matcherCheck) offer(e *engine.Engine, sources *health) {
	if !m.done && !slices.ContainsFunc(sources.report(), func(s api.SourceHealth) bool { return s.State != api.OK || s.Error != "" }) {
		m.done = true
		m.listed <- e.Resources()
	}
}

func (m *matcherCheck) run(ctx context.Context) {
	select {
	case <-ctx.Done():
	case resources := <-m.listed:
		for _, r := range resources {
			m.survey.See(r)
		}
		WarnUnmatched(m.logger, m.survey)
		m.survey = nil // It holds a value of each resource.
	}
}

// WarnUnmatched logs what a survey has found.
func WarnUnmatched(logger *slog.Logger, survey *config.Survey) {
	for _, u := range survey.Unmatched() {
		logger.Warn("a matcher fits nothing that is watched", "where", u.Where, "problem", u.Problem)
	}
}
