package engine

import (
	"cmp"
	"fmt"
	"math"

	"github.com/watcherd/watcherd/detectors"
	"github.com/watcherd/watcherd/model"
)

// The detectors whose faults mean more once a deploy has ended.
const (
	failedRollout    = "failed-rollout"
	emptyBackendPool = "empty-backend-pool"
	falseFailure     = "false-failure"
)

// applyDeployRules adds what [VerifyMode] knows and the daemon does not: the deploy has ended, and nothing more is coming.
func (e *Engine) applyDeployRules(a *Assessment) {
	r := a.Resource
	switch {
	case a.Standing == Deliberate && r.UnderWay && a.Complete && !e.stopped(a.Scope) && e.whyLeftOut(e.subjects[r.ID]) == "":
		a.Standing = InProgress
	case a.Standing == Healthy && Unfinished(r) && (a.Complete || r.Rollout.Ready == 0):
		a.Standing, a.Faults = Faulty, []Fault{e.missingInstances(r)}
	case a.Restarted && len(a.Faults) == 0:
		a.Standing, a.Faults = Faulty, []Fault{e.restartFault(r)}
	}
	for i := range a.Faults {
		switch fault := &a.Faults[i]; {
		case fault.OfCommand():
			// No retry will mend the failure of this run.
			fault.class = model.Definite
		case fault.Finding.Detector == emptyBackendPool && fault.class != model.Definite && leftEmpty(r) && len(e.faultyCauses(fault.track)) == 0:
			e.assessLeftEmpty(r, fault)
		}
	}
}

// OfCommand reports whether the resource works, and the fault is that of the command that made it.
func (f Fault) OfCommand() bool { return f.Finding.Detector == falseFailure }

// Unfinished reports whether a resource's wanted version is meant to serve in full, and does not.
func Unfinished(r *model.Resource) bool {
	return r.Rollout != nil && !r.Rollout.Complete && !r.Rollout.Pinned && !r.Rollout.RolledBack
}

// Readiness says how far the wanted version has got: "api:2.0 has 1 of 2 ready".
func Readiness(rollout *model.Rollout) string {
	return fmt.Sprintf("%s has %d of %d ready", cmp.Or(rollout.Wanted.Label, rollout.Wanted.ID), rollout.Ready, rollout.Desired)
}

// missingInstances is the fault of a version that once served in full and no longer does.
// The daemon takes that for churn. After a deploy it is a pod that was ready only for a moment.
func (e *Engine) missingInstances(r *model.Resource) Fault {
	problem := cmp.Or(r.Rollout.Problem, &model.Problem{Code: "NotReady", Message: "not every instance is ready"})
	return e.rolloutFault(r, problem, ": "+Readiness(r.Rollout))
}

// rolloutFault makes a fault that no detector sees. Its summary is the resource's title, and then what.
func (e *Engine) rolloutFault(r *model.Resource, problem *model.Problem, what string) Fault {
	// The track is not kept on its subject, so it is no cause of other faults.
	t := &track{
		Finding: model.Finding{State: model.Pending, Resource: r.ID, Since: e.since(condition{r.ID, failedRollout, "short"})},
		subject: e.subjects[r.ID], graces: &e.options.Graces, detector: failedRollout,
		verdict: detectors.Verdict{
			Class: problem.Class, Severity: model.Warning, Summary: r.Title() + what,
			Cause: model.Cause{Code: problem.Code, Message: problem.Message}, Fix: cmp.Or(problem.Fix, r.Inspect),
			Container: problem.Container, Lookback: math.MaxInt64,
		},
	}
	t.Finding = e.describe(t)
	t.Finding.ID = e.findingID(t.Finding)
	return Fault{Finding: t.Finding, class: problem.Class, track: t}
}

func leftEmpty(r *model.Resource) bool {
	return r.Pool.Members == 0 && !r.Pool.Starting && (r.Parts == nil || !r.Parts.Settling)
}

// assessLeftEmpty fires for a pool that the daemon would give a later call more time to fill.
func (e *Engine) assessLeftEmpty(r *model.Resource, fault *Fault) {
	if e.lasted(fault, "empty") >= e.options.Mode.settle {
		fault.Finding.State = model.Firing
	}
	if r.Pool.Problem == nil {
		fault.Finding.Cause = model.Cause{Code: "LeftEmpty", Message: "the deploy has ended, and nothing has filled it"}
		if r.Parts != nil && r.Parts.IgnoredByParent != "" {
			fault.Finding.Cause.Message += "; " + r.Parts.IgnoredByParent
		}
	}
}
