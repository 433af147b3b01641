package gate

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/watcherd/watcherd/internal/engine"
	"github.com/watcherd/watcherd/model"
)

var (
	commitPattern       = regexp.MustCompile(`^[0-9a-fA-F]{7,64}$`)
	chartVersionPattern = regexp.MustCompile(`^v?\d+\.\d+\.\d+[\w.+-]*$`)
	// commitWithin finds those in "main@sha1:COMMIT", "COMMIT+COMMIT" and a chart's "1.2.0+COMMIT".
	commitWithin = regexp.MustCompile(`(?:^|[:/+@])([0-9a-f]{7,64})\b`)
	longCommit   = regexp.MustCompile(`(?:sha\d+:)?([0-9a-fA-F]{7})[0-9a-fA-F]{33,}`)
)

// isRevision reports whether a revision, as a tool spells it, is the one wanted. Either commit may be the shorter.
func isRevision(spelt, wanted string) bool {
	if !commitPattern.MatchString(wanted) {
		return strings.Contains("+"+spelt+"+", "+"+wanted+"+")
	}
	wanted = strings.ToLower(wanted)
	return slices.ContainsFunc(commitWithin.FindAllStringSubmatch(spelt, -1), func(match []string) bool {
		return strings.HasPrefix(match[1], wanted) || strings.HasPrefix(wanted, match[1])
	})
}

func shortRevision(revision string) string { return longCommit.ReplaceAllString(revision, "$1") }

// syncStage is how far a GitOps object has come with the wanted revision.
type syncStage int

const (
	syncAwaited syncStage = iota
	syncUnderWay
	syncDone
	// syncFollowed is done, with a later revision on top that has changed none of its workloads.
	syncFollowed
	syncOvertaken
)

// syncWait follows one GitOps object.
type syncWait struct {
	resource *model.Resource
	stage    syncStage
	since    time.Time
	// first is what it had applied when the wait began.
	first string
	// versions are those of its workloads, by id, while the wanted revision was its latest.
	versions map[string]string
	// manages is set once something that it manages has been seen.
	manages bool
}

// followSyncs works out how the named GitOps objects stand, and selects what they manage once they are at the revision.
func (v *verifier) followSyncs(statuses []engine.Status) {
	if v.Demands.Revision == "" {
		return
	}
	for _, s := range statuses {
		r := s.Resource
		if r.Source == nil || r.Rollout == nil || !slices.Contains(v.Selection.Resources, r.ID) || !v.scopes[s.Scope].readable() {
			continue
		}
		w := cmp.Or(v.syncs[r.ID], &syncWait{first: r.Source.Applied})
		v.syncs[r.ID], w.resource = w, r
		var managed []*model.Resource
		versions := map[string]string{}
		for _, other := range statuses {
			if part := other.Resource; w.owns(part) {
				if managed = append(managed, part); part.Template != nil && part.Rollout != nil {
					versions[part.ID] = part.Rollout.Wanted.ID
				}
			}
		}
		if stage := w.advance(v.Demands.Revision, versions); stage != w.stage {
			w.stage, w.since = stage, v.Now()
		}
		if w.stage != syncAwaited && w.stage != syncOvertaken {
			for _, part := range managed {
				// A Service that works names no owner, so nothing would show an empty one to be its spare. It is judged as the daemon would.
				w.manages, v.managed[part.ID] = true, true
				v.impact.affected[part.ID] = v.impact.affected[part.ID] || part.Pool == nil
				if v.run != nil && v.impact.written(part) {
					v.impact.changed[part.ID] = true
				}
			}
		}
	}
}

func (w *syncWait) owns(r *model.Resource) bool {
	return slices.ContainsFunc(r.Owners, func(o model.Owner) bool { return o.ID == w.resource.ID })
}

