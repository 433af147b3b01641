// Package apitest serves the real API and page over a real store, with findings that a test chooses.
package apitest

import (
	"context"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/watcherd/watcherd/internal/access"
	"github.com/watcherd/watcherd/internal/api"
	"github.com/watcherd/watcherd/internal/web"
	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/sources/pipeline"
	"github.com/watcherd/watcherd/store"
)

// Site is the routes of a daemon that has no engine.
type Site struct {
	http.Handler
	Store *store.Store
	// URL is set by Serve.
	URL string
	// Stop ends the event streams, as a shutdown does.
	Stop func()
	// Answers stand for the engine's, by the resource that is asked about. Set them before any request.
	Answers map[string]api.Answer
	// Writes counts the times that the dispatcher would have been woken.
	Writes atomic.Int64

	t         testing.TB
	committed api.Broadcast
	told      atomic.Int64

	mu      sync.Mutex
	health  api.Health
	reports []pipeline.Report
}

// New returns a site with one healthy source and no findings. It does not listen.
func New(t testing.TB, guard access.Guard) *Site {
	t.Helper()
	db, err := store.Open(t.Context(), store.Options{Path: ":memory:"})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = db.Close() })
	running, stop := context.WithCancel(t.Context())
	s := &Site{Store: db, Stop: stop, t: t}
	s.SetHealth(api.Health{Sources: []api.SourceHealth{{Scope: "k8s://prod", State: api.OK, Since: time.Now()}}, Destinations: []api.DestinationHealth{}})
	guard.Now = time.Now
	logger, wrote := slog.New(slog.NewTextHandler(t.Output(), nil)), func() { s.Writes.Add(1) }
	routes := api.New(api.Options{
		Store: db, Guard: guard, Version: "test", Health: s.readHealth, Ask: s.ask, WaitingFor: s.waitingFor, Report: s.report,
		Hung: func() string { return "" }, Unready: func() string { return "" },
		Metrics: http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}),
		Wrote:   wrote, Committed: &s.committed, Stopping: running.Done(), Now: time.Now, Logger: logger,
	})
	s.Handler = web.New(web.Options{
		Store: db, Guard: guard, Installation: "default", Version: "test", Health: s.readHealth,
		Ask: s.ask, API: routes, Wrote: wrote, Now: time.Now, Logger: logger,
	})
	return s
}

func (s *Site) ask(_ context.Context, q api.Question) (api.Answer, error) {
	return s.Answers[q.Resource], nil
}

// Serve listens on loopback until the test ends.
func (s *Site) Serve() *httptest.Server {
	server := httptest.NewServer(s)
	s.t.Cleanup(server.Close)
	s.URL = server.URL
	return server
}

// Do makes one request without a network. headers are names and values in turn.
func (s *Site) Do(method, path, body string, headers ...string) *httptest.ResponseRecorder {
	var content io.Reader = strings.NewReader(body)
	request := httptest.NewRequestWithContext(s.t.Context(), method, "http://localhost:8080"+path, content)
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	if strings.HasPrefix(path, "/api/") {
		request.Header.Set("Content-Type", "application/json")
	}
	for i := 0; i < len(headers); i += 2 {
		if request.Header.Set(headers[i], headers[i+1]); headers[i] == "Host" {
			request.Host = headers[i+1]
		}
	}
	response := httptest.NewRecorder()
	s.ServeHTTP(response, request)
	return response
}

// Commit stores findings as the engine would, and wakes the event streams.
func (s *Site) Commit(findings ...model.Finding) {
	s.t.Helper()
	s.CommitElsewhere(findings...)
	s.committed.Notify()
}

// CommitElsewhere stores findings as another replica would.
func (s *Site) CommitElsewhere(findings ...model.Finding) {
	s.t.Helper()
	batch := model.Batch{Findings: findings}
	for _, f := range findings {
		if f.State == model.Pending {
			continue
		}
		t := model.Transition{ID: strconv.FormatInt(s.told.Add(1), 10), Time: f.FiredAt, Event: model.EventFiring, Finding: f}
		if f.State == model.Resolved {
			t.Time, t.Event = f.ResolvedAt, model.EventResolved
		} else if known, err := s.Store.Finding(s.t.Context(), f.ID); err == nil && known.State == model.Firing {
			t.Time, t.Event = time.Now(), model.EventUpdated
		}
		if batch.Transitions = append(batch.Transitions, t); f.CausedBy == "" {
			batch.Incidents = append(batch.Incidents, model.Incident{ID: f.Incident, Root: f.ID, Severity: f.Severity, OpenedAt: f.FiredAt, ResolvedAt: f.ResolvedAt})
		}
	}
	if err := s.Store.Commit(s.t.Context(), batch); err != nil {
		s.t.Fatal(err)
	}
}

// SetHealth replaces what the site says of its sources and destinations.
func (s *Site) SetHealth(health api.Health) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.health = health
}

func (s *Site) readHealth(context.Context) (api.Health, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.health, nil
}

func (s *Site) waitingFor() (scopes []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, source := range s.health.Sources {
		if source.State == api.Unknown {
			scopes = append(scopes, source.Scope)
		}
	}
	return scopes
}

func (s *Site) report(_ context.Context, report pipeline.Report, _ model.Observation) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.reports = append(s.reports, report)
	return nil
}

// Reports returns the deployment reports that were taken.
func (s *Site) Reports() []pipeline.Report {
	s.mu.Lock()
	defer s.mu.Unlock()
	return append([]pipeline.Report{}, s.reports...)
}
