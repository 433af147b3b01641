package gate

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/watcherd/watcherd/internal/engine"
	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/sources/pipeline"
)

// judge turns what the world holds into a verdict, and decides when enough is known.
type judge struct {
	Options
	world *world
	// lastLook is set when there will be no other, so that evidence does not have to last.
	lastLook bool
	// assessments are the engine's latest, of what is selected.
	assessments []engine.Assessment

	run    *Run
	claims claims
	// failedOn are the ids or aliases of what a failed command says that it failed on.
	failedOn []string

	// began is when the wait did, and readAt when every scope had first been listed since.
	began, readAt time.Time
	// steadySince is zero while anything is waited for.
	steadySince time.Time
	// stateSince holds when each listed resource entered its present state.
	stateSince map[itemState]time.Time
	// served holds each rollout as it was when last complete. relapsed is set once one stops being so.
	served   map[string]*model.Rollout
	relapsed bool
}

func newJudge(options Options, w *world) *judge {
	return &judge{Options: options, world: w, served: map[string]*model.Rollout{}}
}

// follow takes in a command that has ended, and the state from before it.
func (j *judge) follow(before []engine.Status, run Run) {
	j.run = &run
	// A report that does not translate names no resource, and the state still tells.
	if o, err := pipeline.Translate(run.Report); err == nil {
		for _, change := range o.Changes {
			j.failedOn = append(j.failedOn, change.Owner)
		}
		j.world.engine.Observe(j.Now(), o)
	}
	j.claims = newClaims(before, run, j.failedOn)
}

// assess returns the result so far, without an outcome or findings.
func (j *judge) assess() Result {
	now := j.Now()
	result := Result{Run: j.run, Elapsed: now.Sub(j.began), Blind: j.world.unread()}
	readable := len(result.Blind) == 0
	if readable && j.readAt.IsZero() {
		j.readAt = now
	}
	statuses := j.world.engine.Statuses()
	j.claims.update(statuses, j.Selection, j.readAt.IsZero() || now.Sub(j.readAt) < lateArrivals)

	selected := slices.DeleteFunc(slices.Clone(statuses), func(s engine.Status) bool {
		claimed := j.claims.claimed[s.Resource.ID] && !j.Selection.OnlyNamed
		return !j.world.scopes[s.Scope].readable() || !claimed && !j.Selection.names(s)
	})
	j.assessments = j.world.engine.Assess(engine.Request{Now: now, Selected: selected, Expect: j.expect, Final: j.lastLook})
	result.Items = j.items(now)

	helmMatters := slices.ContainsFunc(selected, func(s engine.Status) bool { return managedByHelm(s.Resource) })
	malformed, excused := j.world.malformed()
	result.Blind, result.Notes = slices.Concat(result.Blind, j.world.withheld(helmMatters), malformed), excused
	for _, subscription := range j.claims.unreadSubscriptions(j.Sources.Scopes()) {
		text := "the command's output names resources in " + subscription + ", which is not read; add --subscription"
		if j.Selection.Guessed {
			result.Blind = append(result.Blind, text+", or say with --namespace that the cluster is what matters")
		} else {
			result.Notes = append(result.Notes, text)
		}
	}
	if readable {
		for _, id := range j.Selection.absent(statuses) {
			result.Blind = append(result.Blind, id+" does not exist, or is of a type that watcherd does not judge")
		}
		if !j.Selection.OnlyNamed {
			for _, workload := range j.claims.unreadWorkloads(statuses) {
				result.Blind = append(result.Blind, workload+" was applied, and is not in what was read; say where it is with --context and --namespace, or pass over it with --only-named")
			}
		}
		for _, place := range j.Selection.vacant(statuses) {
			result.Notes = append(result.Notes, "nothing in "+place.String()+" is selected")
		}
		if j.run != nil && j.run.Status == 0 && len(j.claims.claimed) == 0 {
			result.Notes = append(result.Notes, j.run.Tool+" changed nothing that watcherd judges in "+strings.Join(j.Sources.Scopes(), ", "))
		}
	}

	if !readable || result.Count(Waiting)+result.Count(Broken) > 0 {
		j.steadySince = time.Time{}
	} else if j.steadySince.IsZero() {
		j.steadySince = now
	}
	return result
}

