package convention

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/watcherd/watcherd/sources/internal/rules"
)

// summaries are the types of condition that speak for the whole object.
const summaries vocabulary = " ready available healthy synced synchronized reconciled succeeded successful programmed accepted" +
	" established installed valid "

type condition struct {
	name        string
	kind, cause phrase
	// A condition that is neither true nor false is unknown.
	isTrue, isFalse bool
	source          rules.Value
}

// conditionsIn reads a list of conditions, or a map of them by type. Some
// controllers append to the list and never remove, so the last of a type counts.
func conditionsIn(status rules.Value) (all []condition) {
	add := func(name string, source rules.Value) {
		value := strings.ToLower(source.Get("status").Text())
		all = slices.DeleteFunc(all, func(c condition) bool { return c.name == name })
		all = append(all, condition{
			name: name, kind: split(name), cause: split(source.Get("reason").Text()), source: source,
			// Where conditions have no status, one that is there is true.
			isTrue: value == "true" || value == "", isFalse: value == "false",
		})
	}
	const limit = 100
	items := status.Get("conditions").Items()
	for _, item := range items[max(len(items)-limit, 0):] {
		add(item.Get("type").Text(), item)
	}
	for _, name := range status.Get("conditions").Keys() {
		if item := status.Get("conditions", name); item.Exists() {
			add(name, item)
		}
	}
	return all
}

// negative conditions are bad news when they are true.
func (c condition) negative() bool { return c.kind.erring() || c.kind.denies(good) }

// positive conditions are bad news when they are not.
func (c condition) positive() bool {
	return !c.negative() && (c.kind.endsIn(good) || c.kind.denies(bad))
}

func (c condition) summary() bool { return c.kind.is(summaries) }

// advisory conditions are marked as having no bearing on the object's readiness.
func (c condition) advisory() bool { return !c.summary() && c.severity() == "info" }

func (c condition) severity() string { return strings.ToLower(c.source.Get("severity").Text()) }

// outcome is what the condition says by itself.
func (c condition) outcome() rules.Outcome {
	switch {
	case c.advisory():
	case c.negative() && c.isTrue && c.kind.says(" stalled terminal fatal unrecoverable "):
		return rules.Failed
	case c.negative() && c.isTrue && c.kind.erring():
		return rules.Retrying
	case c.negative() && c.isTrue:
		return c.unmet()
	case c.negative():
	case c.summary() && c.isTrue:
		return rules.Current
	case c.summary() && c.isFalse && (c.severity() == "error" || c.kind.is(" succeeded ") && !c.underWay()):
		return rules.Failed
	case c.summary():
		return c.unmet()
	case !c.isTrue && c.cause.erring() && !c.kind.says(meant):
		return rules.Retrying
	}
	return rules.Undecided
}

func (c condition) underWay() bool { return c.cause.says(busy) || c.cause.says(slow) }

// unmet is the outcome of a condition that should hold and does not.
func (c condition) unmet() rules.Outcome {
	switch {
	case c.cause.erring():
		return rules.Retrying
	case c.cause.says(person):
		return rules.Waiting
	case c.cause.says(slow), c.cause.is(" running "):
		return rules.Slow
	}
	return rules.InProgress
}

// verdict gives an outcome the condition's reason.
func (c condition) verdict(outcome rules.Outcome) Verdict {
	if outcome <= rules.Current {
		return plain(outcome)
	}
	reason, message := c.source.Get("reason").Text(), c.source.Get("message").Text()
	state, code := "Unknown", "Not"+c.name
	if c.isTrue {
		state, code = "True", c.name
	} else if c.isFalse {
		state = "False"
	}
	if strings.Contains(reason, " ") {
		reason, message = "", cmp.Or(message, reason)
	}
	v := explained(outcome, cmp.Or(reason, code), c.name+" is "+state, message)
	v.Since, _ = time.Parse(time.RFC3339, c.source.Get("lastTransitionTime").Text())
	return v
}
