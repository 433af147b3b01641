package slack

import (
	"cmp"
	"fmt"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/notify"
)

// Limits in characters. With three links they come to under 10,000, inside
// the total that Slack enforces but does not document.
const (
	maxSummary    = 500
	maxCause      = 1000
	maxFix        = 2000
	maxName       = 150
	maxSymptom    = 200
	shownSymptoms = 5
)

// alert is an alert's whole message. It does not depend on the clock, so it
// changes only when the alert does.
func (l look) alert(a model.Alert, r receipt, n news) message {
	d := &draft{look: l}
	d.headline(a, r, n)
	if phaseOf(a.Incident) == merged {
		d.newLine("")
		d.text("This is part of another alert, and is followed there")
		if a.MergedRoot != nil {
			d.text(": " + fit(a.MergedRoot.Summary, maxSummary))
		}
		return d.finish()
	}
	d.cause(a.Root.Cause)
	if phaseOf(a.Incident) == firing {
		d.change(a.Root, r.Author.ID)
	} else {
		// Nobody need be called to what is over.
		d.change(a.Root, "")
	}
	d.symptoms(a)
	if phaseOf(a.Incident) == firing {
		d.fix(a)
		d.handling(a)
	}
	d.footer(a)
	return d.finish()
}

// reply is one line of news, and what is worst if that is not the root.
func (l look) reply(a model.Alert, r receipt, n news) message {
	d := &draft{look: l}
	d.headline(a, r, n)
	if n == newsWorse && len(a.Symptoms) > 0 && a.Symptoms[0].State == model.Firing &&
		a.Symptoms[0].Severity.Rank() > a.Root.Severity.Rank() {
		d.newLine("Also breaks: ")
		d.text(fit(a.Symptoms[0].Summary, maxSummary))
	}
	if n == newsRoot {
		d.cause(a.Root.Cause)
		d.change(a.Root, r.Author.ID)
		d.fix(a)
	}
	return d.finish()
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
	case newsRoot:
		status = "New root cause"
	case newsUnsilenced:
		status = "Silence ended, still " + strings.ToLower(status)
	}
	d.emoji(emoji)
	d.bold(demoMark(a.Root.Demo) + status + ": " + fit(cmp.Or(a.Root.Summary, "incident "+a.Incident.ID), maxSummary))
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

func (d *draft) change(f model.Finding, author string) {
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
	if author != "" {
		d.mention(author)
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

// handling says who has the alert in hand, and offers to whoever reads it what is left to do.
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
