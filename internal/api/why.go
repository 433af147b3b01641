package api

import (
	"context"
	"errors"
	"net/http"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"github.com/watcherd/watcherd/internal/engine"
	"github.com/watcherd/watcherd/model"
)

// Why says why a resource does or does not alert.
type Why struct {
	engine.Explanation
	Silence      *model.Silence `json:"silence,omitempty" doc:"The longest silence that covers its worst finding, or would cover a warning."`
	Destinations []string       `json:"destinations" nullable:"false" doc:"Where its worst finding is routed, or a warning would be."`
}

// Question is for the engine of an installation's leader.
type Question struct {
	// Installation is empty for the replica's own.
	Installation string
	// Resource is the one to explain. With none, the answer counts all that is watched.
	Resource string
}

// Answer has Why or Nearest for a question that names a resource, and else Watched.
type Answer struct {
	Why     *Why               `json:"why,omitempty"`
	Nearest []string           `json:"nearest,omitempty"`
	Watched []engine.KindCount `json:"watched,omitempty"`
}

// ErrNoLeader says that no engine answered in time.
var ErrNoLeader = errors.New("no replica is judging just now; try again")

// NotWatched is the answer for a resource that the engine does not know.
const NotWatched = "no resource has that id: it is misspelt or gone, may not be read, or has nothing to judge"

type watchedRequest struct {
	Installation string `query:"installation" maxLength:"100" doc:"One of the installations that share the database. The default is this replica's."`
}

type whyRequest struct {
	Resource     string `query:"resource" required:"true" minLength:"1" maxLength:"2000" doc:"The resource's whole id."`
	Installation string `query:"installation" maxLength:"100" doc:"One of the installations that share the database. The default is this replica's."`
}

func (s server) addWhy(routes huma.API) {
	route(s, routes, huma.Operation{
		OperationID: "why", Method: http.MethodGet, Path: "/api/v1/why", Summary: "Say what judges a resource, and why it does or does not alert",
	}, s.why)
	route(s, routes, huma.Operation{
		OperationID: "list-watched", Method: http.MethodGet, Path: "/api/v1/watched", Summary: "Count the watched resources by scope, kind and verdict",
	}, s.listWatched)
}

func (s server) why(ctx context.Context, r *whyRequest) (Why, error) {
	answer, err := s.Ask(ctx, Question{Installation: r.Installation, Resource: r.Resource})
	switch {
	case err != nil:
		return Why{}, err
	case answer.Why != nil:
		return *answer.Why, nil
	case len(answer.Nearest) == 0:
		return Why{}, huma.Error404NotFound(NotWatched)
	}
	return Why{}, huma.Error404NotFound(NotWatched + ". The nearest are " + strings.Join(answer.Nearest, ", "))
}

func (s server) listWatched(ctx context.Context, r *watchedRequest) (List[engine.KindCount], error) {
	answer, err := s.Ask(ctx, Question{Installation: r.Installation})
	return listOf(answer.Watched, err)
}
