package render

import (
	"cmp"
	"io"
	"strings"
	"time"

	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/util/armid"
)

// Change is one record of an activity log.
type Change struct {
	Time          time.Time    `json:"time"`
	Resource      string       `json:"resource"`
	Operation     string       `json:"operation"`
	Reported      model.Status `json:"reported"`
	Actor         string       `json:"actor"`
	CorrelationID string       `json:"correlation_id"`
	// Error is for the table alone.
	Error *model.Cause `json:"-"`
}

// alignedRows is how many rows share their widths, since a log may be too long to hold.
const alignedRows = 1000

// Changes prints a table of changes, or a line of JSON for each.
type Changes struct {
	out    io.Writer
	format Format
	// held are the rows not yet printed, and count is how many changes there have been.
	held  [][]string
	count int
}

// NewChanges returns a printer, which must be flushed.
func NewChanges(out io.Writer, format Format) *Changes {
	return &Changes{out: out, format: format}
}

// Print adds one change.
func (p *Changes) Print(c Change) error {
	if p.format == JSON {
		return Line(p.out, c)
	}
	if p.count == 0 {
		p.held = append(p.held, []string{"TIME (UTC)", "REPORTED", "ACTOR", "OPERATION", "RESOURCE"})
	}
	resource := shortID(c.Resource)
	if c.Error != nil {
		resource += "  (" + model.Clip(strings.Trim(c.Error.Code+": "+c.Error.Message, ": "), 200) + ")"
	}
	p.held = append(p.held, []string{c.Time.UTC().Format(time.DateTime), string(c.Reported),
		model.Printable(cmp.Or(c.Actor, "-")), model.Printable(c.Operation), model.Printable(resource)})
	if p.count++; p.count%alignedRows == 0 {
		return p.Flush()
	}
	return nil
}

// Flush writes the rows that are held.
func (p *Changes) Flush() error {
	rows := p.held
	p.held = nil
	return columns(p.out, rows)
}

// shortID is GROUP/TYPE/NAME. The operation names the provider.
func shortID(text string) string {
	id := armid.Split(text)
	if resource := id.Resource(); len(resource) > 1 {
		return id.Group() + "/" + strings.Join(resource[1:], "/")
	} else if id.Group() != "" {
		return strings.Join(id[3:], "/") // From the group's name on.
	}
	return text
}
