package gate

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/watcherd/watcherd/internal/engine"
	"github.com/watcherd/watcherd/model"
)

// Tracker knows a deploy tool well enough to say exactly what a run of it applied.
type Tracker interface {
	// Applied returns nothing if it cannot tell. An error says why.
	Applied(ctx context.Context, run Run) ([]Object, error)
	// Stale says, by id, which of those running pods have not read, and what to do about it.
	Stale(ctx context.Context) (map[string]string, error)
}

// Object is something that the command applied or deleted.
type Object struct {
	// Item stands for it if no source makes a resource of it. One with no Detail is then not listed.
	Item
	Scope string
	// Hook is set if it may be left from an earlier run, and so counts only if it has changed.
	Hook bool
}

// mostNamed bounds a list of names in one line.
const mostNamed = 5

// track narrows the verdict to the command's own deploy, if the tool says what that is.
func (v *verifier) track(ctx context.Context) {
	if v.Tracker == nil {
		return
	}
	objects, err := v.Tracker.Applied(ctx, *v.run)
	if err != nil {
		v.notes = append(v.notes, "cannot tell just what "+v.run.Tool+" applied, so all that was written meanwhile counts: "+err.Error())
	}
	for i := range objects {
		o := &objects[i]
		switch {
		case o.Detail == "":
		case v.Selection.OnlyNamed && o.Resource.Labels[model.LabelNamespace] != "" && !v.Selection.reaches(*o):
			o.State, o.Detail = NotJudged, notNamed
		case v.unlisted(o.Scope, o.Resource):
			o.State, o.Detail = NotJudged, cannotBeListed
		}
	}
	v.impact.objects = objects
	// If none of it can be judged, its namespace is all that there is to go by.
	if v.Selection.Inferred && slices.ContainsFunc(objects, func(o Object) bool { return o.State != NotJudged && o.Detail != "" }) {
		v.Selection.Places, v.Selection.OnlyNamed = nil, false
	}
}

// reaches reports whether the object is in a place that is named, whatever its labels.
func (n Selection) reaches(o Object) bool {
	return n.namesByID(o.Resource) || slices.ContainsFunc(n.Places, func(p Place) bool {
		p.Selector = nil
		return p.holds(engine.Status{Scope: o.Scope, Resource: o.Resource})
	})
}

const (
	notNamed       = "it is outside what the flags name"
	cannotBeListed = "its kind cannot be listed; `watcherd doctor` says why, and what to grant"
)

// unlisted reports whether the resource is of a kind that a role need not cover, and that cannot be read.
func (rd *reader) unlisted(scope string, r *model.Resource) bool {
	return rd.scopes[scope] != nil && slices.Contains(rd.scopes[scope].optional, r.Kind)
}

// account adds an item for each object of the deploy that has none.
func (v *verifier) account(items []Item, statuses []engine.Status) []Item {
	listed := map[string]Item{}
	for i, item := range items {
		// A failed Job that is about to be deleted will not be there to fail for long enough.
		if r := item.Resource; r.Condition != nil && r.Condition.Fleeting && item.State == Skipped && item.Changed && !r.Ignored && v.impact.affected[r.ID] {
			items[i].State, items[i].Detail = Broken, r.Condition.Problem.Message
		}
		// The daemon lets a failed run go after a day. To the deploy that applies it, it has still failed.
		if c := item.Resource.Condition; c != nil && c.State == model.ConditionFailing && c.OldAfter > 0 && !c.Scheduled && item.State == Verified && v.impact.affected[item.Resource.ID] {
			items[i].State, items[i].Detail = Broken, c.Problem.Message
		}
		listed[item.Resource.ID] = items[i]
	}
	for _, o := range v.impact.objects {
		id, item := o.Resource.ID, o.Item
		if seen, ok := listed[id]; ok {
			v.lastSeen[id] = seen
			continue
		}
		last, wasSeen := v.lastSeen[id]
		switch {
		case item.Detail == "" || !v.scopes[o.Scope].readable():
			continue
		case item.State == NotJudged:
		case v.unlisted(o.Scope, o.Resource):
			item.State, item.Detail = NotJudged, cannotBeListed
		case item.Deleted:
		case wasSeen && last.Resource.Condition != nil && (last.State == Broken || last.Resource.Condition.State == model.ConditionWorking):
			// A Job may be deleted as soon as it has ended.
			item = last
		case wasSeen:
			item.State, item.Detail = Unknown, "it was deleted during the wait; before that: "+last.Detail
		case o.Hook && !item.Changed:
			item.State, item.Detail = NotJudged, "a hook that Helm did not run this time, or has removed"
		case present(statuses, id) && !slices.ContainsFunc(v.assessments, func(a engine.Assessment) bool { return a.Resource.ID == id }):
			item.State, item.Detail = NotJudged, notNamed
		}
		item.For = v.Now().Sub(v.began)
		listed[id], items = item, append(items, item)
	}
	return items
}

// elsewhere reports whether a malformed object is surely not the deploy's, and nothing else is selected.
func (v *verifier) elsewhere(reject model.Reject) bool {
	mayBe := func(o Object) bool { return strings.Contains(reject.Where, bareName(o.Resource)) }
	return len(v.impact.objects) > 0 && len(v.Selection.Places)+len(v.Selection.Resources) == 0 && !slices.ContainsFunc(v.impact.objects, mayBe)
}

// accounted reports whether the deploy is known exactly, and some of it was found as it should be. That passes even if nothing in it can fail.
func (v *verifier) accounted(result Result) bool {
	return slices.ContainsFunc(result.Items, func(item Item) bool {
		return len(v.impact.objects) > 0 && v.impact.affected[item.Resource.ID] && (item.State == Inert || item.State == Skipped)
	})
}

// some lists the first few names.
func some(names []string, most int) string {
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}

// withStale says which ConfigMaps and Secrets running pods have not read. It is asked last, once rollouts have replaced their pods.
func (v *verifier) withStale(ctx context.Context, result Result) Result {
	if len(v.impact.objects) == 0 || ctx.Err() != nil {
		return result
	}
	stale, err := v.Tracker.Stale(ctx)
	if err != nil {
		result.Notes = append(result.Notes, "cannot tell whether running pods have read the new ConfigMaps and Secrets: "+err.Error())
	}
	var titles []string
	for i := range result.Items {
		item := &result.Items[i]
		if item.Detail = cmp.Or(stale[item.Resource.ID], item.Detail); stale[item.Resource.ID] != "" {
			titles = append(titles, item.Resource.Title())
		}
	}
	if len(titles) > 0 && result.Outcome == Passed {
		result.Reason += ", but pods still run that started before the change to " + some(titles, mostNamed)
	}
	return result
}
