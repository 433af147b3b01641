package armstub

import (
	"cmp"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
)

// inFlight is how long after a 429 a request may arrive that was sent before it.
const inFlight = 700 * time.Millisecond

// Fault replaces the answers to some requests.
type Fault struct {
	// Path is contained, in any case, in the path of each request that fails.
	// If it ends in $, it is the path's end. Empty means every request.
	Path   string
	Status int
	// Code is the error's code. The default suits the status.
	Code string
	// Body, if set, is sent in place of an error body.
	Body string
	// RetryAfter, with a 429, throttles the whole subscription for so many seconds.
	RetryAfter int
	// OfProvider makes it throttle only the request's provider.
	OfProvider bool
	// Times is how many requests fail. Zero means all, until the fault is cleared.
	Times int
}

// Fail injects a fault, and returns the function that clears it.
func (s *Server) Fail(fault Fault) (clearFault func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.faults = append(s.faults, &fault)
	return func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.clear(&fault)
	}
}

func (s *Server) clear(fault *Fault) {
	s.faults = slices.DeleteFunc(s.faults, func(f *Fault) bool { return f == fault })
}

func (s *Server) injectFault(w http.ResponseWriter, path, subscription string) bool {
	i := slices.IndexFunc(s.faults, func(f *Fault) bool { return strings.Contains(path+"$", strings.ToLower(f.Path)) })
	if i < 0 {
		return false
	}
	fault := s.faults[i]
	if fault.Times--; fault.Times == 0 {
		s.clear(fault)
	}
	if fault.RetryAfter > 0 {
		now := time.Now()
		if fault.OfProvider {
			subscription += providerOf(path)
		} else {
			fault.Code = cmp.Or(fault.Code, "SubscriptionRequestsThrottled")
		}
		s.throttled[subscription] = pause{now, now.Add(time.Duration(fault.RetryAfter) * time.Second)}
		w.Header().Set("Retry-After", strconv.Itoa(fault.RetryAfter))
	}
	if fault.Body != "" {
		writeJSON(w, fault.Status, []byte(fault.Body))
		return true
	}
	usual := map[int]string{http.StatusForbidden: "AuthorizationFailed", http.StatusNotFound: "ResourceNotFound"}
	code := cmp.Or(fault.Code, usual[fault.Status], strings.ReplaceAll(http.StatusText(fault.Status), " ", ""))
	writeError(w, path, fault.Status, code, "The test injected this fault.")
	return true
}

func (s *Server) stillThrottled(w http.ResponseWriter, path, subscription string) bool {
	p, code := s.throttled[subscription], "SubscriptionRequestsThrottled"
	if own := s.throttled[subscription+providerOf(path)]; own.until.After(p.until) {
		p, code = own, "TooManyRequests"
	}
	left := time.Until(p.until)
	if left <= 0 {
		return false
	}
	if time.Since(p.from) > inFlight {
		s.t.Errorf("armstub: GET %s came %v before its Retry-After had passed", path, left)
	}
	w.Header().Set("Retry-After", strconv.Itoa(int(left/time.Second)+1))
	writeError(w, path, http.StatusTooManyRequests, code, "The request is throttled.")
	return true
}

// providerOf is empty for a path that ARM answers itself.
func providerOf(path string) string {
	_, rest, _ := strings.Cut(path, "/providers/")
	provider, _, _ := strings.Cut(rest, "/")
	return provider
}
