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

type conditions []condition

// conditionsIn reads a list of conditions, or a map of them by type. Some
// controllers append to the list and never remove, so the last of a type counts.
func conditionsIn(status rules.Value) (all conditions) {
	add := func(name string, source rules.Value) {
		value := strings.ToLower(source.Get("status").Text())
		all = slices.DeleteFunc(all, func(c condition) bool {
			// A later Ready also outdates NotReady.
			return c.name == name || value == "true" && len(c.kind) == 2 && c.kind.denies(good) && strings.EqualFold(c.kind[1], name)
		})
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
	// A controller may leave behind the conditions that it did not get to.
	newest := all.newest().generation()
	return slices.DeleteFunc(all, func(c condition) bool { return !c.summary() && c.generation() > 0 && c.generation() < newest })
}

func (c condition) generation() int64 {
	generation, _ := c.source.Get("observedGeneration").Int()
	return generation
}

func (all conditions) newest() (newest condition) {
	for _, c := range all {
		if c.generation() > newest.generation() {
			newest = c
		}
	}
	return newest
}

// behind reports whether no condition is of the latest spec, though they say which they are of.
func (all conditions) behind(object rules.Value) bool {
	return rules.Behind(object, all.newest().source)
}

// met counts the conditions that are as they should be.
func (all conditions) met() (n int64) {
	for _, c := range all {
		if c.positive() && c.isTrue {
			n++
		}
	}
	return n
}

// judge reads the conditions that speak for the whole object, and the errors of any.
func (all conditions) judge() (v Verdict) {
	for _, c := range all {
		// Of two that are as bad, a summary has the reason that matters.
		if outcome := c.outcome(); outcome > v.Outcome || outcome == v.Outcome && c.summary() && c.cause.erring() {
			v = c.verdict(outcome)
		}
	}
	for _, c := range all {
		// Another condition may say what the wait is for.
		switch {
		case v.Outcome != rules.InProgress:
		case c.isTrue && c.kind.says(slow), c.isTrue && c.kind.says(busy) && c.cause.says(slow):
			v.Outcome = rules.Slow
		case c.isTrue && c.kind.says(person), !c.isTrue && c.kind.is(" approved "):
			v.Outcome = rules.Waiting
		}
	}
	return v
}

// judgeParts reads the other conditions, for an object that has none for the whole.
func (all conditions) judgeParts() (v Verdict) {
	for _, c := range all {
		switch {
		case c.advisory():
		case c.positive() && c.isTrue, c.isTrue && c.cause.says(good) && !c.underWay():
			v = worse(v, plain(rules.Current))
		case c.positive() && !c.kind.endsIn(optional) && !c.cause.says(meant) && !c.cause.denies(" required needed configured enabled "):
			v = worse(v, c.verdict(c.unmet()))
		case c.isTrue && c.kind.is(slow):
			v = worse(v, c.verdict(rules.Slow))
		case c.isTrue && c.kind.is(" reconciling progressing pending "):
			v = worse(v, c.verdict(c.unmet()))
		}
	}
	return v
}

// judgeNested reads the conditions and health that are kept for each parent, controller or member.
func judgeNested(object, status rules.Value) (v Verdict) {
	for _, key := range status.Keys() {
		if split(key).says(" history last previous ") {
			continue
		}
		for _, part := range append(status.Get(key).Items(), status.Get(key)) {
			// Entries of earlier generations linger.
			if nested := conditionsIn(part); !nested.behind(object) {
				health := phasesUnder(part, func(key phrase) bool { return key.is(" health ") })
				v = worse(worse(v, health.judge()), worse(nested.judge(), nested.judgeParts()))
			}
		}
	}
	// The whole may outlive a part.
	v.Outcome = min(v.Outcome, rules.Retrying)
	return v
}

// negative conditions are bad news when they are true.
func (c condition) negative() bool { return c.kind.erring() || c.kind.denies(good) }

// positive conditions are bad news when they are not.
func (c condition) positive() bool {
	return !c.negative() && (c.kind.endsIn(good) || c.kind.denies(bad) || c.kind.says(" resolved ready valid "))
}

func (c condition) summary() bool { return c.kind.is(summaries) }

// advisory conditions are marked as having no bearing on the object's readiness.
func (c condition) advisory() bool { return !c.summary() && c.severity() == "info" }

func (c condition) severity() string { return strings.ToLower(c.source.Get("severity").Text()) }

// outcome is what the condition says by itself.
func (c condition) outcome() rules.Outcome {
	switch {
	case c.advisory(), c.negative() && !c.isTrue:
	case c.negative() && c.kind.says(" stalled terminal fatal unrecoverable "):
		return rules.Failed
	case c.negative() && c.kind.erring():
		return rules.Retrying
	case c.negative():
		return c.unmet()
	case c.summary() && c.isTrue:
		return rules.Current
	case c.summary() && c.isFalse && c.final():
		return rules.Failed
	case c.summary():
		return c.unmet()
	case !c.isTrue && c.cause.says(errs+" exceeded ") && !c.kind.says(meant), c.positive() && c.isFalse && c.cause.erring():
		return rules.Retrying
	}
	return rules.Undecided
}

// final reports whether a summary that is false will stay so. Succeeded is that of a run, which is unknown until it ends.
func (c condition) final() bool {
	return c.severity() == "error" || c.cause.says(" terminal fatal unrecoverable permanent ") || c.kind.is(" succeeded ") && !c.underWay()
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
