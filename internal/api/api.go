// Package api serves findings, silences and health over HTTP, and takes deployment reports.
//
// It reads the store and never the engine, so any replica can serve it. Every
// route but the health probes and /metrics is behind the guard. Errors are
// RFC 9457 problem documents; a store that fails is a 503, with the cause in the log.
package api

import (
	"context"
	"log/slog"
	"net/http"
	"net/url"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"github.com/watcherd/watcherd/internal/access"
	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/sources/pipeline"
)

// largestRequest bounds every body but a deployment report's.
const largestRequest = 64 << 10

// Store is what the routes read and write.
type Store interface {
	Findings(ctx context.Context, q model.Query) (model.Page, error)
	Finding(ctx context.Context, id string) (model.FindingDetail, error)
	Rollouts(ctx context.Context, q model.RolloutQuery) (model.RolloutPage, error)
	Changes(ctx context.Context, resource string, limit int) ([]model.Change, error)
	Rejects(ctx context.Context, limit int) ([]model.StoredReject, error)

	Position(ctx context.Context) (int64, error)
	Transitions(ctx context.Context, after int64, limit int) ([]model.HistoryEntry, error)

	Alert(ctx context.Context, incident string) (model.Alert, error)
	OpenAlerts(ctx context.Context, limit int) ([]model.Alert, error)
	Acknowledge(ctx context.Context, incident, by string) (model.Acknowledgement, error)

	Silences(ctx context.Context, expiringAfter time.Time) ([]model.Silence, error)
	AddSilence(ctx context.Context, silence model.Silence) (model.Silence, error)
	ExpireSilence(ctx context.Context, id string) error
}

// Options configure the routes. All but Clusters are required.
type Options struct {
	Store   Store
	Guard   access.Guard
	Version string
	// Health says how the sources and destinations stand.
	Health func(context.Context) (Health, error)
	// Ask has a question answered by the replica that leads.
	Ask func(context.Context, Question) (Answer, error)
	// Hung and Unready say why /healthz and /readyz fail, or are empty. Probes need no token, so the text must be fit for anyone.
	Hung, Unready func() string
	// WaitingFor returns the sources that have been neither listed nor found unreadable.
	WaitingFor func() []string
	Metrics    http.Handler
	// Report takes a valid deployment report and what it means, and returns once
	// that is stored.
	Report func(context.Context, pipeline.Report, model.Observation) error
	// Clusters returns each watched cluster's identity by its scope. It may be nil.
	Clusters func(context.Context) map[string]string
	// Wrote is called after a silence or an acknowledgement is stored.
	Wrote func()
	// Committed spares event streams the wait for their next look at the store.
	Committed *Broadcast
	// Stopping ends the event streams when it is closed.
	Stopping <-chan struct{}
	Now      func() time.Time
	Logger   *slog.Logger
}

type server struct {
	Options
	// streams holds a value for each open event stream.
	streams chan struct{}
}

type response[T any] struct{ Body T }

// route registers a handler that returns its body, or an error for [server.failure].
func route[Request, Body any](s server, routes huma.API, operation huma.Operation, handle func(context.Context, *Request) (Body, error)) {
	huma.Register(routes, operation, func(ctx context.Context, r *Request) (*response[Body], error) {
		body, err := handle(ctx, r)
		if err != nil {
			return nil, s.failure(ctx, err)
		}
		return &response[Body]{body}, nil
	})
}

// List is the body of each list that has no further pages.
type List[T any] struct {
	Items []T `json:"items" nullable:"false"`
}

func listOf[T any](items []T, err error) (List[T], error) {
	return List[T]{Items: append([]T{}, items...)}, err
}

// New returns the handler of all the routes.
func New(options Options) http.Handler {
	s := server{Options: options, streams: make(chan struct{}, mostStreams)}
	guarded := http.NewServeMux()
	config := huma.DefaultConfig("watcherd", options.Version)
	// The docs page loads from a CDN, and the hooks add a $schema key to every body.
	config.DocsPath, config.SchemasPath, config.CreateHooks = "", "", nil
	// A misspelt filter must not pass for no filter.
	config.RejectUnknownQueryParameters = true
	config.Formats, config.Transformers = bodyFormats(), []huma.Transformer{shortenProblem}
	config.Components.SecuritySchemes = map[string]*huma.SecurityScheme{"token": {Type: "http", Scheme: "bearer"}}
	config.Security = []map[string][]string{{"token": {}}}
	routes := humago.New(guarded, config)
	s.addFindings(routes)
	s.addRollouts(routes)
	s.addWhy(routes)
	s.addIncidents(routes)
	s.addEvents(routes)
	s.addSilences(routes)
	s.addHealth(routes)
	s.addDeployments(routes)

	mux := http.NewServeMux()
	mux.Handle("/", s.guard(withProblems(guarded)))
	mux.Handle("GET /metrics", s.Metrics)
	mux.HandleFunc("GET /healthz", probe(s.Hung))
	mux.HandleFunc("GET /readyz", probe(s.whyUnready))
	return mux
}

func (s server) guard(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Cache-Control", "no-store")
		if _, refusal := s.Guard.Check(r); refusal != nil {
			writeProblem(w, refusal.Status, refusal.Reason)
			return
		}
		// huma passes over a value that it cannot decode, so the filter would keep everything.
		if _, err := url.QueryUnescape(r.URL.RawQuery); err != nil {
			writeProblem(w, http.StatusBadRequest, "the query is malformed; write % as %25")
			return
		}
		next.ServeHTTP(w, r)
	})
}
