// Package render prints findings for people and for scripts. Text that came
// from a cluster or a cloud cannot act on the terminal.
package render

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/charmbracelet/lipgloss"

	"github.com/watcherd/watcherd/model"
)

// Format is the value of the -o flag.
type Format string

// The formats.
const (
	Text Format = "text"
	JSON Format = "json"
)

// Printer writes to one stream, in colour if that is a terminal and NO_COLOR is not set.
type Printer struct {
	out    io.Writer
	format Format
	styles *lipgloss.Renderer
}

// New returns a printer.
func New(out io.Writer, format Format) *Printer {
	return &Printer{out: out, format: format, styles: lipgloss.NewRenderer(out)}
}

// Transition prints one event in a finding's life.
func (p *Printer) Transition(t model.Transition) error {
	if p.format == JSON {
		return Line(p.out, t)
	}
	f := t.Finding
	head := fmt.Sprintf("%s %-8s %s", p.faint(t.Time.UTC().Format(time.RFC3339)), t.Event, p.headline(f))
	if t.Event == model.EventResolved {
		return p.block(head, p.row("resource", f.Resource), p.row("became", f.ReplacedBy))
	}
	return p.block(append(append([]string{head}, p.details(f)...), p.row("incident", incidentOf(f)))...)
}

func incidentOf(f model.Finding) string {
	if f.CausedBy != "" {
		return f.Incident + ", as a symptom"
	}
	return f.Incident
}

// Findings prints each root with its symptoms below it, or in JSON each finding on its own line.
func (p *Printer) Findings(findings []model.Finding) error {
	if p.format == JSON {
		return lines(p.out, findings)
	}
	for _, family := range Nest(findings) {
		if err := p.alert(family.Root, family.Symptoms); err != nil {
			return err
		}
	}
	return nil
}

func (p *Printer) alert(root model.Finding, symptoms []model.Finding) error {
	lines := append([]string{p.headline(root)}, p.details(root)...)
	label := "also"
	for _, symptom := range symptoms {
		lines, label = append(lines, p.row(label, symptom.Summary)), ""
	}
	return p.block(lines...)
}

func (p *Printer) headline(f model.Finding) string {
	word, colour := string(f.Severity), "3"
	switch {
	case f.State == model.Resolved:
		if word = Standing(f) + " after " + Duration(f.ResolvedAt.Sub(f.Since)); Recovered(f) {
			colour = "2"
		}
	case f.State == model.Pending:
		word, colour = "pending", "6"
	case f.Severity == model.Critical:
		colour = "1"
	case f.Severity == model.Info:
		colour = "4"
	}
	badge := p.styles.NewStyle().Bold(true).Foreground(lipgloss.Color(colour)).Render("[" + model.Printable(word) + "]")
	return badge + " " + p.styles.NewStyle().Bold(true).Render(model.Printable(f.Detector+": "+f.Summary))
}

func (p *Printer) details(f model.Finding) []string {
	rows := []string{
		p.row("cause", strings.TrimPrefix(f.Cause.Code+": "+f.Cause.Message, ": ")),
		p.row("shares", strings.TrimSpace(f.Shared.String())),
		p.row("change", change(f.Change)),
	}
	if f.Change != nil {
		rows = append(rows, p.rows("diff", strings.Split(f.Change.Diff.String(), "\n"))...)
	}
	rows = append(rows, p.rows("logs", f.Logs)...)
	return append(rows, p.row("undo", f.Undo), p.row("fix", f.Fix), p.row("runbook", f.Runbook), p.row("resource", f.Resource))
}

// rows labels only the first of the values.
func (p *Printer) rows(label string, values []string) (rows []string) {
	for _, value := range values {
		if value != "" {
			rows, label = append(rows, p.row(label, value)), ""
		}
	}
	return rows
}

func change(c *model.Attribution) string {
	if c == nil {
		return ""
	}
	text := c.Sentence()
	if c.URL != "" {
		text += " (" + c.URL + ")"
	}
	return text
}

func (p *Printer) row(label, value string) string {
	if value == "" {
		return ""
	}
	return "  " + p.faint(fmt.Sprintf("%-9s", label)) + model.Printable(value)
}

func (p *Printer) faint(text string) string { return p.styles.NewStyle().Faint(true).Render(text) }

func (p *Printer) block(lines ...string) error {
	lines = slices.DeleteFunc(lines, func(line string) bool { return line == "" })
	_, err := io.WriteString(p.out, strings.Join(lines, "\n")+"\n\n")
	return err
}

// Duration rounds a span to what a person would say.
func Duration(d time.Duration) string {
	switch {
	case d < 2*time.Minute:
		return fmt.Sprintf("%d s", int(d.Round(time.Second).Seconds()))
	case d < 2*time.Hour:
		return fmt.Sprintf("%d min", int(d.Round(time.Minute).Minutes()))
	case d < 48*time.Hour:
		return fmt.Sprintf("%d h", int(d.Round(time.Hour).Hours()))
	}
	return fmt.Sprintf("%d days", int(d.Hours()/24))
}
