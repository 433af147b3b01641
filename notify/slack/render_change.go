package slack

import (
	"fmt"
	"strings"

	"github.com/watcherd/watcherd/model"
)

const (
	// shownChanges fit on a phone's first screen. A longer diff is in the thread, up to threadChanges.
	shownChanges, threadChanges = 3, 20
	// shownLogs is for a channel with no threads.
	shownLogs, threadLogs = 5, 20
	maxLogLine            = 250
)

func (d *draft) change(f model.Finding, author string) {
	c := f.Change
	if c == nil {
		return
	}
	d.newLine("Change: ")
	d.text("by " + fit(c.Who(), 2*maxName))
	if author != "" {
		d.mention(author)
	}
	if !c.Time.IsZero() {
		d.text(", ")
		d.date(c.Time)
	}
	if result := c.Result(); result != "" {
		d.text("; " + result)
	}
	if commit := "commit " + fit(c.ShortCommit(), maxName); isLink(c.CommitURL()) && len(c.Source) <= maxSymptom {
		d.text(" · ")
		d.link(c.CommitURL(), commit)
	} else if c.Commit != "" {
		d.text(" · " + commit)
	}
	if isLink(c.URL) {
		d.text(" · ")
		d.link(c.URL, "View the run")
	}
	d.diff(c.Diff, shownChanges)
}

func (d *draft) diff(diff *model.Diff, room int) {
	if diff == nil {
		return
	}
	for _, change := range (*diff)[:min(len(*diff), room)] {
		d.text("\n• " + fit(change.String(), maxSymptom))
	}
	if more := len(*diff) - room; more > 0 {
		d.text(fmt.Sprintf("\n• and %d more", more))
	}
}

func (d *draft) logs(lines []string, room int) {
	if len(lines) == 0 {
		return
	}
	var shown []string
	for _, line := range lines[max(len(lines)-room, 0):] {
		shown = append(shown, model.Clip(model.Printable(line), maxLogLine))
	}
	d.newLine("Last log lines:")
	d.code(strings.Join(shown, "\n") + " ")
}

// longParts is the reply with what the alert has no room for. It reports false if there is nothing.
func (l renderer) longParts(f model.Finding) (message, bool) {
	d := &draft{renderer: l}
	if c := f.Change; c != nil && c.Diff != nil && len(*c.Diff) > shownChanges {
		d.newLine("All that changed:")
		d.diff(c.Diff, threadChanges)
	}
	d.logs(f.Logs, threadLogs)
	if d.plainText.Len() == 0 {
		return message{}, false
	}
	return d.finish(), true
}
