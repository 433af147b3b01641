package azure

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/sources/azure/arm"
	"github.com/watcherd/watcherd/sources/azure/translate"
)

// listing is the state of one top-level type.
type listing struct {
	kind *translate.Kind
	// done is set once the type has been listed, and err is why the last try failed.
	done bool
	err  error
}

type listed struct {
	objects []*translate.Object
	rejects []model.Reject
	err     error
}

func (w *watcher) sweep(ctx context.Context) {
	results, err := w.listAll(ctx)
	if ctx.Err() != nil {
		return
	}
	if err != nil {
		w.down, w.retryAt = true, time.Now().Add(w.pace.unsettled)
		w.publishOutage(ctx, err)
		return
	}
	recovered := w.down
	w.down = false
	for i, l := range w.listings {
		result := results[i]
		switch {
		case result.err == nil:
			recovered = recovered || l.err != nil
			w.publisher.Reject(result.rejects...)
			w.compare(l, result.objects)
		case arm.Forbidden(result.err):
			w.logForbidden(l.kind, result.err)
		case l.err == nil:
			w.log.Warn("cannot list an Azure type", "type", l.kind.Type, "error", w.options.explain(result.err))
		}
		l.err = result.err
	}
	now := time.Now()
	for _, r := range w.roots {
		if recovered && r.isDue(now) {
			w.awaited[r] = true
		}
	}
}

// listAll fails only if the subscription as a whole cannot be judged. What the
// other types inherit from goes first, which also keeps an outage cheap.
func (w *watcher) listAll(ctx context.Context) ([]listed, error) {
	results := make([]listed, len(w.listings))
	var busy sync.WaitGroup
	for i, l := range w.listings {
		if !l.kind.Inherited() {
			busy.Go(func() { results[i] = w.list(ctx, l.kind) })
		} else if results[i] = w.list(ctx, l.kind); results[i].err != nil && !arm.Forbidden(results[i].err) {
			busy.Wait()
			return nil, results[i].err
		}
	}
	busy.Wait()
	if !slices.ContainsFunc(results, func(r listed) bool { return r.err == nil }) {
		return nil, results[0].err
	}
	return results, nil
}

func (w *watcher) list(ctx context.Context, kind *translate.Kind) listed {
	objects, rejects, err := w.reader.list(ctx, kind, kind.ListPath(w.id), translate.Scope(w.id))
	if arm.Unregistered(err) {
		return listed{}
	}
	return listed{objects, rejects, err}
}

// compare takes a type's first listing as it is. A later one may lag behind a
// GET, so it only says what to read.
func (w *watcher) compare(l *listing, objects []*translate.Object) {
	now := time.Now()
	present := map[*root]bool{}
	for _, o := range objects {
		r := w.root(o.ID)
		present[r] = true
		switch {
		case !l.done && w.translator.Held(o.ID) == nil:
			w.addListed(r, o)
		case !w.translator.Current(o):
			r.readUrgently(now)
		}
	}
	for _, r := range w.roots {
		if r.kind.Type != l.kind.Type {
			continue
		}
		if r.unlisted = !present[r]; r.unlisted {
			r.readUrgently(now)
		}
	}
	l.done = true
}

func (w *watcher) addListed(r *root, o *translate.Object) {
	r.changedAt = time.Now()
	if len(o.ChildKinds()) == 0 {
		w.translator.Put(o)
		w.schedule(r, false)
		return
	}
	w.translator.Put(o.Marked(translate.UnreadChildren))
	r.incomplete, r.due = true, r.changedAt
}
