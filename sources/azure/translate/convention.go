package translate

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/watcherd/watcherd/model"
)

// oldFailure is the age at which a failure that is first seen is no longer news.
const oldFailure = 7 * 24 * time.Hour

// reasoner is a type whose body may say why it failed.
type reasoner interface {
	reason() model.Cause
}

// failedState also takes such states as DeleteFailed.
func failedState(state string) bool {
	const failed = "failed"
	return is(state[max(len(state)-len(failed), 0):], failed)
}

// inProgress reports whether a state is not final. It lists the final ones, since providers keep adding others.
// ARM's contract has only the first three, and Failed. The rest are words in which no work can be under way.
func inProgress(state string) bool {
	return !failedState(state) && !is(state, "Succeeded", "", "Canceled", "Cancelled", "Provisioned", "Deprovisioned", "Completed",
		"Success", "Successful", "Ready", "Active", "Available", "Enabled", "Disabled", "Registered", "Stopped", "Deleted", "Unknown", "NotSpecified")
}

// Suspect reports whether a provisioning state in a listing of all resources calls for a GET.
func Suspect(state string) bool { return failedState(state) || inProgress(state) }

// failedSince is a definite failure. It is only a note if it was old when first seen.
func failedSince(at time.Time, problem *model.Problem) *model.Condition {
	problem.Class, problem.Since, problem.OldAfter = model.Definite, at, oldFailure
	return &model.Condition{State: model.ConditionFailing, Problem: problem}
}

// leftFailed is the problem of a resource whose last write failed. cause is what its body says, if anything.
func (n *node) leftFailed(message string, cause model.Cause, fix string) *model.Problem {
	return &model.Problem{
		Class: model.Definite, Code: cmp.Or(quote(cause.Code), "ProvisioningFailed"), Message: because(message, cause.Message), Fix: fix,
		Since: n.modified(), OldAfter: oldFailure, Unexplained: cause.Message == "",
	}
}

// modified is when n was last written, or zero. A child with no date of its own has that of a parent that failed with it.
func (n *node) modified() time.Time {
	at := slices.MaxFunc([]time.Time{parseTime(n.body.SystemData.LastModifiedAt), parseTime(n.body.Changed)}, time.Time.Compare)
	if parent := n.parent(); at.IsZero() && parent != nil && parent.Failed() {
		return parent.modified()
	}
	return at
}

// applyConvention judges by the provisioning state, unless the type's own facets tell of trouble.
func (n *node) applyConvention(r *model.Resource) {
	state := n.body.Properties.provisioning()
	if r.Condition != nil || !working(*r) {
		return
	}
	switch parent := n.parent(); {
	case is(state, "Canceled", "Cancelled"):
		// It must not pass for healthy, or the failure of its write would be called false.
		r.Unknown = "its provisioning state is " + state
	case n.kind.inline && parent != nil && Suspect(parent.body.Properties.provisioning()):
		// It only repeats its parent's state.
	case failedState(state):
		var cause model.Cause
		if p, ok := n.body.Properties.(reasoner); ok {
			cause = p.reason()
		}
		problem := n.leftFailed("its provisioning state is "+quote(state), cause, n.showActivity("--status", "Failed"))
		r.Condition = &model.Condition{State: model.ConditionFailing, Problem: problem}
		r.DependsOn = append(r.DependsOn, n.childrenIn(failedState)...)
	case inProgress(state):
		problem := &model.Problem{Class: model.Slow, Code: "InProgress", Message: "its provisioning state is still " + quote(state), Fix: n.showActivity()}
		if n.kind.quick {
			problem.Class = model.Stalled
		}
		busy := n.childrenIn(inProgress)
		r.Condition = &model.Condition{State: model.ConditionInProgress, Problem: problem, Progress: model.Progress{Goal: strings.Join(busy, " ")}}
		r.DependsOn = append(r.DependsOn, busy...)
	}
}

// childrenIn lists the resources below n that have such a state of their own.
func (n *node) childrenIn(state func(string) bool) []string {
	var keys []string
	for _, child := range n.tree.nodes {
		if strings.HasPrefix(child.key, n.key+"/") && child.kind.noun != "" && !child.kind.inline && state(child.body.Properties.provisioning()) {
			keys = append(keys, child.key)
		}
	}
	return keys
}

// showActivity only reads. To write an unknown type again as it is could erase what a GET leaves out.
func (n *node) showActivity(arguments ...string) string {
	return model.NewCommand("az", "monitor", "activity-log", "list", "--subscription", n.ID.Subscription(),
		"--resource-id", n.ID.String(), "--offset", "7d").With(arguments...).String()
}
