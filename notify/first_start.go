package notify

import (
	"context"
	"slices"
	"time"

	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/notify/internal/news"
)

// firstStartSpan is how long a first start's summary takes new members. It outlasts the longest default grace.
const firstStartSpan = 4 * time.Hour

func isPreexisting(a model.Alert) bool {
	return !slices.ContainsFunc(news.Findings(a), func(f model.Finding) bool { return !f.Preexisting })
}

// summarizePreexisting puts alerts from before the first start in one summary, however far apart
// they fire. They pass the gatherer by, so that they neither delay a fresh alert nor draw it into a storm.
func (p *pipeline) summarizePreexisting(ctx context.Context, all []announcement) time.Duration {
	if len(all) == 0 {
		return idleInterval
	}
	if wait := p.gatherer.Wait - time.Since(all[0].delivery.Queued).Abs(); wait > 0 {
		return wait
	}
	base := newStorm(all[0])
	base.Preexisting = true
	for _, s := range p.storms.all {
		if s.Preexisting && s.Ended.IsZero() && time.Since(s.Began) < firstStartSpan {
			base = s
		}
	}
	if p.storms.addTo(ctx, base, all) {
		p.alerts.markSummarized(all)
	}
	return 0
}
