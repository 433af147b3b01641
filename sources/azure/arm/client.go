// Package arm reads from Azure Resource Manager. It limits its own request
// rate. Its only POSTs are those of [Client.Post], for reads that Azure has no GET for.
//
// A 429, a 5xx or a broken connection is tried again twice, and a Retry-After
// holds back every request to that provider, or all if it is ARM's own. What still fails is returned, as an
// [*Error] if ARM answered. A redirect, a next page on another host, and a body
// or listing past its limit are errors too: a listing is complete or it fails.
package arm

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	armpolicy "github.com/Azure/azure-sdk-for-go/sdk/azcore/arm/policy"
	armruntime "github.com/Azure/azure-sdk-for-go/sdk/azcore/arm/runtime"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/cloud"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/streaming"
	"github.com/go-faster/jx"
)

const (
	maxBody  = 32 << 20
	maxPages = 2000
	// tryTimeout is for one attempt, and callTimeout for all of them with their waits.
	tryTimeout  = 30 * time.Second
	callTimeout = 3 * time.Minute
	// longWait is how long the activity log may take over an answer.
	longWait = 75 * time.Second
)

// Options configure a [Client].
type Options struct {
	Credential azcore.TokenCredential
	Cloud      cloud.Configuration
	Transport  http.RoundTripper
	// RequestsPerSecond is the steady rate. Ten seconds' worth may go at once.
	RequestsPerSecond float64
	// RetryDelay is the first wait after a failure that names none.
	RetryDelay time.Duration
	// ProviderWait is the longest that a request waits out one provider's Retry-After. The default is a minute.
	ProviderWait time.Duration
}

// Client reads one subscription, since that is what ARM throttles by. It is safe for concurrent use.
type Client struct {
	endpoint *url.URL
	pipeline runtime.Pipeline
}

// New returns a client. It makes no request.
func New(options Options) (*Client, error) {
	endpoint, err := url.Parse(strings.TrimSuffix(options.Cloud.Services[cloud.ResourceManager].Endpoint, "/"))
	if err != nil {
		return nil, err
	}
	pipeline, err := armruntime.NewPipeline("watcherd", "v1", options.Credential,
		runtime.PipelineOptions{PerRetry: []policy.Policy{newThrottle(options.RequestsPerSecond, cmp.Or(options.ProviderWait, maxWait))}},
		&armpolicy.ClientOptions{
			// Registering a provider would be a write.
			DisableRPRegistration: true,
			ClientOptions: policy.ClientOptions{
				Cloud:     options.Cloud,
				Retry:     policy.RetryOptions{MaxRetries: 2, RetryDelay: options.RetryDelay, MaxRetryDelay: maxWait},
				Transport: sender{options.Transport},
			},
		})
	if err != nil {
		return nil, err
	}
	return &Client{endpoint: endpoint, pipeline: pipeline}, nil
}

// sender makes one attempt at a request.
type sender struct{ transport http.RoundTripper }

