package slack

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/notify"
	"github.com/watcherd/watcherd/notify/internal/news"
	"github.com/watcherd/watcherd/util/english"
)

const (
	// listed is how many lines a list has. With their links, three lists fit in a message.
	listed     = 10
	maxLine    = 150
	maxContext = 80
	maxDetail  = 1100
	// mostUnthreaded is the largest storm that is named in full where each page is a post of its own.
	mostUnthreaded = 200
	// maxPage is in bytes, links included. A page of plain text has less room.
	maxPage      = 7000
	maxPlainPage = 3000
	maxPageLines = 60
)

// line is one alert in a list.
type line struct {
	label, summary, finding, note, context, detail string
}

func lineOf(a model.Alert) line {
	l := line{label: string(a.Incident.Severity), summary: cmp.Or(a.Root.Summary, "incident "+a.Incident.ID), finding: a.Root.ID, context: news.Context(a)}
	switch {
	case news.PhaseOf(a) == news.Resolved:
		l.label, l.context = "after "+shortDuration(a.Incident.ResolvedAt.Sub(a.Incident.OpenedAt)), ""
	case a.Silence != nil:
		l.note = "silenced"
	case a.Acknowledgement != nil:
		l.note = "acknowledged"
	}
	return l
}

func memberLine(m model.StormMember) line {
	l := line{label: string(m.Severity), summary: cmp.Or(m.Summary, "incident "+m.Incident), finding: m.Root, context: m.Context}
	switch {
	case m.Unwatched:
		l.label = "no longer watched"
	case m.State == model.Resolved:
		l.label = "resolved"
	case m.Silenced:
		l.note = "silenced"
	case m.Acknowledged:
		l.note = "acknowledged"
	}
	return l
}

func (d *draft) item(l line) {
	d.text("\n• " + l.label + ": " + fit(l.summary, maxLine))
	if l.context != "" {
		d.text("; " + fit(l.context, maxContext))
	}
	if l.detail != "" {
		d.text("; " + fit(l.detail, maxDetail))
	}
	if l.note != "" {
		d.text(" (" + l.note + ")")
	}
	// A long address on every line would crowd out the lines.
	if url := notify.FindingURL(d.externalURL, l.finding); len(url) <= maxLine && isLink(url) {
		d.text(" · ")
		d.link(url, "Details")
	}
}

// list is left out if it is empty.
func list[T model.Alert | model.StormMember](d *draft, label string, items []T, toLine func(T) line) {
	if len(items) == 0 {
		return
	}
	d.newLine(label)
	for _, item := range items[:min(len(items), listed)] {
		d.item(toLine(item))
	}
	if len(items) > listed {
		d.text(fmt.Sprintf("\n• and %d more", len(items)-listed))
	}
}

func (d *draft) pageLink() {
	if isLink(d.externalURL) {
		d.newLine("")
		d.link(d.externalURL, "Open watcherd")
	}
}

func where[T model.Alert | model.StormMember](items []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !keep(item) })
}

func demoMark(demo bool) string {
	if demo {
		return "[Demo] "
	}
	return ""
}

func (l renderer) storm(s model.Storm) message {
	d := &draft{renderer: l}
	open := where(s.Members, model.StormMember.Open)
	critical := len(where(open, func(m model.StormMember) bool { return m.Severity == model.Critical }))
	left := len(where(s.Members, func(m model.StormMember) bool { return m.Left }))
	unwatched := len(where(s.Members, func(m model.StormMember) bool { return m.Unwatched && !m.Left }))
	var counts []string
	if len(open) > 0 {
		counts = append(counts, fmt.Sprintf("%d open (%d critical)", len(open), critical))
	}
	if ended := len(s.Members) - len(open) - left - unwatched; ended > 0 {
		counts = append(counts, fmt.Sprintf("%d resolved", ended))
	}
	if unwatched > 0 {
		counts = append(counts, fmt.Sprintf("%d no longer watched", unwatched))
	}
	if left > 0 {
		counts = append(counts, fmt.Sprintf("%d followed in other messages", left))
	}
	switch {
	case critical > 0:
		d.emoji("red_circle")
	case len(open) > 0:
		d.emoji("warning")
	case unwatched > 0:
		d.emoji("grey_question")
	default:
		d.emoji("white_check_mark")
	}
	when := " at once: "
	if s.Preexisting {
		when = " from before watcherd began to watch: "
	}
	d.bold(demoMark(s.Demo) + english.Count(len(s.Members), "alert") + when + strings.Join(counts, ", "))
	list(d, "Open:", open, memberLine)
	if known := len(where(open, func(m model.StormMember) bool { return m.Threaded })); known > 0 {
		d.newLine("")
		d.text(fmt.Sprintf("%d had been announced before, and got worse, came back or outlasted a silence.", known))
	}
	d.newLine("")
	switch {
	case l.threads:
		d.text("Each is named in this thread, and again when it resolves · since ")
	case len(s.Members) <= mostUnthreaded:
		d.text("Each is named in the messages that follow, and again when it resolves · since ")
	default:
		d.text("Too many to name here; watcherd findings lists them · since ")
	}
	d.date(s.Began)
	d.onCall(memberMentions(open))
	d.pageLink()
	if slices.ContainsFunc(open, func(m model.StormMember) bool { return !m.Acknowledged }) {
		d.button(acknowledgeStorm, "Acknowledge all", s.ID)
	}
	return d.finish()
}

