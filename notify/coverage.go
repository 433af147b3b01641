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
	Uncover(ctx context.Context, incident string, leftOut func(c model.Coverage, silence bool) []model.Finding) error
}

// uncover takes this destination's findings out of the silences and
// acknowledgements that were made before it was part of the incident, and reports whether there were any.
func (l *lane) uncover(ctx context.Context, a model.Alert, members, own []model.Finding, silences []model.Silence, heard bool) (bool, error) {
	store, ok := l.Store.(uncoverer)
	if !ok {
		return false, nil
	}
	byOtherMatchers := slices.DeleteFunc(holding(silences), func(s model.Silence) bool { return s.Coverage != nil })
	leftOut := func(c model.Coverage, silence bool) []model.Finding {
		if heard && l.wasPartOf(c, members) {
			return nil
		}
		// Another team's silence must not overtake this one's first message.
		overtaken := silence && !heard && len(own) < len(members)
		return slices.DeleteFunc(slices.Clone(own), func(f model.Finding) bool {
			return !news.Alerts(f) || !c.Covers(f) || c.Knew(f) && (!overtaken || model.Silencing(byOtherMatchers, f) != nil)
		})
	}
	inClaim := func(claim model.Claim) bool { return len(leftOut(claim.Coverage, false)) > 0 }
	inSilence := func(s model.Silence) bool {
		c, limited := s.Coverage[a.Incident.ID]
		return limited && s.Expires.After(time.Now()) && len(leftOut(c, true)) > 0
	}
	if !slices.ContainsFunc(a.Claims, inClaim) && !slices.ContainsFunc(silences, inSilence) {
		return false, nil
	}
	return true, store.Uncover(ctx, a.Incident.ID, leftOut)
}

// wasPartOf reports whether one of the faults that were answered for was then routed here.
func (l *lane) wasPartOf(c model.Coverage, members []model.Finding) bool {
	return slices.ContainsFunc(members, func(f model.Finding) bool {
		f.Severity = c.Resources[f.Resource]
		return f.Severity.Rank() > model.Info.Rank() && l.router.reaches(l.to, f)
	})
}
