// Package pipeline turns a pipeline's report of a deployment into the model.
//
// It decides which resources a failed run failed on, by reading the error text
// of Terraform, OpenTofu, Pulumi, Bicep and az. Where the text does not make an
// error's subject plain it names none, since a wrong one is a false alarm. An
// invalid report is refused with the field and the reason. Of a tool's output,
// only redacted errors leave this package. It does no I/O and reads no clock.
package pipeline

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/util/httpurl"
	"github.com/watcherd/watcherd/util/redact"
)

const (
	maxName      = 256
	maxID        = 2048
	maxResources = 1000
	maxClusters  = 100
	maxOutput    = 1 << 20
)

// Report is what a pipeline says about one run of a deploy tool.
type Report struct {
	Tool       string       `json:"tool" doc:"The deploy tool, such as terraform, tofu, pulumi, bicep or az."`
	Outcome    model.Status `json:"outcome" enum:"succeeded,failed"`
	StartedAt  time.Time    `json:"started_at"`
	FinishedAt time.Time    `json:"finished_at"`
	Actor      string       `json:"actor,omitempty" doc:"Who or what started the run."`
	URL        string       `json:"url,omitempty" doc:"The run's page, http or https."`
	Commit     string       `json:"commit,omitempty" doc:"The commit that the run deployed."`
	Output     string       `json:"output,omitempty" doc:"The tool's error text, up to 1 MiB. Only a redacted excerpt is kept."`
	Pipeline   string       `json:"pipeline,omitempty" doc:"A name whose next success mends the failure."`
	Resources  []string     `json:"resources,omitempty" doc:"The ids of the resources that the run touched."`

	Clusters  map[string]string `json:"clusters,omitempty" doc:"The uid of kube-system in each cluster that resources names, by that name. Empty if it is not known."`
	Verdict   model.GateVerdict `json:"verdict,omitempty" enum:"passed,failed,unsure" doc:"What a check after the run found."`
	VerdictAt time.Time         `json:"verdict_at,omitzero" required:"false" doc:"When that check ended. The default is finished_at."`
}

// validate names every field that is wrong, and quotes none: they may hold secrets.
func (r Report) validate() error {
	var problems []string
	require := func(ok bool, format string, limit ...any) {
		if !ok {
			problems = append(problems, fmt.Sprintf(format, limit...))
		}
	}
	require(oneLine(r.Tool) != "", "tool is required")
	require(r.Outcome == model.Succeeded || r.Outcome == model.Failed, `outcome must be "succeeded" or "failed"`)
	require(!r.StartedAt.IsZero(), "started_at is required")
	require(!r.FinishedAt.IsZero(), "finished_at is required")
	require(r.FinishedAt.IsZero() || !r.FinishedAt.Before(r.StartedAt), "finished_at is before started_at")
	require(len(oneLine(r.Tool)) <= maxName, "tool is longer than %d bytes", maxName)
	require(len(oneLine(r.Actor)) <= maxName, "actor is longer than %d bytes", maxName)
	require(len(oneLine(r.Pipeline)) <= maxName, "pipeline is longer than %d bytes", maxName)
	require(len(oneLine(r.Commit)) <= maxName, "commit is longer than %d bytes", maxName)
	require(r.URL == "" || isWebURL(r.URL), "url must be an http or https address")
	require(len(r.URL) <= maxID && len(redact.URL(r.URL)) <= maxID, "url is longer than %d bytes", maxID)
	require(len(r.Output) <= maxOutput, "output is longer than %d bytes: send its end", maxOutput)
	require(len(r.Resources) <= maxResources, "resources has more than %d ids", maxResources)
	require(len(r.Clusters) <= maxClusters, "clusters has more than %d names", maxClusters)
	require(slices.Contains([]model.GateVerdict{"", model.GatePassed, model.GateFailed, model.GateUnsure}, r.Verdict), `verdict must be "passed", "failed" or "unsure"`)
	for i, id := range r.Resources {
		if id = oneLine(id); id == "" || len(id) > maxID {
			require(false, "resources[%d] must have 1 to %d bytes", i, maxID)
			break
		}
	}
	if len(problems) > 0 {
		return errors.New("invalid deployment report: " + strings.Join(problems, "; "))
	}
	return nil
}

func isWebURL(address string) bool {
	u, ok := httpurl.Parse(address)
	return ok && u.Hostname() != "" && address == model.Printable(address) && !strings.ContainsAny(address, ` <>"|`)
}

func oneLine(text string) string { return strings.TrimSpace(model.Printable(text)) }
