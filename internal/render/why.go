package render

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/watcherd/watcherd/internal/api"
	"github.com/watcherd/watcherd/internal/engine"
	"github.com/watcherd/watcherd/model"
)

// Why prints why a resource does or does not alert.
func (p *Printer) Why(why api.Why, now time.Time) error {
	if p.format == JSON {
		return Line(p.out, why)
	}
	rows := []string{p.styles.NewStyle().Bold(true).Render(model.Printable(fmt.Sprintf("[%s] %s %s", why.Verdict, why.Kind, cmp.Or(why.Name, why.Resource))))}
	for _, row := range WhyRows(why, now) {
		rows = append(rows, p.row(row.Label, row.Text))
	}
	for _, f := range why.Findings {
		rows = append(rows, p.row("finding", fmt.Sprintf("%s  %s %s %s: %s", f.ID, f.State, f.Severity, f.Detector, f.Cause.Message)))
	}
	return p.block(append(rows, p.row("resource", why.Resource))...)
}

// Row is a line of text with its label.
type Row struct{ Label, Text string }

// WhyRows puts an explanation in words, all but its verdict and findings.
func WhyRows(why api.Why, now time.Time) []Row {
	rows := []Row{{"reason", why.Reason}}
	if !why.FiresAt.IsZero() {
		rows = append(rows, Row{"fires", Relative(why.FiresAt, now) + ", if nothing changes"})
	}
	rows = append(rows, Row{"judged", map[model.Depth]string{
		model.DepthTranslator: "by watcherd's own code for this kind",
		model.DepthRule:       "by a rule for this kind",
		model.DepthConvention: "by its status, as any kind without a rule is",
	}[why.JudgedBy]})
	if why.Policy != nil {
		rows = append(rows, Row{"policy", policyText(*why.Policy)})
	}
	if s := why.Silence; s != nil {
		rows = append(rows, Row{"silenced", silenceText(*s, now)})
	}
	routed := cmp.Or(strings.Join(why.Destinations, ", "), "no destination")
	if len(why.Findings) == 0 {
		return append(rows, Row{"routed", "a warning would go to " + routed})
	}
	return append(rows, Row{"routed", "to " + routed})
}

func policyText(p engine.AppliedPolicy) string {
	var effects []string
	if p.Ignore {
		effects = append(effects, "ignores its faults")
	}
	if p.MaxSeverity != "" {
		effects = append(effects, "caps the severity at "+string(p.MaxSeverity))
	}
	if p.ChangesGraces {
		effects = append(effects, "has graces of its own")
	}
	return fmt.Sprintf("policies[%d] (%s) %s", p.Index, cmp.Or(p.Match, "every finding"), strings.Join(effects, " and "))
}

func silenceText(s model.Silence, now time.Time) string {
	return fmt.Sprintf("by %s, ends %s: %s", s.Author, Relative(s.Expires, now), s.Reason)
}
