package slack

import (
	"time"

	"github.com/watcherd/watcherd/model"
)

// receipt is stored, so its JSON must stay readable by later versions.
type receipt struct {
	// Channel is the id that Slack answered with, and Configured what was asked for.
	Channel    string `json:"channel,omitempty"`
	Configured string `json:"configured,omitempty"`
	TS         string `json:"ts,omitempty"`
	// Shown is a digest of the message as it stands.
	Shown string `json:"shown,omitempty"`
	// Told and Severity are what people were last notified of. An edit notifies
	// nobody, so they are apart from Shown: that is how an owed reply survives a restart.
	Told     phase          `json:"told,omitempty"`
	Severity model.Severity `json:"severity,omitempty"`
	// Recurred is when the incident last came back.
	Recurred time.Time `json:"recurred,omitzero"`
	// Plain is set once Slack has refused this alert's blocks.
	Plain bool `json:"plain,omitempty"`
}

type phase string

const (
	firing   phase = "firing"
	resolved phase = "resolved"
	merged   phase = "merged"
)

func phaseOf(i model.Incident) phase {
	switch {
	case i.MergedInto != "":
		return merged
	case !i.ResolvedAt.IsZero():
		return resolved
	}
	return firing
}

// news is a reason to notify people.
type news int

const (
	noNews news = iota
	newsFirst
	newsWorse
	newsRecurred
	newsResolved
	newsMerged
)

func (r *receipt) news(i model.Incident) news {
	now := phaseOf(i)
	switch {
	case r.Told == "":
		return newsFirst
	case r.Told == firing && now == resolved:
		return newsResolved
	case r.Told == firing && now == merged:
		return newsMerged
	case r.Told == firing && i.Severity.Rank() > r.Severity.Rank():
		return newsWorse
	case r.Told != firing && now == firing && i.Severity != model.Info:
		return newsRecurred
	}
	return noNews
}

func (r *receipt) tell(i model.Incident) { r.Told, r.Severity = phaseOf(i), i.Severity }

// noteRecurrence keeps the healthy spell before a recurrence out of "resolved after".
func (r *receipt) noteRecurrence(a model.Alert) {
	if r.news(a.Incident) != newsRecurred {
		return
	}
	r.Recurred = time.Time{}
	for _, f := range append([]model.Finding{a.Root}, a.Symptoms...) {
		if f.State == model.Firing && (r.Recurred.IsZero() || f.FiredAt.Before(r.Recurred)) {
			r.Recurred = f.FiredAt
		}
	}
}

// lasted is how long a resolved incident was last open.
func (r *receipt) lasted(i model.Incident) time.Duration {
	if r.Recurred.After(i.OpenedAt) {
		return i.ResolvedAt.Sub(r.Recurred)
	}
	return i.ResolvedAt.Sub(i.OpenedAt)
}
