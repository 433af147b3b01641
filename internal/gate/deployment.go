package gate

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/watcherd/watcherd/internal/client"
	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/sources/pipeline"
	"github.com/watcherd/watcherd/util/httpurl"
)

const (
	// The limits of a deployment report.
	maxReported = 1000
	maxName     = 60

	sendTimeout = 5 * time.Second
	sendTries   = 3
)

// Origin reads the run's actor, link, commit and pipeline from the variables of GitHub Actions, GitLab or Azure Pipelines.
// GitHub's do not tell the legs of a matrix apart, so there the pipeline's name also has the run's [Target].
func Origin(env func(string) string, target ...string) pipeline.Report {
	var r pipeline.Report
	var name []string
	switch {
	case env("GITHUB_ACTIONS") == "true":
		r.Actor = cmp.Or(env("GITHUB_TRIGGERING_ACTOR"), env("GITHUB_ACTOR"))
		r.URL = cmp.Or(env("GITHUB_SERVER_URL"), "https://github.com") + "/" + env("GITHUB_REPOSITORY") + "/actions/runs/" + env("GITHUB_RUN_ID")
		r.Commit = env("GITHUB_SHA")
		r.Commit = env("GITHUB_SHA")
		name = []string{env("GITHUB_REPOSITORY"), env("GITHUB_WORKFLOW"), env("GITHUB_JOB")}
		if len(target) > 0 {
			sum := sha256.Sum256([]byte(strings.Join(target, "\x00")))
			name = append(name, hex.EncodeToString(sum[:4]))
		}
	case env("GITLAB_CI") == "true":
		r.Actor, r.URL = cmp.Or(env("GITLAB_USER_LOGIN"), env("GITLAB_USER_EMAIL")), cmp.Or(env("CI_JOB_URL"), env("CI_PIPELINE_URL"))
		r.Commit = env("CI_COMMIT_SHA")
		r.Commit = env("CI_COMMIT_SHA")
		name = []string{env("CI_PROJECT_PATH"), env("CI_JOB_NAME")}
	case strings.EqualFold(env("TF_BUILD"), "true"):
		r.Actor = cmp.Or(env("BUILD_REQUESTEDFOREMAIL"), env("BUILD_REQUESTEDFOR"))
		r.URL = strings.TrimSuffix(cmp.Or(env("SYSTEM_COLLECTIONURI"), env("SYSTEM_TEAMFOUNDATIONCOLLECTIONURI")), "/") + "/" +
			url.PathEscape(env("SYSTEM_TEAMPROJECT")) + "/_build/results?buildId=" + url.QueryEscape(env("BUILD_BUILDID"))
		r.Commit = env("BUILD_SOURCEVERSION")
		r.Commit = env("BUILD_SOURCEVERSION")
		name = []string{env("SYSTEM_TEAMPROJECT"), env("BUILD_DEFINITIONNAME"), env("SYSTEM_STAGENAME"), env("SYSTEM_PHASENAME")}
		// The job's name is its leg's, or else __default.
		name = append(name, strings.TrimPrefix(env("SYSTEM_JOBNAME"), "__default"))
	}
	if chosen := env("WATCHERD_PIPELINE"); chosen != "" {
		name = []string{chosen}
	}
	r.Actor = model.Clip(r.Actor, maxName)
	r.Pipeline = strings.Join(slices.DeleteFunc(name, func(part string) bool { return part == "" }), "/")
	if short := model.Clip(r.Pipeline, maxName); len(r.Pipeline) > 4*maxName {
		sum := sha256.Sum256([]byte(r.Pipeline))
		r.Pipeline = short[:strings.LastIndex(short, "…")] + hex.EncodeToString(sum[:8])
	}
	// A link that a report may not hold would cost the whole report.
	if u, ok := httpurl.Parse(r.URL); !ok || u.User != nil || strings.ContainsAny(r.URL, ` <>"|`) {
		r.URL = ""
	}
	return r
}

// Send reports the result's run, with what it changed and the verdict, and returns the daemon's notes.
// identities are the clusters', by scope. Of the output, only redacted errors leave the machine.
func Send(ctx context.Context, daemon *client.Client, result Result, identities map[string]string) (notes []string, err error) {
	report := result.Run.Report
	report.Verdict = map[Outcome]model.GateVerdict{Passed: model.GatePassed, Failed: model.GateFailed, Unsure: model.GateUnsure}[result.Outcome]
	report.VerdictAt, report.Clusters = report.FinishedAt.Add(result.Elapsed), map[string]string{}
	for _, item := range result.Items {
		if item.Changed && len(report.Resources) < maxReported {
			report.Resources = append(report.Resources, item.Resource.ID)
			if name := pipeline.ClusterOf(item.Resource.ID); name != "" {
				report.Clusters[name] = identities["k8s://"+name]
			}
		}
	}
	report = pipeline.Redact(report)
	if notes, err = deliver(ctx, daemon, report); err == nil || !strings.Contains(err.Error(), "unexpected property") {
		return notes, err
	}
	// The first release refuses the fields that it does not know.
	_, err = deliver(ctx, daemon, pipeline.Report{
		Tool: report.Tool, Outcome: report.Outcome, StartedAt: report.StartedAt, FinishedAt: report.FinishedAt,
		Actor: report.Actor, URL: report.URL, Output: report.Output, Pipeline: report.Pipeline, Resources: report.Resources,
	})
	return []string{"the daemon is an older version: it takes no verdict or commit, and matches clusters only by name"}, err
}

// deliver may try again, since the daemon takes a report that it gets twice as one.
func deliver(ctx context.Context, daemon *client.Client, report pipeline.Report) (notes []string, err error) {
	return backoff.Retry(ctx, func() ([]string, error) {
		try, cancel := context.WithTimeout(ctx, sendTimeout)
		defer cancel()
		notes, err := daemon.ReportDeployment(try, report)
		if err != nil && !errors.Is(err, client.ErrUnreachable) {
			err = backoff.Permanent(err)
		}
		return notes, err
	}, backoff.WithMaxTries(sendTries))
}
