package api

import (
	"context"
	"net/http"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/watcherd/watcherd/sources/pipeline"
)

const largestReport = 4 << 20

type deploymentRequest struct{ Body pipeline.Report }

type deploymentReceipt struct {
	FailedOn []string `json:"failed_on" doc:"The resources that the output says the run failed on."`
}

func (s server) addDeployments(routes huma.API) {
	huma.Register(routes, huma.Operation{
		OperationID: "report-deployment", Method: http.MethodPost, Path: "/api/v1/deployments", Summary: "Report a deploy tool's run",
		DefaultStatus: http.StatusAccepted, MaxBodyBytes: largestReport, BodyReadTimeout: time.Minute,
	}, s.reportDeployment)
}

func (s server) reportDeployment(ctx context.Context, r *deploymentRequest) (*response[deploymentReceipt], error) {
	observation, err := pipeline.Translate(r.Body)
	if err != nil {
		return nil, huma.Error422UnprocessableEntity(err.Error())
	}
	if err := s.Report(ctx, r.Body, observation); err != nil {
		return nil, s.failure(ctx, err)
	}
	receipt := deploymentReceipt{FailedOn: []string{}}
	for _, change := range observation.Changes {
		receipt.FailedOn = append(receipt.FailedOn, change.Resource)
	}
	return &response[deploymentReceipt]{receipt}, nil
}
