// Package alertmanager hands each incident to Alertmanager's v2 API as one alert,
// which describes the findings that are routed to that Alertmanager.
//
// Alertmanager keeps alerts in memory and lets them expire, so open ones are
// sent again and again. It knows an alert by its labels, so these stay as they
// were first sent, except that a worse severity replaces the alert. Failures are
// classified for the dispatcher, and sending twice does no harm.
package alertmanager

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"strings"
	"time"

	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/notify"
	"github.com/watcherd/watcherd/notify/internal/news"
	"github.com/watcherd/watcherd/notify/internal/post"
)

// lifetime is how long an alert lasts, in resend intervals. It is long, so that a restart of watcherd resolves nothing.
const lifetime = 10

// Options configure a [Sender].
type Options struct {
	// URL is where Alertmanager's own page is. A user and password in it are sent as basic authentication.
	URL string
	// Token is sent as a bearer token.
	Token string
	// CAFile holds authorities to trust beside the system's, in PEM.
	CAFile string
	// Resend is the time between resends. Default 1 min. A longer one is slower to
	// refill an Alertmanager that restarted; a shorter one lets alerts expire sooner while watcherd is down.
	Resend time.Duration
	// ExternalURL is where people reach watcherd's page.
	ExternalURL string
	// Installation is a label. Default "default".
	Installation string
	// Now defaults to [time.Now].
	Now func() time.Time
}

// Sender is a [notify.AlertSender] and a [notify.Refresher].
type Sender struct {
	options Options
	client  *post.Client
}

// New checks the options, and calls nobody.
func New(o Options) (*Sender, error) {
	o.Resend, o.Installation = cmp.Or(o.Resend, time.Minute), cmp.Or(o.Installation, "default")
	if o.Now == nil {
		o.Now = time.Now
	}
	const path = "/api/v2/alerts"
	client, err := post.New(strings.TrimSuffix(strings.TrimSuffix(o.URL, "/"), path)+path, o.CAFile)
	if err != nil {
		return nil, fmt.Errorf("alertmanager: %w", err)
	}
	return &Sender{options: o, client: client}, nil
}

// receipt is stored, so its JSON must stay readable by later versions.
type receipt struct {
	// Open is nil once the alert has been ended.
	Open *alert `json:"open,omitempty"`
}

// openIn returns the open alert in a receipt. It is nil if there is none, or the receipt cannot be read.
func openIn(stored model.Receipt) *alert {
	var r receipt
	if json.Unmarshal(stored, &r) != nil || r.Open == nil || len(r.Open.Labels) == 0 {
		return nil
	}
	return r.Open
}

// Pace implements [notify.AlertSender]. Alertmanager has no rate limit.
func (s *Sender) Pace() time.Duration { return 0 }

// SendAlert implements [notify.AlertSender].
func (s *Sender) SendAlert(ctx context.Context, a model.Alert, last model.Receipt) (model.Receipt, error) {
	now, was, next := s.options.Now(), openIn(last), s.describe(a)
	firing := a.Incident.ResolvedAt.IsZero() && a.Incident.Severity != model.Info
	var alerts []alert
	switch {
	case was == nil && last != nil && (!firing || a.Silence != nil || a.Unrouted):
		return nil, nil
	case was != nil && news.Departed(a, func(f model.Finding) bool { return f.Resource == was.Labels["resource"] }):
		// Its findings go on in another incident's alert, and what is left is another team's.
		next, firing = *was, false
	case was == nil:
		next.StartsAt = now.Add(min(next.StartsAt.Sub(now), 0))
	case firing && a.Silence == nil && a.Incident.Severity.Rank() > model.Severity(was.Labels["severity"]).Rank():
		alerts, next.StartsAt = append(alerts, was.ending(now)), was.StartsAt
	case firing && maps.Equal(next.Annotations, was.Annotations):
		return nil, nil
	default:
		next.Labels, next.StartsAt = was.Labels, was.StartsAt
	}
	var r receipt
	if firing {
		r.Open, alerts = &next, append(alerts, next.ending(s.expiry()))
	} else {
		alerts = append(alerts, next.ending(now))
	}
	if err := s.post(ctx, alerts); err != nil {
		return nil, err
	}
	return json.Marshal(r)
}

// RefreshInterval implements [notify.Refresher].
func (s *Sender) RefreshInterval() time.Duration { return s.options.Resend }

// Refresh implements [notify.Refresher].
func (s *Sender) Refresh(ctx context.Context, open []model.Told) error {
	alerts := []alert{}
	for _, told := range open {
		if a := openIn(told.Receipt); a != nil {
			alerts = append(alerts, a.ending(s.expiry()))
		}
	}
	return s.post(ctx, alerts)
}

func (s *Sender) expiry() time.Time { return s.options.Now().Add(lifetime * s.options.Resend) }

func (s *Sender) post(ctx context.Context, alerts []alert) error {
	body, err := json.Marshal(alerts)
	if err != nil {
		return &notify.Failure{Outcome: notify.BadPayload, Err: fmt.Errorf("alertmanager: %w", err)}
	}
	header := http.Header{"Content-Type": {"application/json"}}
	if s.options.Token != "" {
		header.Set("Authorization", "Bearer "+s.options.Token)
	}
	if err := s.client.Post(ctx, header, body); err != nil {
		return fmt.Errorf("alertmanager: %w", err)
	}
	return nil
}
