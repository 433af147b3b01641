// Package post makes one HTTP POST, and classifies its failure for the dispatcher.
//
// A URL may be a secret, and an error page may quote it, so no error holds
// either. Redirects are not followed: they would carry credentials elsewhere.
package post

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/watcherd/watcherd/notify"
	"github.com/watcherd/watcherd/util/cafile"
	"github.com/watcherd/watcherd/util/httpurl"
	"github.com/watcherd/watcherd/util/redact"
	"github.com/watcherd/watcherd/util/retryafter"
)

const (
	timeout       = 10 * time.Second
	largestAnswer = 64 << 10
)

// Client posts to one URL.
type Client struct {
	url  string
	http *http.Client
}

// New checks the URL. caFile, if given, holds authorities to trust beside the system's.
func New(address, caFile string) (*Client, error) {
	if !httpurl.Valid(address) {
		return nil, errors.New("the URL is not an http or https URL")
	}
	roots, err := cafile.Load(caFile)
	if err != nil {
		return nil, err
	}
	transport := &http.Transport{
		Proxy: http.ProxyFromEnvironment, ForceAttemptHTTP2: true, IdleConnTimeout: 90 * time.Second, TLSClientConfig: &tls.Config{RootCAs: roots},
	}
	return &Client{url: address, http: &http.Client{
		Timeout: timeout, Transport: transport,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}, nil
}

// Post returns nil for any 2xx answer.
func (c *Client) Post(ctx context.Context, header http.Header, body []byte) error {
	status, answer, err := c.do(ctx, http.MethodPost, header, body)
	if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted {
		return &notify.Failure{Outcome: notify.NeedsOperator, Err: err}
	} else if err != nil {
		return err
	}
	return classify(status, answer)
}

// Reach returns the status that the URL gives to OPTIONS, which no receiver takes for a delivery.
func (c *Client) Reach(ctx context.Context) (status int, err error) {
	status, _, err = c.do(ctx, http.MethodOptions, http.Header{}, nil)
	return status, err
}

func (c *Client) do(ctx context.Context, method string, header http.Header, body []byte) (int, http.Header, error) {
	request, err := http.NewRequestWithContext(ctx, method, c.url, bytes.NewReader(body))
	if err != nil {
		return 0, nil, errors.New("the URL is not valid")
	}
	request.Header = header
	request.Header.Set("User-Agent", "watcherd")
	response, err := c.http.Do(request)
	if err != nil {
		return 0, nil, redact.RequestError(err)
	}
	defer response.Body.Close()
	_, _ = io.Copy(io.Discard, io.LimitReader(response.Body, largestAnswer))
	return response.StatusCode, response.Header, nil
}

func classify(status int, header http.Header) error {
	err := fmt.Errorf("HTTP %d %s", status, http.StatusText(status))
	switch {
	case status/100 == 2:
		return nil
	case status == http.StatusTooManyRequests:
		after, given := retryafter.Parse(header, time.Now())
		if !given {
			after = 5 * time.Second
		}
		return &notify.Failure{Outcome: notify.RetryAfter, After: after, Err: err}
	case status >= 500, status == http.StatusRequestTimeout:
		return err
	case status == http.StatusBadRequest, status == http.StatusRequestEntityTooLarge, status == http.StatusUnprocessableEntity:
		return &notify.Failure{Outcome: notify.BadPayload, Err: err}
	}
	return &notify.Failure{Outcome: notify.NeedsOperator, Err: fmt.Errorf("%w: check the URL and the credentials", err)}
}
