package kubernetes

import (
	"maps"
	"strings"
)

// anyName stands for every kind of a group, or for every group, as in [model.Observation.Unlisted].
const anyName = "*"

// doubtUndiscovered sets aside the kinds that discovery has never been able to name. They
// would count as absent, and the findings that were stored before a restart would resolve.
func (c *customFeeds) doubtUndiscovered(failure error) {
	if c.served.kinds == nil {
		c.doubtGroup(anyName, failure)
		return
	}
	if !c.answered {
		c.answered = true
		unread := maps.Clone(c.served.stale)
		for _, f := range c.feeds {
			delete(unread, f.kind.Group())
		}
		for group := range unread {
			// Metrics are often stale, and cannot be watched.
			if !strings.HasSuffix(group, "metrics.k8s.io") {
				c.doubtGroup(group, errStaleGroup)
			}
		}
	}
	for group, key := range c.doubted {
		if !c.served.stale[group] && c.state.caughtUp() {
			delete(c.doubted, group)
			c.state.notInstalled(key)
		}
	}
}

func (c *customFeeds) doubtGroup(group string, cause error) {
	k := kind{c.state.declare(group+"/v1", anyName, anyName, false)}
	if k.Kind != nil && (group == anyName || !c.options.skips(k)) {
		c.doubted[group] = k.Key()
		c.state.withhold(k, withheld, cause)
	}
}

// caughtUp reports whether every kind that was found has been listed or set aside.
func (s *state) caughtUp() (all bool) {
	s.update(func() { all = len(s.awaited) == 0 })
	return all
}
