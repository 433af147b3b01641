package notify

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/notify/internal/news"
)

// digestSince lists as resolved an incident that goes on elsewhere, once this destination's part has ended.
func (l *lane) digestSince(ctx context.Context, from time.Time) (model.Digest, error) {
	digest := model.Digest{From: from}
	heard, err := l.heardSince(ctx)
	if err != nil {
		return digest, err
	}
	open, err := l.openAlerts(ctx, heard, model.Info)
	if err != nil {
		return digest, err
	}
	ended, err := l.Store.EndedAlerts(ctx, from, model.MaxLimit)
	if err != nil {
		return digest, err
	}
	all, err := l.narrowAll(ctx, slices.Concat(open, ended), heard)
	for _, a := range all {
		switch phase := news.PhaseOf(a); {
		case phase == news.Firing && len(digest.Open) < model.MaxLimit:
			digest.Open = append(digest.Open, a)
		case phase == news.Resolved && a.Incident.ResolvedAt.After(from) && len(digest.Resolved) < model.MaxLimit:
			digest.Resolved = append(digest.Resolved, a)
		}
	}
	slices.SortStableFunc(digest.Open, func(a, b model.Alert) int { return b.Incident.Severity.Rank() - a.Incident.Severity.Rank() })
	return digest, err
}

// unanswered returns the criticals that were told by a moment, and are neither acknowledged nor silenced.
func (l *lane) unanswered(ctx context.Context, toldBy time.Time) ([]model.Alert, error) {
	heard, err := l.heardSince(ctx)
	maps.DeleteFunc(heard, func(_ string, since time.Time) bool { return since.After(toldBy) })
	if err != nil || len(heard) == 0 {
		return nil, err
	}
	open, err := l.openAlerts(ctx, heard, model.Critical)
	if err != nil {
		return nil, err
	}
	open, err = l.narrowAll(ctx, slices.DeleteFunc(open, func(a model.Alert) bool {
		_, due := heard[a.Incident.ID]
		return !due || a.Incident.Severity != model.Critical
	}), heard)
	return slices.DeleteFunc(open, func(a model.Alert) bool {
		return news.PhaseOf(a) != news.Firing || a.Incident.Severity != model.Critical || isHandled(a)
	}), err
}

// heardSince returns the open incidents that the destination has heard of, and since when.
func (l *lane) heardSince(ctx context.Context) (map[string]time.Time, error) {
	heard := map[string]time.Time{}
	for _, s := range l.storms {
		for _, m := range s.Members {
			if m.Open() {
				heard[m.Incident] = s.Began
			}
		}
	}
	told, err := l.Store.Told(ctx, l.to.Name)
	for _, t := range told {
		heard[t.Incident] = later(heard[t.Incident], t.Since)
	}
	return heard, err
}

// openAlerts returns the store's list, which is cut. Where that may have lost one
// of at least a severity, it adds those that were heard of, so that another team's flood hides none.
func (l *lane) openAlerts(ctx context.Context, heard map[string]time.Time, least model.Severity) ([]model.Alert, error) {
	open, err := l.Store.OpenAlerts(ctx, model.MaxLimit)
	if err != nil || len(open) < model.MaxLimit || open[len(open)-1].Incident.Severity.Rank() < least.Rank() {
		return open, err
	}
	missing := maps.Clone(heard)
	for _, a := range open {
		delete(missing, a.Incident.ID)
	}
	for _, incident := range slices.Sorted(maps.Keys(missing))[:min(len(missing), model.MaxLimit)] {
		a, err := l.Store.Alert(ctx, incident)
		if errors.Is(err, model.ErrNotFound) {
			continue
		} else if err != nil {
			return nil, err
		}
		if a.Incident.ResolvedAt.IsZero() {
			open = append(open, a)
		}
	}
	return open, nil
}

// narrowAll leaves out the alerts that have no finding of this destination's.
func (l *lane) narrowAll(ctx context.Context, alerts []model.Alert, heard map[string]time.Time) (kept []model.Alert, err error) {
	silences, err := l.Store.Silences(ctx, time.Now())
	if err != nil {
		return nil, err
	}
	silences = holding(silences)
	for _, a := range alerts {
		members, err := l.members(ctx, a)
		if err != nil {
			return nil, err
		}
		_, known := heard[a.Incident.ID]
		own, err := l.own(ctx, members, known)
		if err != nil {
			return nil, err
		}
		if len(own) > 0 {
			kept = append(kept, l.narrow(a, members, own, silences))
		}
	}
	return kept, nil
}
