package gate

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/watcherd/watcherd/internal/client"
	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/sources/pipeline"
)

func TestOrigin(t *testing.T) {
	for name, c := range map[string]struct {
		env  map[string]string
		want pipeline.Report
	}{
		"GitHub Actions, run again by another": {
			map[string]string{
				"GITHUB_ACTIONS": "true", "GITHUB_ACTOR": "author", "GITHUB_TRIGGERING_ACTOR": "operator", "GITHUB_SERVER_URL": "https://git.example.com",
				"GITHUB_REPOSITORY": "shop/api", "GITHUB_RUN_ID": "7", "GITHUB_SHA": "0123abc", "GITHUB_WORKFLOW": "release", "GITHUB_JOB": "deploy",
			},
			pipeline.Report{Actor: "operator", URL: "https://git.example.com/shop/api/actions/runs/7", Pipeline: "shop/api/release/deploy", Commit: "0123abc"},
		},
		"GitLab": {
			map[string]string{"GITLAB_CI": "true", "GITLAB_USER_LOGIN": "author", "CI_JOB_URL": "https://git.example.com/jobs/7", "CI_PROJECT_PATH": "shop/api", "CI_JOB_NAME": "deploy"},
			pipeline.Report{Actor: "author", URL: "https://git.example.com/jobs/7", Pipeline: "shop/api/deploy"},
		},
		"Azure Pipelines": {
			map[string]string{
				"TF_BUILD": "True", "BUILD_REQUESTEDFOREMAIL": "author@example.com", "SYSTEM_COLLECTIONURI": "https://ci.example.com/org/",
				"SYSTEM_TEAMPROJECT": "Web Shop", "BUILD_BUILDID": "7", "BUILD_SOURCEVERSION": "0123abc", "BUILD_DEFINITIONNAME": "release",
			},
			pipeline.Report{Actor: "author@example.com", URL: "https://ci.example.com/org/Web%20Shop/_build/results?buildId=7", Pipeline: "Web Shop/release", Commit: "0123abc"},
		},
		"a link that is none": {map[string]string{"GITLAB_CI": "true", "CI_JOB_URL": "jobs/7"}, pipeline.Report{}},
		"a laptop":            {},
	} {
		if diff := cmp.Diff(c.want, Origin(func(key string) string { return c.env[key] })); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

func TestSendRetriesAndKeepsSecretsHome(t *testing.T) {
	bodies := make(chan string, sendTries)
	daemon := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if bodies <- string(body); r.Header.Get("Authorization") != "Bearer right" {
			http.Error(w, `{"detail": "no"}`, http.StatusUnauthorized)
		} else if len(bodies) == 1 {
			w.WriteHeader(http.StatusServiceUnavailable)
		} else {
			http.Error(w, `{}`, http.StatusAccepted)
		}
	}))
	defer daemon.Close()
	send := func(token string) error {
		server, err := client.New(client.Options{Server: daemon.URL + "/", Token: token})
		if err != nil {
			t.Fatal(err)
		}
		run := Run{Report: pipeline.Report{Tool: "terraform", Outcome: model.Failed, StartedAt: time.Now(), FinishedAt: time.Now(), Output: "password = hunter2"}}
		_, err = Send(t.Context(), server, Result{Run: &run, Items: []Item{{Resource: &model.Resource{ID: "changed"}, Changed: true}, {Resource: &model.Resource{ID: "bystander"}}}}, nil)
		return err
	}
	if err := send("right"); err != nil || len(bodies) != 2 {
		t.Fatalf("%d tries: %v", len(bodies), err)
	}
	if body := <-bodies; strings.Contains(body, "hunter2") || !strings.Contains(body, `"resources":["changed"]`) {
		t.Errorf("sent %s", body)
	}
	if err := send("wrong"); err == nil || !strings.Contains(err.Error(), "does not accept this token") || len(bodies) != 2 {
		t.Errorf("with a wrong token: %v", err)
	}
}

func TestTailIsBounded(t *testing.T) {
	var kept tail
	for range 300 {
		_, _ = kept.Write(make([]byte, 32<<10))
	}
	_, _ = kept.Write([]byte("the error"))
	if text := kept.String(); len(text) != maxKeptOutput || !strings.HasSuffix(text, "the error") || cap(kept.data) > 4*maxKeptOutput {
		t.Errorf("kept %d bytes in room for %d", len(text), cap(kept.data))
	}
}

func TestEachLegOfAMatrixIsItsOwnPipeline(t *testing.T) {
	name := func(dir, line string) string {
		env := func(key string) string {
			return map[string]string{"GITHUB_ACTIONS": "true", "GITHUB_JOB": "deploy", "GITHUB_WORKSPACE": "/w"}[key]
		}
		return Origin(env, Target([]string{"k8s://prod"}, strings.Fields(line), dir, env)...).Pipeline
	}
	prod := name("/w", "terraform apply -var-file=prod.tfvars -var tag=1")
	if again := name("/w", "terraform apply -var-file prod.tfvars -var tag=2"); again != prod {
		t.Errorf("the next run of %s is %s", prod, again)
	}
	if prod == name("/w", "terraform apply -var-file=staging.tfvars -var tag=1") || prod == name("/w/staging", "terraform apply -var-file=prod.tfvars -var tag=1") {
		t.Errorf("another leg is also %s", prod)
	}
	azure := map[string]string{"TF_BUILD": "True", "SYSTEM_PHASENAME": "deploy", "SYSTEM_JOBNAME": "staging"}
	if got := Origin(func(key string) string { return azure[key] }).Pipeline; got != "deploy/staging" {
		t.Errorf("a leg in Azure Pipelines is %s", got)
	}
}

func TestSendSuitsADaemonThatRefusesNewFields(t *testing.T) {
	daemon := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if body, _ := io.ReadAll(r.Body); strings.Contains(string(body), "verdict") {
			w.Header().Set("Content-Type", "application/problem+json")
			w.WriteHeader(http.StatusUnprocessableEntity)
			_, _ = io.WriteString(w, `{"status": 422, "detail": "validation failed", "errors": [{"message": "unexpected property", "location": "body.verdict"}]}`)
			return
		}
		http.Error(w, `{}`, http.StatusAccepted)
	}))
	defer daemon.Close()
	server, err := client.New(client.Options{Server: daemon.URL})
	if err != nil {
		t.Fatal(err)
	}
	if notes, err := Send(t.Context(), server, Result{Run: &Run{}}, nil); err != nil || len(notes) != 1 {
		t.Errorf("notes %q, error %v", notes, err)
	}
}
