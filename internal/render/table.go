package render

import (
	"io"
	"strings"
	"time"

	"github.com/charmbracelet/lipgloss"

	"github.com/watcherd/watcherd/model"
)

// Handling is what people have done about an incident.
type Handling struct {
	Acknowledgement *model.Acknowledgement
	Silence         *model.Silence
}

// FindingTable prints a finding a line, with symptoms below their root. handling is by incident.
func (p *Printer) FindingTable(findings []model.Finding, handling map[string]Handling, now time.Time) error {
	if p.format == JSON {
		return lines(p.out, findings)
	}
	var rows [][]string
	add := func(f model.Finding, branch string) {
		state := model.Printable(Standing(f))
		if f.State == model.Firing && handling[f.Incident].Acknowledgement != nil {
			state += ",acked"
		}
		if f.State == model.Firing && handling[f.Incident].Silence != nil {
			state += ",silenced"
		}
		rows = append(rows, []string{
			model.Printable(f.ID), state, p.severity(f), model.Printable(f.Detector), Relative(f.Since, now), branch + model.Printable(f.Summary),
		})
	}
	for _, family := range Nest(findings) {
		add(family.Root, "")
		for i, symptom := range family.Symptoms {
			if i < len(family.Symptoms)-1 {
				add(symptom, "├ ")
			} else {
				add(symptom, "└ ")
			}
		}
	}
	return p.table([]string{"ID", "STATE", "SEVERITY", "DETECTOR", "BEGAN", "SUMMARY"}, rows)
}

func (p *Printer) severity(f model.Finding) string {
	word := model.Printable(string(f.Severity))
	if f.State != model.Firing {
		return p.faint(word)
	}
	colour := map[model.Severity]lipgloss.Color{model.Critical: "1", model.Warning: "3", model.Info: "4"}[f.Severity]
	return p.styles.NewStyle().Foreground(colour).Render(word)
}

// SilenceTable prints a silence a line.
func (p *Printer) SilenceTable(silences []model.Silence, now time.Time) error {
	if p.format == JSON {
		return lines(p.out, silences)
	}
	var rows [][]string
	for _, s := range silences {
		row := []string{s.ID, s.Matchers.String(), Relative(s.Starts, now), Relative(s.Expires, now), s.Author, s.Reason}
		for i := range row {
			row[i] = model.Printable(row[i])
		}
		rows = append(rows, row)
	}
	return p.table([]string{"ID", "MATCHERS", "STARTS", "ENDS", "AUTHOR", "REASON"}, rows)
}

func lines[T any](out io.Writer, values []T) error {
	for _, value := range values {
		if err := Line(out, value); err != nil {
			return err
		}
	}
	return nil
}

// table prints the rows under a head, or nothing if there are none.
func (p *Printer) table(head []string, rows [][]string) error {
	if len(rows) == 0 {
		return nil
	}
	for i := range head {
		head[i] = p.faint(head[i])
	}
	return columns(p.out, append([][]string{head}, rows...))
}

// columns prints rows with their cells aligned. It measures cells as a terminal
// does, where text/tabwriter would count colour codes, and wide characters as one.
func columns(out io.Writer, rows [][]string) error {
	if len(rows) == 0 {
		return nil
	}
	widths := make([]int, len(rows[0])-1)
	for _, row := range rows {
		for i := range widths {
			widths[i] = max(widths[i], lipgloss.Width(row[i]))
		}
	}
	var text strings.Builder
	for _, row := range rows {
		for i, width := range widths {
			text.WriteString(row[i] + strings.Repeat(" ", width-lipgloss.Width(row[i])+2))
		}
		text.WriteString(row[len(widths)] + "\n")
	}
	_, err := io.WriteString(out, text.String())
	return err
}
