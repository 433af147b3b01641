// Package api serves findings over HTTP, and takes deployment reports.
//
// With a token, every route but the health routes and /metrics needs it. Without
// one the daemon listens on loopback only, and refuses what a web page could
// make a browser send. Errors are RFC 9457 problem documents.
package api

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/sources/pipeline"
)

// Store is what the routes read.
type Store interface {
	Findings(ctx context.Context, q model.Query) (model.Page, error)
	Finding(ctx context.Context, id string) (model.FindingDetail, error)
	Rejects(ctx context.Context, limit int) ([]model.StoredReject, error)
}

// Options configure the routes.
type Options struct {
	Store Store
	// Token is the bearer token, or empty for none.
	Token   string
	Version string
	// WaitingFor returns the sources that have been neither listed nor found unreadable.
	WaitingFor func() []string
	Metrics    http.Handler
	// Report takes a valid deployment report and what it means, and returns once
	// that is stored. If nil, there is no route for reports.
	Report func(context.Context, pipeline.Report, model.Observation) error
	Logger *slog.Logger
}

type server struct{ Options }

// New returns the handler of all the routes.
func New(options Options) http.Handler {
	s := server{options}
	guarded := http.NewServeMux()
	config := huma.DefaultConfig("watcherd", options.Version)
	// The docs page loads from a CDN, and the hooks add a $schema key to every body.
	config.DocsPath, config.SchemasPath, config.CreateHooks = "", "", nil
	config.Components.SecuritySchemes = map[string]*huma.SecurityScheme{"token": {Type: "http", Scheme: "bearer"}}
	config.Security = []map[string][]string{{"token": {}}}
	routes := humago.New(guarded, config)
	s.addFindings(routes)
	if s.Report != nil {
		s.addDeployments(routes)
	}

	mux := http.NewServeMux()
	mux.Handle("/", s.guard(withProblems(guarded)))
	mux.Handle("GET /metrics", s.Metrics)
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { writeOK(w) })
	mux.HandleFunc("GET /readyz", func(w http.ResponseWriter, _ *http.Request) {
		if waiting := s.WaitingFor(); len(waiting) > 0 {
			writeProblem(w, http.StatusServiceUnavailable, "still listing "+strings.Join(waiting, ", "))
			return
		}
		writeOK(w)
	})
	return mux
}

func writeOK(w http.ResponseWriter) {
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	_, _ = w.Write([]byte("ok\n"))
}

// failure turns an error into a response, keeping the store's details for the log.
func (s server) failure(ctx context.Context, err error) error {
	switch {
	case errors.Is(err, model.ErrNotFound):
		return huma.Error404NotFound("nothing has that id")
	case errors.Is(err, model.ErrBadCursor):
		return huma.Error400BadRequest(model.ErrBadCursor.Error())
	case ctx.Err() == nil:
		s.Logger.Error("a request failed", "error", err)
	}
	return huma.Error503ServiceUnavailable("the store is not available; try again")
}
