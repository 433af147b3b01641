package azure

import (
	"context"
	"slices"
	"strings"

	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/sources/azure/arm"
	"github.com/watcherd/watcherd/sources/azure/translate"
)

const (
	// gapSuffix makes the scope under which failures of part of a subscription are reported.
	gapSuffix = "/resources"
	// maxRememberedRejects bounds the memory that keeps a reject from being told at each sweep.
	maxRememberedRejects = 1000
)

// told is what the sink and the log have heard, so that nothing is said twice.
type told struct {
	// listed is set for good by the first listing; synced lasts until an outage.
	listed, synced, unreadable bool
	unlisted                   []string
	// gap is nil until the scope of partial failures has been reported either way.
	gap       *gap
	forbidden []string
	rejects   map[model.Reject]bool
}

// gap is the part of a subscription that cannot be read.
type gap struct {
	// forbidden and failing are the types that a role, or anything else, keeps from being read in full.
	forbidden, failing []string
	// err is one of the errors, and not a refusal if there is another.
	err error
}

func (g *gap) note(kind *translate.Kind, err error) {
	if err == nil {
		return
	}
	types := &g.failing
	if arm.Forbidden(err) {
		types = &g.forbidden
	}
	if at, found := slices.BinarySearch(*types, kind.Type); !found {
		*types = slices.Insert(*types, at, kind.Type)
	}
	if g.err == nil || !arm.Forbidden(err) {
		g.err = err
	}
}

// publish hands on what has changed. Until the subscription has caught up after
// a start or an outage, the translator holds it all back.
func (w *watcher) publish(ctx context.Context) {
	caughtUp := len(w.owed) == 0
	if ctx.Err() != nil || !w.told.synced && !caughtUp {
		return
	}
	if w.options.Recorder != nil {
		w.recordChanges()
	}
	o := w.translator.Flush()
	o.Rejects = w.newRejects()
	unlisted, unread := w.failures()
	if !w.told.synced || caughtUp && !slices.Equal(unlisted, w.told.unlisted) {
		o.Synced, o.Unlisted = true, unlisted
		w.told.listed, w.told.synced, w.told.unreadable, w.told.unlisted = true, true, false, unlisted
	}
	if o.Synced || len(o.Resources)+len(o.Gone)+len(o.Rejects) > 0 {
		w.observe(ctx, o)
	}
	w.tellGap(ctx, unread)
}

func (w *watcher) recordChanges() {
	lines := w.translator.Lines()
	switch {
	case !w.told.listed:
		lines = append(lines, model.Line{Synced: true})
	case !w.told.synced:
		lines = append(lines, model.Line{Readable: true})
	}
	for _, line := range lines {
		w.options.record(resourceLines, w.id, line)
	}
}

// failures returns the kinds of which not every resource has been sent, and why.
func (w *watcher) failures() (unlisted []string, unread gap) {
	incomplete := map[*translate.Kind]bool{}
	for _, r := range w.roots {
		if r.incomplete && !incomplete[r.kind] {
			incomplete[r.kind] = true
			unlisted = append(unlisted, r.kind.ChildNouns()...)
		}
		unread.note(r.kind, r.err)
	}
	for _, l := range w.listings {
		if l.err != nil {
			unlisted = append(unlisted, l.kind.Nouns()...)
		}
		unread.note(l.kind, l.err)
	}
	slices.Sort(unlisted)
	return slices.Compact(unlisted), unread
}

func (w *watcher) newRejects() []model.Reject {
	if len(w.told.rejects) > maxRememberedRejects {
		clear(w.told.rejects)
	}
	var fresh []model.Reject
	for _, reject := range w.rejects {
		if !w.told.rejects[reject] {
			w.told.rejects[reject] = true
			fresh = append(fresh, reject)
		}
	}
	w.rejects = nil
	return fresh
}

func (w *watcher) tellUnreadable(ctx context.Context, err error) {
	if w.told.unreadable {
		return
	}
	w.told.synced, w.told.unreadable = false, true
	text := w.options.explain(err)
	w.options.record(resourceLines, w.id, model.Line{Error: text})
	w.observe(ctx, model.Observation{Scope: translate.Scope(w.id), Unreadable: text})
	w.tellGap(ctx, gap{}) // One outage is one blind spot.
}

// tellGap keeps a lasting failure of a few resources from going unnoticed.
func (w *watcher) tellGap(ctx context.Context, now gap) {
	before := w.told.gap
	if before != nil && slices.Equal(before.forbidden, now.forbidden) && slices.Equal(before.failing, now.failing) {
		return
	}
	o := model.Observation{Scope: translate.Scope(w.id) + gapSuffix, Synced: now.err == nil}
	if now.err != nil {
		o.Unreadable = w.options.explain(now.err)
	}
	if len(now.forbidden) > 0 {
		o.Unreadable = "no permission to read all of " + strings.Join(now.forbidden, ", ") + "; " + o.Unreadable
	}
	if now.err != nil || before != nil && before.err != nil {
		w.options.record(resourceLines, w.id+gapSuffix, model.Line{Synced: o.Synced, Error: o.Unreadable})
	}
	w.told.gap = &now
	w.observe(ctx, o)
}

func (w *watcher) tellForbidden(kind *translate.Kind, err error) {
	if !slices.Contains(w.told.forbidden, kind.Type) {
		w.told.forbidden = append(w.told.forbidden, kind.Type)
		w.log.Warn("no permission to read an Azure type; the rest goes on", "type", kind.Type, "error", w.options.explain(err))
	}
}

func (w *watcher) observe(ctx context.Context, o model.Observation) {
	_ = w.sink.Observe(ctx, o) // It fails only when the daemon stops, which also ends ctx.
}
