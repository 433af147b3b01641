package oneway

import (
	"cmp"
	"slices"
	"strings"

	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/notify"
	"github.com/watcherd/watcherd/notify/internal/news"
	"github.com/watcherd/watcherd/util/english"
	"github.com/watcherd/watcherd/util/httpurl"
)

// mostOthers is how many other findings an alert names.
const mostOthers = 5

func (s *Sender) alertNotice(a model.Alert, n news.News) Notice {
	lead := a.Root
	notice := Notice{Event: Update, Severity: a.Incident.Severity, Lead: lead, Title: lead.Summary}
	switch phase := news.PhaseOf(a); {
	case phase == news.Merged:
		notice.Event, notice.Title = Ended, "Now part of another alert: "+lead.Summary
	case news.Unwatched(a):
		notice.Event, notice.Title = Ended, "No longer watched: "+lead.Summary
	case phase == news.Resolved:
		notice.Event, notice.Title = Ended, "Resolved: "+lead.Summary
	case n.Broadcast:
		notice.Event = Alarm
	}
	if notice.Event != Ended {
		notice.Title = map[news.Kind]string{
			news.Recurred: "Back again: ", news.Worse: "Got worse: ", news.Replaced: "Changed: ", news.NewRoot: "Cause found: ",
			news.Joined: "Spreading: ", news.Flapping: "Keeps breaking: ", news.Cause: "New cause: ", news.Unsilenced: "Outlasted its silence: ",
		}[n.Kind] + lead.Summary
	}
	// A fault that ended before it could be told is still told whole.
	if notice.Event != Ended || n.Kind == news.First {
		notice.Rows = rows(a, n)
	}
	if lead.Demo {
		notice.Title = "[Demo] " + notice.Title
	}
	links := []Link{{"Open in watcherd", notify.FindingURL(s.options.ExternalURL, lead.ID)}, {"Runbook", lead.Runbook}, {"Console", lead.Link}}
	if lead.Change != nil {
		links = append(links, Link{"Pipeline run", lead.Change.URL})
	}
	notice.Links = valid(links...)
	return notice
}

func valid(links ...Link) []Link {
	return slices.DeleteFunc(links, func(l Link) bool { return !httpurl.Valid(l.URL) })
}

func rows(a model.Alert, n news.News) []Row {
	lead := a.Root
	all := []Row{{Label: "Cause", Text: cmp.Or(lead.Cause.Message, lead.Cause.Code)}, {Label: "Related", Text: news.Context(a)}}
	if lead.Change != nil {
		all = append(all, Row{Label: "Change", Text: lead.Change.Sentence()}, Row{Label: "What changed", Text: lead.Change.Diff.String()})
	}
	all = append(all,
		Row{Label: "Fix", Text: lead.Fix, Verbatim: model.ParseFix(lead.Fix).Sentence == ""},
		Row{Label: "Undo", Text: lead.Undo, Verbatim: true},
		Row{Label: "Also affected", Text: others(a, n)},
		Row{Label: "Last log lines", Text: strings.Join(lead.Logs, "\n"), Verbatim: true},
		Row{Label: "Resource", Text: lead.Resource})
	return slices.DeleteFunc(all, func(r Row) bool { return r.Text == "" })
}

// others names the open findings beside the lead, first those that the news is about.
func others(a model.Alert, n news.News) string {
	var lines []string
	named := map[string]bool{a.Root.ID: true}
	for _, f := range slices.Concat(n.About, a.Symptoms) {
		if !named[f.ID] && f.State != model.Resolved && len(lines) < mostOthers {
			named[f.ID], lines = true, append(lines, f.Summary)
		}
	}
	if more := a.OpenSymptoms - len(lines); more > 0 {
		lines = append(lines, "and "+english.Count(more, "other"))
	}
	return strings.Join(lines, "\n")
}
