package oneway

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/notify/internal/news"
	"github.com/watcherd/watcherd/util/english"
)

// mostListed is how many alerts a summary names.
const mostListed = 20

// ShowStorm implements [notify.Summarizer]. It sends the first summary.
func (s *Sender) ShowStorm(ctx context.Context, storm model.Storm) (model.Receipt, error) {
	r := readReceipt(storm.Receipt)
	if r.Told != "" {
		return nil, nil
	}
	return s.postStorm(ctx, storm, r, Alarm)
}

// TellStorm implements [notify.Summarizer]. A list of every member would be a flood
// itself, so it sends the summary again when that has grown or got worse, and at its end.
func (s *Sender) TellStorm(ctx context.Context, storm model.Storm, members []model.StormMember) (int, model.Receipt, error) {
	r := readReceipt(storm.Receipt)
	open, criticals := count(storm)
	var event Event
	switch grown := len(storm.Members) > r.Members; {
	case open == 0 && (r.Told == news.Firing || grown):
		event = Ended
	case open == 0:
		return len(members), nil, nil
	case criticals > r.Criticals, r.Told != news.Firing, grown && !storm.Preexisting:
		event = Alarm
	case grown:
		event = Update
	default:
		return len(members), nil, nil
	}
	next, err := s.postStorm(ctx, storm, r, event)
	if err != nil {
		return 0, nil, err
	}
	return len(members), next, nil
}

// count takes the criticals that have ended too, so that one which joins is noticed though another has left.
func count(storm model.Storm) (open, criticals int) {
	for _, m := range storm.Members {
		if m.Open() {
			open++
		}
		if m.Severity == model.Critical {
			criticals++
		}
	}
	return open, criticals
}

func (s *Sender) postStorm(ctx context.Context, storm model.Storm, r receipt, event Event) (model.Receipt, error) {
	open, criticals := count(storm)
	n := Notice{Event: event, Severity: model.Warning, Title: english.Count(open, "alert") + " at once", Links: s.pageLink()}
	phase := news.Firing
	switch {
	case open == 0:
		n.Event, n.Title, phase = Ended, english.Count(len(storm.Members), "alert")+" ended", news.Resolved
	case storm.Preexisting:
		n.Title = english.Count(open, "fault") + " from before watcherd started"
	}
	if storm.Demo {
		n.Title = "[Demo] " + n.Title
	}
	var late, rest []string
	for _, m := range storm.Members {
		if m.Open() && m.Severity == model.Critical {
			n.Severity = model.Critical
		}
		switch line := fmt.Sprintf("[%s] %s", m.Severity, m.Summary); {
		case open == 0:
			rest = append(rest, m.Summary)
		case m.Open() && m.Late:
			late = append(late, line)
		case m.Open():
			rest = append(rest, line)
		}
	}
	n.Rows = slices.Concat(listed("New", late), listed("Alerts", rest))
	if err := s.post(ctx, storm.ID, &r, n); err != nil {
		return nil, err
	}
	r.Told, r.Members, r.Criticals = phase, len(storm.Members), criticals
	return r.encode(), nil
}

// listed is one row, or none if there are no lines.
func listed(label string, lines []string) []Row {
	if len(lines) == 0 {
		return nil
	}
	if more := len(lines) - mostListed; more > 0 {
		lines = append(lines[:mostListed], fmt.Sprintf("and %d more", more))
	}
	return []Row{{Label: label, Text: strings.Join(lines, "\n")}}
}

func headlines(alerts []model.Alert) (lines []string) {
	for _, a := range alerts {
		lines = append(lines, fmt.Sprintf("[%s] %s", a.Incident.Severity, model.Clip(a.Root.Summary, 200)))
	}
	return lines
}

func (s *Sender) pageLink() []Link { return valid(Link{"Open watcherd", s.options.ExternalURL}) }

// SendDigest implements [notify.Summarizer].
func (s *Sender) SendDigest(ctx context.Context, d model.Digest) error {
	var figures []string
	if d.Rollouts != (model.RolloutStats{}) {
		figures = []string{d.Rollouts.String()}
	}
	return s.options.Post(ctx, Notice{
		Event: Report, Title: fmt.Sprintf("Digest: %d open, %d resolved", len(d.Open), len(d.Resolved)), Links: s.pageLink(),
		Rows: slices.Concat(listed("Rollouts", figures), listed("Open", headlines(d.Open)), listed("Resolved", headlines(d.Resolved))),
	})
}

// SendReminder implements [notify.Summarizer].
func (s *Sender) SendReminder(ctx context.Context, unanswered []model.Alert) error {
	return s.options.Post(ctx, Notice{
		Event: Report, Severity: model.Critical, Title: "Nobody has acknowledged " + english.Count(len(unanswered), "critical alert"),
		Rows: listed("Alerts", headlines(unanswered)), Links: s.pageLink(),
	})
}

// SendRollouts implements [notify.RolloutSender], for rollouts that worked.
func (s *Sender) SendRollouts(ctx context.Context, rollouts []model.RolloutRecord) error {
	var lines []string
	for _, r := range rollouts {
		lines = append(lines, r.Sentence())
	}
	return s.options.Post(ctx, Notice{Event: Report, Title: english.Count(len(lines), "rollout") + " worked", Rows: listed("Live", lines)})
}
