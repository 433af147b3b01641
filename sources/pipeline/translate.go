package pipeline

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/sources/internal/events"
	"github.com/watcherd/watcherd/util/armid"
)

// maxChanges bounds the resources that one run is held to have failed on.
const maxChanges = 200

// Translate checks a report, and returns its deployment with a failed change
// for each resource that the run failed on.
func Translate(report Report) (model.Observation, error) {
	if err := report.validate(); err != nil {
		return model.Observation{}, err
	}
	// A recording holds the redacted report, so reading only that makes a replay give the same result.
	report = Redact(report)
	deployment := model.Deployment{
		Tool:       oneLine(report.Tool),
		Outcome:    report.Outcome,
		StartedAt:  report.StartedAt.UTC(),
		FinishedAt: report.FinishedAt.UTC(),
		Actor:      oneLine(report.Actor),
		URL:        report.URL,
		Commit:     oneLine(report.Commit),
		Pipeline:   oneLine(report.Pipeline),
		Resources:  resourceIDs(report.Resources),
	}
	deployment.Verdict, deployment.VerdictAt = report.Verdict, report.VerdictAt.UTC()
	observation := model.Observation{Deployments: []model.Deployment{deployment}}
	seen := map[string]bool{}
	for _, d := range diagnostics(report.Output) {
		for _, s := range d.subjects(deployment.Resources) {
			if !seen[s.id] && len(seen) < maxChanges {
				seen[s.id] = true
				observation.Changes = append(observation.Changes, failure(deployment, d, s))
			}
		}
	}
	return observation, nil
}

func resourceIDs(given []string) []string {
	var ids []string
	for _, id := range given {
		id = oneLine(id)
		if armid.Is(id) {
			id = strings.TrimRight(strings.ToLower(id), "/")
		}
		ids = append(ids, id)
	}
	return ids
}

func failure(run model.Deployment, d diagnostic, s subject) model.Change {
	change := model.Change{
		Resource:      s.id,
		Owner:         s.id,
		Operation:     model.DeployOperation,
		Verb:          model.Write,
		Reported:      model.Failed,
		Actor:         run.Actor,
		CorrelationID: runID(run),
		Began:         run.StartedAt,
		Time:          run.FinishedAt,
		Error:         cause(s.text),
		Run:           &model.Run{Tool: run.Tool, Pipeline: run.Pipeline, URL: run.URL, Untaint: d.untaintCommand(run.Tool)},
	}
	if words := d.importCommand(run.Tool); words != nil && !s.noImport {
		change.Run.Import, change.Run.ImportID = words, s.importID
	}
	return change
}

// runID is the same when a report is sent twice, and differs for a rerun at the same URL.
func runID(run model.Deployment) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %q %q %q %d %d",
		run.Tool, run.Pipeline, run.URL, run.Actor, run.StartedAt.UnixNano(), run.FinishedAt.UnixNano()))
	return fmt.Sprintf("run-%x", sum[:12])
}

// NewTranslator returns the translator for a timeline's deployment reports.
// Reports are events, so it has no scope and listings mean nothing to it.
func NewTranslator() model.Translator { return events.NewTranslator("", addReport) }

func addReport(next *model.Observation, object json.RawMessage, deleted bool) error {
	if deleted {
		return nil
	}
	var report Report
	if err := json.Unmarshal(object, &report); err != nil {
		return fmt.Errorf("invalid deployment report: %w", err)
	}
	observation, err := Translate(report)
	next.Deployments = append(next.Deployments, observation.Deployments...)
	next.Changes = append(next.Changes, observation.Changes...)
	return err
}
