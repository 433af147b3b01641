package api

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"github.com/watcherd/watcherd/model"
)

// Explain turns the store's error into a status and words that are fit for a caller.
// The status is 503 when the fault is not the caller's, and the error is then worth logging.
func Explain(err error) (status int, detail string) {
	switch {
	case errors.Is(err, model.ErrNotFound):
		return http.StatusNotFound, "nothing has that id"
	case errors.Is(err, model.ErrBadCursor):
		return http.StatusBadRequest, model.ErrBadCursor.Error()
	case errors.Is(err, model.ErrInvalid):
		_, why, _ := strings.Cut(err.Error(), model.ErrInvalid.Error()+": ")
		return http.StatusUnprocessableEntity, why
	}
	return http.StatusServiceUnavailable, "the store is not available; try again"
}

func (s server) failure(ctx context.Context, err error) error {
	status, detail := Explain(err)
	if status == http.StatusServiceUnavailable && ctx.Err() == nil {
		s.Logger.Error("a request failed", "error", err)
	}
	return huma.NewError(status, detail)
}

func writeProblem(w http.ResponseWriter, status int, detail string) {
	if status == http.StatusUnauthorized {
		w.Header().Set("WWW-Authenticate", `Bearer realm="watcherd"`)
	}
	w.Header().Set("Content-Type", "application/problem+json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(huma.ErrorModel{Title: http.StatusText(status), Status: status, Detail: detail})
}

// withProblems turns the mux's own plain-text 404 and 405 into problem documents.
func withProblems(mux *http.ServeMux) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, pattern := mux.Handler(r); pattern == "" {
			w = noRoute{w}
		}
		mux.ServeHTTP(w, r)
	})
}

type noRoute struct{ http.ResponseWriter }

func (w noRoute) WriteHeader(status int) {
	writeProblem(w.ResponseWriter, status, "there is no such route; /openapi.json lists them")
}

func (noRoute) Write(text []byte) (int, error) { return len(text), nil }
