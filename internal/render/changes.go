package render

import (
	"cmp"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/watcherd/watcherd/model"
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
	table  *tabwriter.Writer
	rows   int
}

// NewChanges returns a printer, which must be flushed.
func NewChanges(out io.Writer, format Format) *Changes {
	return &Changes{out: out, format: format, table: tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)}
}

// Print adds one change.
func (p *Changes) Print(c Change) error {
	if p.format == JSON {
		return Line(p.out, c)
	}
	if p.rows == 0 {
		fmt.Fprintln(p.table, "TIME (UTC)\tREPORTED\tACTOR\tOPERATION\tRESOURCE")
	}
	resource := shortID(c.Resource)
	if c.Error != nil {
		resource += "  (" + model.Clip(strings.Trim(c.Error.Code+": "+c.Error.Message, ": "), 200) + ")"
	}
	fmt.Fprintf(p.table, "%s\t%s\t%s\t%s\t%s\n", c.Time.UTC().Format(time.DateTime), c.Reported,
		model.Printable(cmp.Or(c.Actor, "-")), model.Printable(c.Operation), model.Printable(resource))
	if p.rows++; p.rows%alignedRows == 0 {
		return p.Flush()
	}
	return nil
}

// Flush writes the rows that are held.
func (p *Changes) Flush() error { return p.table.Flush() }

// shortID is GROUP/TYPE/NAME. The operation names the provider.
func shortID(id string) string {
	_, inGroup, found := strings.Cut(id, "/resourcegroups/")
	if !found {
		return id
	}
	group, rest, _ := strings.Cut(inGroup, "/providers/")
	if _, below, ok := strings.Cut(rest, "/"); ok {
		return group + "/" + below
	}
	return inGroup
}
