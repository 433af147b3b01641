// Package post makes one HTTP POST, and classifies its failure for the dispatcher.
//
// A URL may be a secret, and an error page may quote it, so no error holds
// either. Redirects are not followed: they would carry credentials elsewhere.
package post

import (
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"strconv"
	"time"

	"github.com/watcherd/watcherd/notify"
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

// New checks the URL. caFile, if given, holds the only authorities to trust.
func New(address, caFile string) (*Client, error) {
	if u, err := url.Parse(address); err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return nil, errors.New("the URL is not an http or https URL")
	}
	transport := &http.Transport{Proxy: http.ProxyFromEnvironment, ForceAttemptHTTP2: true, IdleConnTimeout: 90 * time.Second}
	if caFile != "" {
		pem, err := os.ReadFile(caFile)
		if err != nil {
			return nil, err
		}
		transport.TLSClientConfig = &tls.Config{RootCAs: x509.NewCertPool()}
		if !transport.TLSClientConfig.RootCAs.AppendCertsFromPEM(pem) {
			return nil, fmt.Errorf("%s holds no PEM certificate", caFile)
		}
	}
	return &Client{url: address, http: &http.Client{
		Timeout: timeout, Transport: transport,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}, nil
}

// Post returns nil for any 2xx answer.
func (c *Client) Post(ctx context.Context, header http.Header, body []byte) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, c.url, bytes.NewReader(body))
	if err != nil {
		return errors.New("the URL is not valid")
	}
	request.Header = header
	request.Header.Set("User-Agent", "watcherd")
	response, err := c.http.Do(request)
	if err != nil {
		if failed, ok := errors.AsType[*url.Error](err); ok {
			err = failed.Err
		}
		if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted {
			return &notify.Failure{Outcome: notify.NeedsOperator, Err: err}
		}
		return err
	}
	defer response.Body.Close()
	_, _ = io.Copy(io.Discard, io.LimitReader(response.Body, largestAnswer))
	return classify(response)
}

func classify(response *http.Response) error {
	status := response.StatusCode
	err := fmt.Errorf("HTTP %d %s", status, http.StatusText(status))
	switch {
	case status/100 == 2:
		return nil
	case status == http.StatusTooManyRequests:
		return &notify.Failure{Outcome: notify.RetryAfter, After: retryAfter(response.Header.Get("Retry-After")), Err: err}
	case status >= 500, status == http.StatusRequestTimeout:
		return err
	case status == http.StatusBadRequest, status == http.StatusRequestEntityTooLarge, status == http.StatusUnprocessableEntity:
		return &notify.Failure{Outcome: notify.BadPayload, Err: err}
	}
	return &notify.Failure{Outcome: notify.NeedsOperator, Err: fmt.Errorf("%w: check the URL and the credentials", err)}
}

func retryAfter(header string) time.Duration {
	if seconds, err := strconv.ParseInt(header, 10, 32); err == nil {
		return time.Duration(seconds) * time.Second
	}
	if moment, err := http.ParseTime(header); err == nil {
		return time.Until(moment)
	}
	return 5 * time.Second
}
