// Package webhook posts each transition as a CloudEvent, signed in the manner
// of Standard Webhooks.
//
// A transition counts as sent on any 2xx answer, and is set aside on 400, 413 or 422.
// After every other failure it is kept and sent again, with the same id.
package webhook

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/notify"
	"github.com/watcherd/watcherd/notify/internal/cloudevent"
	"github.com/watcherd/watcherd/notify/internal/post"
)

// Options configure a [Sender].
type Options struct {
	URL string
	// Secret keys the signature: base64 after "whsec_", or else the text itself. Left out, nothing is signed.
	Secret string
	// CAFile holds authorities to trust beside the system's, in PEM.
	CAFile string
	// Installation goes in each event's source. Default "default".
	Installation string
	// Now stamps each request. Default [time.Now].
	Now func() time.Time
}

// Sender is a [notify.TransitionSender].
type Sender struct {
	options Options
	key     []byte
	client  *post.Client
}

// New checks the options, and calls nobody.
func New(o Options) (*Sender, error) {
	if o.Now == nil {
		o.Now = time.Now
	}
	client, err := post.New(o.URL, o.CAFile)
	if err != nil {
		return nil, fmt.Errorf("webhook: %w", err)
	}
	key := []byte(o.Secret)
	if encoded, ok := strings.CutPrefix(o.Secret, "whsec_"); ok {
		if key, err = base64.StdEncoding.DecodeString(encoded); err != nil || len(key) == 0 {
			return nil, errors.New("webhook: the secret begins with whsec_, but the rest is not base64")
		}
	}
	return &Sender{options: o, key: key, client: client}, nil
}

// SendTransition implements [notify.TransitionSender].
func (s *Sender) SendTransition(ctx context.Context, t model.Transition) error {
	body, err := cloudevent.Encode(s.options.Installation, t)
	if err != nil {
		return &notify.Failure{Outcome: notify.BadPayload, Err: fmt.Errorf("webhook: %w", err)}
	}
	// The time is that of the attempt, so that a receiver can refuse a replay and still take a retry.
	stamp := strconv.FormatInt(s.options.Now().Unix(), 10)
	header := http.Header{"Content-Type": {cloudevent.ContentType}, "Webhook-Id": {t.ID}, "Webhook-Timestamp": {stamp}}
	if len(s.key) > 0 {
		mac := hmac.New(sha256.New, s.key)
		mac.Write([]byte(t.ID + "." + stamp + "."))
		mac.Write(body)
		header.Set("Webhook-Signature", "v1,"+base64.StdEncoding.EncodeToString(mac.Sum(nil)))
	}
	if err := s.client.Post(ctx, header, body); err != nil {
		return fmt.Errorf("webhook: %w", err)
	}
	return nil
}
