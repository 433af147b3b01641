// Package convention judges a Kubernetes object of any kind by the habits that controllers
// share: conditions, a phase and an observed generation. It knows words, and no kinds.
package convention

import (
	"cmp"
	"time"

	"github.com/watcherd/watcherd/sources/internal/rules"
)

// Verdict is a rule's, with what only the convention finds out.
type Verdict struct {
	rules.Verdict
	// Since is when the state began, if the status says.
	Since time.Time
	// Step rises as the object gets further.
	Step int64
	// Finished is set for a run that has ended, such as a backup, and that nothing will mend.
	Finished bool
}

// Overruled returns a rule's verdict, with the convention's reason where the rule gives none.
func (v Verdict) Overruled(ruled rules.Verdict) Verdict {
	ruled.Code, ruled.Message = cmp.Or(ruled.Code, v.Code), cmp.Or(ruled.Message, v.Message)
	v.Verdict = ruled
	return v
}

func plain(outcome rules.Outcome) Verdict { return Verdict{Verdict: rules.Verdict{Outcome: outcome}} }

func explained(outcome rules.Outcome, code, fact, detail string) Verdict {
	if detail != "" {
		fact += ": " + detail
	}
	return Verdict{Verdict: rules.Verdict{Outcome: outcome, Code: code, Message: fact}}
}

// worse returns the more alarming of two verdicts, and the first if they are equal.
func worse(a, b Verdict) Verdict {
	if b.Outcome > a.Outcome {
		return b
	}
	return a
}

// Judge returns an undecided verdict if the object's status says nothing that it understands.
func Judge(object rules.Value) Verdict {
	status := object.Get("status")
	conditions, phases := conditionsIn(status), phasesIn(status)
	if why := deliberate(object, conditions, phases); why != "" {
		return Verdict{Verdict: rules.Verdict{Outcome: rules.Current, Deliberate: why}}
	}
	v := combine(conditions, phases)
	switch v.Outcome {
	case rules.Undecided:
		// The lesser signs count where the usual ones are absent.
		v = worse(worse(conditions.judgeParts(), judgeNested(object, status)), judgeFields(object))
	case rules.Current:
		if nested := judgeNested(object, status); nested.Outcome == rules.Retrying {
			v = nested
		}
	}
	v = asRun(object, phases, v)
	if rules.Behind(object, status) || !status.Get("observedGeneration").Exists() && conditions.behind(object) {
		v = behind(v)
	}
	if v.Outcome > rules.Current {
		ready, _ := readyCount(status)
		v.Step = conditions.met() + ready
		// A claim only passes on the state of what it is bound to.
		if bound := object.Get("spec", "resourceRef"); bound.Get("kind").Text() != "" {
			v.DependsOn = []rules.Reference{{APIVersion: bound.Get("apiVersion").Text(), Kind: bound.Get("kind").Text(), Name: bound.Get("name").Text()}}
		}
	}
	return v
}

// combine weighs the conditions against the phase. An error in either counts.
func combine(conditions conditions, phases phases) Verdict {
	byConditions, byPhase := conditions.judge(), phases.judge()
	switch {
	case byConditions.Outcome == rules.Current && byPhase.Outcome == rules.Failed:
		byPhase.Outcome = rules.Retrying
		return byPhase
	case byPhase.Outcome == rules.Failed && byConditions.Outcome == rules.Retrying:
		// A condition has the better reason.
		byConditions.Outcome = rules.Failed
		return byConditions
	case byConditions.Outcome >= rules.Retrying, byPhase.Outcome >= rules.Retrying:
		return worse(byConditions, byPhase)
	case byConditions.Outcome == rules.InProgress && phases.are(" succeeded completed complete finished done "):
		return plain(rules.Current)
	case byConditions.Outcome == rules.InProgress && (byPhase.Outcome == rules.Slow || byPhase.Outcome == rules.Waiting):
		return byPhase
	case byConditions.Outcome == rules.Undecided:
		return byPhase
	}
	return byConditions
}

// behind is the verdict on a status of an earlier spec. Many controllers move the
// generation only when they succeed, so an error or slow work is still the reason.
func behind(v Verdict) Verdict {
	if v.Outcome <= rules.Current {
		return explained(rules.InProgress, "SpecNotObserved", "its controller has not acted on its latest spec", "")
	}
	v.Outcome = min(v.Outcome, rules.Retrying)
	return v
}
