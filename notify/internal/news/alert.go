package news

import (
	"cmp"
	"slices"

	"github.com/watcherd/watcherd/model"
)

// Phase is where an alert is in its life.
type Phase string

// The phases. They are stored.
const (
	Firing   Phase = "firing"
	Resolved Phase = "resolved"
	// Merged is an alert whose fault goes on in another incident.
	Merged Phase = "merged"
)

// PhaseOf returns an alert's phase. A fault that turned into another is merged, not resolved.
func PhaseOf(a model.Alert) Phase {
	switch {
	case a.Incident.MergedInto != "":
		return Merged
	case a.Incident.ResolvedAt.IsZero():
		return Firing
	case a.Root.ReplacedBy != "":
		return Merged
	}
	return Resolved
}

// Unwatched reports whether an alert ended without recovering: its lead, or the last finding to end, is no longer watched.
func Unwatched(a model.Alert) bool {
	endedIt := func(f model.Finding) bool {
		return f.Cause.Code == model.CodeNoLongerWatched && (f.ID == a.Root.ID || !f.ResolvedAt.Before(a.Incident.ResolvedAt))
	}
	return PhaseOf(a) == Resolved && slices.ContainsFunc(Findings(a), endedIt)
}

// Findings returns an alert's root and symptoms, in a new slice.
func Findings(a model.Alert) []model.Finding {
	return slices.Concat([]model.Finding{a.Root}, a.Symptoms)
}

// Mentions returns whom the routes mention for some of an alert's findings, each once.
func Mentions(a model.Alert, findings ...model.Finding) (ids []string) {
	for _, f := range findings {
		ids = append(ids, a.Mentions[f.ID]...)
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}

// Context names the root or the shared cause of the finding that an alert leads with, if it has one.
func Context(a model.Alert) string {
	switch {
	case a.Origin != nil:
		return "root cause: " + a.Origin.Summary
	case a.Root.Shared != model.Evidence{}:
		return "shares a cause: " + a.Root.Shared.String()
	}
	return ""
}

// Departed reports whether the finding that heads a destination's message has moved to another incident.
func Departed(a model.Alert, isLead func(model.Finding) bool) bool {
	return a.Incident.MergedInto != "" || a.Unrouted && !slices.ContainsFunc(Findings(a), isLead)
}

// AsMerged returns an alert that says only that a finding goes on in another incident.
func AsMerged(a model.Alert, lead model.Finding) model.Alert {
	// Which incident that is may not be known.
	a.Incident.MergedInto = cmp.Or(a.Incident.MergedInto, "another")
	return model.Alert{Incident: a.Incident, Root: lead, MergedRoot: a.MergedRoot}
}
