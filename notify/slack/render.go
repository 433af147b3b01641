package slack

import (
	"cmp"
	"fmt"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/notify"
	"github.com/watcherd/watcherd/notify/internal/news"
)

// Limits in characters. They keep a message inside the total that Slack enforces but does not document.
const (
	maxSummary    = 500
	maxCause      = 1000
	maxFix        = 2000
	maxUndo       = 600
	maxName       = 150
	maxSymptom    = 200
	shownSymptoms = 5
)

// alert is an alert's whole message. It does not depend on the clock, so it
// changes only when the alert does.
func (l renderer) alert(a model.Alert, r receipt, kind news.Kind) message {
	d := &draft{renderer: l}
	d.headline(a, r, kind, a.Root)
	phase := news.PhaseOf(a)
	if phase == news.Merged {
		d.newLine("")
		if a.Incident.MergedInto == "" {
			d.text("This did not recover. It turned into another fault, which is followed in another alert")
		} else {
			d.text("This is part of another alert, and is followed there")
		}
		if a.MergedRoot != nil {
			d.text(": " + fit(a.MergedRoot.Summary, maxSummary))
		}
		return d.finish()
	}
	d.cause(a.Root.Cause)
	if phase == news.Firing {
		d.change(a.Root, r.Author.ID)
	} else {
		// A resolved alert mentions nobody.
		d.change(a.Root, "")
	}
	d.others(a)
	d.elsewhere(a)
	if phase == news.Firing {
		lead := a.Root
		if lead.State == model.Resolved && len(a.Symptoms) > 0 {
			lead = a.Symptoms[0]
		}
		if !l.threads {
			d.logs(lead.Logs, shownLogs)
		}
		d.remedies(lead)
		d.onCall(news.Mentions(a, news.Findings(a)...))
		d.handling(a)
	}
	d.footer(a)
	return d.finish()
}

func (d *draft) cause(c model.Cause) {
	text, code := fit(c.Message, maxCause), fit(c.Code, maxName)
	switch {
	case text == "" && code == "":
		return
	case text == "":
		text = code
	case !strings.Contains(text, code):
		text += " (" + code + ")"
	}
	d.newLine("Cause: ")
	d.text(text)
}

// others names the root or the shared cause, and lists the other findings: the open ones, or all once it has resolved.
func (d *draft) others(a model.Alert) {
	label, count := "Also breaks:", a.OpenSymptoms
	switch {
	case news.PhaseOf(a) == news.Resolved:
		label, count = "Also broke:", a.SymptomCount
	case recovered(a.Root):
		label = "That has recovered. Still broken:"
	case a.Root.State == model.Resolved:
		label = "Still broken:"
	}
	listed := a.Symptoms[:min(count, len(a.Symptoms), shownSymptoms)]
	d.origin(a, a.Root, listed)
	d.related(a.Root, listed, count-len(listed), shownSymptoms, label)
}

// remedies puts the way back first: it ends the outage, and the fix can then wait for the morning.
func (d *draft) remedies(f model.Finding) {
	d.remedy("Undo:", f.Undo, f.ID, maxUndo)
	d.remedy("Fix:", f.Fix, f.ID, maxFix)
}

func (d *draft) remedy(label, text, finding string, longest int) {
	lines := strings.Split(strings.TrimSpace(text), "\n")
	for i, line := range lines {
		lines[i] = model.Printable(line)
	}
	fix := strings.Join(lines, "\n")
	if fix == "" {
		return
	}
	d.newLine(label)
	switch {
	case model.ParseFix(fix).Sentence != "":
		d.text(" " + model.Clip(fix, longest))
	case utf8.RuneCountInString(fix) > longest:
		// Half a command can do harm.
		d.text(" too long for Slack; it is in finding " + fit(finding, maxName))
	default:
		d.code(fix)
	}
}

// handling says who acknowledged or silenced the alert, and offers buttons for what has not been done.
func (d *draft) handling(a model.Alert) {
	if taken := a.Acknowledgement; taken != nil {
		d.newLine("Acknowledged")
		d.text(" by " + fit(taken.By, maxName) + ", ")
		d.date(taken.Time)
	} else {
		d.button(acknowledge, "Acknowledge", a.Incident.ID)
	}
	if silence := a.Silence; silence != nil {
		d.newLine("Silenced")
		d.text(" by " + fit(silence.Author, maxName) + " until ")
		d.date(silence.Expires)
		d.text(": " + fit(silence.Reason, maxName))
	} else {
		d.button(silenceHour, "Silence 1 h", a.Incident.ID)
		d.button(silenceDay, "Silence 24 h", a.Incident.ID)
	}
}

func (d *draft) footer(a model.Alert) {
	d.newLine("")
	if isLink(a.Root.Runbook) {
		d.link(a.Root.Runbook, "Runbook")
		d.text(" · ")
	}
	if page := notify.FindingURL(d.externalURL, a.Root.ID); isLink(page) {
		d.link(page, "Details")
		d.text(" · ")
	}
	if isLink(a.Root.Link) {
		d.link(a.Root.Link, "Open the resource")
		d.text(" · ")
	} else if a.Root.Resource != "" {
		d.text(fit(a.Root.Resource, maxSummary) + " · ")
	}
	d.text("since ")
	d.date(cmp.Or(a.Root.Since, a.Incident.OpenedAt))
	if a.Root.Demo {
		d.newLine("This is a demo of watcherd. Nothing is really broken.")
	}
}

// fit makes outside text one line of at most limit characters.
func fit(text string, limit int) string {
	return model.Clip(strings.TrimSpace(model.Printable(text)), limit)
}

// shortDuration words a duration in at most two units.
func shortDuration(d time.Duration) string {
	two := func(large time.Duration, largeUnit string, small time.Duration, smallUnit string) string {
		if small == 0 {
			return fmt.Sprintf("%d %s", large, largeUnit)
		}
		return fmt.Sprintf("%d %s %d %s", large, largeUnit, small, smallUnit)
	}
	const day = 24 * time.Hour
	switch {
	case d < time.Minute:
		return fmt.Sprintf("%d s", max(d, 0)/time.Second)
	case d < time.Hour:
		return fmt.Sprintf("%d min", d/time.Minute)
	case d < day:
		return two(d/time.Hour, "h", d%time.Hour/time.Minute, "min")
	}
	return two(d/day, "d", d%day/time.Hour, "h")
}
