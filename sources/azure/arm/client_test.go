package arm_test

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/cloud"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"

	"github.com/watcherd/watcherd/sources/azure/arm"
)

// These tests open no socket: the transport answers in memory, under a virtual clock.
const endpoint = "https://arm.invalid"

type token struct{}

func (token) GetToken(context.Context, policy.TokenRequestOptions) (azcore.AccessToken, error) {
	return azcore.AccessToken{Token: "token", ExpiresOn: time.Now().Add(24 * time.Hour)}, nil
}

type answers func(*http.Request) *http.Response

func (a answers) RoundTrip(r *http.Request) (*http.Response, error) {
	response := a(r)
	response.Request = r
	return response, nil
}

type reply struct {
	status       int
	body         string
	header, says string
}

// client answers with the replies in turn, repeating the last, and notes when each request came.
func client(t *testing.T, replies ...reply) (*arm.Client, *[]time.Duration) {
	var mu sync.Mutex
	var times []time.Duration
	start := time.Now()
	c, err := arm.New(arm.Options{
		Credential: token{}, RequestsPerSecond: 10, RetryDelay: time.Second,
		Cloud: cloud.Configuration{Services: map[cloud.ServiceName]cloud.ServiceConfiguration{cloud.ResourceManager: {Endpoint: endpoint, Audience: endpoint}}},
		Transport: answers(func(r *http.Request) *http.Response {
			mu.Lock()
			defer mu.Unlock()
			if r.Method != http.MethodGet || r.URL.Scheme != "https" || r.URL.Hostname() != "arm.invalid" {
				t.Errorf("sent %s %s", r.Method, r.URL)
			}
			next := replies[min(len(times), len(replies)-1)]
			times = append(times, time.Since(start))
			return &http.Response{StatusCode: next.status, Header: http.Header{next.header: {next.says}}, Body: io.NopCloser(strings.NewReader(next.body))}
		}),
	})
	if err != nil {
		t.Fatal(err)
	}
	return c, &times
}

func TestListingIsCompleteOrFails(t *testing.T) {
	page := func(next string) reply { return reply{status: 200, body: `{"value":[1],"nextLink":"` + next + `"}`} }
	for name, test := range map[string]struct {
		replies []reply
		items   int
		err     string
	}{
		"an empty page between": {replies: []reply{page(endpoint + ":443/2?f=a b"), {status: 200, body: `{"value":[],"nextLink":"` + endpoint + `/3"}`}, page("")}, items: 2},
		"a passing 500":         {replies: []reply{{status: 500}, page("")}, items: 1},
		"another host":          {replies: []reply{page("https://other.invalid/2")}, err: "another host"},
		"plain HTTP":            {replies: []reply{page("http://arm.invalid/2")}, err: "another host"},
		"a redirect":            {replies: []reply{{status: 302, header: "Location", says: "https://other.invalid/"}}, err: "302"},
		"a loop":                {replies: []reply{page(endpoint + "/2")}, err: "does not end"},
		"a failed second page":  {replies: []reply{page(endpoint + "/2"), {status: 503}}, err: "503"},
		"no value":              {replies: []reply{{status: 200, body: `{}`}}, err: "not a listing"},
		"white space and nulls": {replies: []reply{{status: 200, body: `{"count": 2, "value": [ {} , {} ], "nextLink": null} `}}, items: 2},
		"a page cut short":      {replies: []reply{{status: 200, body: `{"value":[{},{`}}, err: "not a listing"},
		"text after a page":     {replies: []reply{{status: 200, body: `{"value":[]}{}`}}, err: "not a listing"},
		"a huge body":           {replies: []reply{{status: 200, body: strings.Repeat(" ", 33<<20)}}, err: "larger than"},
	} {
		synctest.Test(t, func(t *testing.T) {
			c, _ := client(t, test.replies...)
			items := 0
			err := c.List(t.Context(), "/things", nil, func(page []json.RawMessage) error { items += len(page); return nil })
			if test.err == "" && (err != nil || items != test.items) || test.err != "" && (err == nil || !strings.Contains(err.Error(), test.err)) {
				t.Errorf("%s: got %d items and %v", name, items, err)
			}
		})
	}
}

func TestErrorBodiesOfEachForm(t *testing.T) {
	for body, notFound := range map[string]bool{
		`{"error":{"code":"ResourceNotFound"}}`:     true,
		`{"code":"NotFound"}`:                       true,
		`{"Code":"NotFound"}`:                       true,
		`{"error":{"code":"SubscriptionNotFound"}}`: false,
		`<html>a proxy's page</html>`:               false,
	} {
		c, _ := client(t, reply{status: 404, body: body})
		if _, err := c.Get(t.Context(), "/thing", nil); err == nil || arm.NotFound(err) != notFound {
			t.Errorf("%s: got %v", body, err)
		}
	}
}

func TestUnregisteredProviderIsNeverRegistered(t *testing.T) {
	c, times := client(t, reply{status: 409, body: `{"error":{"code":"MissingSubscriptionRegistration","details":[{"target":"Microsoft.App"}]}}`})
	if _, err := c.Get(t.Context(), "/subscriptions/s/providers/Microsoft.App/containerApps", nil); !arm.Unregistered(err) || len(*times) != 1 {
		t.Errorf("got %v after %d requests", err, len(*times))
	}
}

func TestRetryAfterHoldsBackEveryRequest(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, times := client(t, reply{status: 429, header: "Retry-After", says: "17"}, reply{status: 200})
		var calls sync.WaitGroup
		for range 3 {
			calls.Go(func() {
				if _, err := c.Get(t.Context(), "/thing", nil); err != nil {
					t.Error(err)
				}
			})
			synctest.Wait()
		}
		calls.Wait()
		if len(*times) != 4 || (*times)[1] < 17*time.Second {
			t.Errorf("requests came at %v", *times)
		}
	})
}

func TestLongRetryAfterFailsRequestsUnsent(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, times := client(t, reply{status: 429, header: "Retry-After", says: "300"}, reply{status: 200})
		for range 2 {
			if _, err := c.Get(t.Context(), "/thing", nil); err == nil || !strings.Contains(err.Error(), "429") || len(*times) != 1 {
				t.Fatalf("got %v after %d requests", err, len(*times))
			}
		}
		<-time.After(300 * time.Second)
		if _, err := c.Get(t.Context(), "/thing", nil); err != nil {
			t.Error(err)
		}
	})
}

func TestRateIsLimited(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, times := client(t, reply{status: 200})
		for range 300 {
			if _, err := c.Get(t.Context(), "/thing", nil); err != nil {
				t.Fatal(err)
			}
		}
		if burst, last := (*times)[99], (*times)[299]; burst != 0 || last.Round(time.Second) != 20*time.Second {
			t.Errorf("request 100 came at %v and request 300 at %v", burst, last)
		}
	})
}
