package gate

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/sources/pipeline"
)

const (
	// The limits of a deployment report.
	mostReported = 1000
	longestName  = 60

	sendTimeout = 5 * time.Second
	sendTries   = 3
)

// Origin reads the run's actor, link and pipeline from the variables of GitHub Actions, GitLab or Azure Pipelines.
func Origin(env func(string) string) pipeline.Report {
	var r pipeline.Report
	var name []string
	switch {
	case env("GITHUB_ACTIONS") == "true":
		r.Actor = cmp.Or(env("GITHUB_TRIGGERING_ACTOR"), env("GITHUB_ACTOR"))
		r.URL = cmp.Or(env("GITHUB_SERVER_URL"), "https://github.com") + "/" + env("GITHUB_REPOSITORY") + "/actions/runs/" + env("GITHUB_RUN_ID")
		name = []string{env("GITHUB_REPOSITORY"), env("GITHUB_WORKFLOW"), env("GITHUB_JOB")}
	case env("GITLAB_CI") == "true":
		r.Actor, r.URL = cmp.Or(env("GITLAB_USER_LOGIN"), env("GITLAB_USER_EMAIL")), cmp.Or(env("CI_JOB_URL"), env("CI_PIPELINE_URL"))
		name = []string{env("CI_PROJECT_PATH"), env("CI_JOB_NAME")}
	case strings.EqualFold(env("TF_BUILD"), "true"):
		r.Actor = cmp.Or(env("BUILD_REQUESTEDFOREMAIL"), env("BUILD_REQUESTEDFOR"))
		r.URL = strings.TrimSuffix(cmp.Or(env("SYSTEM_COLLECTIONURI"), env("SYSTEM_TEAMFOUNDATIONCOLLECTIONURI")), "/") + "/" +
			url.PathEscape(env("SYSTEM_TEAMPROJECT")) + "/_build/results?buildId=" + url.QueryEscape(env("BUILD_BUILDID"))
		name = []string{env("SYSTEM_TEAMPROJECT"), env("BUILD_DEFINITIONNAME"), env("SYSTEM_STAGENAME"), env("SYSTEM_PHASENAME")}
	}
	r.Actor = model.Clip(r.Actor, longestName)
	r.Pipeline = strings.Join(slices.DeleteFunc(name, func(part string) bool { return part == "" }), "/")
	if short := model.Clip(r.Pipeline, longestName); len(r.Pipeline) > 4*longestName {
		r.Pipeline = short[:strings.LastIndex(short, "…")] + findingID(r.Pipeline)
	}
	// A link that a report may not hold would cost the whole report.
	if checkServer(r.URL) != nil || strings.ContainsAny(r.URL, ` <>"|`) {
		r.URL = ""
	}
	return r
}

// Server is a daemon that takes deployment reports.
type Server struct{ address, token string }

// NewServer checks the address. It makes no request.
func NewServer(address, token string) (*Server, error) {
	if err := checkServer(address); err != nil {
		return nil, err
	}
	return &Server{address: strings.TrimRight(address, "/"), token: token}, nil
}

func checkServer(address string) error {
	if u, err := url.Parse(address); err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "" || u.User != nil {
		return errors.New("must be an http or https address with no user name")
	}
	return nil
}

// Send reports the result's run, with what it changed. Of the output, only redacted errors leave the machine.
func (s *Server) Send(ctx context.Context, result Result) error {
	report := result.Run.Report
	for _, item := range result.Items {
		if item.Changed && len(report.Resources) < mostReported {
			report.Resources = append(report.Resources, item.Resource.ID)
		}
	}
	body, err := json.Marshal(pipeline.Redact(report))
	if err != nil {
		return err
	}
	// The daemon takes a report that it gets twice as one.
	_, err = backoff.Retry(ctx, func() (struct{}, error) { return struct{}{}, s.post(ctx, body) }, backoff.WithMaxTries(sendTries))
	return err
}

func (s *Server) post(ctx context.Context, body []byte) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, s.address+"/api/v1/deployments", bytes.NewReader(body))
	if err != nil {
		return backoff.Permanent(err)
	}
	request.Header.Set("Content-Type", "application/json")
	if s.token != "" {
		request.Header.Set("Authorization", "Bearer "+s.token)
	}
	client := http.Client{Timeout: sendTimeout, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	response, err := client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode/100 == 2 {
		return nil
	}
	var problem struct{ Detail string }
	_ = json.NewDecoder(io.LimitReader(response.Body, 1<<16)).Decode(&problem) // A proxy's page has none.
	if response.StatusCode == http.StatusUnauthorized {
		problem.Detail = "set WATCHERD_TOKEN to the daemon's api.token"
	}
	err = errors.New(strings.TrimSuffix(fmt.Sprintf("the server answered %d: %s", response.StatusCode, model.Clip(problem.Detail, 300)), ": "))
	if response.StatusCode < http.StatusInternalServerError && response.StatusCode != http.StatusTooManyRequests {
		return backoff.Permanent(err)
	}
	return err
}
