package api

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/validation"

	"github.com/watcherd/watcherd/model"
)

// Explain turns the store's error into a status and words that are fit for a caller.
// The status is 503 when the fault is not the caller's, and the error is then worth logging.
func Explain(err error) (status int, detail string) {
	switch {
	case errors.Is(err, model.ErrNotFound):
		return http.StatusNotFound, "nothing has that id"
	case errors.Is(err, ErrNoLeader):
		return http.StatusServiceUnavailable, ErrNoLeader.Error()
	case errors.Is(err, model.ErrBadCursor):
		return http.StatusBadRequest, model.ErrBadCursor.Error()
	case errors.Is(err, model.ErrInvalid):
		_, why, _ := strings.Cut(err.Error(), model.ErrInvalid.Error()+": ")
		return http.StatusUnprocessableEntity, why
	}
	return http.StatusServiceUnavailable, "the store is not available; try again"
}

func (s server) failure(ctx context.Context, err error) error {
	if _, worded := errors.AsType[huma.StatusError](err); worded {
		return err
	}
	status, detail := Explain(err)
	if status == http.StatusServiceUnavailable && ctx.Err() == nil {
		s.Logger.Error("a request failed", "error", err)
	}
	return huma.NewError(status, detail)
}

// The limits of a problem document. Lengths are in characters.
const (
	mostMistakes    = 10
	longestDetail   = 1000
	longestMessage  = 300
	longestLocation = 100
)

// shortenProblem keeps a refusal small, and takes the request's body out of it:
// huma quotes that with each mistake, and it may hold secrets.
func shortenProblem(_ huma.Context, _ string, answer any) (any, error) {
	problem, ok := answer.(*huma.ErrorModel)
	if !ok {
		return answer, nil
	}
	problem.Detail = model.Clip(problem.Detail, longestDetail)
	mistakes := slices.DeleteFunc(problem.Errors, func(m *huma.ErrorDetail) bool { return m == nil })
	slices.SortStableFunc(mistakes, compareMistakes)
	if len(mistakes) > mostMistakes {
		mistakes = mistakes[:mostMistakes]
		problem.Detail += fmt.Sprintf("; only %d of the mistakes are listed", mostMistakes)
	}
	for _, m := range mistakes {
		if text, isText := m.Value.(string); strings.HasPrefix(m.Location, "body") {
			m.Value = nil
		} else if isText {
			m.Value = model.Clip(text, longestMessage)
		}
		m.Location, m.Message = model.Clip(m.Location, longestLocation), model.Clip(m.Message, longestMessage)
	}
	problem.Errors = mistakes
	return problem, nil
}

// compareMistakes puts item 2 before item 10. Missing fields come last, since
// among very many unknown ones they may only have been pruned.
func compareMistakes(a, b *huma.ErrorDetail) int {
	missing, _, _ := strings.Cut(validation.MsgExpectedRequiredProperty, "%")
	rank := func(m *huma.ErrorDetail) int {
		if strings.HasPrefix(m.Message, missing) {
			return 1
		}
		return 0
	}
	return cmp.Or(cmp.Compare(rank(a), rank(b)), cmp.Compare(len(a.Location), len(b.Location)), cmp.Compare(a.Location, b.Location))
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
