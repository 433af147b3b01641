package pipeline_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/sources/pipeline"
)

func failed(output string) pipeline.Report {
	start := time.Date(2026, 3, 2, 10, 0, 0, 0, time.UTC)
	return pipeline.Report{
		Tool: "terraform", Outcome: model.Failed, StartedAt: start, FinishedAt: start.Add(time.Minute),
		Actor: "deployer@example.com", URL: "https://ci.example.com/runs/1", Pipeline: "network", Output: output,
	}
}

// translate also checks that the redacted report, as a timeline holds it, gives the same.
func translate(t *testing.T, report pipeline.Report) model.Observation {
	t.Helper()
	observation, err := pipeline.Translate(report)
	if err != nil {
		t.Fatal(err)
	}
	line, _ := json.Marshal(pipeline.Redact(report))
	translator := pipeline.NewTranslator()
	if err := translator.Apply(line, false); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(observation, translator.Flush()); diff != "" {
		t.Errorf("the recording differs: %s", diff)
	}
	if again := translator.Flush(); again.Deployments != nil {
		t.Errorf("flushed twice: %v", again)
	}
	return observation
}

func TestAFailedRun(t *testing.T) {
	report := failed(boxed(linkType+".a", `Code="ResourceNotFound" Message="`+notFound+` For more details please go to the manual."`))
	report.Tool, report.Resources = "OpenTofu", []string{link, "k8s://Prod"}
	got := translate(t, report)
	want := model.Observation{
		Deployments: []model.Deployment{{
			Tool: "OpenTofu", Outcome: model.Failed, StartedAt: report.StartedAt, FinishedAt: report.FinishedAt,
			Actor: report.Actor, URL: report.URL, Pipeline: "network", Resources: []string{strings.ToLower(link), "k8s://Prod"},
		}},
		Changes: []model.Change{{
			Resource: alias, Owner: alias, Operation: "deploy", Verb: model.Write, Reported: model.Failed,
			Actor: report.Actor, CorrelationID: got.Changes[0].CorrelationID, Began: report.StartedAt, Time: report.FinishedAt,
			Error: &model.Cause{Code: "ResourceNotFound", Message: notFound},
			Run:   &model.Run{Tool: "OpenTofu", Pipeline: "network", URL: report.URL, Import: []string{"tofu", "import", linkType + ".a"}},
		}},
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}

	report.FinishedAt = report.FinishedAt.Add(time.Hour)
	if rerun := translate(t, report); rerun.Changes[0].Key() == got.Changes[0].Key() {
		t.Error("a rerun at the same URL has the same key")
	}
	report.Outcome = model.Succeeded
	if success := translate(t, report); success.Changes != nil || len(success.Deployments) != 1 {
		t.Errorf("a success gave %+v", success)
	}
}

func TestInvalidReports(t *testing.T) {
	for _, c := range []struct{ fields, want string }{
		{`"tool":" "`, "tool is required"},
		{`"outcome":"hunter2"`, "outcome must be"},
		{`"started_at":"0001-01-01T00:00:00Z"`, "started_at is required"},
		{`"finished_at":"2020-01-01T00:00:00Z"`, "before started_at"},
		{`"url":"javascript:hunter2"`, "http or https"},
		{`"url":"https:///hunter2"`, "http or https"},
		{`"url":"https://ci.example.com/|hunter2>"`, "http or https"},
		{`"actor":"` + strings.Repeat("a", 257) + `"`, "actor is longer"},
		{`"output":"` + strings.Repeat("a", 1<<20+1) + `"`, "output is longer"},
		{`"resources":["a",""]`, "resources[1]"},
		{`"resources":[` + strings.Repeat(`"a",`, 1000) + `"a"]`, "more than 1000"},
		{`"resources":7`, "resources"},
	} {
		valid, _ := json.Marshal(failed(""))
		translator := pipeline.NewTranslator()
		err := translator.Apply(fmt.Appendf(valid[:len(valid)-1], ",%s}", c.fields), false)
		if err == nil || !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), "hunter2") || translator.Flush().Deployments != nil {
			t.Errorf("%.40s gave %v, want %q", c.fields, err, c.want)
		}
	}
}

func TestSecretsAreRemoved(t *testing.T) {
	const secret = "hunter2hunter2"
	for _, text := range []string{
		"Authorization: Bearer %s", "authorization: Basic %s", "password=%s", `"adminPassword": "two words %s"`,
		`{\"client_secret\":\"%s\"}`, "ARM_CLIENT_SECRET=%s", "--password %s", "api-key: %s", "password =\n│ \"%s\"",
		`{"name":"DB_PASSWORD","value":"%s"}`, `admin_password = "%s"`,
		"Endpoint=sb://%[1]s/;SharedAccessKeyName=n;SharedAccessKey=%[1]s", "Server=db;User ID=%[1]s;Password=%[1]s;",
		"https://files.example.com/a?sv=2024&sig=%s%%3D&se=1", "https://files.example.com/a?X-Amz-Signature=%s",
		"mongodb+srv://admin:p@%s@db.example.com/", "SharedAccessSignature sr=a&sig=%s",
		"eyJhbGciOiJub25lIn0.%s.c2ln", "ghp_%s0123456789", "%[1]s%[1]s%[1]s00==",
		"-----BEGIN RSA PRIVATE KEY-----\n%s\n-----END RSA PRIVATE KEY-----",
	} {
		text = fmt.Sprintf(text, secret)
		report := failed("export OTHER=" + secret + "\n" + boxed("azurerm_lb.a", `creating "`+balancer+`": `+text+" at last"))
		report.URL = "https://bot:" + secret + "@ci.example.com/runs/1?job=2&access_token=" + secret
		observation := translate(t, report)
		kept, _ := json.Marshal([]any{observation, pipeline.Redact(report)})
		if strings.Contains(string(kept), secret) || len(observation.Changes) != 1 || !strings.HasSuffix(observation.Changes[0].Error.Message, "at last") {
			t.Errorf("%s left %s", text, kept)
		}
		if got := observation.Deployments[0].URL; got != "https://ci.example.com/runs/1?job=2&access_token=REDACTED" {
			t.Fatalf("url %s", got)
		}
	}
}

func TestNamesThatLookSecretSurvive(t *testing.T) {
	for _, name := range []string{"pe-key", "token", "soft-delete", "secret"} {
		id := network + "/privateEndpoints/" + name
		for _, subject := range []string{`"` + id + `"`, `(Subscription: "0a1b" Resource Group Name: "Net" Private Endpoint Name: "` + name + `")`} {
			changes := translate(t, failed(boxed("azurerm_private_endpoint.key", "creating Private Endpoint "+subject+": timeout"))).Changes
			if len(changes) != 1 || changes[0].Owner != strings.ToLower(id) {
				t.Errorf("%s gave %+v", subject, changes)
			}
		}
	}
}

func TestChangesAndExcerptsAreBounded(t *testing.T) {
	var output strings.Builder
	for i := range 210 {
		fmt.Fprintf(&output, "Error: creating \"%s%d\": %s\n", balancer, i, strings.Repeat("why ", 80))
	}
	observation, err := pipeline.Translate(failed(output.String()))
	if err != nil || len(observation.Changes) != 200 || len([]rune(observation.Changes[0].Error.Message)) != 300 {
		t.Errorf("%d changes, error %v", len(observation.Changes), err)
	}
}

func FuzzRecordingTranslatesAlike(f *testing.F) {
	for _, e := range examples() {
		f.Add(e.output)
	}
	f.Fuzz(func(t *testing.T, output string) { translate(t, failed(output)) })
}
