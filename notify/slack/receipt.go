package slack

import (
	"encoding/json"
	"errors"
	"time"

	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/notify/internal/news"
)

// receipt is stored, so its JSON must stay readable by later versions.
type receipt struct {
	// Channel is the id that Slack answered with, and Configured what was asked for.
	Channel    string `json:"channel,omitempty"`
	Configured string `json:"configured,omitempty"`
	TS         string `json:"ts,omitempty"`
	// Shown is a digest of the message as it stands.
	Shown string `json:"shown,omitempty"`
	// Record is what people were last notified of. An edit notifies nobody and changes
	// only Shown, so a reply that is still due is found again after a restart.
	news.Record
	// Lead is the finding that heads the message, and Summary its summary.
	Lead    string  `json:"lead,omitempty"`
	Summary string  `json:"summary,omitempty"`
	Author  mention `json:"author,omitzero"`
	// Recurred is when the incident last came back.
	Recurred time.Time `json:"recurred,omitzero"`
	// Plain is set once Slack has refused this alert's blocks.
	Plain bool `json:"plain,omitempty"`
	// Unthreaded is set once Slack has refused a reply as such. Replies then go to the channel.
	Unthreaded bool `json:"unthreaded,omitempty"`
	// LongParts has a digest of each reply that held a log or a diff.
	LongParts []string `json:"long_parts,omitempty"`
	// Members is the size of a storm when its summary was last repeated.
	Members int `json:"members,omitempty"`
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

// noteLead records which finding heads the message, and returns the alert to show. If that
// finding has moved to another incident, the message keeps its headline and reads as merged.
func (r *receipt) noteLead(a model.Alert) model.Alert {
	if r.Lead != "" && news.Departed(a, func(f model.Finding) bool { return f.ID == r.Lead }) {
		return news.AsMerged(a, model.Finding{ID: r.Lead, Summary: r.Summary, Demo: a.Root.Demo})
	}
	r.Lead, r.Summary = a.Root.ID, fit(a.Root.Summary, maxSummary)
	return a
}

// noteRecurrence records when the alert came back, so that "resolved after" counts from then.
func (r *receipt) noteRecurrence(n news.News) {
	if n.Kind != news.Recurred {
		return
	}
	r.Recurred = time.Time{}
	for _, f := range n.About {
		if r.Recurred.IsZero() || f.FiredAt.Before(r.Recurred) {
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
