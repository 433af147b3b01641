package api

import (
	"context"
	"fmt"
	"net/http"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/sources/pipeline"
)

const largestReport = 4 << 20

type deploymentRequest struct{ Body pipeline.Report }

type deploymentReceipt struct {
	FailedOn []string `json:"failed_on" doc:"The resources that the output says the run failed on."`
	Notes    []string `json:"notes,omitempty" doc:"Why some of the report cannot be matched to what is watched."`
}

func (s server) addDeployments(routes huma.API) {
	route(s, routes, huma.Operation{
		OperationID: "report-deployment", Method: http.MethodPost, Path: "/api/v1/deployments", Summary: "Report a deploy tool's run",
		DefaultStatus: http.StatusAccepted, MaxBodyBytes: largestReport, BodyReadTimeout: time.Minute,
	}, s.reportDeployment)
}

func (s server) reportDeployment(ctx context.Context, r *deploymentRequest) (deploymentReceipt, error) {
	var notes []string
	if len(r.Body.Clusters) > 0 && s.Clusters != nil {
		r.Body, notes = pipeline.MatchClusters(r.Body, s.Clusters(ctx))
	}
	observation, err := pipeline.Translate(r.Body)
	if err != nil {
		return deploymentReceipt{}, fmt.Errorf("%w: %w", model.ErrInvalid, err)
	}
	receipt := deploymentReceipt{FailedOn: []string{}, Notes: notes}
	for _, change := range observation.Changes {
		receipt.FailedOn = append(receipt.FailedOn, change.Resource)
	}
	return receipt, s.Report(ctx, r.Body, observation)
}