func (s sender) Do(request *http.Request) (*http.Response, error) {
	client := http.Client{
		Transport:     s.transport,
		Timeout:       tryTimeout,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	if request.Header.Get("Prefer") != "" {
		client.Timeout += longWait
	}
	return client.Do(request)
}

// Patiently returns a context whose requests let Azure take longer over an answer.
func Patiently(ctx context.Context) context.Context {
	return policy.WithHTTPHeader(ctx, http.Header{"Prefer": {fmt.Sprint("wait=", longWait.Seconds())}})
}

// Post sends JSON to an escaped path, and returns the answer. It may be sent more than once.
func (c *Client) Post(ctx context.Context, path string, query url.Values, body []byte) ([]byte, error) {
	answer, err := c.send(ctx, http.MethodPost, c.address(path, query), body)
	if err != nil {
		return nil, fmt.Errorf("POST %s: %w", path, err)
	}
	return answer, nil
}

// Get returns the body at an escaped path.
func (c *Client) Get(ctx context.Context, path string, query url.Values) ([]byte, error) {
	body, err := c.get(ctx, c.address(path, query))
	if err != nil {
		return nil, fmt.Errorf("GET %s: %w", path, err)
	}
	return body, nil
}

// List calls visit with each page of a listing.
func (c *Client) List(ctx context.Context, path string, query url.Values, visit func(items []json.RawMessage) error) error {
	if err := c.list(ctx, c.address(path, query), visit); err != nil {
		return fmt.Errorf("GET %s: %w", path, err)
	}
	return nil
}

func (c *Client) address(path string, query url.Values) string {
	return c.endpoint.String() + path + "?" + strings.ReplaceAll(query.Encode(), "+", "%20")
}

func (c *Client) list(ctx context.Context, address string, visit func([]json.RawMessage) error) error {
	visited := map[string]bool{}
	for address != "" {
		if visited[address] || len(visited) == maxPages {
			return errors.New("the listing does not end")
		}
		visited[address] = true
		body, err := c.get(ctx, address)
		if err != nil {
			return err
		}
		page, err := readPage(body)
		if err != nil {
			return fmt.Errorf("the answer is not a listing: %w", err)
		}
		if page.items == nil && page.next == "" && len(visited) == 1 {
			return errors.New(`the answer is not a listing: it has no "value"`)
		}
		if err := visit(page.items); err != nil {
			return err
		}
		if address, err = c.nextPage(page.next); err != nil {
			return err
		}
	}
	return nil
}

type page struct {
	// items point into the body. They are nil if it has no list.
	items []json.RawMessage
	next  string
}

// readPage only finds where the items are. encoding/json would scan a page twice, and copy it.
func readPage(body []byte) (p page, err error) {
	d := jx.DecodeBytes(body)
	err = d.Obj(func(d *jx.Decoder, key string) (err error) {
		switch {
		case d.Next() == jx.Null:
		case strings.EqualFold(key, "nextLink"):
			p.next, err = d.Str()
			return err
		case strings.EqualFold(key, "value"):
			p.items = []json.RawMessage{}
			return d.Arr(func(d *jx.Decoder) error {
				d.Next() // This skips white space.
				item, err := d.Raw()
				p.items = append(p.items, json.RawMessage(item))
				return err
			})
		}
		return d.Skip()
	})
	if err == nil && !errors.Is(d.Skip(), io.EOF) {
		err = errors.New("there is text after it")
	}
	return p, err
}

// nextPage refuses a link to another host, which would be sent the token.
func (c *Client) nextPage(link string) (string, error) {
	if link == "" {
		return "", nil
	}
	next, err := url.Parse(link)
	if err != nil {
		return "", errors.New("the link to the next page is not a URL")
	}
	host := func(u *url.URL) string { return strings.ToLower(strings.TrimSuffix(u.Host, ":443")) }
	if next.Scheme != c.endpoint.Scheme || host(next) != host(c.endpoint) {
		return "", fmt.Errorf("the next page is on another host, %s://%s", next.Scheme, next.Host)
	}
	// Some providers leave the spaces of a filter unescaped.
	return strings.ReplaceAll(link, " ", "%20"), nil
}

func (c *Client) get(ctx context.Context, address string) ([]byte, error) {
	return c.send(ctx, http.MethodGet, address, nil)
}

func (c *Client) send(ctx context.Context, method, address string, content []byte) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	request, err := runtime.NewRequest(ctx, method, address)
	if err == nil && content != nil {
		err = request.SetBody(streaming.NopCloser(bytes.NewReader(content)), "application/json")
	}
	if err != nil {
		return nil, err
	}
	request.Raw().Header.Set("Accept", "application/json")
	runtime.SkipBodyDownload(request) // The pipeline would read it without a limit.
	response, err := c.pipeline.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, maxBody+1))
	switch {
	case err != nil:
		return nil, err
	case len(body) > maxBody:
		return nil, fmt.Errorf("the answer is larger than %d MiB", maxBody>>20)
	case response.StatusCode == http.StatusAccepted && method == http.MethodGet && strings.Contains(address, "/deploymentStatus/"):
		// App Service answers so, with the whole body, until a deployment has ended.
	case response.StatusCode != http.StatusOK:
		return nil, newError(response.StatusCode, body)
	}
	return body, nil
}
