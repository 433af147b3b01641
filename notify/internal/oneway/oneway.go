// Package oneway serves the destinations for people that can neither edit a
// message nor reply to it. It decides what is news and words it as a [Notice].
// The destination only gives that its own format.
package oneway

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/notify/internal/news"
)

// Event is what a notice says of its alert.
type Event int

// The events.
const (
	// Alarm must reach people even if they have seen the alert: it is new, worse or back.
	Alarm Event = iota
	// Update adds to an alert that they know to be this bad.
	Update
	// Handled says that the alert has been acknowledged or silenced, or is now only info.
	Handled
	Ended
	// Report belongs to no alert.
	Report
)

// Notice is one message. All its text is from outside, and must be shown as text.
type Notice struct {
	Event Event
	// Key is new with each Alarm, and the same for what follows it. Replaces is the key of the Alarm before, unless that has ended.
	Key, Replaces string
	Severity      model.Severity
	Title         string
	Rows          []Row
	Links         []Link
	// Lead is the finding that heads the alert. A summary has none.
	Lead model.Finding
}

// Row is a text with its label. A verbatim one is a command or a log.
type Row struct {
	Label, Text string
	Verbatim    bool
}

// Link is an http or https URL with its label.
type Link struct{ Label, URL string }

// Options configure a [Sender].
type Options struct {
	// Post makes one attempt.
	Post func(context.Context, Notice) error
	Pace time.Duration
	// TellHandled is for a destination that goes on calling people until it is told to stop.
	TellHandled bool
	// ExternalURL is where people reach watcherd's page.
	ExternalURL string
	// Now defaults to [time.Now].
	Now func() time.Time
}

// Sender is a [notify.AlertSender] and a [notify.Summarizer].
type Sender struct {
	options Options
	started time.Time
}

// New returns a sender.
func New(o Options) *Sender {
	if o.Now == nil {
		o.Now = time.Now
	}
	return &Sender{options: o, started: o.Now()}
}

// receipt is stored, so its JSON must stay readable by later versions.
type receipt struct {
	news.Record
	// Alarms counts those sent. Handled is set once the latest has been called handled.
	Alarms  int  `json:"alarms,omitempty"`
	Handled bool `json:"handled,omitempty"`
	// Lead is the finding that headed the last notice, and Summary its summary.
	Lead    string `json:"lead,omitempty"`
	Summary string `json:"summary,omitempty"`
	// Members and Criticals are a storm's counts at its last notice.
	Members   int `json:"members,omitempty"`
	Criticals int `json:"criticals,omitempty"`
}

// readReceipt starts afresh if there is none, or it cannot be read.
func readReceipt(stored model.Receipt) (r receipt) {
	if json.Unmarshal(stored, &r) != nil {
		return receipt{}
	}
	return r
}

func (r receipt) encode() model.Receipt {
	encoded, _ := json.Marshal(r) // Encoding a receipt cannot fail.
	return encoded
}

// post gives a notice its keys, and sends it. The receipt is to be kept only if that works.
func (s *Sender) post(ctx context.Context, subject string, r *receipt, n Notice) error {
	key := func() string { return fmt.Sprintf("watcherd-%s-%d", subject, r.Alarms) }
	if n.Event == Alarm {
		if r.Alarms > 0 && r.Told == news.Firing {
			n.Replaces = key()
		}
		r.Alarms, r.Handled = r.Alarms+1, false
	}
	n.Key = key()
	return s.options.Post(ctx, n)
}

// Pace implements [notify.AlertSender].
func (s *Sender) Pace() time.Duration { return s.options.Pace }

// update records in a receipt the changes that are not news. It returns the alert to show, and the news.
func (s *Sender) update(a model.Alert, r *receipt) (model.Alert, news.News) {
	switch {
	case a.Unrouted && r.Told != "" && r.Told != news.Firing:
		return a, news.News{}
	case r.Lead != "" && news.Departed(a, func(f model.Finding) bool { return f.ID == r.Lead }):
		a = news.AsMerged(a, model.Finding{ID: r.Lead, Summary: r.Summary, Demo: a.Root.Demo})
	default:
		r.Lead, r.Summary = a.Root.ID, a.Root.Summary
	}
	return a, r.Update(a, s.started, s.options.Now())
}

// SendAlert implements [notify.AlertSender].
func (s *Sender) SendAlert(ctx context.Context, a model.Alert, last model.Receipt) (model.Receipt, error) {
	r := readReceipt(last)
	a, n := s.update(a, &r)
	handled := a.Acknowledgement != nil || a.Silence != nil || a.Incident.Severity == model.Info
	switch {
	case n.Kind != news.None:
		if err := s.post(ctx, a.Incident.ID, &r, s.alertNotice(a, n)); err != nil {
			return nil, err
		}
		r.MarkSent(a, n, s.options.Now())
	case s.options.TellHandled && handled && !r.Handled && r.Told == news.Firing:
		if err := s.post(ctx, a.Incident.ID, &r, Notice{Event: Handled}); err != nil {
			return nil, err
		}
		r.Handled = true
	case last == nil || string(r.encode()) == string(readReceipt(last).encode()):
		return nil, nil
	}
	return r.encode(), nil
}

// Preview returns the news that SendAlert would send, and makes no request. With no threads, everyone sees all of it.
func (s *Sender) Preview(a model.Alert, last model.Receipt) news.News {
	r := readReceipt(last)
	_, n := s.update(a, &r)
	// An end is never left to a summary where it must stop the calls.
	n.Broadcast = n.Kind != news.None && (!s.options.TellHandled || news.PhaseOf(a) == news.Firing && n.Broadcast)
	return n
}

// MarkSent returns the receipt as it would be once a summary had carried that news.
func (s *Sender) MarkSent(a model.Alert, last model.Receipt) model.Receipt {
	r := readReceipt(last)
	a, n := s.update(a, &r)
	r.MarkSent(a, n, s.options.Now())
	return r.encode()
}
