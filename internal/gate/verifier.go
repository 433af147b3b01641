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
	"github.com/watcherd/watcherd/util/english"
)

// verifier turns the engine's assessments into a result, and decides when enough is known.
type verifier struct {
	*reader
	demanded
	// final is set once the wait has ended, so that definite evidence need not last.
	final bool
	// assessments are the engine's latest, of what is selected.
	assessments []engine.Assessment

	run    *Run
	impact impact
	// lastSeen holds the last item of each object that the command applied. notes are made once, and stay.
	lastSeen map[string]Item
	notes    []string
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

func newVerifier(options Options, mode engine.Mode) *verifier {
	judging := engine.Options{Mode: mode, Graces: engine.DefaultGraces(), Watch: options.Watch, Policies: options.Policies}
	return &verifier{
		reader: newReader(options, engine.New(judging)), demanded: newDemanded(), impact: impact{affected: map[string]bool{}},
		lastSeen: map[string]Item{}, served: map[string]*model.Rollout{},
	}
}

// recordRun takes in a command that has ended, and the state from before it.
func (v *verifier) recordRun(before []engine.Status, run Run) {
	v.run = &run
	if run.Note != "" {
		v.notes = append(v.notes, run.Note)
	}
	// If the report does not translate, the verdict rests on the resources' state alone.
	if o, err := pipeline.Translate(run.Report); err == nil {
		for _, change := range o.Changes {
			v.failedOn = append(v.failedOn, change.Owner)
		}
		v.engine.Observe(v.Now(), o)
	}
	v.impact = newImpact(before, run, v.failedOn)
}

// assess returns the result so far, without an outcome or findings.
func (v *verifier) assess() Result {
	now := v.Now()
	result := Result{Run: v.run, Elapsed: now.Sub(v.began), Unread: v.unread()}
	readable := len(result.Unread) == 0
	if readable && v.readAt.IsZero() {
		v.readAt = now
	}
	statuses := v.engine.Statuses()
	v.impact.update(statuses, v.Selection, v.readAt.IsZero() || now.Sub(v.readAt) < lateWriteWindow)
	v.narrowToEvents(statuses)
	v.followSyncs(statuses)
	v.countRestarts(statuses)

	selected := slices.DeleteFunc(slices.Clone(statuses), func(s engine.Status) bool {
		affected := v.impact.affected[s.Resource.ID] && !v.Selection.OnlyNamed || v.managed[s.Resource.ID]
		return !v.scopes[s.Scope].readable() || !affected && !v.Selection.names(s)
	})
	v.assessments = v.engine.Assess(engine.Request{Now: now, Selected: selected, Expect: v.expect, Final: v.final})
	result.Items = v.account(v.items(now), statuses)

	helmMatters := slices.ContainsFunc(selected, func(s engine.Status) bool { return managedByHelm(s.Resource) })
	malformed, excused := v.malformed(v.elsewhere)
	result.Unread, result.Notes = slices.Concat(result.Unread, v.unreadableKinds(helmMatters), malformed), slices.Concat(v.notes, excused, v.unjudgedKinds(), v.others(statuses))
	for _, subscription := range v.impact.unreadSubscriptions(v.Sources.Scopes()) {
		text := "the command's output names resources in " + subscription + ", which is not read; add --subscription"
		if v.Selection.Guessed {
			result.Unread = append(result.Unread, text+", or say with --namespace that the cluster is what matters")
		} else {
			result.Notes = append(result.Notes, text)
		}
	}
	if readable {
		for _, id := range v.Selection.absent(statuses) {
			result.Unread = append(result.Unread, id+" does not exist, or is of a type that watcherd does not judge")
		}
		workloads, others := v.impact.unmatched(statuses)
		if len(others) > 0 {
			result.Notes = append(result.Notes, unjudgedNote(others))
		}
		if !v.Selection.OnlyNamed {
			for _, workload := range workloads {
				result.Unread = append(result.Unread, workload+" was applied, and is not in what was read; say where it is with --context and --namespace, or pass over it with --only-named")
			}
		}
		for _, place := range v.Selection.emptyPlaces(statuses) {
			result.Notes = append(result.Notes, "nothing in "+place.String()+" is selected")
		}
		if v.run != nil && v.run.Status == 0 && len(v.impact.affected)+len(v.impact.objects) == 0 {
			result.Notes = append(result.Notes, v.run.Tool+" changed nothing that watcherd judges in "+strings.Join(v.Sources.Scopes(), ", "))
		}
	}

	v.demandVersions(&result)
	if !readable || result.Count(Waiting)+result.Count(Broken) > 0 {
		v.steadySince = time.Time{}
	} else if v.steadySince.IsZero() {
		v.steadySince = now
	}
	v.demandLast(&result)
	return result
}

// steady reports whether everything has worked for long enough to pass.
func (v *verifier) steady() bool {
	hold := v.hold()
	if v.relapsed {
		hold = max(hold, min(relapseHold, v.Settle))
	}
	return !v.steadySince.IsZero() && v.Now().Sub(v.steadySince) >= hold
}

// decided reports whether the wait can end.
func (v *verifier) decided(result Result) bool {
	// With no command, nothing is on its way: what cannot be read or found now will not be.
	maxWait := v.hold()
	if v.run != nil {
		maxWait = max(maxWait, v.Settle)
	}
	switch {
	case result.CommandFailed():
		return v.diagnosisDone(result)
	case result.Count(Broken) > 0, v.overtaken():
		return true
	case len(v.unread()) > 0:
		return v.answered(maxWait) && result.Count(Waiting) == 0
	case !v.steady():
		return false
	case slices.ContainsFunc(result.Items, v.tooSoonToSay):
		return false
	case len(result.Unread) > 0:
		// A permission will not turn up by waiting, but a resource or an answer may.
		forbidden := slices.ContainsFunc(v.Forbidden, func(f Forbidden) bool { return slices.Contains(result.Unread, f.String()) })
		return forbidden || v.Now().Sub(v.readAt) >= maxWait
	case !result.verifiedSomething() && !v.accounted(result):
		return v.Now().Sub(v.readAt) >= min(maxWait, lateWriteWindow)
	}
	return true
}

// tooSoonToSay is true for a resource that may yet become known, or that changed and has only just begun to work.
func (v *verifier) tooSoonToSay(item Item) bool {
	return item.State == Unknown && item.For < v.Settle || item.State == Verified && item.Changed && item.For < v.hold()
}

// diagnosisDone reports whether the wait after a failed command can end. The
// pipeline has failed already, so it waits only for what could explain that.
func (v *verifier) diagnosisDone(result Result) bool {
	if v.readAt.IsZero() {
		return v.answered(v.hold())
	}
	waited := v.Now().Sub(v.readAt)
	if waited >= max(v.hold(), min(v.Settle, maxDiagnosis)) {
		return true
	}
	unexplained := slices.ContainsFunc(v.failedOn, func(id string) bool {
		return !slices.ContainsFunc(result.Items, func(item Item) bool {
			r := item.Resource
			return item.State != Waiting && item.State != Unknown && (r.ID == id || slices.Contains(r.Aliases, id))
		})
	})
	return waited >= v.hold() && !unexplained
}

// conclude gives the outcome. cutShort says why the wait ended before it was decided, if it did.
func (v *verifier) conclude(result Result, cutShort string) Result {
	if result.Count(Broken) > 0 || result.CommandFailed() || cutShort != "" {
		// There is no more time for evidence to last, so all that is definite counts.
		v.final = true
		result = v.assess()
	}
	result.Findings = v.engine.Conclude(v.assessments)
	slices.SortStableFunc(result.Findings, func(a, b model.Finding) int { return cmp.Compare(a.State, b.State) })
	broken, waiting := result.Count(Broken), result.Count(Waiting)
	var doubt string
	switch {
	case result.CommandFailed():
		result.Outcome, result.Reason = Failed, fmt.Sprintf("%s exited with status %d", v.run.Tool, v.run.Status)
		return result
	case broken > 0:
		result.Outcome, result.Reason = Failed, count(broken, "does not work", "do not work")
		if v.run != nil {
			result.Reason += ", although " + v.run.Tool + " exited with status 0"
		}
		return result
	case len(result.Unread) > 0:
		doubt = "not everything could be read"
	case v.unmet != "":
		doubt = v.unmet
	case waiting > 0:
		doubt = count(waiting, "does not work yet", "do not work yet")
	case result.Count(Unknown) > 0:
		doubt = english.Count(result.Count(Unknown), "resource") + " cannot be judged"
	case !result.verifiedSomething() && !v.accounted(result):
		doubt = "nothing was verified; name what to judge with --namespace, --subscription or --resource"
	case cutShort != "":
		doubt = "what works had not yet worked for long enough"
	default:
		result.Outcome, result.Reason = Passed, tally(result)
		return result
	}
	if result.Reason = doubt; cutShort != "" {
		result.Reason = cutShort + ": " + doubt
	}
	return result
}

// tally is the reason for a pass.
func tally(result Result) string {
	text := count(result.Count(Verified), "works", "work")
	if !result.verifiedSomething() {
		text = "nothing that was judged can fail"
	}
	if n := result.Count(NotJudged); n > 0 {
		text += fmt.Sprintf(" (%d not judged)", n)
	}
	return text
}

// count says what n resources do: "1 resource works", "2 resources work".
func count(n int, singular, plural string) string {
	if n == 1 {
		return "1 resource " + singular
	}
	return fmt.Sprintf("%d resources %s", n, plural)
}
