package api

import (
	"context"
	"net/http"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/watcherd/watcherd/model"
)

// Condition is how a source or destination stands.
type Condition string

const (
	// Unknown is a source that is still being listed, or a destination that nothing was sent to yet.
	Unknown Condition = "unknown"
	// OK is a readable source, or a destination that took its last message.
	OK Condition = "ok"
	// Failing is an unreadable source, or a destination that refused its last message.
	Failing Condition = "failing"
)

// Health is how watcherd itself, its sources and its destinations stand.
type Health struct {
	Store        PartHealth          `json:"store,omitzero" required:"false" doc:"As the replica that answers finds it."`
	Engine       PartHealth          `json:"engine,omitzero" required:"false" doc:"Failing while the replica that should judge has stopped doing so."`
	Sources      []SourceHealth      `json:"sources" nullable:"false"`
	Destinations []DestinationHealth `json:"destinations" nullable:"false"`
}

// PartHealth is how the store or the engine stands.
type PartHealth struct {
	State Condition `json:"state" enum:"ok,failing"`
	Error string    `json:"error,omitempty"`
}

// SourceHealth is how one cluster, subscription, account or project stands.
type SourceHealth struct {
	Scope     string    `json:"scope"`
	State     Condition `json:"state" enum:"unknown,ok,failing"`
	Since     time.Time `json:"since" doc:"When it entered this state."`
	LastHeard time.Time `json:"last_heard,omitzero" required:"false" doc:"When it last had news. A quiet source may have none for long."`
	Error     string    `json:"error,omitempty"`
	Unlisted  []string  `json:"unlisted,omitempty" doc:"The kinds that it may not read."`
}

// DestinationHealth is how one destination stands.
type DestinationHealth struct {
	Name        string    `json:"name"`
	State       Condition `json:"state" enum:"unknown,ok,failing"`
	LastSent    time.Time `json:"last_sent,omitzero" required:"false"`
	Error       string    `json:"error,omitempty"`
	Waiting     int       `json:"waiting" doc:"Deliveries in its outbox."`
	WaitingFrom time.Time `json:"waiting_since,omitzero" required:"false" doc:"When the oldest of them was queued."`
	SetAside    int       `json:"set_aside,omitempty" doc:"Messages since the start that it will never get: it refused them, or its outbox was full. /api/v1/rejects lists them."`
}

func (s server) addHealth(routes huma.API) {
	route(s, routes, huma.Operation{
		OperationID: "get-health", Method: http.MethodGet, Path: "/api/v1/health", Summary: "Get the health of the store, the engine, and each source and destination",
	}, s.getHealth)
	route(s, routes, huma.Operation{
		OperationID: "list-rejects", Method: http.MethodGet, Path: "/api/v1/rejects", Summary: "List the malformed inputs and the undeliverable messages that were set aside",
	}, s.listRejects)
}

func (s server) getHealth(ctx context.Context, _ *struct{}) (Health, error) { return s.Health(ctx) }

func (s server) listRejects(ctx context.Context, r *limitRequest) (List[model.StoredReject], error) {
	return listOf(s.Store.Rejects(ctx, r.Limit))
}

// probe answers 503 while there is a problem.
func probe(problem func() string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		if detail := problem(); detail != "" {
			writeProblem(w, http.StatusServiceUnavailable, detail)
			return
		}
		w.Header().Set("Content-Type", "text/plain; charset=utf-8")
		_, _ = w.Write([]byte("ok\n"))
	}
}

func (s server) whyUnready() string {
	if problem := s.Unready(); problem != "" {
		return problem
	}
	if waiting := s.WaitingFor(); len(waiting) > 0 {
		return "still listing " + strings.Join(waiting, ", ")
	}
	return ""
}
