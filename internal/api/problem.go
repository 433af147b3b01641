package api

import (
	"encoding/json"
	"net/http"

	"github.com/danielgtaylor/huma/v2"
)

func writeProblem(w http.ResponseWriter, status int, detail string) {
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
