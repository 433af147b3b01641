// Package pagerduty hands alerts to PagerDuty's Events API v2.
//
// A repeated trigger calls nobody. So news that must reach people, such as a
// fault getting worse, triggers a new alert and resolves the one before. Every
// event has a dedup key, so sending one twice does no harm.
package pagerduty

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"time"

	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/notify"
	"github.com/watcherd/watcherd/notify/internal/oneway"
	"github.com/watcherd/watcherd/notify/internal/post"
)

const (
	// longestSummary is in bytes, which are never fewer than the characters that PagerDuty counts.
	longestSummary = 1024
	longestDetail  = 8000
)

// Options configure a [Sender].
type Options struct {
	// RoutingKey is the integration key of a service. It is a secret.
	RoutingKey string
	// URL defaults to https://events.pagerduty.com/v2/enqueue.
	URL string
	// CAFile holds authorities to trust beside the system's, in PEM.
	CAFile string
	// ExternalURL is where people reach watcherd's page.
	ExternalURL string
	// Now defaults to [time.Now].
	Now func() time.Time
}

// Sender is a [notify.AlertSender] and a [notify.Summarizer].
type Sender struct {
	*oneway.Sender
	routingKey string
	client     *post.Client
}

// IsRoutingKey reports whether a text has the form of one.
func IsRoutingKey(text string) bool {
	return regexp.MustCompile(`^[0-9A-Za-z]{32}$`).MatchString(strings.TrimSpace(text))
}

// New checks the options, and calls nobody.
func New(o Options) (*Sender, error) {
	if !IsRoutingKey(o.RoutingKey) {
		return nil, errors.New("pagerduty: a routing key has 32 letters and digits")
	}
	client, err := post.New(cmp.Or(o.URL, "https://events.pagerduty.com/v2/enqueue"), o.CAFile)
	if err != nil {
		return nil, fmt.Errorf("pagerduty: %w", err)
	}
	s := &Sender{routingKey: strings.TrimSpace(o.RoutingKey), client: client}
	// One key takes about 120 events a minute.
	s.Sender = oneway.New(oneway.Options{Post: s.post, Pace: 600 * time.Millisecond, TellHandled: true, ExternalURL: o.ExternalURL, Now: o.Now})
	return s, nil
}

type event struct {
	RoutingKey string   `json:"routing_key"`
	Action     string   `json:"event_action"`
	DedupKey   string   `json:"dedup_key"`
	Payload    *payload `json:"payload,omitempty"`
	Links      []link   `json:"links,omitempty"`
}

type payload struct {
	Summary  string            `json:"summary"`
	Source   string            `json:"source"`
	Severity model.Severity    `json:"severity"`
	Group    string            `json:"group,omitempty"`
	Class    string            `json:"class,omitempty"`
	Details  map[string]string `json:"custom_details,omitempty"`
}

type link struct {
	URL  string `json:"href"`
	Text string `json:"text"`
}

func (s *Sender) post(ctx context.Context, n oneway.Notice) error {
	switch n.Event {
	case oneway.Alarm, oneway.Update:
		if err := s.send(ctx, trigger(n)); err != nil || n.Replaces == "" {
			return err
		}
		return s.send(ctx, event{Action: "resolve", DedupKey: n.Replaces})
	case oneway.Handled:
		return s.send(ctx, event{Action: "acknowledge", DedupKey: n.Key})
	case oneway.Ended:
		return s.send(ctx, event{Action: "resolve", DedupKey: n.Key})
	}
	return &notify.Failure{Outcome: notify.BadPayload, Err: errors.New("pagerduty: it takes no digest or reminder")}
}

func trigger(n oneway.Notice) event {
	lead := n.Lead
	e := event{Action: "trigger", DedupKey: n.Key, Payload: &payload{
		Summary: strings.ToValidUTF8(n.Title[:min(len(n.Title), longestSummary)], ""), Severity: n.Severity,
		Source: model.Clip(cmp.Or(lead.Resource, "watcherd"), 255), Class: lead.Detector,
		Group: cmp.Or(lead.Labels[model.LabelNamespace], lead.Labels[model.LabelResourceGroup]), Details: map[string]string{},
	}}
	for _, row := range n.Rows {
		e.Payload.Details[row.Label] = model.Clip(row.Text, longestDetail)
	}
	for _, l := range n.Links {
		e.Links = append(e.Links, link{l.URL, l.Label})
	}
	return e
}

func (s *Sender) send(ctx context.Context, e event) error {
	e.RoutingKey = s.routingKey
	body, _ := json.Marshal(e) // It holds only strings.
	if err := s.client.Post(ctx, http.Header{"Content-Type": {"application/json"}}, body); err != nil {
		return fmt.Errorf("pagerduty: %w", err)
	}
	return nil
}

// Probe resolves an alert that does not exist, which PagerDuty drops.
func (s *Sender) Probe(ctx context.Context) []model.Check {
	check := model.Check{What: "Events API"}
	if err := s.send(ctx, event{Action: "resolve", DedupKey: "watcherd-doctor"}); err != nil {
		return []model.Check{check.Failed(err.Error(), "Check the routing_key, and the url if the account is in the EU.")}
	}
	return []model.Check{check.Passed("it queues an event; that does not show which service the key belongs to")}
}
