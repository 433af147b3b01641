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

// lister makes the lists for digests and reminders.
type lister struct{ *reader }

// digestSince counts an incident as resolved once this destination's part has ended, even if it goes on elsewhere.
func (l lister) digestSince(ctx context.Context, from time.Time) (model.Digest, error) {
	digest := model.Digest{From: from}
	// Store is released, so what came later is optional.
	type withRollouts interface {
		RolloutStats(ctx context.Context, since time.Time) (model.RolloutStats, error)
	}
	if store, ok := l.store.(withRollouts); ok && l.router.reaches(l.to, model.Finding{}) {
		var err error
		if digest.Rollouts, err = store.RolloutStats(ctx, from); err != nil {
			return digest, err
		}
	}
	notified, err := l.notifiedSince(ctx)
	if err != nil {
		return digest, err
	}
	open, err := l.openAlerts(ctx, notified, model.Info)
	if err != nil {
		return digest, err
	}
	ended, err := l.store.EndedAlerts(ctx, from, model.MaxLimit)
	if err != nil {
		return digest, err
	}
	all, err := l.narrowAll(ctx, slices.Concat(open, ended), notified)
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

// unanswered returns the criticals that were sent by toldBy, and are neither acknowledged nor silenced.
func (l lister) unanswered(ctx context.Context, toldBy time.Time) ([]model.Alert, error) {
	notified, err := l.notifiedSince(ctx)
	maps.DeleteFunc(notified, func(_ string, since time.Time) bool { return since.After(toldBy) })
	if err != nil || len(notified) == 0 {
		return nil, err
	}
	open, err := l.openAlerts(ctx, notified, model.Critical)
	if err != nil {
		return nil, err
	}
	open, err = l.narrowAll(ctx, slices.DeleteFunc(open, func(a model.Alert) bool {
		_, due := notified[a.Incident.ID]
		return !due || a.Incident.Severity != model.Critical
	}), notified)
	return slices.DeleteFunc(open, func(a model.Alert) bool {
		return news.PhaseOf(a) != news.Firing || a.Incident.Severity != model.Critical || isHandled(a)
	}), err
}

// notifiedSince returns the open incidents that the destination was notified of, and when.
func (l lister) notifiedSince(ctx context.Context) (map[string]time.Time, error) {
	notified := map[string]time.Time{}
	for _, s := range l.storms.all {
		for _, m := range s.Members {
			if m.Open() {
				notified[m.Incident] = s.Began
			}
		}
	}
	told, err := l.store.Told(ctx, l.to.Name)
	for _, t := range told {
		notified[t.Incident] = later(notified[t.Incident], t.Since)
	}
	return notified, err
}

// openAlerts returns the open alerts. The store cuts its list, so another team's flood could hide this
// one's alerts. If the cut may have dropped any of severity least or worse, the notified ones are read singly.
func (l lister) openAlerts(ctx context.Context, notified map[string]time.Time, least model.Severity) ([]model.Alert, error) {
	open, err := l.store.OpenAlerts(ctx, model.MaxLimit)
	if err != nil || len(open) < model.MaxLimit || open[len(open)-1].Incident.Severity.Rank() < least.Rank() {
		return open, err
	}
	missing := maps.Clone(notified)
	for _, a := range open {
		delete(missing, a.Incident.ID)
	}
	for _, incident := range slices.Sorted(maps.Keys(missing))[:min(len(missing), model.MaxLimit)] {
		a, err := l.store.Alert(ctx, incident)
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
func (l lister) narrowAll(ctx context.Context, alerts []model.Alert, notified map[string]time.Time) (kept []model.Alert, err error) {
	silences, err := l.store.Silences(ctx, time.Now())
	if err != nil {
		return nil, err
	}
	silences = active(silences)
	for _, a := range alerts {
		_, known := notified[a.Incident.ID]
		members, own, err := l.findings(ctx, a, known)
		if err != nil {
			return nil, err
		}
		if len(own) > 0 {
			kept = append(kept, l.narrow(a, members, own, silences))
		}
	}
	return kept, nil
}
