package slack

import (
	"encoding/json"
	"errors"
	"slices"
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
	// Root is the finding that people know as the cause.
	Root string `json:"root,omitempty"`
	// Muted says that the alert was silenced after people were told of it.
	Muted  bool    `json:"muted,omitempty"`
	Author mention `json:"author,omitzero"`
	// Recurred is when the incident last came back.
	Recurred time.Time `json:"recurred,omitzero"`
	// Plain is set once Slack has refused this alert's blocks.
	Plain bool `json:"plain,omitempty"`
}

// readReceipt starts afresh if there is none, or it cannot be read.
func readReceipt(stored model.Receipt) (r receipt) {
	if json.Unmarshal(stored, &r) != nil {
		return receipt{}
	}
	return r
}

func encode(r *receipt, err error) (model.Receipt, error) {
	if r == nil {
		return nil, err
	}
	encoded, encodeErr := json.Marshal(r)
	return encoded, errors.Join(err, encodeErr)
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
	newsRoot
	newsUnsilenced
)

func (r *receipt) news(a model.Alert) news {
	i, now := a.Incident, phaseOf(a.Incident)
	switch {
	case a.Silence != nil:
		// Bad news stays owed. An incident that has ended is never silenced.
		return noNews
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
	case r.Told == firing && r.Root != "" && r.Root != a.Root.ID && cameLate(a):
		return newsRoot
	case r.Told == firing && r.Muted && a.Acknowledgement == nil && i.Severity != model.Info:
		return newsUnsilenced
	}
	return noNews
}

// cameLate tells a root that explains older findings from one that only outlasted the last root.
func cameLate(a model.Alert) bool {
	return slices.ContainsFunc(a.Symptoms, func(f model.Finding) bool { return f.State == model.Firing && f.FiredAt.Before(a.Root.FiredAt) })
}

func (r *receipt) tell(a model.Alert) {
	r.Told, r.Severity, r.Root, r.Muted = phaseOf(a.Incident), a.Incident.Severity, a.Root.ID, a.Silence != nil
}

// noteQuietly takes in the changes that are no news: a silence, an improvement, a root that stepped up.
func (r *receipt) noteQuietly(a model.Alert) {
	switch {
	case r.Told != firing || phaseOf(a.Incident) != firing:
	case a.Silence != nil:
		r.Muted = true
	case r.news(a) == noNews:
		r.tell(a)
	}
}

// noteRecurrence keeps the healthy spell before a recurrence out of "resolved after".
func (r *receipt) noteRecurrence(a model.Alert) {
	if r.news(a) != newsRecurred {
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
