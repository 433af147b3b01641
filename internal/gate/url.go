package gate

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"sync"
	"time"

	"github.com/watcherd/watcherd/util/redact"
)

const (
	askTimeout = 10 * time.Second
	askEvery   = 2 * time.Second
)

// asking is the rounds of requests to the URLs since all else began to work.
type asking struct {
	first, last time.Time
	// round is nil unless one is under way. answers has the last round's, in the order of the URLs.
	round   chan []error
	answers []error
}

// urlsAnswer reports whether each did in the last round. It asks in the background, so that the sources are still heard.
func (v *verifier) urlsAnswer(ctx context.Context) bool {
	a, urls := &v.asking, v.Demands.URLs
	if len(urls) == 0 || a.answers != nil && errors.Join(a.answers...) == nil {
		return true
	}
	if now := v.Now(); a.round == nil && now.Sub(a.last) >= askEvery {
		if a.last = now; a.first.IsZero() {
			a.first = now
		}
		round := make(chan []error, 1)
		a.round = round
		go func() { round <- askAll(ctx, urls) }()
	}
	return false
}

func (v *verifier) demandURLs(result *Result) {
	a := &v.asking
	if v.steadySince.IsZero() {
		*a = asking{}
	}
	select {
	case a.answers = <-a.round:
		a.round = nil
	default:
	}
	for i, err := range a.answers {
		address, lasted := shownURL(v.Demands.URLs[i]), v.Now().Sub(a.first)
		switch {
		case err == nil:
			result.Notes = append(result.Notes, address+" answers with 2xx")
		case lasted >= v.Settle:
			result.Items = append(result.Items, flagItem("--url", address, Broken, err.Error(), lasted))
		default:
			v.unmet = address + " does not answer with 2xx"
			result.Items = append(result.Items, flagItem("--url", address, Waiting, err.Error(), lasted))
		}
	}
}

func askAll(ctx context.Context, urls []string) []error {
	answers := make([]error, len(urls))
	var asking sync.WaitGroup
	for i, address := range urls {
		asking.Go(func() { answers[i] = ask(ctx, address) })
	}
	asking.Wait()
	return answers
}

// ask follows no redirect: a sign-in page answers with 200 whatever has become of the app.
func ask(ctx context.Context, address string) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return redact.RequestError(err)
	}
	request.Close = true
	client := http.Client{Timeout: askTimeout, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	response, err := client.Do(request)
	if err != nil {
		return fmt.Errorf("it does not answer: %w", redact.RequestError(err))
	}
	defer response.Body.Close()
	if response.StatusCode/100 == 2 {
		return nil
	}
	answer := fmt.Sprintf("it answers with %d %s", response.StatusCode, http.StatusText(response.StatusCode))
	if location, err := response.Location(); err == nil {
		answer += ", and the redirect to " + shownURL(location.String()) + " is not followed"
	}
	return errors.New(answer)
}

// shownURL leaves out the credentials and the query, which may hold a key.
func shownURL(address string) string {
	u, err := url.Parse(address)
	if err != nil {
		return "a URL that cannot be read"
	}
	return u.Scheme + "://" + u.Host + u.EscapedPath()
}
