package notify

import (
	"context"
	"slices"
	"time"

	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/notify/internal/news"
)

// uncoverer is a store that records a [model.Coverage]. Only the dispatcher knows
// the routes, so it tells the store which findings have a new destination.
type uncoverer interface {
	Uncover(ctx context.Context, incident string, findings []model.Finding, from func(model.Coverage) bool) error
}

// uncover takes this destination's findings out of the silences and
// acknowledgements that were made before it was part of the incident, and reports whether there were any.
func (l *lane) uncover(ctx context.Context, a model.Alert, members, own []model.Finding, silences []model.Silence, heard bool) (bool, error) {
	store, ok := l.Store.(uncoverer)
	if !ok {
		return false, nil
	}
	var coverages []model.Coverage
	for _, claim := range a.Claims {
		coverages = append(coverages, claim.Coverage)
	}
	for _, s := range silences {
		if coverage, ok := s.Coverage[a.Incident.ID]; ok && s.Expires.After(time.Now()) {
			coverages = append(coverages, coverage)
		}
	}
	unaware := func(c model.Coverage) bool { return !heard || !l.wasPartOf(c, members) }
	var newcomers []model.Finding
	for _, c := range coverages {
		if !unaware(c) {
			continue
		}
		newcomers = append(newcomers, slices.DeleteFunc(slices.Clone(own), func(f model.Finding) bool {
			return !news.Alerts(f) || !c.Covers(f) || c.Knew(f)
		})...)
	}
	if len(newcomers) == 0 {
		return false, nil
	}
	return true, store.Uncover(ctx, a.Incident.ID, newcomers, unaware)
}

// wasPartOf reports whether one of the faults that were answered for was then routed here.
func (l *lane) wasPartOf(c model.Coverage, members []model.Finding) bool {
	return slices.ContainsFunc(members, func(f model.Finding) bool {
		f.Severity = c.Resources[f.Resource]
		return f.Severity.Rank() > model.Info.Rank() && l.router.reaches(l.to, f)
	})
}
