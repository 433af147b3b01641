package slack

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/notify/internal/news"
)

// reply is one piece of news. It leads with the finding that the news is about, and names the others that share it.
func (l renderer) reply(a model.Alert, r receipt, n news.News) message {
	d := &draft{renderer: l}
	subject := subjectOf(a, n)
	others := slices.DeleteFunc(slices.Clone(n.About), func(f model.Finding) bool { return f.ID == subject.ID })
	aboutSubject := len(others) < len(n.About)
	d.headline(a, r, n.Kind, subject)
	switch n.Kind {
	case news.Ended, news.Moved:
		if news.Unwatched(a) {
			d.newLine("")
			d.text("It was not seen to recover, so the fault may still be there.")
		}
		d.elsewhere(a)
		return d.finish()
	case news.Recurred, news.Unsilenced:
		// The cause may not be the one that people were last told.
		if d.origin(a, subject, others); aboutSubject {
			d.explain(subject, "")
		}
	case news.NewRoot:
		// Another team's cause and fix stay with that team.
		if subject.ID == a.Root.ID {
			d.explain(subject, r.Author.ID)
		} else {
			d.newLine("Breaks: ")
			d.text(fit(a.Root.Summary, maxSummary))
		}
	default:
		if subject.Replaces != "" && subject.ID == n.About[0].ID && n.Kind <= news.Replaced {
			d.newLine("")
			d.text("The earlier fault did not recover; it turned into this one.")
		}
		if aboutSubject {
			d.origin(a, subject, others)
			d.explain(subject, "")
		}
	}
	d.related(subject, others, 0, l.namedInReply(), "Also breaks:")
	if n.Kind == news.NewRoot {
		d.onCall(news.Mentions(a, append(others, a.Root)...))
	} else {
		d.onCall(news.Mentions(a, n.About...))
	}
	return d.finish()
}

// namedInReply is how many findings a reply has room to name.
func (l renderer) namedInReply() int {
	if l.plain {
		return shownSymptoms
	}
	return 25
}

// subjectOf returns the finding that heads a reply. If a symptom made the alert worse, that is still the root.
func subjectOf(a model.Alert, n news.News) model.Finding {
	if n.Kind < news.Worse || n.Kind > news.Cause || n.Kind == news.Worse && n.About[0].CausedBy == a.Root.ID && n.About[0].Replaces == "" {
		return a.Root
	}
	return n.About[0]
}

func (d *draft) explain(f model.Finding, author string) {
	d.cause(f.Cause)
	d.change(f, author)
	d.remedies(f)
}

func (d *draft) headline(a model.Alert, r receipt, kind news.Kind, subject model.Finding) {
	severity := a.Incident.Severity
	if kind == news.Joined || kind == news.Flapping || kind == news.Cause || kind == news.Replaced {
		severity = subject.Severity
	}
	emoji, status := "large_blue_circle", "Info"
	switch phase := news.PhaseOf(a); {
	case phase == news.Merged:
		emoji, status = "link", "Merged"
	case news.Unwatched(a):
		emoji, status = "grey_question", "No longer watched"
	case phase == news.Resolved:
		emoji, status = "white_check_mark", "Resolved after "+shortDuration(r.lasted(a.Incident))
	case severity == model.Critical:
		emoji, status = "red_circle", "Critical"
	case severity == model.Warning:
		emoji, status = "warning", "Warning"
	}
	switch lower := strings.ToLower(status); {
	case kind == news.Worse:
		status = "Worse, now " + lower
	case kind == news.Replaced && news.Worsened(subject):
		status = "Worse, " + lower
	case kind == news.Replaced:
		status = "Changed, " + lower
	case kind == news.Recurred:
		status = "Firing again, " + lower
	case kind == news.Joined:
		status = "Also " + lower
	case kind == news.Flapping:
		status = "Keeps breaking, " + lower
	case kind == news.Cause:
		status = "New cause, " + lower
	case kind == news.NewRoot:
		status = "New root cause"
	case kind == news.Unsilenced:
		status = "Silence ended, still " + lower
	}
	d.emoji(emoji)
	d.bold(demoMark(a.Root.Demo) + status + ": " + fit(cmp.Or(subject.Summary, "incident "+a.Incident.ID), maxSummary))
}

// origin names the root or the shared cause of one of an alert's findings, unless the list of others will.
func (d *draft) origin(a model.Alert, f model.Finding, others []model.Finding) {
	var root *model.Finding
	if a.Origin != nil && f.CausedBy == a.Origin.ID {
		root = a.Origin
	} else if f.CausedBy == a.Root.ID && f.CausedBy != "" {
		root = &a.Root
	}
	shared := f.Shared
	if root != nil {
		label := "Root cause: "
		if recovered(*root) && f.State != model.Resolved {
			label = "Root cause, which has recovered: "
		}
		d.newLine(label)
		d.text(fit(root.Summary, maxSummary))
		shared = cmp.Or(shared, root.Shared)
	}
	if shared != (model.Evidence{}) && !slices.ContainsFunc(others, func(other model.Finding) bool { return arePeers(f, other) }) {
		d.newLine("Shares a cause with other faults: ")
		d.text(fit(shared.String(), maxName))
	}
}

func recovered(f model.Finding) bool {
	return f.State == model.Resolved && f.ReplacedBy == "" && f.Cause.Code != model.CodeNoLongerWatched
}

func arePeers(f, other model.Finding) bool {
	return other.CausedBy == "" && other.Shared != model.Evidence{} && other.Shared == f.Shared
}

// related lists up to room of the other findings, grouped by how they relate to the lead.
// It ends with a count of the rest, to which it adds unlisted.
func (d *draft) related(lead model.Finding, others []model.Finding, unlisted, room int, symptomsLabel string) {
	groups := []struct {
		label    string
		findings []model.Finding
	}{{label: symptomsLabel}, {label: "These share a cause: " + fit(lead.Shared.String(), maxName)}, {label: "Also affected:"}}
	for _, f := range others[:min(len(others), room)] {
		i := 2
		switch none := (model.Evidence{}); {
		case arePeers(lead, f):
			i = 1
		case f.CausedBy == lead.ID, f.CausedBy == "" && lead.CausedBy == "" && f.Shared == none && lead.Shared == none:
			i = 0
		}
		groups[i].findings = append(groups[i].findings, f)
	}
	for _, group := range groups {
		if len(group.findings) > 0 {
			d.newLine(group.label)
		}
		for _, f := range group.findings {
			d.text("\n• " + fit(f.Summary, maxSymptom))
		}
	}
	if more := max(len(others)-room, 0) + unlisted; more > 0 {
		d.text(fmt.Sprintf("\n• and %d more", more))
	}
}

// elsewhere says so if the incident goes on after this destination's findings have ended.
func (d *draft) elsewhere(a model.Alert) {
	if news.PhaseOf(a) == news.Resolved && a.Elsewhere > 0 {
		d.newLine("")
		d.text("The incident goes on elsewhere.")
	}
}
