package notify

import (
	"context"
	"slices"
	"time"

	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/notify/internal/news"
)

// uncoverer is a store that can take findings out of a [model.Coverage]. It is
// apart from [Store] because that interface is released, and cannot gain a method.
type uncoverer interface {
	Uncover(ctx context.Context, incident string, leftOut func(c model.Coverage, silence bool) []model.Finding) error
}

// uncover takes this destination's findings out of any silence or acknowledgement that was made
// before the incident reached it, since another team made that. It reports whether it changed any.
func (r *reader) uncover(ctx context.Context, a model.Alert, members, own []model.Finding, silences []model.Silence, notified bool) (bool, error) {
	store, ok := r.store.(uncoverer)
	if !ok {
		return false, nil
	}
	byOtherMatchers := slices.DeleteFunc(active(silences), func(s model.Silence) bool { return s.Coverage != nil })
	leftOut := func(c model.Coverage, silence bool) []model.Finding {
		if notified && r.wasPartOf(c, members) {
			return nil
		}
		// Another team may have silenced the incident before this one got its first message.
		overtaken := silence && !notified && len(own) < len(members)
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

// wasPartOf reports whether any finding that the coverage lists was routed here, at the severity that it had then.
func (r *reader) wasPartOf(c model.Coverage, members []model.Finding) bool {
	return slices.ContainsFunc(members, func(f model.Finding) bool {
		f.Severity = c.Resources[f.Resource]
		return f.Severity.Rank() > model.Info.Rank() && r.router.reaches(r.to, f)
	})
}
