package render

import (
	"cmp"
	"strings"
	"time"

	"github.com/charmbracelet/lipgloss"

	"github.com/watcherd/watcherd/model"
)

// RolloutTable prints a rollout a line.
func (p *Printer) RolloutTable(rollouts []model.RolloutRecord) error {
	if p.format == JSON {
		return lines(p.out, rollouts)
	}
	colours := map[model.Outcome]lipgloss.Color{model.OutcomeWorked: "2", model.OutcomeFailed: "1", model.OutcomeRolledBack: "1", model.OutcomeInProgress: "6"}
	var rows [][]string
	for _, r := range rollouts {
		took, by, version := "", "", r.To
		if !r.FinishedAt.IsZero() {
			took = Duration(r.FinishedAt.Sub(r.StartedAt))
		}
		if r.Change != nil {
			by = cmp.Or(r.Change.TriggeredBy, r.Change.Actor)
		}
		if said := r.Run.String(); said != "" {
			by = strings.TrimSpace(by + " (" + said + ")")
		}
		if r.From != "" && r.From != r.To {
			version = r.From + " → " + r.To
		}
		row := []string{r.StartedAt.UTC().Format(time.DateTime), string(r.Outcome), took, r.Kind + " " + r.Name, version, by, r.Finding}
		for i := range row {
			row[i] = cmp.Or(model.Printable(row[i]), "-")
		}
		row[1] = p.styles.NewStyle().Foreground(colours[r.Outcome]).Render(row[1])
		rows = append(rows, row)
	}
	return p.table([]string{"STARTED (UTC)", "OUTCOME", "AFTER", "RESOURCE", "VERSION", "BY", "FINDING"}, rows)
}
