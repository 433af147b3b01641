package web

import (
	"context"
	"slices"
	"time"

	"github.com/watcherd/watcherd/model"
)

// period is a stretch of time that the chart can show.
type period struct {
	Name, Words string
	// From and Middle label the axis.
	From, Middle string
	step         time.Duration
	steps        int
}

func (p period) length() time.Duration { return time.Duration(p.steps) * p.step }

func periods() []period {
	return []period{
		{"1h", "hour", "1 h ago", "30 min ago", 2 * time.Minute, 30},
		{"24h", "24 hours", "24 h ago", "12 h ago", time.Hour, 24},
		{"7d", "7 days", "7 days ago", "", 6 * time.Hour, 28},
	}
}

// chart is stacked bars. Lengths are in percent, so that it fits any width without script.
type chart struct {
	period
	Periods     []period
	Bars        []bar
	Total, Peak int
}

type bar struct {
	model.FiredCount
	X, Width float64
	Blocks   []block
}

type block struct {
	Severity  model.Severity
	Y, Height float64
}

// chart draws the named period, or else the shortest that holds the whole of the last day's findings.
func (s site) chart(ctx context.Context, name string) (chart, error) {
	all := periods()
	if i := slices.IndexFunc(all, func(p period) bool { return p.Name == name }); i >= 0 {
		return s.chartOf(ctx, all[i])
	}
	day, err := s.chartOf(ctx, all[1])
	if err != nil || day.Total == 0 {
		return day, err
	}
	hour, err := s.chartOf(ctx, all[0])
	if hour.Total == day.Total {
		return hour, err
	}
	return day, err
}

func (s site) chartOf(ctx context.Context, p period) (chart, error) {
	start := s.Now().Truncate(p.step).Add(-time.Duration(p.steps-1) * p.step)
	counts, err := s.Store.Fired(ctx, start, p.step)
	if err != nil {
		return chart{}, err
	}
	c := chart{period: p, Periods: periods(), Bars: make([]bar, p.steps)}
	slot := 100 / float64(p.steps)
	for i := range c.Bars {
		c.Bars[i] = bar{FiredCount: model.FiredCount{Start: start.Add(time.Duration(i) * p.step)}, X: (float64(i) + 0.12) * slot, Width: 0.76 * slot}
	}
	for _, count := range counts {
		if i := int(count.Start.Sub(start) / p.step); i < p.steps {
			total := count.Critical + count.Warning + count.Info
			c.Bars[i].FiredCount, c.Total, c.Peak = count, c.Total+total, max(c.Peak, total)
		}
	}
	for i := range c.Bars {
		// One finding in a quiet day should not look like a storm.
		c.Bars[i].stack(max(c.Peak, 4))
	}
	return c, nil
}

func (b *bar) stack(full int) {
	top := 100.0
	add := func(severity model.Severity, n int) {
		if n > 0 {
			// A storm must not shrink a single finding to nothing.
			height := min(max(100*float64(n)/float64(full), 3), top)
			top -= height
			b.Blocks = append(b.Blocks, block{severity, top, height})
		}
	}
	add(model.Critical, b.Critical)
	add(model.Warning, b.Warning)
	add(model.Info, b.Info)
}
