// Package teams posts alerts to Microsoft Teams, as Adaptive Cards through a Workflows webhook.
//
// A workflow can neither edit nor reply, so each piece of news is a message. It
// has no key for duplicates: a post whose answer is lost is made again.
package teams

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/notify/internal/oneway"
	"github.com/watcherd/watcherd/notify/internal/post"
)

// Options configure a [Sender].
type Options struct {
	// URL is the workflow's. It is a secret.
	URL string
	// CAFile holds authorities to trust beside the system's, in PEM.
	CAFile string
	// Pace is the least time between posts. The default, 12 s, keeps within the Flow bot's 25 posts in 5 minutes.
	Pace time.Duration
	// ExternalURL is where people reach watcherd's page.
	ExternalURL string
	// Now defaults to [time.Now].
	Now func() time.Time
}

// Sender is a [notify.AlertSender] and a [notify.Summarizer].
type Sender struct {
	*oneway.Sender
	client *post.Client
}

// New checks the options, and calls nobody.
func New(o Options) (*Sender, error) {
	client, err := post.New(strings.TrimSpace(o.URL), o.CAFile)
	if err != nil {
		return nil, fmt.Errorf("teams: %w", err)
	}
	s := &Sender{client: client}
	s.Sender = oneway.New(oneway.Options{Post: s.post, Pace: cmp.Or(o.Pace, 12*time.Second), ExternalURL: o.ExternalURL, Now: o.Now})
	return s, nil
}

func (s *Sender) post(ctx context.Context, n oneway.Notice) error {
	var body []byte
	// Escapes can make a character six bytes, so only the encoded size tells what fits.
	for longest := 4000; longest > 0 && (body == nil || len(body) > largestMessage); longest /= 2 {
		body, _ = json.Marshal(messageOf(n, longest)) // It holds only strings.
	}
	if err := s.client.Post(ctx, http.Header{"Content-Type": {"application/json"}}, body); err != nil {
		return fmt.Errorf("teams: %w", err)
	}
	return nil
}

// Probe says whether the workflow's host can be reached. Only a post would show more.
func (s *Sender) Probe(ctx context.Context) []model.Check {
	check := model.Check{What: "workflow"}
	if _, err := s.client.Reach(ctx); err != nil {
		return []model.Check{check.Failed(err.Error(), "Check the url, and the network path to it.")}
	}
	return []model.Check{check.Warned("its host answers, but only a post shows that the workflow runs", "Run watcherd demo with this configuration, and look in the channel.")}
}
