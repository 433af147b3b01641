package api

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/watcherd/watcherd/internal/config"
	"github.com/watcherd/watcherd/model"
)

// NewSilence is a request for a silence.
type NewSilence struct {
	Matchers model.Matcher `json:"matchers" doc:"A finding must fit them all. * stands for any text."`
	Author   string        `json:"author"`
	Reason   string        `json:"reason"`
	Starts   time.Time     `json:"starts_at,omitzero" required:"false" doc:"Default: now."`
	Expires  time.Time     `json:"expires_at,omitzero" required:"false" doc:"Give this or duration."`
	Duration string        `json:"duration,omitempty" maxLength:"40" example:"2h" doc:"Counted from the start: 90m, 2h, 7d."`
	// ID lets a form that is sent twice add one silence.
	ID string `json:"-"`
}

// AddTo stores the silence. One that cannot be taken is [model.ErrInvalid].
func (n NewSilence) AddTo(ctx context.Context, store Store, now time.Time) (model.Silence, error) {
	silence, err := n.silence(now)
	if err != nil {
		return silence, err
	}
	// Lists show findings' ids, which look the same as incidents' and would silence nothing.
	if id := n.Matchers.Incident; id != "" {
		if f, err := store.Finding(ctx, id); err == nil && f.Incident != id {
			return silence, fmt.Errorf("%w: %s is a finding; match %s", model.ErrInvalid, id, matcherFor(f.Finding))
		}
		if _, err := store.Alert(ctx, strings.ToLower(id)); errors.Is(err, model.ErrNotFound) && !strings.Contains(id, "*") {
			return silence, fmt.Errorf("%w: there is no incident %s", model.ErrInvalid, model.Clip(id, 40))
		}
	}
	return store.AddSilence(ctx, silence)
}

func matcherFor(f model.Finding) model.Matcher {
	if f.Incident == "" {
		return model.Matcher{Resource: f.Resource}
	}
	return model.Matcher{Incident: f.Incident}
}

// silence returns what is asked for, for the store to check further.
func (n NewSilence) silence(now time.Time) (model.Silence, error) {
	silence := model.Silence{ID: n.ID, Matchers: n.Matchers, Author: n.Author, Reason: n.Reason, Starts: n.Starts, Expires: n.Expires}
	if (n.Duration == "") == n.Expires.IsZero() {
		return silence, fmt.Errorf("%w: a silence needs either expires_at or duration", model.ErrInvalid)
	}
	if silence.Starts.IsZero() {
		silence.Starts = now
	}
	if n.Duration != "" {
		length, err := config.ParseDuration(n.Duration)
		if err != nil || length <= 0 {
			return silence, fmt.Errorf("%w: %q is not a duration such as 90m, 2h or 7d", model.ErrInvalid, model.Clip(n.Duration, 40))
		}
		silence.Expires = silence.Starts.Add(length)
	}
	return silence, checkPatterns(n.Matchers)
}

type silencesRequest struct {
	Expired bool `query:"expired" doc:"Also list those that have expired."`
}

type silenceRequest struct{ Body NewSilence }

type addedSilence struct {
	model.Silence
	Warning string `json:"warning,omitempty" doc:"Set if the silence matches no open finding."`
}

const (
	// NoMatch is the warning about a new silence that may be misspelt.
	NoMatch = "the silence matches no open finding; unless it is for faults to come, check its matchers"
	// MostCompared bounds the open findings that are read for that warning.
	MostCompared = 10 * model.MaxLimit
)

func (s server) addSilences(routes huma.API) {
	describeMatcher(routes.OpenAPI().Components.Schemas)
	route(s, routes, huma.Operation{
		OperationID: "list-silences", Method: http.MethodGet, Path: "/api/v1/silences", Summary: "List the silences that hold or will",
	}, s.listSilences)
	route(s, routes, huma.Operation{
		OperationID: "add-silence", Method: http.MethodPost, Path: "/api/v1/silences", Summary: "Add a silence",
		DefaultStatus: http.StatusCreated, MaxBodyBytes: largestRequest,
	}, s.addSilence)
	huma.Register(routes, huma.Operation{
		OperationID: "expire-silence", Method: http.MethodDelete, Path: "/api/v1/silences/{id}", Summary: "End a silence now",
		DefaultStatus: http.StatusNoContent,
	}, s.expireSilence)
}

func (s server) listSilences(ctx context.Context, r *silencesRequest) (List[model.Silence], error) {
	after := s.Now()
	if r.Expired {
		after = time.Time{}
	}
	return listOf(s.Store.Silences(ctx, after))
}

func (s server) addSilence(ctx context.Context, r *silenceRequest) (addedSilence, error) {
	silence, err := r.Body.AddTo(ctx, s.Store, s.Now())
	if err != nil {
		return addedSilence{}, err
	}
	s.Wrote()
	added := addedSilence{Silence: silence}
	if s.matchesNothing(ctx, silence.Matchers) {
		added.Warning = NoMatch
	}
	return added, nil
}

// matchesNothing is false if it cannot tell, since the silence is stored all the same.
func (s server) matchesNothing(ctx context.Context, m model.Matcher) bool {
	matches := false
	whole, err := EachFinding(ctx, s.Store, []model.State{model.Pending, model.Firing}, func(f model.Finding) { matches = matches || m.Matches(f) })
	return whole && err == nil && !matches
}

// EachFinding visits up to [MostCompared] findings in the states, and reports whether that was all.
func EachFinding(ctx context.Context, store Store, states []model.State, visit func(model.Finding)) (whole bool, err error) {
	query := model.Query{States: states, Limit: model.MaxLimit}
	for range MostCompared / model.MaxLimit {
		page, err := store.Findings(ctx, query)
		for _, f := range page.Items {
			visit(f)
		}
		if query.Cursor = page.NextCursor; query.Cursor == "" {
			return true, err
		}
	}
	return false, nil
}

func (s server) expireSilence(ctx context.Context, r *idRequest) (*struct{}, error) {
	if err := s.Store.ExpireSilence(ctx, r.ID); err != nil {
		return nil, s.failure(ctx, err)
	}
	s.Wrote()
	return nil, nil
}
