package store_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/store"
)

func TestInboxKeepsOrderUntilForgotten(t *testing.T) {
	s, ctx := open(t, options(t)), t.Context()
	for _, body := range []string{`{"n": 1}`, `"\u0000"`, `3`} {
		must(t, s.PostReport(ctx, []byte(body)))
	}
	failsWith(t, "not JSON", s.PostReport(ctx, []byte("{")), model.ErrInvalid)
	bodies := func(limit int) (bodies []string, last int64) {
		reports, err := s.Reports(ctx, limit)
		must(t, err)
		for _, r := range reports {
			bodies, last = append(bodies, string(r.Body)), r.ID
		}
		return bodies, last
	}
	got, _ := bodies(2)
	same(t, "the oldest", got, []string{`{"n": 1}`, `"\u0000"`})
	_, last := bodies(0)
	must(t, s.ForgetReport(ctx, last))
	must(t, s.PostReport(ctx, []byte("4")))
	must(t, s.ForgetReport(ctx, last))
	got, _ = bodies(0)
	same(t, "after forgetting twice", got, []string{`{"n": 1}`, `"\u0000"`, "4"})
}

func TestInboxIsBounded(t *testing.T) {
	o := options(t)
	s, ctx := open(t, o), t.Context()
	huge := fmt.Appendf(nil, "%q", strings.Repeat("x", 32<<20))
	failsWith(t, "too large", s.PostReport(ctx, huge), store.ErrInboxFull)
	column(t, direct(t, o.Path), `
		WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 999)
		INSERT INTO inbox SELECT 'default', -i, 2, '{}' FROM n`)
	must(t, s.PostReport(ctx, []byte("{}")))
	failsWith(t, "too many", s.PostReport(ctx, []byte("{}")), store.ErrInboxFull)
	must(t, s.ForgetReport(ctx, -1))
	must(t, s.PostReport(ctx, []byte("{}")))
}

func TestStatusIsTheLatest(t *testing.T) {
	s := open(t, options(t))
	shows := func(want json.RawMessage, saved time.Time) {
		t.Helper()
		got, when, err := s.Status(t.Context())
		must(t, err)
		same(t, "status", got, want)
		same(t, "time", when, saved)
	}
	shows(nil, time.Time{})
	must(t, s.SaveStatus(t.Context(), []byte("1")))
	must(t, s.SaveStatus(t.Context(), []byte("2")))
	failsWith(t, "not JSON", s.SaveStatus(t.Context(), nil), model.ErrInvalid)
	shows([]byte("2"), at(0))
}
