package engine

import (
	"cmp"
	"slices"
	"time"

	"github.com/watcherd/watcherd/detectors"
	"github.com/watcherd/watcherd/model"
)

const ignoredByPolicy = "ignored by a policy"

// Policy is what the owner of some resources wants done about their faults.
type Policy struct {
	// Match sees a finding with the severity that its detector gave it.
	Match model.Matcher
	// Ignore takes a matching fault for no fault.
	Ignore bool
	// MaxSeverity caps the severity, unless it is empty.
	MaxSeverity model.Severity
	// Graces replace the engine's, where they are not zero. Together and Event are the engine's alone.
	Graces Graces
}

// completed returns the policies with every grace filled in, and then one that matches all.
func completed(policies []Policy, base Graces) []Policy {
	policies = append(slices.Clone(policies), Policy{})
	for i := range policies {
		own := policies[i].Graces
		policies[i].Graces = Graces{
			Definite: cmp.Or(own.Definite, base.Definite), Stalled: cmp.Or(own.Stalled, base.Stalled),
			Approval: cmp.Or(own.Approval, base.Approval), Unreadable: cmp.Or(own.Unreadable, base.Unreadable),
			Recovery: cmp.Or(own.Recovery, base.Recovery), Recurrence: cmp.Or(own.Recurrence, base.Recurrence),
			Flapping: cmp.Or(own.Flapping, base.Flapping), Together: base.Together, Event: base.Event,
		}
	}
	return policies
}

func (e *Engine) policyFor(f model.Finding) *Policy {
	f.Installation = e.options.Installation
	return &e.policies[slices.IndexFunc(e.policies, func(p Policy) bool { return p.Match.Matches(f) })]
}

// policyOf returns the policy for a faulty verdict.
func (e *Engine) policyOf(r *model.Resource, detector string, verdict detectors.Verdict) *Policy {
	return e.policyFor(placed(model.Finding{Detector: detector, Resource: r.ID, Severity: verdict.Severity, Cause: verdict.Cause}, r))
}

// ignore ends a fault that a policy has come to ignore. One that keeps swinging between
// an ignored cause and another stays open, or each swing would be announced.
func (e *Engine) ignore(t *track) {
	told := detectors.Verdict{Severity: t.Finding.Severity, Cause: t.Finding.Cause}
	switch {
	case !t.keepsReturning() || e.policyOf(t.subject.resource, t.Finding.Detector, told).Ignore:
		e.abandon(t, "it is "+ignoredByPolicy)
	case t.HealthySince.IsZero():
		e.hear(t, "", detectors.Verdict{Health: detectors.Unknown})
	default:
		t.hearHealth(e.now, false)
	}
}

func (p *Policy) capped(severity model.Severity) model.Severity {
	if p.MaxSeverity != "" && severity.Rank() > p.MaxSeverity.Rank() {
		return p.MaxSeverity
	}
	return severity
}

// memorySpan is the longest that any policy needs an ended fault to be remembered.
func (e *Engine) memorySpan() (span time.Duration) {
	for _, p := range e.policies {
		span = max(span, p.Graces.Recurrence, p.Graces.Flapping)
	}
	return span
}
