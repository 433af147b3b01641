package api

import (
	"context"
	"fmt"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"github.com/watcherd/watcherd/model"
)

// OpenIncident is one fault, and who is handling it.
type OpenIncident struct {
	model.Incident
	Installation    string                 `json:"installation,omitempty"`
	Summary         string                 `json:"summary" doc:"The root finding's summary."`
	Shared          model.Evidence         `json:"shared_cause,omitzero" doc:"What the findings have in common, if none causes the others."`
	OpenSymptoms    int                    `json:"open_symptoms" doc:"How many findings fire besides the root."`
	Acknowledgement *model.Acknowledgement `json:"acknowledgement,omitempty" doc:"Set while the whole incident is acknowledged."`
	Silence         *model.Silence         `json:"silence,omitempty" doc:"Set while the whole incident is silenced."`
}

// NewAcknowledgement is the body that takes an incident on.
type NewAcknowledgement struct {
	By string `json:"by" minLength:"1" maxLength:"200" doc:"Who is looking at it."`
}

type acknowledgeRequest struct {
	ID   string `path:"id" maxLength:"200"`
	Body NewAcknowledgement
}

func (s server) addIncidents(routes huma.API) {
	route(s, routes, huma.Operation{
		OperationID: "list-incidents", Method: http.MethodGet, Path: "/api/v1/incidents", Summary: "List the open incidents, worst first",
	}, s.listIncidents)
	route(s, routes, huma.Operation{
		OperationID: "acknowledge", Method: http.MethodPost, Path: "/api/v1/findings/{id}/acknowledgement", MaxBodyBytes: largestRequest,
		Summary: "Acknowledge a finding's incident", Description: "If the whole incident is acknowledged already, that acknowledgement stands and is returned.",
	}, s.acknowledge)
}

func (s server) listIncidents(ctx context.Context, r *limitRequest) (List[OpenIncident], error) {
	alerts, err := s.Store.OpenAlerts(ctx, r.Limit)
	incidents := make([]OpenIncident, len(alerts))
	for i, a := range alerts {
		incidents[i] = OpenIncident{a.Incident, a.Root.Installation, a.Root.Summary, a.Root.Shared, a.OpenSymptoms, a.Acknowledgement, a.Silence}
	}
	return listOf(incidents, err)
}

func (s server) acknowledge(ctx context.Context, r *acknowledgeRequest) (model.Acknowledgement, error) {
	finding, err := s.Store.Finding(ctx, r.ID)
	if err != nil {
		return model.Acknowledgement{}, err
	}
	if finding.Incident == "" {
		return model.Acknowledgement{}, fmt.Errorf("%w: the finding is pending, so there is no incident to acknowledge yet", model.ErrInvalid)
	}
	taken, err := s.Store.Acknowledge(ctx, finding.Incident, r.Body.By)
	if err == nil {
		s.Wrote()
	}
	return taken, err
}
