// Package convention judges a Kubernetes object of any kind by the habits that controllers share.
package convention

import (
	"cmp"
	"slices"
	"time"

	"github.com/watcherd/watcherd/sources/internal/rules"
)

// Verdict is a rule's, with what only the convention finds out.
type Verdict struct {
	rules.Verdict
	// Since is when the state began, if the status says.
	Since time.Time
	// Step rises as the object gets further.
	Step int64
	// Finished is set for a run that has ended, such as a backup, and that nothing will mend.
	Finished bool
}

// Overruled returns a rule's verdict, with the convention's reason where the rule gives none.
func (v Verdict) Overruled(ruled rules.Verdict) Verdict {
	ruled.Code, ruled.Message = cmp.Or(ruled.Code, v.Code), cmp.Or(ruled.Message, v.Message)
	v.Verdict = ruled
	return v
}

func plain(outcome rules.Outcome) Verdict { return Verdict{Verdict: rules.Verdict{Outcome: outcome}} }

func explained(outcome rules.Outcome, code, fact, detail string) Verdict {
	if detail != "" {
		fact += ": " + detail
	}
	return Verdict{Verdict: rules.Verdict{Outcome: outcome, Code: code, Message: fact}}
}

// Judge returns an undecided verdict if the object's status says nothing that it understands.
func Judge(object rules.Value) Verdict {
	status := object.Get("status")
	conditions := conditionsIn(status)
	v := Verdict{}
	for _, key := range []string{"suspend", "paused"} {
		if object.Get("spec", key).Text() == "true" {
			v.Outcome, v.Deliberate = rules.Current, "suspended"
			return v
		}
	}
	for _, c := range conditions {
		if outcome := c.outcome(); outcome > v.Outcome {
			v = c.verdict(outcome)
		}
	}
	if rules.Behind(object, status) {
		return explained(rules.InProgress, "SpecNotObserved", "its controller has not acted on its latest spec", "")
	}
	if slices.ContainsFunc(conditions, func(c condition) bool { return c.positive() && c.isTrue }) {
		v.Step++
	}
	return v
}