// stormPage names as many members as fit, and says how many that is.
func (l renderer) stormPage(s model.Storm, members []model.StormMember) (message, int) {
	d := &draft{renderer: l}
	d.bold(demoMark(s.Demo) + "Of the " + english.Count(len(s.Members), "alert") + " at once:")
	room, named := maxPage, 0
	if l.plain {
		room = maxPlainPage
	}
	for ; named < min(len(members), maxPageLines) && len(escapeMarkup(d.plainText.String())) < room; named++ {
		line := memberLine(members[named])
		if members[named].Open() {
			line.detail = members[named].Detail
		}
		d.item(line)
	}
	d.onCall(memberMentions(members[:named]))
	return d.finish(), named
}

func memberMentions(members []model.StormMember) (ids []string) {
	for _, m := range members {
		ids = append(ids, strings.Fields(m.Mentions)...)
	}
	return ids
}

func isAlert(a model.Alert) bool { return a.Incident.Severity != model.Info }
func isInfo(a model.Alert) bool  { return !isAlert(a) }

// silencedLast drops the info alerts and puts silenced ones last, since a list shows only its first lines.
func silencedLast(open []model.Alert) []model.Alert {
	return slices.Concat(
		where(open, func(a model.Alert) bool { return isAlert(a) && a.Silence == nil }),
		where(open, func(a model.Alert) bool { return isAlert(a) && a.Silence != nil }))
}

// atLeast words a count, with "at least" if the list may have been cut.
func atLeast(n int, noun string) string {
	if n >= model.MaxLimit {
		return "at least " + english.Count(n, noun)
	}
	return english.Count(n, noun)
}

func openCount(open []model.Alert) string {
	if alerts := len(where(open, isAlert)); alerts > 0 {
		return atLeast(alerts, "open alert")
	}
	return "no open alert"
}

func (l renderer) digest(digest model.Digest) message {
	d := &draft{renderer: l}
	ended := where(digest.Resolved, func(a model.Alert) bool { return a.Alerted })
	unwatched := len(where(ended, news.Unwatched))
	counts, endedLabel := fmt.Sprintf("%s, %d resolved", openCount(digest.Open), len(ended)-unwatched), "Resolved:"
	if unwatched > 0 {
		counts, endedLabel = fmt.Sprintf("%s, %d no longer watched", counts, unwatched), "Ended:"
	}
	d.emoji("newspaper")
	d.bold("Digest: " + counts)
	d.text(" since ")
	d.date(digest.From)
	if digest.Rollouts != (model.RolloutStats{}) {
		d.newLine("Rollouts: ")
		d.text(digest.Rollouts.String())
	}
	list(d, "Open:", silencedLast(digest.Open), lineOf)
	list(d, endedLabel, ended, lineOf)
	list(d, "May be deliberate:", where(digest.Open, isInfo), lineOf)
	d.pageLink()
	return d.finish()
}

func (l renderer) reminder(unanswered []model.Alert) message {
	d := &draft{renderer: l}
	d.emoji("alarm_clock")
	d.bold("Reminder: nobody has acknowledged " + atLeast(len(unanswered), "critical alert"))
	list(d, "Still firing:", unanswered, lineOf)
	var called []string
	for _, a := range unanswered {
		called = append(called, news.Mentions(a, news.Findings(a)...)...)
	}
	d.onCall(called)
	d.pageLink()
	var incidents []string
	for _, a := range unanswered[:min(len(unanswered), listed)] {
		incidents = append(incidents, a.Incident.ID)
	}
	d.button(acknowledgeListed, "Acknowledge those listed", strings.Join(incidents, " "))
	return d.finish()
}

func (l renderer) status(open []model.Alert, silences int) message {
	d := &draft{renderer: l}
	d.bold(fmt.Sprintf("watcherd has %s, %s and %s", openCount(open), english.Count(len(where(open, isInfo)), "info finding"), english.Count(silences, "active silence")))
	list(d, "Open:", silencedLast(open), lineOf)
	d.pageLink()
	return d.finish()
}

func (l renderer) note(text string) message {
	d := &draft{renderer: l}
	d.text(text)
	return d.finish()
}
