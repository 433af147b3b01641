package render

import (
	"fmt"
	"time"

	"github.com/watcherd/watcherd/model"
)

// Detail prints all that is known of one finding, as text. page is its address.
func (p *Printer) Detail(d model.FindingDetail, handling Handling, page string, now time.Time) error {
	rows := append([]string{p.headline(d.Finding)}, p.details(d.Finding)...)
	rows = append(rows, p.row("began", Relative(d.Since, now)), p.row("incident", d.Incident), p.row("root", d.CausedBy),
		p.row("replaces", d.Replaces), p.row("became", d.ReplacedBy))
	if a := handling.Acknowledgement; a != nil {
		rows = append(rows, p.row("acked", fmt.Sprintf("by %s, %s", a.By, Relative(a.Time, now))))
	}
	if s := handling.Silence; s != nil {
		rows = append(rows, p.row("silenced", silenceText(*s, now)))
	}
	label := "symptoms"
	for _, symptom := range d.Causes {
		rows, label = append(rows, p.row(label, symptom.ID+"  "+symptom.Summary)), ""
	}
	label = "history"
	for _, t := range d.History {
		text := fmt.Sprintf("%s  %-8s  %-8s  %s", t.Time.UTC().Format(time.RFC3339), t.Event, t.Finding.Severity, t.Finding.Cause.Code)
		rows, label = append(rows, p.row(label, text)), ""
	}
	return p.block(append(rows, p.row("console", d.Link), p.row("page", page))...)
}
