package arm

import (
	"bytes"
	"io"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"golang.org/x/time/rate"

	"github.com/watcherd/watcherd/util/retryafter"
)

const (
	// maxWait is the longest that a request waits out a Retry-After. Past it, the request fails unsent.
	maxWait = time.Minute
	// maxPause caps a Retry-After, so that one huge value cannot stop all reading.
	maxPause = 15 * time.Minute
	// armItself stands where a provider's name would.
	armItself = ""
)

// throttle paces requests. After a 429 it holds back all that count against the
// same limit, because an early one is answered with a new and longer wait.
type throttle struct {
	limiter      *rate.Limiter
	providerWait time.Duration

	mu sync.Mutex
	// resumeAt is by provider.
	resumeAt map[string]time.Time
}

func newThrottle(perSecond float64, providerWait time.Duration) *throttle {
	return &throttle{
		limiter: rate.NewLimiter(rate.Limit(perSecond), max(int(perSecond*10), 1)), providerWait: providerWait,
		resumeAt: map[string]time.Time{},
	}
}

type pausedError struct{ provider string }

func (e pausedError) Error() string {
	if e.provider == armItself {
		return "429 Too Many Requests: ARM has asked for a pause"
	}
	return "429 Too Many Requests: " + e.provider + " has asked for a pause"
}

// NonRetriable tells the SDK's retry policy to give up.
func (pausedError) NonRetriable() {}

func (t *throttle) Do(request *policy.Request) (*http.Response, error) {
	ctx, provider := request.Raw().Context(), providerOf(request.Raw().URL.Path)
	if err := t.limiter.Wait(ctx); err != nil {
		return nil, err
	}
	for {
		all, own := t.pause(armItself, 0), t.pause(provider, 0)
		switch {
		case all > maxWait:
			return nil, pausedError{armItself}
		case provider != armItself && own > t.providerWait:
			return nil, pausedError{provider}
		case max(all, own) <= 0:
			return t.send(request, provider)
		}
		select {
		case <-time.After(max(all, own)):
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

func (t *throttle) send(request *policy.Request, provider string) (*http.Response, error) {
	response, err := request.Next()
	if err != nil {
		return nil, err
	}
	wait, told := retryafter.Parse(response.Header, time.Now())
	// Resource Graph says when its quota is spent, before it has to refuse.
	if resets, err := time.Parse(time.TimeOnly, response.Header.Get("x-ms-user-quota-resets-after")); err == nil &&
		response.Header.Get("x-ms-user-quota-remaining") == "0" {
		t.pause(provider, time.Duration(resets.Minute()*60+resets.Second())*time.Second)
	}
	if response.StatusCode != http.StatusTooManyRequests || !told {
		return response, nil
	}
	if fromARMItself(response) {
		provider = armItself
	}
	if t.pause(provider, wait) > t.providerWait && provider != armItself {
		_ = response.Body.Close()
		return nil, pausedError{provider}
	}
	return response, nil
}

// providerOf names the provider that answers at a path, in lower case.
func providerOf(path string) string {
	const marker = "/providers/"
	path = strings.ToLower(path)
	at := strings.LastIndex(path, marker)
	if at < 0 {
		return armItself
	}
	provider, _, _ := strings.Cut(path[at+len(marker):], "/")
	return provider
}

// fromARMItself tells ARM's limit on a subscription or tenant from a provider's. It leaves the body to be read again.
func fromARMItself(response *http.Response) bool {
	body, _ := io.ReadAll(io.LimitReader(response.Body, 64<<10)) // What was cut short has no code.
	_ = response.Body.Close()
	response.Body = io.NopCloser(bytes.NewReader(body))
	code := newError(response.StatusCode, body).Code
	return code == "SubscriptionRequestsThrottled" || code == "TenantRequestsThrottled" ||
		response.Header.Get("x-ms-ratelimit-remaining-subscription-reads") == "0"
}

// pause makes a provider's pause last at least so long from now, and returns what is left of it.
func (t *throttle) pause(provider string, atLeast time.Duration) time.Duration {
	t.mu.Lock()
	defer t.mu.Unlock()
	now := time.Now()
	if until := now.Add(min(atLeast, maxPause)); atLeast > 0 && until.After(t.resumeAt[provider]) {
		t.resumeAt[provider] = until
	}
	return t.resumeAt[provider].Sub(now)
}