// advance returns the present stage. Git is not asked which of two commits is the later: only the order in which they came tells.
func (w *syncWait) advance(wanted string, versions map[string]string) syncStage {
	source, rollout := w.resource.Source, w.resource.Rollout
	is := func(spelt string) bool { return isRevision(spelt, wanted) }
	syncedLast := len(source.History) > 0 && is(source.History[len(source.History)-1])
	switch attempted := is(source.Attempted); {
	case is(source.Applied) && (attempted || rollout.Complete || source.Attempted == ""):
		if rollout.Complete || w.versions == nil {
			w.versions = versions
		}
		return syncDone
	case attempted && !rollout.Complete && !syncedLast:
		return syncUnderWay
	case attempted && syncedLast,
		w.versions != nil && maps.Equal(w.versions, versions) && (rollout.Problem == nil || rollout.Problem.Class != model.Definite):
		return syncFollowed
	case w.stage != syncAwaited, attempted, is(source.Applied), slices.ContainsFunc(source.History, is):
		return syncOvertaken
	}
	return syncAwaited
}

// precedesRevision reports whether a resource's state may be that of another revision, and so says nothing of the wanted one.
func (v *verifier) precedesRevision(r *model.Resource) bool {
	if w := v.syncs[r.ID]; w != nil {
		return w.stage != syncUnderWay && w.stage != syncDone
	}
	pending := false
	for _, w := range v.syncs {
		asked := w.resource.Source.Asked
		done, written := w.stage == syncDone || w.stage == syncFollowed, r.LastWrite != nil && !asked.IsZero() && !r.LastWrite.Time.Before(asked)
		if w.owns(r) && (done || w.stage == syncUnderWay && written) {
			return false
		}
		pending = pending || !done
	}
	return pending
}

func (v *verifier) demandRevision(result *Result) {
	wanted := shortRevision(v.Demands.Revision)
	for _, id := range slices.Sorted(maps.Keys(v.syncs)) {
		w := v.syncs[id]
		r, item := w.resource, result.itemOf(w.resource)
		title, applied := r.Title(), cmp.Or(shortRevision(r.Source.Applied), "nothing")
		later := applied
		if attempted := r.Source.Attempted; attempted != "" && !isRevision(attempted, v.Demands.Revision) && !r.Rollout.Complete {
			later = shortRevision(attempted)
		}
		switch {
		case w.stage == syncAwaited:
			detail := "it has applied " + applied + ", and not yet " + wanted
			if item.State != Verified && item.Detail != "" {
				detail += "; " + item.Detail
			}
			item.State, item.Detail, v.unmet = Waiting, detail, title+" has not applied "+wanted
			if r.Source.Applied != w.first {
				v.unmet += "; it went on to " + applied + ", which may be a later commit that has overtaken it"
			}
		case w.stage == syncOvertaken:
			v.unmet = wanted + " was overtaken by " + later + " in " + title + ", so what serves is not that commit's"
			item.State, item.Detail = Unknown, wanted+" was overtaken by "+later
		case w.stage == syncUnderWay:
			if item.State != Broken {
				item.State, v.unmet = Waiting, title+" has not finished applying "+wanted
			}
		case !w.manages && (item.State == Verified || item.State == Skipped):
			v.unmet = title + " has applied " + wanted + ", but no workload of its was found"
			item.State, item.Detail = Unknown, "it manages no workload in what was read; it may deploy to another cluster, or to a namespace that the account may not read"
		case w.stage == syncFollowed:
			result.Notes = append(result.Notes, wanted+" was overtaken by "+later+" in "+title+", which changed none of its workloads")
		}
	}
	if wanted != "" && len(v.syncs) == 0 {
		v.unmet = "nothing that --resource names says which revision it has applied"
		result.Items = append(result.Items, flagItem("--revision", wanted, Unknown, v.unmet, v.Now().Sub(v.readAt)))
	}
}

// overtaken reports whether waiting is of no more use.
func (v *verifier) overtaken() bool {
	for _, w := range v.syncs {
		if w.stage == syncOvertaken && v.Now().Sub(w.since) >= v.hold() {
			return true
		}
	}
	return false
}
