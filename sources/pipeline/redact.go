package pipeline

import (
	"strings"

	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/util/redact"
)

const (
	// maxKept bounds the errors kept of one run.
	maxKept = 256 << 10
	// maxPasses bounds how often redaction is repeated until the text stops changing.
	// One pass can uncover a secret for the next, as when it joins wrapped lines.
	maxPasses = 6
)

// Redact returns a report that is fit to store or record, and translates to the
// same result. Its output holds only the errors that name a resource, less
// their tokens, keys, passwords, connection strings, signatures and URL credentials.
func Redact(report Report) Report {
	report.URL = redact.URL(report.URL)
	if report.Outcome != model.Failed {
		report.Output = ""
		return report
	}
	touched := resourceIDs(report.Resources)
	output := report.Output[max(len(report.Output)-maxOutput, 0):]
	for range maxPasses {
		if report.Output = keepErrors(output, touched); report.Output == output {
			return report
		}
		output = report.Output
	}
	report.Output = ""
	return report
}

func keepErrors(output string, touched []string) string {
	var kept strings.Builder
	for _, d := range diagnostics(output) {
		d.text, d.address, d.name = redact.Text(d.text), redact.Text(d.address), redact.Text(d.name)
		if block := d.String(); kept.Len()+len(block) <= maxKept && len(d.subjects(touched)) > 0 {
			kept.WriteString(block)
		}
	}
	return kept.String()
}
