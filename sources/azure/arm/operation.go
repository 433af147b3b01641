package arm

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"
)

const (
	// operationTimeout is for a request and all its polls.
	operationTimeout = 5 * time.Minute
	usualPollWait    = 10 * time.Second
)

// Ask sends a POST that changes nothing, and waits for its answer if Azure gives only a place to poll.
func (c *Client) Ask(ctx context.Context, path string, query url.Values) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, operationTimeout)
	defer cancel()
	method, address := http.MethodPost, c.address(path, query)
	for {
		body, accepted, err := c.poll(ctx, method, address)
		if err == nil && accepted == nil {
			return body, nil
		}
		if location := accepted.Get("Location"); location != "" {
			address, err = c.nextPage(location)
		} else if err == nil && method == http.MethodPost {
			err = errors.New("it was accepted, with no place to poll")
		}
		if err != nil {
			return nil, fmt.Errorf("POST %s: %w", path, err)
		}
		wait := usualPollWait
		if seconds, err := strconv.Atoi(accepted.Get("Retry-After")); err == nil {
			wait = time.Duration(seconds) * time.Second
		}
		select {
		case <-ctx.Done():
			return nil, fmt.Errorf("POST %s: %w", path, ctx.Err())
		case <-time.After(wait):
			method = http.MethodGet
		}
	}
}

// poll returns the body of a 200, or the headers of a 202.
func (c *Client) poll(ctx context.Context, method, address string) (body []byte, accepted http.Header, err error) {
	request, err := runtime.NewRequest(ctx, method, address)
	if err != nil {
		return nil, nil, err
	}
	runtime.SkipBodyDownload(request)
	response, err := c.pipeline.Do(request)
	if err != nil {
		return nil, nil, err
	}
	defer response.Body.Close()
	body, err = io.ReadAll(io.LimitReader(response.Body, maxBody))
	switch {
	case err != nil || response.StatusCode == http.StatusOK:
		return body, nil, err
	case response.StatusCode == http.StatusAccepted:
		return nil, response.Header, nil
	}
	return nil, nil, newError(response.StatusCode, body)
}
