package report

import (
	"encoding/xml"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/watcherd/watcherd/internal/gate"
	"github.com/watcherd/watcherd/model"
)

// awkward is what a container's message might hold that means something to a terminal, a runner, XML or Markdown.
const awkward = "100% \x1b[2J\n::warning::x ##vso[task.complete] ##[group] ]]></failure> ` | [a](https://example.com) <img>"

func awkwardResult() gate.Result {
	return gate.Result{
		Outcome: gate.Failed, Reason: "1 resource does not work", Unread: []string{awkward},
		Items: []gate.Item{{Resource: &model.Resource{ID: "id", Kind: "Deployment", Name: awkward}, State: gate.Broken, Detail: awkward}},
		Findings: []model.Finding{{
			ID: "1", Resource: "id", Detector: "failed-rollout", State: model.Firing, Severity: model.Warning,
			Summary: awkward, Cause: model.Cause{Code: awkward, Message: awkward}, Fix: awkward, Undo: awkward, Logs: []string{awkward},
			Change: &model.Attribution{Actor: awkward, Diff: &model.Diff{{Field: awkward, From: awkward, To: awkward}}},
		}},
	}
}

func written(t *testing.T, write func(io.Writer, gate.Result) error, result gate.Result) string {
	t.Helper()
	var out strings.Builder
	if err := write(&out, result); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestLogsHoldNoCommandOfOthers(t *testing.T) {
	result := awkwardResult()
	var progress strings.Builder
	result.Elapsed = time.Minute
	NewProgress(&progress, nil, time.Hour).Show(result)
	annotations := written(t, Annotations, result)
	for _, log := range []string{written(t, Text, result), progress.String(), annotations} {
		for _, command := range []string{"\x1b", "\n::", "##vso[", "##["} {
			if strings.Contains(log, command) || !strings.Contains(log, "task.complete") {
				t.Errorf("%q is in, or the message is not in:\n%s", command, log)
			}
		}
	}
	if !strings.HasPrefix(annotations, "::error title=watcherd%3A failed-rollout::100%25 ") || strings.Count(annotations, "\n") != 1 {
		t.Errorf("the annotation is %q", annotations)
	}
}

func TestEveryFormHasTheDiffTheLogsAndUndo(t *testing.T) {
	result := awkwardResult()
	f := &result.Findings[0]
	f.Undo, f.Logs, f.Change.Diff = "helm rollback api 3", []string{"panic: no database"}, &model.Diff{{Field: "image", From: "api:1", To: "api:2"}}
	for _, write := range []func(io.Writer, gate.Result) error{Text, JUnit, Summary, Annotations} {
		for _, want := range []string{f.Undo, f.Logs[0], "image: api:1 → api:2"} {
			if got := written(t, write, result); !strings.Contains(got, want) {
				t.Errorf("%q is not in:\n%s", want, got)
			}
		}
	}
}

func TestSummaryKeepsOutsideTextInCode(t *testing.T) {
	for line := range strings.Lines(written(t, Summary, awkwardResult())) {
		if strings.HasPrefix(line, "    ") {
			continue
		}
		for i, span := range strings.Split(line, "`") {
			if i%2 == 0 && strings.ContainsAny(span, "<[") {
				t.Errorf("markup is outside code in %q", line)
			}
		}
		if strings.HasPrefix(line, "|") && strings.Count(line, "|") != 4 {
			t.Errorf("the row %q does not have three cells", line)
		}
	}
}

func TestJUnitIsNeverGreenWithoutAPass(t *testing.T) {
	for _, c := range []struct {
		result                  gate.Result
		tests, failures, errors int
	}{{awkwardResult(), 2, 2, 0}, {gate.Result{Reason: "nothing was verified"}, 1, 0, 1}, {gate.Result{Outcome: gate.Passed}, 1, 0, 0}} {
		var got struct {
			Suite junitSuite `xml:"testsuite"`
		}
		err := xml.Unmarshal([]byte(written(t, JUnit, c.result)), &got)
		if s := got.Suite; err != nil || len(s.Cases) != c.tests || s.Tests != c.tests || s.Failures != c.failures || s.Errors != c.errors {
			t.Errorf("%s: got %+v, %v", c.result.Reason, s, err)
		}
	}
}

func waitingAt(elapsed time.Duration) gate.Result {
	item := gate.Item{Resource: &model.Resource{ID: "id", Kind: "Deployment", Name: "shop/api"}, State: gate.Waiting, Detail: strings.Repeat("long ", 30), For: elapsed}
	return gate.Result{Items: []gate.Item{item}, Elapsed: elapsed}
}

func TestALogGetsFewLines(t *testing.T) {
	var out strings.Builder
	p := NewProgress(&out, nil, 10*time.Minute)
	for elapsed := time.Duration(0); elapsed <= time.Minute; elapsed += 250 * time.Millisecond {
		p.Show(waitingAt(elapsed))
	}
	if got := out.String(); strings.Count(got, "\n") != 5 || !strings.Contains(got, "waiting 1:00  Deployment shop/api") {
		t.Errorf("got:\n%s", got)
	}
}

func TestATerminalIsLeftClean(t *testing.T) {
	var out strings.Builder
	p := NewProgress(&out, func() (int, int) { return 40, 24 }, 10*time.Minute)
	p.Show(waitingAt(time.Second))
	block := out.String()
	for line := range strings.Lines(block) {
		if len(line) > 40 {
			t.Errorf("%q would wrap", line)
		}
	}
	if p.Clear(); out.String() != block+"\r\x1b[2A\x1b[J" {
		t.Errorf("got %q", out.String())
	}
}