// steady reports whether nothing has been waited for in so long that it can be believed.
func (j *judge) steady() bool {
	hold := j.hold()
	if j.relapsed {
		hold = max(hold, min(relapseHold, j.Settle))
	}
	return !j.steadySince.IsZero() && j.Now().Sub(j.steadySince) >= hold
}

// decided reports whether waiting longer would tell nothing more.
func (j *judge) decided(result Result) bool {
	// With no command, nothing is on its way: what cannot be read or found now will not be.
	patience := j.hold()
	if j.run != nil {
		patience = max(patience, j.Settle)
	}
	switch {
	case result.CommandFailed():
		return j.inquestDone(result)
	case result.Count(Broken) > 0:
		return true
	case len(j.world.unread()) > 0:
		return j.world.answered(patience) && result.Count(Waiting) == 0
	case !j.steady():
		return false
	case slices.ContainsFunc(result.Items, j.tooSoonToSay):
		return false
	case len(result.Blind) > 0:
		// A permission will not turn up by waiting, but a resource or an answer may.
		forbidden := slices.ContainsFunc(j.Forbidden, func(f Forbidden) bool { return slices.Contains(result.Blind, f.String()) })
		return forbidden || j.Now().Sub(j.readAt) >= patience
	case !result.verifiedSomething():
		return j.Now().Sub(j.readAt) >= min(patience, lateArrivals)
	}
	return true
}

// tooSoonToSay also covers a resource that has only just become known, which the steady spell says nothing of.
func (j *judge) tooSoonToSay(item Item) bool {
	return item.State == Unknown && item.For < j.Settle || item.State == Verified && item.Changed && item.For < j.hold()
}

// inquestDone is decided for a command that failed. The pipeline is red
// already, so it waits only for what could explain that.
func (j *judge) inquestDone(result Result) bool {
	if j.readAt.IsZero() {
		return j.world.answered(j.hold())
	}
	waited := j.Now().Sub(j.readAt)
	if waited >= max(j.hold(), min(j.Settle, longestInquest)) {
		return true
	}
	unexplained := slices.ContainsFunc(j.failedOn, func(id string) bool {
		return !slices.ContainsFunc(result.Items, func(item Item) bool {
			r := item.Resource
			return item.State != Waiting && item.State != Unknown && (r.ID == id || slices.Contains(r.Aliases, id))
		})
	})
	return waited >= j.hold() && !unexplained
}

// conclude gives the outcome. cutShort says why the wait ended before it was decided, if it did.
func (j *judge) conclude(result Result, cutShort string) Result {
	if result.Count(Broken) > 0 || result.CommandFailed() || cutShort != "" {
		// There is no more time for evidence to last, so all that is definite counts.
		j.lastLook = true
		result = j.assess()
	}
	result.Findings = j.world.engine.Conclude(j.assessments)
	slices.SortStableFunc(result.Findings, func(a, b model.Finding) int { return cmp.Compare(a.State, b.State) })
	broken, waiting, verified := result.Count(Broken), result.Count(Waiting), result.Count(Verified)
	var doubt string
	switch {
	case result.CommandFailed():
		result.Outcome, result.Reason = Failed, fmt.Sprintf("%s exited with status %d", j.run.Tool, j.run.Status)
		return result
	case broken > 0:
		result.Outcome, result.Reason = Failed, resources(broken, "does", "do")+" not work"
		if j.run != nil {
			result.Reason += ", although " + j.run.Tool + " exited with status 0"
		}
		return result
	case len(result.Blind) > 0:
		doubt = "not everything could be read"
	case waiting > 0:
		doubt = resources(waiting, "does", "do") + " not work yet"
	case result.Count(Unknown) > 0:
		doubt = resources(result.Count(Unknown), "cannot", "cannot") + " be judged"
	case !result.verifiedSomething():
		doubt = "nothing was verified; name what to judge with --namespace, --subscription or --resource"
	case cutShort != "":
		doubt = "what works had not yet worked for long enough"
	default:
		result.Outcome, result.Reason = Passed, resources(verified, "works", "work")
		return result
	}
	if result.Reason = doubt; cutShort != "" {
		result.Reason = cutShort + ": " + doubt
	}
	return result
}

func resources(n int, singular, plural string) string {
	if n == 1 {
		return "1 resource " + singular
	}
	return fmt.Sprintf("%d resources %s", n, plural)
}
