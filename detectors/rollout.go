package detectors

import (
	"cmp"
	"fmt"

	"github.com/watcherd/watcherd/model"
)

const rolloutFamily = "rollout"

// unfinished returns what the two rollout detectors share, and whether the
// wanted version is at fault.
func unfinished(in Input) (Verdict, bool) {
	rollout := in.Resource.Rollout
	if rollout.Complete {
		return Verdict{}, false
	}
	verdict := rolloutFault(in)
	if served(in) {
		// Instances come and go all day. Only proof that none can run reopens a rollout,
		// and then only one that is ready ends the fault.
		if !cannotRun(rollout) && in.Memory.Relapsed == "" {
			return lastInstances(in)
		}
		verdict.Lookback, verdict.Relapse = in.effectLag(), true
	}
	verdict.NoneReady = rollout.Ready == 0 && !rollout.Stepwise
	verdict.Cause = model.Cause{Code: "NoProgress", Message: "the rollout has stopped making progress, and no error is reported"}
	return verdict.because(in, rollout.Problem), true
}

// lastInstances times the instances of a finished rollout that has none ready.
func lastInstances(in Input) (Verdict, bool) {
	verdict, faulty := failingInstances(in)
	if !faulty || in.Resource.Degradation.Serving > 0 {
		return Verdict{}, false
	}
	// With a goal of its own, a moment between two runs does not turn a degraded workload into a failed one.
	verdict.Progress.Goal += " with none ready"
	return verdict, true
}

func cannotRun(rollout *model.Rollout) bool {
	return !rollout.Complete && rollout.Ready == 0 && definite(rollout.Problem)
}

func rolloutFault(in Input) Verdict {
	rollout := in.Resource.Rollout
	return Verdict{
		Health:   Faulty,
		Progress: model.Progress{Goal: rollout.Wanted.ID, Step: rollout.Step},
		Severity: model.Warning,
		Fix:      in.Resource.Inspect,
		Lookback: always,

		ofVersion: true,
	}
}

func served(in Input) bool {
	rollout := in.Resource.Rollout
	if in.Memory.Untried != "" {
		return false
	}
	return rollout.Finished || in.Memory.Served != "" && in.Memory.Served == rollout.Wanted.ID
}

// wantedLabel tells the wanted version from the older ones, even when only a setting changed.
func wantedLabel(rollout *model.Rollout) string {
	label := cmp.Or(rollout.Wanted.Label, rollout.Wanted.ID)
	if len(rollout.Older) > 0 && rollout.Older[0].Label == label {
		return "its new revision"
	}
	return label
}

// readiness says how far the wanted version got.
func readiness(in Input) string {
	rollout := in.Resource.Rollout
	switch {
	case rollout.Ready > 0 && rollout.Ready >= rollout.Desired && len(rollout.Older) > 0:
		return "is ready, but has not taken over"
	case rollout.Ready > 0:
		return fmt.Sprintf("has only %d of %d ready", rollout.Ready, max(rollout.Desired, rollout.Ready))
	case served(in):
		return "has stopped running"
	}
	return "never became ready"
}
