package daemon

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/sources/pipeline"
	"github.com/watcherd/watcherd/store"
)

const (
	// inboxInterval is how often the leader looks for the reports that other replicas took.
	inboxInterval  = time.Second
	reportsPerLook = 100
)

// postReport leaves a deployment report for the leader, which may be this replica.
func (d *daemon) postReport(ctx context.Context, report pipeline.Report, _ model.Observation) error {
	redacted, err := json.Marshal(pipeline.Redact(report))
	if err != nil {
		return err
	}
	if err := d.store.PostReport(ctx, redacted); err != nil {
		return err
	}
	select {
	case d.reported <- struct{}{}:
	default:
	}
	return nil
}

// takeReports forgets a report only once its meaning is stored. One that is taken twice changes nothing.
func (t *term) takeReports(ctx context.Context) {
	for {
		// A store that fails is reported by whatever writes to it, and the reports wait.
		reports, _ := t.store.Reports(ctx, reportsPerLook)
		for _, report := range reports {
			if t.takeReport(ctx, report) != nil || t.store.ForgetReport(ctx, report.ID) != nil {
				break
			}
		}
		select {
		case <-ctx.Done():
			return
		case <-t.reported:
		case <-time.After(inboxInterval):
		}
	}
}

// takeReport tells the engine, and has what the report names read again.
func (t *term) takeReport(ctx context.Context, report store.Report) error {
	translator := pipeline.NewTranslator()
	err := translator.Apply(report.Body, false)
	o := translator.Flush()
	if err != nil {
		o.Rejects = append(o.Rejects, model.Reject{Where: fmt.Sprint("deployment report ", report.ID), Reason: err.Error()})
	}
	if t.Recorder != nil {
		t.Recorder.Record(model.Line{Source: "pipeline", Object: report.Body})
	}
	if err := t.core.Observe(ctx, o); err != nil {
		return err
	}
	var named []string
	for _, change := range o.Changes {
		named = append(named, change.Owner)
	}
	for _, deployment := range o.Deployments {
		named = append(named, deployment.Resources...)
	}
	t.sources.Refresh(named)
	return nil
}
