package slack

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strings"

	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/notify"
	"github.com/watcherd/watcherd/notify/internal/news"
	"github.com/watcherd/watcherd/util/retryafter"
)

// stepWebhook posts an alert's news: the whole alert, or only the finding that is new. With no news it returns a nil receipt.
func (s *Sender) stepWebhook(ctx context.Context, a model.Alert, r receipt, n news.News) (*receipt, error) {
	if n.Kind == news.None {
		return nil, nil
	}
	m := s.renderer(r).alert(a, r, n.Kind)
	if n.Minor() || n.Kind == news.Replaced || n.Kind == news.Worse && n.About[0].ID != a.Root.ID {
		m = s.renderer(r).reply(a, r, n)
	}
	if _, _, err := s.send(ctx, a.Incident.ID, "", m); err != nil {
		return fallBack(r, err)
	}
	r.MarkSent(a, n, s.options.Now())
	return &r, nil
}

// postWebhook does not use slack-go, which drops the error code and puts the secret URL in its errors.
func (s *Sender) postWebhook(ctx context.Context, m message) error {
	body, err := json.Marshal(struct {
		message
		Markdown    bool `json:"mrkdwn"`
		UnfurlLinks bool `json:"unfurl_links"`
		UnfurlMedia bool `json:"unfurl_media"`
	}{message: m})
	if err != nil {
		return &notify.Failure{Outcome: notify.BadPayload, Err: err}
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, s.options.WebhookURL, bytes.NewReader(body))
	if err != nil {
		return errors.New("slack: the webhook URL is not valid")
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := s.http.Do(request)
	if err != nil {
		return classify(err)
	}
	defer response.Body.Close()
	answer, _ := io.ReadAll(response.Body)
	code := strings.TrimSpace(string(answer))
	switch status := response.StatusCode; {
	case status/100 == 2:
		return nil
	case status == http.StatusTooManyRequests:
		after, _ := retryafter.Parse(response.Header, s.options.Now())
		return rateLimited(after)
	case status/100 == 4 && isCode(code) && !strings.Contains(s.options.WebhookURL, code):
		return refused(code)
	default:
		// Any other body is not Slack's, and a proxy's error page may quote the URL.
		return badStatus(status)
	}
}
