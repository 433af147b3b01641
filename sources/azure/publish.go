package azure

import (
	"context"
	"slices"
	"strings"

	"github.com/watcherd/watcherd/sources/azure/arm"
	"github.com/watcherd/watcherd/sources/azure/translate"
)

// gapSuffix makes the scope under which failures of part of a subscription are reported.
const gapSuffix = "/resources"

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
	caughtUp := len(w.awaited) == 0
	if ctx.Err() != nil || !w.publisher.Readable() && !caughtUp {
		return
	}
	if w.options.Recorder != nil {
		for _, line := range w.translator.Lines() {
			w.publisher.Object(line.Object, line.Deleted)
		}
	}
	unlisted, unread := w.failures()
	if caughtUp {
		w.publisher.ListedExcept(unlisted, unlisted)
	}
	w.setGap(unread)
	w.send(ctx)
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

// publishOutage keeps an outage's first error.
func (w *watcher) publishOutage(ctx context.Context, err error) {
	if w.publisher.Failure() == "" {
		w.publisher.Unreadable(w.options.explain(err))
		w.setGap(gap{}) // One outage is one blind spot.
		w.send(ctx)
	}
}

// setGap keeps a lasting failure of a few resources from going unnoticed. Its
// error stays the same for as long as the same types fail.
func (w *watcher) setGap(now gap) {
	switch {
	case now.err == nil:
		w.gapPublisher.Listed()
	case slices.Equal(w.gap.forbidden, now.forbidden) && slices.Equal(w.gap.failing, now.failing):
	case len(now.forbidden) > 0:
		w.gapPublisher.Unreadable("no permission to read all of " + strings.Join(now.forbidden, ", ") + "; " + w.options.explain(now.err))
	default:
		w.gapPublisher.Unreadable(w.options.explain(now.err))
	}
	w.gap = now
}

func (w *watcher) logForbidden(kind *translate.Kind, err error) {
	if !slices.Contains(w.forbidden, kind.Type) {
		w.forbidden = append(w.forbidden, kind.Type)
		w.log.Warn("no permission to read an Azure type; the rest goes on", "type", kind.Type, "error", w.options.explain(err))
	}
}

// send ignores the sink's errors. It fails only when the daemon stops, which also ends ctx.
func (w *watcher) send(ctx context.Context) {
	_ = w.publisher.Send(ctx, w.sink)
	_ = w.gapPublisher.Send(ctx, w.sink)
}
