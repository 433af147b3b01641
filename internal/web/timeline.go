package web

import (
	"slices"
	"time"

	"github.com/watcherd/watcherd/internal/render"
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

func timeline(f model.Finding, taken []model.Acknowledgement, unreadable bool, now time.Time) []step {
	var steps []step
	if c := f.Change; c != nil && !c.Time.IsZero() {
		name := "Change"
		if c.Time.After(f.Since) {
			// A retry, or a fix that failed too.
			name = "Later change"
		}
		steps = append(steps, step{Icon: "change", Tone: "plain", Name: name, Detail: c.Who(), Time: c.Time})
	}
	steps = append(steps, step{Icon: "eye", Tone: "pending", Name: "Fault began", Time: f.Since})
	if !f.FiredAt.IsZero() {
		steps = append(steps, step{Icon: "bell", Tone: string(f.Severity), Name: "Fired", Time: f.FiredAt})
	}
	for _, a := range taken {
		if a.Time.After(f.Since) {
			steps = append(steps, step{Icon: "person", Tone: "info", Name: "Acknowledged", Detail: a.By, Time: a.Time})
		}
	}
	if render.Recovered(f) {
		steps = append(steps, step{Icon: "check", Tone: "resolved", Name: "Resolved", Time: f.ResolvedAt})
	} else if f.State == model.Resolved {
		steps = append(steps, step{Icon: "plain", Tone: "plain", Name: capital(render.Standing(f)), Time: f.ResolvedAt})
	}
	slices.SortStableFunc(steps, func(a, b step) int { return a.Time.Compare(b.Time) })
	if unreadable {
		steps = append(steps, step{Icon: "now", Tone: "plain", Name: "Not known", Time: now})
	} else if f.State != model.Resolved {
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
		return capital(render.Standing(f))
	case f.Severity != was.Severity:
		return "Became " + string(f.Severity) + ": " + f.Summary
	case f.CausedBy != was.CausedBy && f.CausedBy != "":
		return "Found to be a symptom of another fault"
	case f.CausedBy != was.CausedBy:
		return "Outlasted its cause"
	case f.Shared != was.Shared:
		return "Found to share the " + f.Shared.String() + " with another fault"
	case f.Cause != was.Cause:
		return "New cause: " + f.Cause.Message
	case f.Change != nil && f.Change.Actor != "" && (was.Change == nil || was.Change.Actor != f.Change.Actor):
		return "Traced to a change by " + f.Change.Actor
	}
	return "Updated: " + t.Finding.Summary
}
