// Package report shows a gate's verdict: as text, as live progress, as a JUnit
// file, and as GitHub's annotations and step summary.
//
// Names and messages come from clusters and clouds. In each form they stay
// text: they cannot act on a terminal, a CI runner, an XML parser or a page.
package report

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/charmbracelet/lipgloss"

	"github.com/watcherd/watcherd/internal/gate"
	"github.com/watcherd/watcherd/internal/render"
	"github.com/watcherd/watcherd/model"
)

// mostListed bounds the unchanged resources that are listed as verified or skipped.
const mostListed = 40

// Text prints what was found, in colour if out is a terminal and NO_COLOR is not set.
func Text(out io.Writer, result gate.Result) error {
	styles := lipgloss.NewRenderer(out)
	var text strings.Builder
	row := func(word, colour, rest string) {
		fmt.Fprintln(&text, styles.NewStyle().Foreground(lipgloss.Color(colour)).Render(fmt.Sprintf("%-9s", word)), model.Printable(rest))
	}
	listed := 0
	for _, item := range inOrder(result.Items) {
		if routine := !item.Changed && (item.State == gate.Verified || item.State == gate.Skipped || item.State == gate.Inert); routine {
			if listed++; listed > mostListed {
				continue
			}
		}
		word, colour := label(item.State)
		row(word, colour, describe(item))
	}
	if listed > mostListed {
		row("", "", fmt.Sprintf("and %d more that are unchanged, and verified, applied or skipped", listed-mostListed))
	}
	for _, unread := range result.Unread {
		row("unread", "3", unread)
	}
	for _, note := range result.Notes {
		row("note", "4", note)
	}
	if text.Len() > 0 {
		text.WriteString("\n")
	}
	safe := runnerSafe{out}
	if _, err := io.WriteString(safe, text.String()); err != nil {
		return err
	}
	findings := slices.Clone(result.Findings)
	for i := range findings {
		disarmFinding(&findings[i])
	}
	if err := render.New(out, render.Text).Findings(findings); err != nil {
		return err
	}
	word, colour := verdict(result)
	_, err := fmt.Fprintln(safe, styles.NewStyle().Bold(true).Foreground(lipgloss.Color(colour)).Render(word+":"), model.Printable(reason(result)))
	return err
}

// inOrder puts what matters most last, next to the verdict.
func inOrder(items []gate.Item) []gate.Item {
	order := []gate.State{gate.Skipped, gate.Inert, gate.Verified, gate.NotJudged, gate.Excused, gate.Unknown, gate.Waiting, gate.Broken}
	return slices.SortedStableFunc(slices.Values(items), func(a, b gate.Item) int {
		return slices.Index(order, a.State) - slices.Index(order, b.State)
	})
}

func label(state gate.State) (word, colour string) {
	switch state {
	case gate.Verified:
		return "verified", "2"
	case gate.Waiting:
		return "pending", "6"
	case gate.Broken:
		return "failed", "1"
	case gate.Unknown:
		return "unknown", "3"
	case gate.Excused:
		return "ignored", "3"
	case gate.Inert:
		return "applied", "4"
	case gate.NotJudged:
		return "skipped", "3"
	}
	return "skipped", "4"
}

func title(item gate.Item) string { return item.Resource.Title() }

func origin(item gate.Item) string {
	switch {
	case item.Created:
		return " (new)"
	case item.Changed:
		return " (changed)"
	}
	return ""
}

// detail does not repeat the title, which a finding's summary begins with.
func detail(item gate.Item) string {
	if item.State == gate.NotJudged {
		return "not judged: " + item.Detail
	}
	if rest, ok := strings.CutPrefix(item.Detail, title(item)); ok {
		return strings.TrimLeft(rest, ": ")
	}
	return item.Detail
}

func describe(item gate.Item) string { return title(item) + origin(item) + ": " + detail(item) }

func verdict(result gate.Result) (word, colour string) {
	switch result.Outcome {
	case gate.Passed:
		return "PASSED", "2"
	case gate.Failed:
		return "FAILED", "1"
	}
	return "COULD NOT TELL", "3"
}

// reason adds, for a command that failed, what it left behind.
func reason(result gate.Result) string {
	if !result.CommandFailed() {
		return result.Reason
	}
	var exist []string
	for _, item := range result.Items {
		if item.Changed {
			exist = append(exist, title(item))
		}
	}
	const most = 5
	switch {
	case len(exist) > most:
		return fmt.Sprintf("%s, yet it made or changed %s and %d more", result.Reason, strings.Join(exist[:most], ", "), len(exist)-most)
	case len(exist) > 0:
		return result.Reason + ", yet it made or changed " + strings.Join(exist, ", ")
	case len(result.Unread) > 0:
		return result.Reason + "; what it changed could not be read"
	}
	return result.Reason + ", and changed nothing that watcherd judges"
}

// disarm breaks up the commands that Azure Pipelines and GitHub look for anywhere in a log's line.
func disarm(text string) string {
	return strings.NewReplacer("##vso[", "## vso[", "##[", "## [").Replace(text)
}

// disarmFinding changes nothing that the finding shares with its original.
func disarmFinding(f *model.Finding) {
	texts := []*string{&f.Summary, &f.Cause.Message, &f.Cause.Code, &f.Fix, &f.Undo, &f.Runbook}
	f.Logs = slices.Clone(f.Logs)
	for i := range f.Logs {
		texts = append(texts, &f.Logs[i])
	}
	if f.Change != nil {
		f.Change = new(*f.Change)
		texts = append(texts, &f.Change.Actor, &f.Change.Commit, &f.Change.Source)
		if f.Change.Diff != nil {
			diff := slices.Clone(*f.Change.Diff)
			for i := range diff {
				texts = append(texts, &diff[i].Field, &diff[i].From, &diff[i].To)
			}
			f.Change.Diff = &diff
		}
	}
	for _, text := range texts {
		*text = disarm(*text)
	}
}

// runnerSafe disarms each write, so a write must hold whole lines.
type runnerSafe struct{ io.Writer }

func (w runnerSafe) Write(p []byte) (int, error) {
	_, err := io.WriteString(w.Writer, disarm(string(p)))
	return len(p), err
}
