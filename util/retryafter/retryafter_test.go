package retryafter

import (
	"net/http"
	"testing"
	"time"
)

func TestParse(t *testing.T) {
	now := time.Date(2026, 3, 2, 10, 0, 0, 0, time.UTC)
	for _, c := range []struct {
		text string
		wait time.Duration
		ok   bool
	}{
		{"30", 30 * time.Second, true},
		{"0", 0, true},
		{"-5", 0, true},
		{"Mon, 02 Mar 2026 10:02:00 GMT", 2 * time.Minute, true},
		{"Mon, 02 Mar 2026 09:00:00 GMT", 0, true},
		{"", 0, false},
		{"soon", 0, false},
		{"99999999999999", 0, false},
	} {
		if wait, ok := Parse(http.Header{"Retry-After": {c.text}}, now); wait != c.wait || ok != c.ok {
			t.Errorf("%q: got %v, %v; want %v, %v", c.text, wait, ok, c.wait, c.ok)
		}
	}
}
