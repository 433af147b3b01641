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
	missing := w.missing()
	if caughtUp {
		w.publisher.ListedExcept(missing.unlisted, missing.unlisted)
		w.optional = missing.optional
	}
	w.setGap(missing.gap)
	w.send(ctx)
}

// missing is what has not been read.
type missing struct {
	// unlisted are the kinds of which not every resource has been sent. optional are those of them that alert nobody.
	unlisted, optional []string
	gap                gap
}

func (m *missing) add(optional bool, kinds ...string) {
	if m.unlisted = append(m.unlisted, kinds...); optional {
		m.optional = append(m.optional, kinds...)
	}
}

func (w *watcher) missing() (m missing) {
	incomplete := map[*translate.Kind]bool{}
	for _, r := range w.roots {
		if r.incomplete && !incomplete[r.kind] {
			incomplete[r.kind] = true
			m.add(r.kind.Optional(), r.kind.ChildNouns()...)
		}
		if r.incomplete && r.kind.Sampled() {
			m.add(true, r.kind.Nouns()...)
		}
		// These go by their types. Their nouns would also stop the judging of those that can be read.
		for _, kind := range r.lacks {
			m.add(true, kind.Type)
		}
		switch {
		case r.err == nil:
		case r.kind.Optional():
			m.add(true, r.id.Type())
		default:
			m.gap.note(r.kind, r.err)
		}
	}
	for _, l := range w.listings {
		switch {
		case l.err == nil:
			continue
		case l.kind.Sampled():
			m.add(true, l.kind.Type)
		default:
			m.add(l.kind.Optional(), l.kind.Nouns()...)
		}
		if !l.kind.Optional() || !arm.Refused(l.err) {
			m.gap.note(l.kind, l.err)
		}
	}
	slices.Sort(m.unlisted)
	slices.Sort(m.optional)
	m.unlisted, m.optional = slices.Compact(m.unlisted), slices.Compact(m.optional)
	return m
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
	if o, news := w.publisher.Next(); news {
		if o.Synced {
			o.Optional = w.optional
		}
		_ = w.sink.Observe(ctx, o)
	}
	_ = w.gapPublisher.Send(ctx, w.sink)
}
