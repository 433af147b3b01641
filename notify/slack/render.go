package slack

import (
	"cmp"
	"fmt"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/watcherd/watcherd/model"
)

// Limits in characters. With two links they come to under 8,000, well inside
// the total that Slack enforces but does not document.
const (
	maxSummary    = 500
	maxCause      = 1000
	maxFix        = 2000
	maxName       = 150
	maxSymptom    = 200
	shownSymptoms = 5
)

// render is an alert's whole message. It does not depend on the clock, so it
// changes only when the alert does.
func render(a model.Alert, r receipt, n news) message {
	d := &draft{}
	d.headline(a, r, n)
	if phaseOf(a.Incident) == merged {
		d.newLine("")
		d.text("This is part of another alert, and is followed there")
		if a.MergedRoot != nil {
			d.text(": " + fit(a.MergedRoot.Summary, maxSummary))
		}
		return d.finish(r.Plain)
	}
	d.cause(a.Root.Cause)
	d.change(a.Root)
	d.symptoms(a)
	if phaseOf(a.Incident) == firing {
		d.fix(a)
	}
	d.footer(a)
	return d.finish(r.Plain)
}

// renderReply is one line of news, and what is worst if that is not the root.
func renderReply(a model.Alert, r receipt, n news) message {
	d := &draft{}
	d.headline(a, r, n)
	if n == newsWorse && len(a.Symptoms) > 0 && a.Symptoms[0].State == model.Firing &&
		a.Symptoms[0].Severity.Rank() > a.Root.Severity.Rank() {
		d.newLine("Also breaks: ")
		d.text(fit(a.Symptoms[0].Summary, maxSummary))
	}
	return d.finish(r.Plain)
}

func (d *draft) headline(a model.Alert, r receipt, n news) {
	emoji, status := "large_blue_circle", "Info"
	switch {
	case phaseOf(a.Incident) == merged:
		emoji, status = "link", "Merged"
	case phaseOf(a.Incident) == resolved:
		emoji, status = "white_check_mark", "Resolved after "+roughly(r.lasted(a.Incident))
	case a.Incident.Severity == model.Critical:
		emoji, status = "red_circle", "Critical"
	case a.Incident.Severity == model.Warning:
		emoji, status = "warning", "Warning"
	}
	switch n {
	case newsWorse:
		status = "Worse, now " + strings.ToLower(status)
	case newsRecurred:
		status = "Firing again, " + strings.ToLower(status)
	}
	if a.Root.Demo {
		status = "[Demo] " + status
	}
	d.emoji(emoji)
	d.bold(status + ": " + fit(cmp.Or(a.Root.Summary, "incident "+a.Incident.ID), maxSummary))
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

func (d *draft) change(f model.Finding) {
	c := f.Change
	if c == nil {
		return
	}
	d.newLine("Change: ")
	d.text(fit(cmp.Or(c.Operation, "made"), maxName))
	if c.Actor != "" {
		d.text(" by " + fit(c.Actor, maxName))
	}
	if c.TriggeredBy != "" && c.TriggeredBy != c.Actor {
		d.text(", triggered by " + fit(c.TriggeredBy, maxName))
	}
	if !c.Time.IsZero() {
		d.text(", ")
		d.date(c.Time)
	}
	if c.Reported != "" {
		d.text(", reported as " + fit(string(c.Reported), maxName))
	}
	if isLink(c.URL) {
		d.text(" · ")
		d.link(c.URL, "View the run")
	}
}

// symptoms lists what is still broken, or once all is resolved, what was.
func (d *draft) symptoms(a model.Alert) {
	label, count := "Also breaks:", a.OpenSymptoms
	switch {
	case phaseOf(a.Incident) == resolved:
		label, count = "Also broke:", a.SymptomCount
	case a.Root.State == model.Resolved:
		label = "That has recovered. Still broken:"
	}
	if count == 0 {
		return
	}
	d.newLine(label)
	shown := min(count, len(a.Symptoms), shownSymptoms)
	for _, f := range a.Symptoms[:shown] {
		d.text("\n• " + fit(f.Summary, maxSymptom))
	}
	if count > shown {
		d.text(fmt.Sprintf("\n• and %d more", count-shown))
	}
}

func (d *draft) fix(a model.Alert) {
	fix := a.Root.Fix
	if a.Root.State == model.Resolved && len(a.Symptoms) > 0 {
		fix = a.Symptoms[0].Fix
	}
	lines := strings.Split(strings.TrimSpace(fix), "\n")
	for i, line := range lines {
		lines[i] = model.Printable(line)
	}
	if fix = strings.Join(lines, "\n"); fix == "" {
		return
	}
	d.newLine("Fix:")
	first, _ := utf8.DecodeRuneInString(fix)
	switch {
	case unicode.IsUpper(first):
		// A sentence: no command begins with a capital.
		d.text(" " + model.Clip(fix, maxFix))
	case utf8.RuneCountInString(fix) > maxFix:
		// Half a command can do harm.
		d.text(" too long for Slack; it is in finding " + fit(a.Root.ID, maxName))
	default:
		d.code(fix)
	}
}

func (d *draft) footer(a model.Alert) {
	d.newLine("")
	if isLink(a.Root.Link) {
		d.link(a.Root.Link, "Open the resource")
		d.text(" · ")
	} else if a.Root.Resource != "" {
		d.text(fit(a.Root.Resource, maxSummary) + " · ")
	}
	if a.Root.Detector != "" {
		d.text(fit(a.Root.Detector, maxName) + " · ")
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

// roughly gives at most two units.
func roughly(d time.Duration) string {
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
