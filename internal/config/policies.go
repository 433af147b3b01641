package config

import (
	"fmt"

	"github.com/watcherd/watcherd/internal/engine"
	"github.com/watcherd/watcherd/model"
)

func (c Config) checkPolicies(r *report) {
	// first holds the position of each matcher, by its words.
	first := map[string]int{}
	for i, p := range c.Policies {
		key := fmt.Sprintf("policies[%d]", i)
		r.policy(key, p)
		for _, words := range []string{"", p.Match.String()} {
			if earlier, ok := first[words]; ok {
				r.add(key, fmt.Sprintf("would never apply: only the first policy that matches does, and policies[%d] matches all that this one does", earlier))
				break
			}
		}
		if _, ok := first[p.Match.String()]; !ok {
			first[p.Match.String()] = i
		}
	}
}

func (r *report) policy(key string, p engine.Policy) {
	r.matcher(key+".match", p.Match)
	criteria := p.Match.Criteria()
	for _, c := range criteria {
		if c.Key == "incident" {
			r.add(keyOf(key+".match", c), "can never fit: a policy is chosen before a finding has an incident")
		}
	}
	r.oneOf(key+".max_severity", string(p.MaxSeverity), string(model.Critical), string(model.Warning), string(model.Info))
	const forAll = "cannot differ between policies; set it under the top-level graces"
	if p.Graces.Together != 0 {
		r.add(key+".graces.together", forAll)
	}
	if p.Graces.Event != 0 {
		r.add(key+".graces.event", forAll)
	}
	switch adjusts := p.MaxSeverity != "" || p.Graces != (engine.Graces{}); {
	case !p.Ignore && !adjusts:
		r.add(key, "does nothing: give max_severity, graces or ignore: true. To exempt findings from later policies, give max_severity: critical")
	case p.Ignore && adjusts:
		r.add(key+".ignore", "leaves no finding for max_severity or graces to act on")
	case p.Ignore && len(criteria) == 0:
		r.add(key+".ignore", "needs a match, or no fault would be told")
	}
}
