package engine

import (
	"cmp"
	"slices"
	"time"

	"github.com/watcherd/watcherd/model"
)

// Request says what [Engine.Assess] is to decide on.
type Request struct {
	Now time.Time
	// Selected are those of the present [Engine.Statuses] that count.
	Selected []Status
	// Expect says what is asked of each. Nil asks only that it has no fault.
	Expect func(Status) Expectation
	// Final is set when there will be no later look, so definite evidence need not last. A check is always final.
	Final bool
}

// Expectation is what a caller asks of a resource, beyond having no fault.
type Expectation struct {
	// InUse is set if it was asked for by name or deployed, so an empty pool cannot be meant.
	InUse bool
	// Complete is set if its rollout must finish with every instance ready. Only [VerifyMode] waits for that.
	Complete bool
	// Excused is set if its faults are to be described, but not counted.
	Excused bool
	// Outgoing is set while it runs a version that is about to be replaced, so its faults stay pending.
	Outgoing bool
	// Restarts is how many each container may have before its crashes are definite.
	Restarts int
	// Soaking is set once no instance may stop being ready, and Restarted if one has since been restarted.
	Soaking, Restarted bool
}

// Assessment is how one selected resource stands under the engine's mode.
// Each of its faults is firing or pending.
type Assessment struct {
	Status
	Expectation
	// Notes are the findings that may be deliberate. They are not among the faults.
	Notes []model.Finding
}

// Firing reports whether a fault that counts has fired.
func (a Assessment) Firing() bool { return !a.Excused && slices.ContainsFunc(a.Faults, Fault.firing) }

func (f Fault) firing() bool { return f.Finding.State == model.Firing }

// Assess decides which faults of the selected resources fire, in [CheckMode] or [VerifyMode].
// Evidence has lasted for as long as each call has seen it, so call it after every observation.
func (e *Engine) Assess(request Request) []Assessment {
	e.setClock(request.Now)
	e.seenBefore, e.seen = e.seen, map[condition]time.Time{}
	mode := e.options.Mode
	final := request.Final || !mode.afterDeploy
	assessments := make([]Assessment, len(request.Selected))
	for i, status := range request.Selected {
		a := Assessment{Status: status}
		if request.Expect != nil {
			a.Expectation = request.Expect(status)
		}
		a.passOverRoutine(mode.afterDeploy && a.Complete)
		a.separateNotes()
		if mode.afterDeploy {
			e.applyDeployRules(&a)
		}
		for j := range a.Faults {
			fault := &a.Faults[j]
			if a.Outgoing {
				fault.Finding.State = model.Pending
			} else if e.due(&a, fault, final) {
				fault.Finding.State = model.Firing
			}
		}
		assessments[i] = a
	}
	if !final {
		e.holdSymptoms(assessments)
	}
	return assessments
}

func (a *Assessment) passOverRoutine(awaited bool) {
	if c := a.Resource.Condition; c != nil && c.Routine && (c.Scheduled || !awaited) && len(a.Faults) > 0 {
		a.Standing, a.Why, a.Faults = Deliberate, a.Faults[0].Finding.Cause.Message, nil
	}
}

func (a *Assessment) separateNotes() {
	all := a.Faults
	a.Faults = nil
	for _, fault := range all {
		if fault.Finding.Severity == model.Info {
			if !a.InUse || a.Resource.Pool == nil {
				a.Notes = append(a.Notes, fault.Finding)
				continue
			}
			fault.Finding.Severity = model.Warning
		}
		a.Faults = append(a.Faults, fault)
	}
}

// countedFaults returns the faults that bear on the verdict.
func countedFaults(assessments []Assessment) []*Fault {
	var faults []*Fault
	for _, a := range assessments {
		if !a.Excused {
			for i := range a.Faults {
				faults = append(faults, &a.Faults[i])
			}
		}
	}
	return faults
}

// holdSymptoms keeps a fault pending while it has selected causes, and all of them may yet heal.
func (e *Engine) holdSymptoms(assessments []Assessment) {
	faults, states := countedFaults(assessments), map[*track]model.State{}
	for _, fault := range faults {
		states[fault.track] = fault.Finding.State
	}
	for _, fault := range faults {
		hasCause := func(state model.State) bool {
			return slices.ContainsFunc(e.faultyCauses(fault.track), func(cause *track) bool { return states[cause] == state })
		}
		if hasCause(model.Pending) && !hasCause(model.Firing) {
			fault.Finding.State = model.Pending
		}
	}
}

// condition is something about a fault that must last before it counts.
type condition struct{ resource, detector, name string }

// since notes that a condition holds, and returns since when each call of [Engine.Assess] has found that.
func (e *Engine) since(c condition) time.Time {
	e.seen[c] = cmp.Or(e.seenBefore[c], e.now)
	return e.seen[c]
}

// lasted notes that the named condition holds for a fault, and returns for how long it has.
func (e *Engine) lasted(fault *Fault, name string) time.Duration {
	return e.now.Sub(e.since(condition{fault.Finding.Resource, fault.Finding.Detector, name}))
}
