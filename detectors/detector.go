// Package detectors decides whether a resource is at fault, and says so in words.
//
// A detector is a pure function of a resource, its recent changes, what is
// remembered of it and the time. It knows no provider and keeps no state. When
// a fault is told, and to whom, is the engine's business.
package detectors

import (
	"cmp"
	"time"

	"github.com/watcherd/watcherd/model"
)

// Detector is one kind of fault.
type Detector struct {
	Name string
	// Summary and Doc are the help that `watcherd explain` prints.
	Summary, Doc string
	// Family is shared by detectors that tell stages of one fault. They share
	// its clock, and at most one of them finds a resource faulty.
	Family string
	// Causes is set if the fault can break the resources that depend on this one.
	Causes bool
	Judge  func(Input) Verdict
}

// All returns the detectors in order of precedence: on one resource, an
// earlier one's finding is the cause of a later one's.
func All() []Detector {
	return []Detector{
		missingNodes(), degradedWorkload(), silentRollback(), failedRollout(), emptyBackendPool(),
		stuckEndpoint(), failedResource(), lostWrite(), falseFailure(), blindSpot(),
	}
}

// Input is all that a detector may know.
type Input struct {
	Resource *model.Resource
	// Changes are the operations on the resource and its parent, in the order that they began.
	Changes []model.Change
	// Noticed are the changes that an index found, in the same order. They only help to name one.
	Noticed []model.Change
	// PartChanges are the operations on those of its parts that are resources too.
	PartChanges []model.Change
	// Deployments are the recent deployment reports. Those that cannot concern the resource may be left out.
	Deployments []model.Deployment
	Memory      Memory
	// Cluster is a node pool's cluster, if that is watched.
	Cluster *model.Resource
	// Owner is the nearest that owns or manages the resource, if that is watched.
	Owner *model.Resource
	// Applier is the GitOps object that keeps it as a source says. It is set only to name a change.
	Applier *model.Resource
	// WorkloadGone is set when the [Memory.Workload] has been deleted.
	WorkloadGone bool
	// Consulted are the resources that this one consults. Unread is set if some of them cannot be read.
	Consulted []*model.Resource
	Unread    bool
	// ChangesIn gives the operations on another resource and on all in it.
	ChangesIn func(id string) []model.Change
	// Unlisted are the kinds that cannot be read in the resource's scope.
	Unlisted []string
	// Unreadable is the error, when the resource stands for a source that is down.
	Unreadable string
	// Troubled is set when a detector of higher precedence has found a fault.
	Troubled bool
	// AfterGap is set for the first look since a start or an outage. What is
	// new may then have happened at any time.
	AfterGap bool
	// EventLifetime is how long a fault with no state to recover stays open.
	EventLifetime time.Duration
	Polling       Polling
	Now           time.Time
}

// Health is a detector's answer.
type Health int

// The answers. Unknown changes nothing: it neither fires nor resolves.
const (
	Healthy Health = iota
	Unknown
	Faulty
)

// Verdict is a detector's answer, with the details of a fault.
type Verdict struct {
	Health   Health
	Class    model.Class
	Progress model.Progress
	Severity model.Severity
	Summary  string
	Cause    model.Cause
	Fix      string
	// Container is a [model.Problem.Container].
	Container string
	// Began is when the fault began, if a record that came late says so.
	Began time.Time
	// Since is the provider's word for when it began, which counts only if watcherd did not see that.
	Since time.Time
	// StalledSince is when the way to a new goal last got further, if that was before it became the goal.
	StalledSince time.Time
	// Relapse is set when a finished rollout is at fault again. Its symptoms do not wait for it.
	Relapse bool
	// Contained is set when the fault breaks nothing that depends on the resource, and so is the cause of no other.
	Contained bool
	// Lost is set when the resource could take traffic and no longer can.
	// NoneReady is set while nothing that was asked of it has ever been ready.
	// Either puts a limit on how long progress and new versions can put off the alert.
	Lost, NoneReady bool
	// Urgent is set when the fault does not wait for its causes' graces. They fire with it.
	Urgent bool
	// Fleeting is set on definite evidence that is about to be deleted. It fires at once.
	Fleeting bool
	// Changing is set while replacements start or a write is applied, which explains a short outage.
	Changing bool
	// Failing is the provider's word for what is at fault, if others may use that too.
	Failing model.Evidence
	// Expires is when the verdict changes with no new evidence.
	Expires time.Time
	// Lookback is how long before the fault a write may have ended and still be blamed.
	Lookback time.Duration

	// ofVersion is set when the fault is that of the version last asked for.
	ofVersion bool
	// blamedChange is the change behind the fault, where the detector knows it.
	blamedChange *model.Change
	through      string
}

// because takes the class, cause and fix from the provider's reason, where it has one.
// A failure with no reason gets that of the write, and an old one is only a note.
func (v Verdict) because(in Input, problem *model.Problem) Verdict {
	if problem == nil {
		return v
	}
	v.Class, v.Since, v.Failing, v.Container = problem.Class, problem.Since, problem.Failing, problem.Container
	v.Cause.Code = cmp.Or(problem.Code, v.Cause.Code)
	v.Cause.Message = cmp.Or(problem.Message, v.Cause.Message)
	v.Fix, v.through = cmp.Or(problem.Fix, v.Fix), problem.Through
	if problem.Unexplained {
		if write := failedWrite(in); write != nil {
			v.Cause.Code = cmp.Or(write.Error.Code, v.Cause.Code)
			v.Cause.Message += ": " + cmp.Or(write.Error.Message, write.Error.Code)
			v.blamedChange = write
		}
	}
	if v.olderThan(in, problem.OldAfter) {
		v.Severity = model.Info
	}
	return v
}

func definite(problem *model.Problem) bool {
	return problem != nil && problem.Class == model.Definite
}
