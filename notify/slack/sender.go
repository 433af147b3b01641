// Package slack tells people about alerts.
//
// With a bot token, an alert is one message that is edited in place, with a
// reply in its thread for news: it got worse, resolved or recurred. An incoming
// webhook can neither edit nor reply, so there each piece of news is a message.
//
// A deleted message is posted afresh, and one whose blocks Slack refuses is
// sent as plain text. Every other failure is classified for the dispatcher.
// Slack has no idempotency key: a post whose answer is lost is made again.
package slack

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	slackgo "github.com/slack-go/slack"

	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/notify"
)

// Options configure a [Sender]. Give Token and Channel, or WebhookURL.
type Options struct {
	// Token is a bot token with the chat:write scope.
	Token string
	// Channel is a name such as "#deploys", or an id. A webhook has its own.
	Channel    string
	WebhookURL string
	// APIURL defaults to https://slack.com/api/.
	APIURL string
	// Pace is the least time between requests. The default, 1.2 s, keeps within
	// Slack's 50 edits a minute; less risks being rate limited.
	Pace time.Duration
}

// Sender is a [notify.AlertSender].
type Sender struct {
	options Options
	http    *http.Client
	api     *slackgo.Client
}

// New checks the options, and calls nobody.
func New(o Options) (*Sender, error) {
	// A secret read from a file often ends in a newline.
	o.Token, o.WebhookURL = strings.TrimSpace(o.Token), strings.TrimSpace(o.WebhookURL)
	o.APIURL = strings.TrimSuffix(cmp.Or(o.APIURL, slackgo.APIURL), "/") + "/"
	o.Pace = cmp.Or(o.Pace, 1200*time.Millisecond)
	switch {
	case (o.Token == "") == (o.WebhookURL == ""):
		return nil, errors.New("slack: give either a token or a webhook URL")
	case o.Token != "" && o.Channel == "":
		return nil, errors.New("slack: a token needs a channel")
	case o.WebhookURL != "" && !isWebURL(o.WebhookURL):
		return nil, errors.New("slack: the webhook URL is not an http or https URL")
	case !isWebURL(o.APIURL):
		return nil, errors.New("slack: the API URL is not an http or https URL")
	}
	client := &http.Client{
		Timeout:   10 * time.Second,
		Transport: boundedTransport{http.DefaultTransport},
		// A redirect would carry the token to another host.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	api := slackgo.New(o.Token, slackgo.OptionAPIURL(o.APIURL), slackgo.OptionHTTPClient(client))
	return &Sender{options: o, http: client, api: api}, nil
}

// Pace implements [notify.AlertSender].
func (s *Sender) Pace() time.Duration { return s.options.Pace }

// SendAlert implements [notify.AlertSender].
func (s *Sender) SendAlert(ctx context.Context, a model.Alert, last model.Receipt) (model.Receipt, error) {
	var r receipt
	if json.Unmarshal(last, &r) != nil {
		// With no receipt, or one that cannot be read, the alert is told from the start.
		r = receipt{}
	}
	r.noteRecurrence(a)
	step := s.stepThread
	if s.options.WebhookURL != "" {
		step = s.stepWebhook
	}
	next, err := step(ctx, a, r)
	if next == nil {
		return nil, err
	}
	encoded, encodeErr := json.Marshal(next)
	return encoded, errors.Join(err, encodeErr)
}

// fallBack turns a refusal of the blocks into another try without them.
func fallBack(r receipt, err error) (*receipt, error) {
	if notify.OutcomeOf(err) == notify.BadPayload && !r.Plain {
		r.Plain = true
		return &r, &notify.Failure{Outcome: notify.Retry, Err: err}
	}
	return nil, err
}

func isWebURL(text string) bool {
	u, err := url.Parse(text)
	return err == nil && (u.Scheme == "https" || u.Scheme == "http") && u.Host != ""
}

// boundedTransport caps answers, which slack-go would read whole.
type boundedTransport struct{ next http.RoundTripper }

func (b boundedTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := b.next.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	response.Body = struct {
		io.Reader
		io.Closer
	}{io.LimitReader(response.Body, 1<<20), response.Body}
	return response, nil
}
