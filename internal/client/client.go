// Package client calls a running daemon's API.
//
// A daemon that cannot be reached, or cannot answer, is [ErrUnreachable]: the
// caller cannot tell how things stand. Any other error is the daemon's own
// reason for refusing. The token goes only to the server named, never after a
// redirect, and into no error.
package client

import (
	"bytes"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/util/cafile"
	"github.com/watcherd/watcherd/util/httpurl"
)

const (
	requestTimeout  = 30 * time.Second
	largestResponse = 64 << 20
)

// ErrUnreachable says that no answer was had.
var ErrUnreachable = errors.New("no answer from watcherd")

// Options configure a [Client].
type Options struct {
	// Server is an http or https URL. HOST:PORT means http.
	Server string
	Token  string
	// CAFile holds the certificates to trust in place of the system's.
	CAFile string
}

// Client is safe for concurrent use.
type Client struct {
	server, token string
	http          *http.Client
}

// New checks the options, and calls nobody.
func New(o Options) (*Client, error) {
	if !strings.Contains(o.Server, "://") {
		o.Server = "http://" + o.Server
	}
	if u, ok := httpurl.Parse(o.Server); !ok || u.User != nil || u.RawQuery+u.Fragment != "" {
		return nil, errors.New("the server must be a URL such as http://127.0.0.1:8080, with no password or query")
	}
	if o.Token = strings.TrimSpace(o.Token); o.Token != model.Printable(o.Token) {
		return nil, errors.New("the token must be one line")
	}
	roots, err := cafile.LoadOnly(o.CAFile)
	if err != nil {
		return nil, err
	}
	transport := &http.Transport{Proxy: http.ProxyFromEnvironment, ForceAttemptHTTP2: true, TLSClientConfig: &tls.Config{RootCAs: roots}}
	stay := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return &Client{server: strings.TrimRight(o.Server, "/"), token: o.Token, http: &http.Client{Transport: transport, CheckRedirect: stay}}, nil
}

// PageOf returns the address of a finding's page.
func (c *Client) PageOf(id string) string { return c.server + "/findings/" + url.PathEscape(id) }

func post[Answer, Body any](ctx context.Context, c *Client, path string, body Body) (answer Answer, err error) {
	text, err := json.Marshal(body)
	if err != nil {
		return answer, err
	}
	return call[Answer](ctx, c, http.MethodPost, path, text)
}

func call[Answer any](ctx context.Context, c *Client, method, path string, body []byte) (answer Answer, err error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	response, err := c.send(ctx, method, path, body)
	if err != nil {
		return answer, err
	}
	defer response.Body.Close()
	if response.StatusCode == http.StatusNoContent {
		return answer, nil
	}
	if err := json.NewDecoder(io.LimitReader(response.Body, largestResponse)).Decode(&answer); err != nil {
		return answer, c.unreachable(fmt.Errorf("what answered is not its API: %w", err))
	}
	return answer, nil
}

// send returns a response only if it is a success.
func (c *Client) send(ctx context.Context, method, path string, body []byte) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, method, c.server+"/api/v1"+path, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	if body != nil {
		request.Header.Set("Content-Type", "application/json")
	}
	if c.token != "" {
		request.Header.Set("Authorization", "Bearer "+c.token)
	}
	response, err := c.http.Do(request)
	if err != nil {
		return nil, c.unreachable(errors.Unwrap(err))
	}
	if response.StatusCode/100 == 2 {
		return response, nil
	}
	defer response.Body.Close()
	return nil, c.refusal(response)
}

func (c *Client) refusal(response *http.Response) error {
	var problem huma.ErrorModel
	if json.NewDecoder(io.LimitReader(response.Body, 1<<20)).Decode(&problem) != nil || problem.Detail == "" {
		return c.unreachable(fmt.Errorf("something else answered with status %d", response.StatusCode))
	}
	for _, detail := range problem.Errors {
		if detail != nil {
			problem.Detail += "; " + detail.Location + ": " + detail.Message
		}
	}
	reason := errors.New(model.Clip(model.Printable(problem.Detail), 1000))
	switch status := response.StatusCode; {
	case status == http.StatusUnauthorized && c.token == "":
		return errors.New("the daemon wants a token; set WATCHERD_TOKEN")
	case status == http.StatusUnauthorized:
		return errors.New("the daemon does not accept this token")
	case status == http.StatusTooManyRequests || status >= 500:
		return c.unreachable(reason)
	}
	return reason
}

func (c *Client) unreachable(cause error) error {
	return fmt.Errorf("%w at %s: %w", ErrUnreachable, c.server, cause)
}
