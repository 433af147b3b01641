package notify

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/watcherd/watcherd/model"
)

// windowLead is how early a window is stored, so that it is active from its first moment.
const windowLead = time.Minute

// Schedule gives the first of its times after a moment, or the zero time. A parsed cron expression is one.
type Schedule interface {
	Next(after time.Time) time.Time
}

// Window is recurring maintenance. Each occurrence is stored as a silence, so
// it can be listed and ended early like any other.
type Window struct {
	Name     string
	Schedule Schedule
	Duration time.Duration
	// Match is every finding if left out.
	Match model.Matcher
}

func (w Window) occurrence(start time.Time) model.Silence {
	if len(w.Match.Words()) == 0 {
		w.Match.Resource = "*"
	}
	return model.Silence{
		ID: fmt.Sprintf("%s-%d", w.Name, start.Unix()), Matchers: w.Match,
		Author: "watcherd", Reason: "maintenance window " + w.Name, Starts: start, Expires: start.Add(w.Duration),
	}
}

// silenceScheduler stores maintenance windows, and has the store start and end silences on time.
type silenceScheduler struct {
	Options
	wake chan struct{}
	// stored holds the start of each window's latest stored occurrence.
	stored  map[string]time.Time
	failing bool
}

// advance does what is due, and returns how soon to do so again.
func (s *silenceScheduler) advance(ctx context.Context) time.Duration {
	windowErr := s.storeWindows(ctx)
	next, err := s.Store.AdvanceSilences(ctx)
	err = errors.Join(err, windowErr)
	if err != nil && !s.failing && ctx.Err() == nil {
		s.Logger.Error("cannot start or end silences; will try again", "error", err)
	}
	if s.failing = err != nil; s.failing {
		return s.MinBackoff
	}
	if next.IsZero() {
		return idleInterval
	}
	return min(time.Until(next), idleInterval)
}

func (s *silenceScheduler) storeWindows(ctx context.Context) error {
	now := time.Now().UTC()
	for _, w := range s.Windows {
		for {
			start := w.Schedule.Next(later(s.stored[w.Name], now.Add(-w.Duration)))
			if start.IsZero() || start.After(now.Add(windowLead)) {
				break
			}
			if _, err := s.Store.AddSilence(ctx, w.occurrence(start)); err != nil {
				return fmt.Errorf("maintenance window %s: %w", w.Name, err)
			}
			s.stored[w.Name] = start.UTC()
		}
	}
	return nil
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}
