package config

import (
	"cmp"
	"time"

	"github.com/watcherd/watcherd/detectors"
	"github.com/watcherd/watcherd/sources/azure/translate"
	"github.com/watcherd/watcherd/util/armid"
)

// polling returns how often a resource is read, given its id and its scope's. Kubernetes
// is watched and not polled, so it keeps the zero value.
func (c Config) polling() func(scope, id string) detectors.Polling {
	var azure Azure
	if c.Sources.Azure != nil {
		azure = *c.Sources.Azure
	}
	// An activity record prompts a read too, so no write waits much longer than its record does.
	longest := time.Hour + azure.ActivityInterval
	sweep := c.Schedules.Sweep.longestGap(longest)
	children := min(cmp.Or(azure.ChildrenInterval, 5*time.Minute), longest)

	intervals := map[string]time.Duration{}
	for _, account := range c.Sources.AWS {
		intervals["aws://"+account.Account] = account.Interval
	}
	if atlas := c.Sources.Atlas; atlas != nil {
		for _, project := range atlas.Projects {
			intervals["atlas://"+project] = atlas.Interval
		}
	}

	types := translate.NewCatalog()
	return func(scope, id string) detectors.Polling {
		if !armid.Is(scope) {
			return detectors.Polling{Interval: intervals[scope]}
		}
		// A sweep shows only top-level resources, with the children that are inside their bodies.
		if at, ok := translate.ParseID(id); ok && types.Kind(at) != nil && types.Kind(types.Fetched(at)) != types.Kind(at.Root()) {
			return detectors.Polling{Interval: max(sweep, children), Children: children}
		}
		return detectors.Polling{Interval: sweep, Children: children}
	}
}

// longestGap is the longest time between two runs, up to a limit. It is zero if the schedule is not valid.
func (s Schedule) longestGap(limit time.Duration) (gap time.Duration) {
	schedule, err := s.Parse()
	if err != nil {
		return 0
	}
	// This many runs cover a whole day of the densest cron expression.
	const runs = 24*60 + 1
	last := schedule.Next(time.Date(2024, 1, 1, 0, 0, 0, 0, time.UTC))
	for i := 0; i < runs && gap < limit; i++ {
		next := schedule.Next(last)
		gap, last = max(gap, next.Sub(last)), next
	}
	return min(gap, limit)
}
