// Package retryafter reads HTTP's Retry-After header.
package retryafter

import (
	"net/http"
	"strconv"
	"time"
)

// Parse returns the wait that the header asks for, in seconds or as a date, and
// false if it asks for none. The wait is never negative; the caller must cap it.
func Parse(header http.Header, now time.Time) (time.Duration, bool) {
	text := header.Get("Retry-After")
	if seconds, err := strconv.ParseInt(text, 10, 32); err == nil {
		return max(time.Duration(seconds)*time.Second, 0), true
	}
	if date, err := http.ParseTime(text); err == nil {
		return max(date.Sub(now), 0), true
	}
	return 0, false
}
