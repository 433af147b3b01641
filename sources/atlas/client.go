package atlas

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/icholy/digest"
	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"github.com/watcherd/watcherd/util/retryafter"
)

const (
	mediaType      = "application/vnd.atlas.2023-01-01+json"
	requestTimeout = 30 * time.Second
	maxBody        = 4 << 20
	maxTries       = 3
)

// client makes GET requests within one project. It is not safe for concurrent use.
type client struct {
	projectURL string
	http       *http.Client
	// account is nil when an API key is used.
	account *clientcredentials.Config
	token   *oauth2.Token
}

func newClient(o Options) *client {
	c := &client{
		projectURL: o.BaseURL + "/api/atlas/v2/groups/" + o.Project,
		http: &http.Client{
			Timeout: requestTimeout,
			// The credentials are for the configured host alone.
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		},
	}
	if o.ClientID == "" {
		c.http.Transport = &digest.Transport{Username: o.PublicKey, Password: o.PrivateKey}
	} else {
		c.account = &clientcredentials.Config{
			ClientID: o.ClientID, ClientSecret: o.ClientSecret,
			TokenURL: o.BaseURL + "/api/oauth/token", AuthStyle: oauth2.AuthStyleInHeader,
		}
	}
	return c
}

func get[T []service | endpoint](ctx context.Context, c *client, path string) (result T, err error) {
	body, err := backoff.Retry(ctx, func() ([]byte, error) { return c.try(ctx, path) }, backoff.WithMaxTries(maxTries))
	if err != nil {
		return result, err
	}
	if err := json.Unmarshal(body, &result); err != nil {
		return result, fmt.Errorf("the answer is not what Atlas sends: %w", err)
	}
	return result, nil
}

func (c *client) try(ctx context.Context, path string) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, c.projectURL+path, nil)
	if err != nil {
		return nil, backoff.Permanent(err)
	}
	request.Header.Set("Accept", mediaType)
	request.Header.Set("User-Agent", "watcherd")
	if err := c.authorize(request); err != nil {
		return nil, backoff.Permanent(err)
	}
	response, err := c.http.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, maxBody))
	if err != nil || response.StatusCode == http.StatusOK {
		return body, err
	}

	err = refusal(response.StatusCode, body)
	switch {
	case response.StatusCode == http.StatusUnauthorized && c.token != nil:
		// A token can be revoked before it expires.
		c.token = nil
	case response.StatusCode == http.StatusTooManyRequests:
		if wait, ok := retryafter.Parse(response.Header, time.Now()); ok {
			err = fmt.Errorf("%w; %w", err, &backoff.RetryAfterError{Duration: min(wait, time.Minute)})
		}
	case response.StatusCode < http.StatusInternalServerError:
		err = backoff.Permanent(err)
	}
	return nil, err
}

// authorize adds a service account's token. An API key is the transport's work.
func (c *client) authorize(request *http.Request) error {
	if c.account == nil {
		return nil
	}
	if !c.token.Valid() {
		token, err := c.account.Token(context.WithValue(request.Context(), oauth2.HTTPClient, c.http))
		if refused, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
			// Its own text holds the whole body, which could echo the request.
			return fmt.Errorf("sign in with the service account: HTTP %d %s", refused.Response.StatusCode, refused.ErrorCode)
		} else if err != nil {
			return fmt.Errorf("sign in with the service account: %w", err)
		}
		c.token = token
	}
	c.token.SetAuthHeader(request)
	return nil
}

func refusal(status int, body []byte) error {
	var answer struct{ ErrorCode, Detail string }
	if json.Unmarshal(body, &answer) != nil || answer.ErrorCode+answer.Detail == "" {
		return fmt.Errorf("HTTP %d %s", status, http.StatusText(status))
	}
	return fmt.Errorf("HTTP %d %s: %s", status, answer.ErrorCode, answer.Detail)
}
