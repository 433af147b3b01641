package web

import (
	"cmp"
	"slices"
	"time"

	"github.com/watcherd/watcherd/model"
)

const mostLinks = 50

// step is a milestone on the way from the change to resolution.
type step struct {
	// Icon names the marker, and Tone its colour.
	Icon, Tone   string
	Name, Detail string
	Time         time.Time
	// Until is the time to the next step, and Phase the colour of the way there.
	Until time.Duration
	Phase string
}

func timeline(f model.Finding, taken *model.Acknowledgement, now time.Time) []step {
	var steps []step
	if c := f.Change; c != nil && !c.Time.IsZero() {
		name := "Change"
		if c.Reported != "" {
			name += " " + string(c.Reported)
		}
		steps = append(steps, step{Icon: "change", Tone: "plain", Name: name, Detail: c.Actor, Time: c.Time})
	}
	steps = append(steps, step{Icon: "eye", Tone: "pending", Name: "Fault began", Time: f.Since})
	if !f.FiredAt.IsZero() {
		steps = append(steps, step{Icon: "bell", Tone: string(f.Severity), Name: "Fired", Time: f.FiredAt})
	}
	if taken != nil && taken.Time.After(f.Since) && (f.ResolvedAt.IsZero() || taken.Time.Before(f.ResolvedAt)) {
		steps = append(steps, step{Icon: "person", Tone: "info", Name: "Acknowledged", Detail: taken.By, Time: taken.Time})
	}
	if f.State == model.Resolved {
		steps = append(steps, step{Icon: "check", Tone: "resolved", Name: "Resolved", Time: f.ResolvedAt})
	}
	// A later write, such as a retry, may be the one that is blamed.
	slices.SortStableFunc(steps, func(a, b step) int { return a.Time.Compare(b.Time) })
	if f.State != model.Resolved {
		steps = append(steps, step{Icon: "now", Tone: tone(f), Name: "Still " + string(f.State), Time: now})
	}
	for i := range len(steps) - 1 {
		steps[i].Until, steps[i].Phase = max(steps[i+1].Time.Sub(steps[i].Time), 0), phase(f, steps[i].Time)
	}
	return steps
}

func phase(f model.Finding, moment time.Time) string {
	switch {
	case moment.Before(f.Since):
		return "plain"
	case f.FiredAt.IsZero() || moment.Before(f.FiredAt):
		return "pending"
	}
	return string(f.Severity)
}

// chain is an incident's findings, the root first, on one scale of time.
type chain struct {
	Links    []link
	Unlisted int
}

type link struct {
	model.Finding
	Root, Current bool
	// Began, Fired and Ended are in percent of the incident's length.
	Began, Fired, Ended float64
}

// Waiting and Firing are the widths of the two parts of a link's bar.
func (l link) Waiting() float64 { return l.Fired - l.Began }
func (l link) Firing() float64  { return l.Ended - l.Fired }

func newChain(current model.Finding, root string, members []model.Finding, now time.Time) chain {
	if len(members) == 0 {
		members, root = []model.Finding{current}, current.ID
	}
	start, end := members[0].Since, members[0].Since
	var c chain
	for i, f := range members {
		if ended := cmp.Or(f.ResolvedAt, now); ended.After(end) {
			end = ended
		}
		switch l := (link{Finding: f, Root: f.ID == root, Current: f.ID == current.ID}); {
		case l.Root:
			c.Links = slices.Insert(c.Links, 0, l)
		case i < mostLinks || l.Current:
			c.Links = append(c.Links, l)
		default:
			c.Unlisted++
		}
	}
	percent := func(t time.Time) float64 {
		return min(max(100*t.Sub(start).Seconds()/max(end.Sub(start).Seconds(), 1), 0), 100)
	}
	for i, l := range c.Links {
		began, ended := percent(l.Since), percent(cmp.Or(l.ResolvedAt, now))
		fired := max(percent(cmp.Or(l.FiredAt, l.ResolvedAt, now)), began)
		c.Links[i].Began, c.Links[i].Fired, c.Links[i].Ended = began, fired, max(ended, fired)
	}
	return c
}

// event is a transition in words.
type event struct {
	Time time.Time
	What string
}

// events returns the history, newest first, or nothing if the timeline tells all of it.
func events(history []model.Transition) (told []event) {
	if !slices.ContainsFunc(history, func(t model.Transition) bool { return t.Event == model.EventUpdated }) {
		return nil
	}
	for i := len(history) - 1; i >= max(len(history)-mostLinks, 0); i-- {
		told = append(told, event{history[i].Time, news(history[max(i-1, 0)].Finding, history[i])})
	}
	return told
}

func news(was model.Finding, t model.Transition) string {
	switch f := t.Finding; {
	case t.Event == model.EventFiring:
		return "Fired as " + string(f.Severity) + ": " + f.Summary
	case t.Event == model.EventResolved:
		return "Resolved"
	case f.Severity != was.Severity:
		return "Became " + string(f.Severity) + ": " + f.Summary
	case f.CausedBy != was.CausedBy && f.CausedBy != "":
		return "Found to be a symptom of another fault"
	case f.CausedBy != was.CausedBy:
		return "Outlasted its cause"
	case f.Cause != was.Cause:
		return "New cause: " + f.Cause.Message
	case f.Change != nil && f.Change.Actor != "" && (was.Change == nil || was.Change.Actor != f.Change.Actor):
		return "Traced to a change by " + f.Change.Actor
	}
	return "Updated: " + t.Finding.Summary
}
