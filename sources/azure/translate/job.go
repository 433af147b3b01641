package translate

import (
	"slices"
	"time"

	"github.com/watcherd/watcherd/model"
)

const (
	// failuresInARow is how many executions must fail before a job has.
	failuresInARow = 3
	// keptExecutions leaves room for those that still run.
	keptExecutions = 12
)

func jobKind() *Kind {
	return &Kind{
		Type:       "Microsoft.App/jobs",
		APIVersion: "2025-01-01",
		noun:       "Container Apps job",
		empty:      func() properties { return &job{} },
		quick:      true,
		children: []*Kind{{
			Type:  "Microsoft.App/jobs/executions",
			empty: func() properties { return &execution{} },
			keep:  keptExecutions,
		}},
	}
}

type job struct {
	provisioned
	RunningStatus string `json:"runningStatus,omitempty"`
}

type execution struct {
	provisioned
	Status   string `json:"status,omitempty"`
	Start    string `json:"startTime,omitempty"`
	Template struct {
		Containers []container `json:"containers,omitempty"`
	} `json:"template,omitzero"`
}

func (e *execution) began() time.Time { return parseTime(e.Start) }

func (j *job) stopped() string {
	if is(j.RunningStatus, "Suspended") {
		return "suspended"
	}
	return ""
}

// describe judges by the executions, since writing a job does not run it.
func (j *job) describe(n *node, r *model.Resource) {
	r.Inspect = n.az("containerapp job execution list", "-n", n.ID.name(), "-o", "table")
	all := below[*execution](n)
	slices.SortStableFunc(all, func(a, b typed[*execution]) int { return b.properties.began().Compare(a.properties.began()) })
	var failed []*execution
	for _, e := range all {
		if is(e.properties.Status, "Succeeded") {
			return
		}
		if !is(e.properties.Status, "Failed") {
			continue
		}
		if failed = append(failed, e.properties); len(failed) == failuresInARow {
			ran := appTemplate{Containers: failed[0].Template.Containers}
			r.Condition = failedSince(failed[0].began(), &model.Problem{
				Code: "ExecutionsFailed", Message: because("three or more executions in a row have failed", ran.label()),
			})
			return
		}
	}
	if len(all) >= keptExecutions && !j.failed() && !j.busy() {
		r.Unknown = "too few of its latest executions have ended"
	}
}

func (*job) doubt(n *node, _ *model.Resource) {
	if len(below[*execution](n)) == 0 {
		n.noteUnjudged("executions", n.azSave("containerapp job execution list", "-n", n.ID.name()))
	}
}
