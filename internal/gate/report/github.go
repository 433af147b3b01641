package report

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/watcherd/watcherd/internal/gate"
	"github.com/watcherd/watcherd/model"
)

// GitHub shows ten annotations of each level for a step, and drops a summary of more than 1 MiB.
const (
	mostAnnotations = 10
	mostExplained   = 50
	mostRows        = 300
	longestCell     = 500
)

// Annotations writes GitHub's workflow commands: one for each root finding, and one for a verdict that none explains.
func Annotations(out io.Writer, result gate.Result) error {
	var text strings.Builder
	annotate := func(level, heading string, lines []string) {
		data := strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A")
		property := strings.NewReplacer(":", "%3A", ",", "%2C")
		fmt.Fprintf(&text, "::%s title=%s::%s\n", level, property.Replace(data.Replace(heading)), data.Replace(strings.Join(lines, "\n")))
	}
	if result.Outcome == gate.Unsure || result.CommandFailed() {
		word, _ := verdict(result)
		lines := []string{model.Printable(reason(result))}
		for _, unread := range result.Unread {
			lines = append(lines, model.Printable(unread))
		}
		annotate("error", "watcherd: "+strings.ToLower(word), lines)
	}
	roots := rootsOf(result)
	for _, f := range roots[:min(len(roots), mostAnnotations)] {
		level := "warning"
		if f.State == model.Firing {
			level = "error"
		}
		annotate(level, "watcherd: "+f.Detector, explain(f))
	}
	_, err := io.WriteString(runnerSafe{out}, text.String())
	return err
}

func rootsOf(result gate.Result) []model.Finding {
	var roots []model.Finding
	for _, f := range result.Findings {
		if f.CausedBy == "" {
			roots = append(roots, f)
		}
	}
	return roots
}

// Summary writes the Markdown of a GitHub step summary.
func Summary(out io.Writer, result gate.Result) error {
	var text strings.Builder
	word, _ := verdict(result)
	fmt.Fprintf(&text, "## watcherd: %s\n\n%s\n\n", strings.ToLower(word), code(reason(result)))
	remarks := slices.Concat(result.Unread, result.Notes)
	for _, remark := range remarks[:min(len(remarks), mostExplained)] {
		fmt.Fprintf(&text, "- %s\n", code(remark))
	}
	roots := rootsOf(result)
	for _, f := range roots[:min(len(roots), mostExplained)] {
		// An indented block has no fence that its text could close.
		fmt.Fprintf(&text, "\n### %s (%s)\n\n    %s\n", f.Detector, f.State, strings.Join(explain(f), "\n    "))
	}
	if len(result.Items) > 0 {
		text.WriteString("\n| Result | Resource | Seen |\n|---|---|---|\n")
	}
	items := inOrder(result.Items)
	for i := range min(len(items), mostRows) {
		item := items[len(items)-1-i]
		state, _ := label(item.State)
		fmt.Fprintf(&text, "| %s | %s%s | %s |\n", state, cell(title(item)), origin(item), cell(detail(item)))
	}
	if len(items) > mostRows {
		fmt.Fprintf(&text, "\n%d more are left out.\n", len(items)-mostRows)
	}
	_, err := io.WriteString(out, text.String()+"\n")
	return err
}

// code is the one kind of inline Markdown in which neither markup nor a bare address becomes a link.
func code(text string) string { return "`" + strings.ReplaceAll(model.Printable(text), "`", "'") + "`" }

// cell replaces the bar, which ends a cell even inside code.
func cell(text string) string {
	return code(strings.ReplaceAll(model.Clip(text, longestCell), "|", "¦"))
}
