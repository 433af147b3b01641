package detectors

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/watcherd/watcherd/model"
)

// sameWrite is how far apart two clocks, or two objects, may date one write.
const sameWrite = time.Minute

// BlameVersion is [Blame] for the version that was first read at seen, whether or not it is at fault.
func BlameVersion(in Input, seen Sighting, known *model.Attribution) *model.Attribution {
	return Blame(in, Verdict{Lookback: always, ofVersion: true}, seen, known)
}

// orConfig blames a write to what the instances read, if it came between their rollout and the fault.
func orConfig(in Input, verdict Verdict, guess *model.Attribution, onset Sighting) *model.Attribution {
	if verdict.Health != Faulty || !verdict.ofVersion || in.Resource.Origin == nil {
		return guess
	}
	for _, config := range in.Resource.Origin.Configs {
		superseded := guess != nil && guess.Object != "" && guess.Time.After(config.Write.Time)
		if config.Suspect && !superseded && !config.Write.Time.After(onset.Time.Add(clockSkew)) {
			return &config.Write
		}
	}
	return guess
}

// withOrigin adds what the change altered, and its commit. What was known of it
// stays, since the resource and its repository move on while the fault is told.
func withOrigin(in Input, verdict Verdict, who, known *model.Attribution) *model.Attribution {
	r := in.Resource
	if who == nil || r.Origin == nil && r.Source == nil {
		return who
	}
	traced := *who
	if known != nil && known.Object == who.Object {
		traced.Diff, traced.Commit, traced.Source = cmp.Or(who.Diff, known.Diff), known.Commit, known.Source
	}
	if who.Object == "" && !madeTheVersion(in, verdict, who) {
		return &traced
	}
	current := r.LastWrite == nil || !r.LastWrite.Time.After(who.Time.Add(clockSkew))
	if origin := r.Origin; origin != nil && who.Object == "" && (current || traced.Diff == nil) {
		traced.Diff = cmp.Or(origin.Diff, traced.Diff)
		traced.Commit, traced.Source = cmp.Or(origin.Commit, traced.Commit), cmp.Or(origin.Source, traced.Source)
	}
	if source := sourceThatApplied(in, who); source != nil && source.Commit != "" && !source.Asked.After(who.Time.Add(statusLag)) {
		traced.Commit, traced.Source = source.Commit, source.Repository
	}
	return &traced
}

// madeTheVersion reports whether the verdict is about a version that the change asked for. One that has served may have been scaled since.
func madeTheVersion(in Input, verdict Verdict, who *model.Attribution) bool {
	origin := in.Resource.Origin
	return verdict.ofVersion && (!verdict.Relapse || origin == nil || origin.Asked.IsZero() || who.Time.Sub(origin.Asked) < sameWrite)
}

// sourceThatApplied returns what a GitOps tool applied with the change, or nil if the change was another's.
func sourceThatApplied(in Input, who *model.Attribution) *model.Source {
	switch {
	case in.Resource.Source != nil:
		return in.Resource.Source
	case in.Applier != nil && reconciled(in.Resource, who):
		return in.Applier.Source
	}
	return nil
}

func reconciled(r *model.Resource, who *model.Attribution) bool {
	if who.Object != "" {
		return configOf(r, who).Reconciled
	}
	return r.Template != nil && r.Template.Reconciled
}

// configOf returns the write that who names. It is zero if there has been another since.
func configOf(r *model.Resource, who *model.Attribution) model.ConfigWrite {
	isIt := func(c model.ConfigWrite) bool { return c.Write.Object == who.Object && c.Write.Time.Equal(who.Time) }
	if r.Origin != nil {
		if i := slices.IndexFunc(r.Origin.Configs, isIt); i >= 0 {
			return r.Origin.Configs[i]
		}
	}
	return model.ConfigWrite{}
}

// Undo returns the way back from the change behind a fault, or "" if none is known. The change may be nil.
func Undo(in Input, verdict Verdict, who *model.Attribution) string {
	r := in.Resource
	if who == nil && !verdict.Relapse {
		// A rollout that never finished has a way back, whoever began it.
		who = &model.Attribution{}
	}
	switch {
	case who == nil, !verdict.ofVersion, r.Rollout != nil && (r.Rollout.RolledBack || r.Rollout.Pinned):
		return ""
	case who.Object != "" && reconciled(r, who):
		return revert(in.Applier, who)
	case who.Object != "":
		return configOf(r, who).Undo
	case r.Source != nil && rejectsCommit(r.Rollout, who.Commit):
		return revert(r, who)
	case r.Origin == nil || r.Origin.Undo == "" || !madeTheVersion(in, verdict, who):
		return ""
	case reconciled(r, who) && in.Applier == nil && !r.Template.GitOps:
		// An operator made it, and only its own object can change it.
		return ""
	case reconciled(r, who):
		return revert(in.Applier, who)
	}
	return r.Origin.Undo
}

// rejectsCommit reports whether a GitOps tool failed on a commit other than the one that serves.
func rejectsCommit(rollout *model.Rollout, commit string) bool {
	return commit != "" && rollout != nil && definite(rollout.Problem) && len(rollout.Older) > 0 && !strings.Contains(rollout.Older[0].ID, commit)
}

// revert is the way back where a reconciler would undo any other. The applier may be nil.
func revert(applier *model.Resource, who *model.Attribution) string {
	switch {
	case applier == nil:
		return fmt.Sprintf("Revert the change in Git, since %s would undo a rollback made in the cluster.", cmp.Or(who.Actor, "its reconciler"))
	case applier.Source.Commit != "" && who.Commit != "" && who.Commit[0] != '-' && who.Source == applier.Source.Repository:
		// Git refuses a merge commit without a mainline, and takes one for any other commit too.
		return model.Command("git", "revert", who.Commit, "--mainline=1")
	}
	return fmt.Sprintf("Revert the change in the source of %s, which would undo a rollback made in the cluster.", title(applier))
}
