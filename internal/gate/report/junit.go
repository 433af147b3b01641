package report

import (
	"encoding/xml"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/watcherd/watcherd/internal/gate"
	"github.com/watcherd/watcherd/model"
)

type junitSuite struct {
	Name     string      `xml:"name,attr"`
	Tests    int         `xml:"tests,attr"`
	Failures int         `xml:"failures,attr"`
	Errors   int         `xml:"errors,attr"`
	Skipped  int         `xml:"skipped,attr"`
	Time     string      `xml:"time,attr"`
	Cases    []junitCase `xml:"testcase"`
}

type junitCase struct {
	Name    string       `xml:"name,attr"`
	Class   string       `xml:"classname,attr"`
	Failure *junitResult `xml:"failure"`
	Error   *junitResult `xml:"error"`
	Skipped *junitResult `xml:"skipped"`
	Output  string       `xml:"system-out,omitempty"`
}

type junitResult struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

// JUnit writes a case for each resource, and one for the verdict. What could not be told is an error, so that no viewer shows it green.
func JUnit(out io.Writer, result gate.Result) error {
	suite := junitSuite{Name: "watcherd verify", Time: fmt.Sprintf("%.3f", result.Elapsed.Seconds())}
	overall := junitResult{Message: model.Printable(reason(result))}
	for _, line := range slices.Concat(result.Unread, result.Notes) {
		overall.Text += model.Printable(line) + "\n"
	}
	state := map[gate.Outcome]gate.State{gate.Passed: gate.Verified, gate.Failed: gate.Broken, gate.Unsure: gate.Unknown}[result.Outcome]
	suite.add(junitCase{Name: "verdict", Class: "watcherd"}, state, overall)
	for _, item := range result.Items {
		about := junitResult{Message: model.Printable(detail(item))}
		for _, f := range result.Findings {
			if f.Resource == item.Resource.ID || causes(f, item, result.Findings) {
				about.Text += strings.Join(explain(f), "\n") + "\n"
			}
		}
		suite.add(junitCase{Name: model.Printable(item.Resource.ID), Class: model.Printable(item.Resource.Kind)}, item.State, about)
	}
	document, err := xml.MarshalIndent(struct {
		XMLName xml.Name   `xml:"testsuites"`
		Suite   junitSuite `xml:"testsuite"`
	}{Suite: suite}, "", "  ")
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(out, "%s%s\n", xml.Header, document)
	return err
}

// causes reports whether a finding is the root of one of the item's. The root may have no case of its own.
func causes(root model.Finding, item gate.Item, findings []model.Finding) bool {
	return slices.ContainsFunc(findings, func(f model.Finding) bool {
		return f.Resource == item.Resource.ID && f.CausedBy != "" && f.CausedBy == root.ID
	})
}

func (s *junitSuite) add(c junitCase, state gate.State, about junitResult) {
	switch state {
	case gate.Verified, gate.Inert:
		c.Output = strings.TrimSpace(about.Message + "\n" + about.Text)
	case gate.Broken:
		c.Failure, s.Failures = &about, s.Failures+1
	case gate.Waiting, gate.Unknown:
		c.Error, s.Errors = &about, s.Errors+1
	default:
		c.Skipped, s.Skipped = &about, s.Skipped+1
	}
	s.Cases, s.Tests = append(s.Cases, c), s.Tests+1
}

// explain gives a finding as plain lines.
func explain(f model.Finding) []string {
	lines := []string{model.Printable(f.Summary), model.Printable("Cause: " + f.Cause.Code + ": " + f.Cause.Message)}
	add := func(label string, values ...string) {
		for _, value := range values {
			if value != "" {
				lines = append(lines, model.Printable(label+": "+value))
			}
		}
	}
	if f.Change != nil {
		add("Diff", strings.Split(f.Change.Diff.String(), "\n")...)
	}
	add("Log", f.Logs...)
	add("Undo", f.Undo)
	add("Fix", f.Fix)
	add("Runbook", f.Runbook)
	return append(lines, model.Printable("Resource: "+f.Resource))
}
