// Package slack tells people about alerts.
//
// With a bot token, an alert is one message that is edited in place, with a
// reply in its thread for news, such as that it got worse or resolved. An incoming
// webhook can neither edit nor reply, so there each piece of news is a message.
//
// A deleted message is posted afresh, and one whose blocks Slack refuses is
// sent as plain text. Every other failure is classified for the dispatcher.
// Slack has no idempotency key: a post whose answer is lost is made again, but
// a Slack that is only slow gets no more than two copies.
package slack

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"reflect"
	"strings"
	"sync/atomic"
	"time"

	slackgo "github.com/slack-go/slack"

	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/notify"
	"github.com/watcherd/watcherd/notify/internal/news"
	"github.com/watcherd/watcherd/util/httpurl"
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

	// AppToken has the connections:write scope. With it and Token, messages have
	// buttons, which [Sender.Listen] must serve.
	AppToken string
	// ExternalURL is where people reach watcherd's page.
	ExternalURL string
	// Mentions maps the author of a change, in any case, to the id of a member or
	// user group, or to an e-mail address.
	Mentions map[string]string
	// NoLookup keeps e-mail addresses from being looked up in Slack.
	NoLookup bool
	// Logger is told of what fails without failing a delivery. Default: none.
	Logger *slog.Logger
	// Now defaults to [time.Now].
	Now func() time.Time
}

// Sender is a [notify.AlertSender] and a [notify.Summarizer].
type Sender struct {
	options Options
	// api has a time limit. http and posts have none, since [Sender.publish] sets one for each post.
	http       *http.Client
	api, posts *slackgo.Client
	started    time.Time
	unanswered unanswered
	// mentions has its keys in lower case.
	mentions map[string]string
	// lookupsResume is set after a look-up failed.
	lookupsResume   atomic.Pointer[time.Time]
	announcePlainly atomic.Bool
}

// New checks the options, and calls nobody.
func New(o Options) (*Sender, error) {
	// A secret read from a file often ends in a newline.
	o.Token, o.WebhookURL = strings.TrimSpace(o.Token), strings.TrimSpace(o.WebhookURL)
	o.APIURL = strings.TrimSuffix(cmp.Or(o.APIURL, slackgo.APIURL), "/") + "/"
	o.Pace = cmp.Or(o.Pace, 1200*time.Millisecond)
	o.Logger = cmp.Or(o.Logger, slog.New(slog.DiscardHandler))
	if o.Now == nil {
		o.Now = time.Now
	}
	mentions := map[string]string{}
	for name, target := range o.Mentions {
		if name == "" || !IsMention(target) {
			return nil, fmt.Errorf("slack: the mention of %q is neither an id nor an e-mail address", name)
		}
		mentions[strings.ToLower(name)] = target
	}
	switch {
	case o.AppToken != "" && o.Token == "":
		return nil, errors.New("slack: an app token needs a bot token")
	case (o.Token == "") == (o.WebhookURL == ""):
		return nil, errors.New("slack: give either a token or a webhook URL")
	case o.Token != "" && o.Channel == "":
		return nil, errors.New("slack: a token needs a channel")
	case o.WebhookURL != "" && !httpurl.Valid(o.WebhookURL):
		return nil, errors.New("slack: the webhook URL is not an http or https URL")
	case !httpurl.Valid(o.APIURL):
		return nil, errors.New("slack: the API URL is not an http or https URL")
	}
	client := &http.Client{
		Transport: boundedTransport{http.DefaultTransport},
		// A redirect would carry the token to another host.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	limited := *client
	limited.Timeout = answerTimeout
	return &Sender{
		options: o, http: client, mentions: mentions, started: o.Now(), unanswered: unanswered{tries: map[string]tries{}},
		api:   slackgo.New(o.Token, slackgo.OptionAPIURL(o.APIURL), slackgo.OptionHTTPClient(&limited), slackgo.OptionAppLevelToken(o.AppToken)),
		posts: slackgo.New(o.Token, slackgo.OptionAPIURL(o.APIURL), slackgo.OptionHTTPClient(client)),
	}, nil
}

// Pace implements [notify.AlertSender].
func (s *Sender) Pace() time.Duration { return s.options.Pace }

// SendAlert implements [notify.AlertSender].
func (s *Sender) SendAlert(ctx context.Context, a model.Alert, last model.Receipt) (model.Receipt, error) {
	r := readReceipt(last)
	if isOver(a, r) {
		return nil, nil
	}
	a, n := s.update(a, &r)
	if news.PhaseOf(a) == news.Firing {
		r.Author = s.author(ctx, a.Root.Change, r.Author)
	}
	step := s.stepWebhook
	if s.options.WebhookURL == "" {
		step = s.stepThread
	}
	next, err := step(ctx, a, r, n)
	if next == nil && err == nil && last != nil && !reflect.DeepEqual(r.Record, readReceipt(last).Record) {
		// The record changed without a request. Save it, since it decides what is news later.
		next = &r
	}
	return encode(next, err)
}

// isOver reports whether a channel was told of the end of its part of an incident, and has no part in it now.
func isOver(a model.Alert, r receipt) bool {
	return a.Unrouted && r.Told != "" && r.Told != news.Firing
}

// update records in a receipt the changes that are not news. It returns the alert to show, and the news.
func (s *Sender) update(a model.Alert, r *receipt) (model.Alert, news.News) {
	a = r.noteLead(a)
	n := r.Update(a, s.started, s.options.Now())
	r.noteRecurrence(n)
	return a, n
}

// Preview returns the news that SendAlert would send, and makes no request. It is for the dispatcher only.
func (s *Sender) Preview(a model.Alert, last model.Receipt) news.News {
	r := readReceipt(last)
	if isOver(a, r) {
		return news.News{}
	}
	_, n := s.update(a, &r)
	// Where there is no thread, the whole channel sees every message.
	inChannel := s.options.WebhookURL != "" && n.Kind != news.None || r.Unthreaded && n.Kind != news.None && n.Kind != news.Moved
	n.Broadcast = n.Broadcast || inChannel
	return n
}

// MarkSent returns the receipt as it would be once that news was sent. It is for the dispatcher only.
func (s *Sender) MarkSent(a model.Alert, last model.Receipt) model.Receipt {
	r := readReceipt(last)
	a, n := s.update(a, &r)
	r.MarkSent(a, n, s.options.Now())
	if marked, err := encode(&r, nil); err == nil {
		return marked
	}
	return last
}

func (s *Sender) renderer(r receipt) renderer {
	return renderer{plain: r.Plain, threads: s.options.Token != "" && !r.Unthreaded, buttons: s.options.AppToken != "", externalURL: s.options.ExternalURL}
}

// fallBack has a message retried as plain text if Slack refused its blocks.
func fallBack(r receipt, err error) (*receipt, error) {
	if notify.OutcomeOf(err) == notify.BadPayload && !r.Plain {
		r.Plain = true
		return &r, &notify.Failure{Outcome: notify.Retry, Err: err}
	}
	return nil, err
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
