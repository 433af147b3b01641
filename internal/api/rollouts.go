package api

import (
	"context"
	"net/http"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/watcherd/watcherd/model"
)

type rolloutsRequest struct {
	Resource  string    `query:"resource" maxLength:"2000" doc:"A prefix of the resource's id."`
	Namespace string    `query:"namespace" maxLength:"63" doc:"A Kubernetes namespace, in any cluster."`
	Actor     string    `query:"actor" maxLength:"500" doc:"Who made the change."`
	Outcome   string    `query:"outcome" enum:"in-progress,worked,failed,rolled-back,superseded"`
	Since     time.Time `query:"since" doc:"Keeps the rollouts that started at or after this time."`
	Limit     int       `query:"limit" minimum:"1" maximum:"1000" default:"100"`
	Cursor    string    `query:"cursor" maxLength:"500" doc:"The next_cursor of the page before."`

	Installation string `query:"installation" maxLength:"100" doc:"One of the installations that share the database."`
}

// Resolve implements [huma.Resolver].
func (*rolloutsRequest) Resolve(ctx huma.Context) []error { return refuseRepeats(ctx, "") }

func (s server) addRollouts(routes huma.API) {
	route(s, routes, huma.Operation{
		OperationID: "list-rollouts", Method: http.MethodGet, Path: "/api/v1/rollouts",
		Summary: "List what was deployed, by whom, and whether it worked, newest first",
	}, s.listRollouts)
}

func (s server) listRollouts(ctx context.Context, r *rolloutsRequest) (model.RolloutPage, error) {
	return s.Store.Rollouts(ctx, model.RolloutQuery{
		Resource: r.Resource, Namespace: r.Namespace, Actor: r.Actor, Outcome: model.Outcome(r.Outcome), Since: r.Since,
		Installation: r.Installation, Limit: r.Limit, Cursor: r.Cursor,
	})
}
