package alertmanager

import (
	"cmp"
	"maps"
	"strconv"
	"strings"
	"time"

	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/notify"
)

// mostAffected is how many other findings an alert names.
const mostAffected = 20

// alert is the API's postableAlert.
type alert struct {
	Labels       map[string]string `json:"labels"`
	Annotations  map[string]string `json:"annotations"`
	StartsAt     time.Time         `json:"startsAt"`
	EndsAt       time.Time         `json:"endsAt,omitzero"`
	GeneratorURL string            `json:"generatorURL,omitempty"`
}

// ending sets the end, and moves the start back if need be: Alertmanager refuses an end before the start.
func (a alert) ending(end time.Time) alert {
	if a.EndsAt = end; end.Before(a.StartsAt) {
		a.StartsAt = end
	}
	return a
}

func (s *Sender) describe(a model.Alert) alert {
	root := a.Root
	out := alert{
		Labels: map[string]string{
			"alertname": cmp.Or(root.Detector, "watcherd"), "severity": string(a.Incident.Severity),
			"incident": a.Incident.ID, "installation": s.options.Installation, "resource": root.Resource,
		},
		Annotations: map[string]string{
			"summary": root.Summary, "description": root.Cause.Message, "cause": root.Cause.Code,
			"fix": root.Fix, "undo": root.Undo, "runbook_url": root.Runbook, "resource_url": root.Link,
		},
		StartsAt:     cmp.Or(root.Since, a.Incident.OpenedAt),
		GeneratorURL: notify.FindingURL(s.options.ExternalURL, root.ID),
	}
	for _, place := range []string{model.LabelCluster, model.LabelNamespace, model.LabelSubscription, model.LabelResourceGroup} {
		out.Labels[place] = root.Labels[place]
	}
	if root.Demo {
		out.Labels["demo"] = "true"
	}
	if c := root.Change; c != nil {
		maps.Copy(out.Annotations, map[string]string{"actor": c.Actor, "triggered_by": c.TriggeredBy, "run_url": c.URL, "commit": c.Commit, "diff": c.Diff.String()})
	}
	maps.Copy(out.Annotations, relations(a))
	if a.Acknowledgement != nil {
		out.Annotations["acknowledged_by"] = a.Acknowledgement.By
	}
	for _, set := range []map[string]string{out.Labels, out.Annotations} {
		maps.DeleteFunc(set, func(_, value string) bool { return value == "" })
	}
	return out
}

// relations are the annotations that place an alert's finding among the others.
func relations(a model.Alert) map[string]string {
	notes, shared := map[string]string{}, a.Root.Shared
	if a.Origin != nil {
		notes["root_cause"], shared = a.Origin.Summary, cmp.Or(shared, a.Origin.Shared)
	}
	symptoms := a.OpenSymptoms
	var affected []string
	for _, f := range a.Symptoms {
		if f.State == model.Resolved {
			continue
		}
		if len(affected) < mostAffected {
			affected = append(affected, f.Summary)
		}
		if f.CausedBy == "" && f.Shared != (model.Evidence{}) {
			symptoms--
		}
	}
	if notes["affected"] = strings.Join(affected, "\n"); symptoms > 0 {
		notes["symptoms"] = strconv.Itoa(symptoms)
	}
	if shared != (model.Evidence{}) {
		notes["shared_cause"] = shared.String()
	}
	if a.Root.Outages > 0 {
		notes["outages"] = strconv.Itoa(a.Root.Outages)
	}
	return notes
}
