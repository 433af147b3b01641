package api

import (
	"context"
	"net/http"
	"slices"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/watcherd/watcherd/detectors"
	"github.com/watcherd/watcherd/model"
)

type findingsRequest struct {
	State    string    `query:"state" enum:"pending,firing,resolved"`
	Detector string    `query:"detector" doc:"A detector's name."`
	Severity string    `query:"severity" enum:"critical,warning,info"`
	Resource string    `query:"resource" maxLength:"2000" doc:"A prefix of the resource's id."`
	Actor    string    `query:"actor" maxLength:"500" doc:"Who made the change."`
	Since    time.Time `query:"since" doc:"Keeps the findings that began at or after this time."`
	Text     string    `query:"q" maxLength:"500" doc:"Text to find in the summary, cause, fix, resource, detector or actor."`
	Limit    int       `query:"limit" minimum:"1" maximum:"1000" default:"100"`
	Cursor   string    `query:"cursor" maxLength:"500" doc:"The next_cursor of the page before."`
}

type findingRequest struct {
	ID string `path:"id" maxLength:"100"`
}

type rejectsRequest struct {
	Limit int `query:"limit" minimum:"1" maximum:"1000" default:"100"`
}

type rejectList struct {
	Items []model.StoredReject `json:"items"`
}

type response[T any] struct{ Body T }

func (s server) addFindings(routes huma.API) {
	huma.Register(routes, huma.Operation{
		OperationID: "list-findings", Method: http.MethodGet, Path: "/api/v1/findings", Summary: "List findings, newest first",
		RejectUnknownQueryParameters: true,
	}, s.listFindings)
	huma.Register(routes, huma.Operation{
		OperationID: "get-finding", Method: http.MethodGet, Path: "/api/v1/findings/{id}",
		Summary: "Get a finding with its history and the findings that it causes",
	}, s.getFinding)
	huma.Register(routes, huma.Operation{
		OperationID: "list-rejects", Method: http.MethodGet, Path: "/api/v1/rejects", Summary: "List the malformed inputs that were set aside",
	}, s.listRejects)
}

func (s server) listFindings(ctx context.Context, r *findingsRequest) (*response[model.Page], error) {
	if r.Detector != "" && !slices.ContainsFunc(detectors.All(), func(d detectors.Detector) bool { return d.Name == r.Detector }) {
		// A typo must not read as "all is well".
		return nil, huma.Error422UnprocessableEntity("no detector has that name; `watcherd explain` lists them")
	}
	page, err := s.Store.Findings(ctx, model.Query{
		State: model.State(r.State), Detector: r.Detector, Severity: model.Severity(r.Severity),
		Resource: r.Resource, Actor: r.Actor, Since: r.Since, Text: r.Text, Limit: r.Limit, Cursor: r.Cursor,
	})
	if err != nil {
		return nil, s.failure(ctx, err)
	}
	return &response[model.Page]{page}, nil
}

func (s server) getFinding(ctx context.Context, r *findingRequest) (*response[model.FindingDetail], error) {
	detail, err := s.Store.Finding(ctx, r.ID)
	if err != nil {
		return nil, s.failure(ctx, err)
	}
	return &response[model.FindingDetail]{detail}, nil
}

func (s server) listRejects(ctx context.Context, r *rejectsRequest) (*response[rejectList], error) {
	rejects, err := s.Store.Rejects(ctx, r.Limit)
	if err != nil {
		return nil, s.failure(ctx, err)
	}
	return &response[rejectList]{rejectList{Items: append([]model.StoredReject{}, rejects...)}}, nil
}
