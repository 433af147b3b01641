package azure

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/watcherd/watcherd/sources/azure/arm"
	"github.com/watcherd/watcherd/sources/azure/translate"
)

// Undeclared types and template deployments are too many to hold. One of them is
// read only when something points at it, and let go once it has long been well.

const (
	// eventLifetime outlasts a finding about an event, which ends after a day.
	eventLifetime = 25 * time.Hour
	// groupsPerSweep is how many resource groups have their deployments listed, in turn.
	groupsPerSweep = 10
	// newestDeployments is how many of a group's history are looked at.
	newestDeployments = "20"
)

// entry is a line of the listing of all resources.
type entry struct {
	ID      string `json:"id"`
	State   string `json:"provisioningState"`
	Changed string `json:"changedTime"`
}

// listEverything calls visit with each resource of a subscription.
func (r reader) listEverything(ctx context.Context, subscription string, visit func(entry)) error {
	kind := translate.GenericKind()
	query := apiVersion(kind.APIVersion)
	query.Set("$expand", "provisioningState,changedTime")
	return r.client.List(ctx, kind.ListPath(subscription), query, func(items []json.RawMessage) error {
		for _, item := range items {
			var e entry
			if json.Unmarshal(item, &e) == nil {
				visit(e)
			}
		}
		return nil
	})
}

// listCandidates keeps only the entries that may need a read. The watcher is idle meanwhile.
func (w *watcher) listCandidates(ctx context.Context) (result listed) {
	if w.graph.standsIn() && time.Since(w.allListedAt) < w.pace.children {
		return listed{skipped: true}
	}
	result.err = w.reader.listEverything(ctx, w.id, func(e entry) {
		r := w.roots[strings.ToLower(e.ID)]
		if translate.Suspect(e.State) || r != nil && r.kind.Sampled() || w.ruled(e.ID) {
			result.entries = append(result.entries, e)
		}
	})
	return result
}

func (w *watcher) ruled(text string) bool {
	if len(w.options.Rules) == 0 {
		return false
	}
	id, ok := translate.ParseID(text)
	return ok && w.reader.catalog.Rule(id) != nil
}

// compareEntries reads what is suspect, and what has changed or left the listing. The listing itself lags, and proves nothing.
func (w *watcher) compareEntries(entries []entry) {
	now, present := time.Now(), map[*root]bool{}
	for _, e := range entries {
		id, ok := translate.ParseID(e.ID)
		if !ok || id.Subscription() != w.id {
			continue
		}
		if w.reader.catalog.ReadWith(id).Key() == id.Key() && w.roots[id.Key()] == nil {
			w.follow(hint{id: id, listed: true})
		}
		if r := w.roots[id.Key()]; r != nil {
			if r.kind.Sampled() && r.entry != e {
				r.readUrgently(now)
			}
			r.entry, present[r] = e, true
		}
	}
	for _, r := range w.roots {
		if r.entry.ID != "" && !present[r] {
			if r.entry = (entry{}); r.kind.Sampled() {
				r.readUrgently(now)
			}
		}
	}
}

// groupsInTurn returns the next resource groups to look for rollbacks in. A run that must be complete starts with all.
func (w *watcher) groupsInTurn(groups []*translate.Object) []*translate.Object {
	if len(groups) <= groupsPerSweep || !w.options.Gradual && !w.publisher.WasListed() {
		return groups
	}
	from := w.nextGroup % len(groups)
	w.nextGroup = from + groupsPerSweep
	return slices.Concat(groups[from:], groups[:from])[:groupsPerSweep]
}

// listRollbacks finds template deployments, which are listed only group by group.
func (w *watcher) listRollbacks(ctx context.Context, groups []*translate.Object) (result listed) {
	enough := errors.New("the first page is enough")
	for _, group := range w.groupsInTurn(groups) {
		kind, path := w.reader.catalog.DeploymentsOf(group.ID)
		query := w.reader.query(kind)
		query.Set("$top", newestDeployments)
		var page []*translate.Object
		err := w.reader.client.List(ctx, path, query, func(items []json.RawMessage) error {
			for _, item := range items {
				if o, _ := w.reader.catalog.Decode(item); o != nil && strings.HasPrefix(o.ID.Key(), group.ID.Key()+"/") {
					page = append(page, o)
				}
			}
			return enough
		})
		if !errors.Is(err, enough) && !arm.NotFound(err) {
			return listed{err: err}
		}
		result.objects = append(result.objects, translate.Rollbacks(page, time.Now().Add(-eventLifetime))...)
	}
	return result
}

func (w *watcher) compareRollbacks(deployments []*translate.Object) {
	for _, o := range deployments {
		if !w.translator.Current(o) {
			w.follow(hint{id: o.ID, named: true, listed: true})
			if r := w.roots[o.ID.Key()]; r != nil {
				r.readUrgently(time.Now())
			}
		}
	}
}

// scheduleSample reads more slowly than schedule does, since the listing tells of most changes.
func (w *watcher) scheduleSample(r *root) {
	now, unsettled := time.Now(), w.translator.Unsettled(r.id)
	quiet := now.Sub(r.changedAt)
	r.keepUntil = later(r.keepUntil, r.changedAt.Add(w.pace.fastPeriod))
	switch {
	case unsettled && quiet < w.pace.fastPeriod:
		r.due = now.Add(w.pace.slow)
	case unsettled && (r.kind.Generic() || quiet < eventLifetime), w.reader.catalog.Rule(r.id) != nil, !w.translator.Alone(r.id):
		r.due = now.Add(w.pace.children)
	case now.Before(r.keepUntil):
		r.due = r.keepUntil
	default:
		w.translator.Remove(r.id)
		w.forget(r)
	}
}
