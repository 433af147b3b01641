package arm

import (
	"net/http"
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
)

// throttle paces requests. After a 429 it holds back all of them, because ARM
// answers an early one with a new and longer wait.
type throttle struct {
	limiter *rate.Limiter

	mu       sync.Mutex
	resumeAt time.Time
}

func newThrottle(perSecond float64) *throttle {
	return &throttle{limiter: rate.NewLimiter(rate.Limit(perSecond), max(int(perSecond*10), 1))}
}

type pausedError struct{}

func (pausedError) Error() string { return "429 Too Many Requests: ARM has asked for a pause" }

// NonRetriable tells the SDK's retry policy to give up.
func (pausedError) NonRetriable() {}

func (t *throttle) Do(request *policy.Request) (*http.Response, error) {
	ctx := request.Raw().Context()
	if err := t.limiter.Wait(ctx); err != nil {
		return nil, err
	}
	for wait := t.pause(0); wait > 0; wait = t.pause(0) {
		if wait > maxWait {
			return nil, pausedError{}
		}
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	response, err := request.Next()
	if err == nil && response.StatusCode == http.StatusTooManyRequests {
		if wait, ok := retryafter.Parse(response.Header, time.Now()); ok {
			t.pause(min(wait, maxPause))
		}
	}
	return response, err
}

// pause makes the pause last at least so long from now, and returns what is left of it.
func (t *throttle) pause(atLeast time.Duration) time.Duration {
	t.mu.Lock()
	defer t.mu.Unlock()
	now := time.Now()
	if until := now.Add(atLeast); until.After(t.resumeAt) {
		t.resumeAt = until
	}
	return t.resumeAt.Sub(now)
}
