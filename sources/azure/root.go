package azure

import (
	"cmp"
	"maps"
	"strings"
	"time"

	"github.com/watcherd/watcherd/sources/azure/arm"
	"github.com/watcherd/watcherd/sources/azure/translate"
)

// Hints stop adding to what is watched at these sizes. Listings are not limited by them.
const (
	maxRoots    = 100_000
	maxExpected = 200
)

// root is the schedule of a top-level resource. It is read together with all
// its children, so that they are judged as they were at one moment.
type root struct {
	id   translate.ID
	kind *translate.Kind

	// due is zero if the sweep alone keeps it fresh.
	due time.Time
	// urgent reads fetch the resource itself again. Routine ones fetch only its children.
	urgent            bool
	readAt, changedAt time.Time

	// expected holds what is so new that its absence proves nothing yet.
	expected map[string]expectation
	// unlisted and deleted each confirm a 404: the last listing lacked it, or its delete was logged.
	unlisted, deleted bool
	// incomplete is set from its type's first listing until its children have been read.
	incomplete bool
	// err is why the last read failed.
	err error
	// lacks are the optional child types that Azure refused to show.
	lacks []*translate.Kind

	// entry is from the listing of all resources, for one that is sampled or suspect.
	entry entry
	// keepUntil is when a sampled resource that is well is let go.
	keepUntil time.Time
}

type expectation struct {
	id    translate.ID
	until time.Time
}

func (r *root) isDue(now time.Time) bool { return !r.due.IsZero() && !r.due.After(now) }

func (r *root) readUrgently(at time.Time) {
	if r.due.IsZero() || at.Before(r.due) {
		r.due = at
	}
	r.urgent = true
}

func (r *root) expect(id translate.ID, until time.Time) {
	if r.expected == nil {
		r.expected = map[string]expectation{}
	}
	if len(r.expected) < maxExpected {
		r.expected[id.Key()] = expectation{id, until}
	}
}

func (r *root) expects(id translate.ID) bool { return time.Now().Before(r.expected[id.Key()].until) }

func (w *watcher) requestFor(r *root) readRequest {
	o := readRequest{root: r.id, held: w.translator.Below(r.id)}
	if !r.urgent && !r.kind.Sampled() {
		o.known = w.translator.Held(r.id)
	}
	for key, e := range r.expected {
		if key != r.id.Key() && r.expects(e.id) && w.translator.Held(e.id) == nil {
			o.expected = append(o.expected, e.id)
		}
	}
	return o
}

// applyResult applies what was read, and schedules the next read.
func (w *watcher) applyResult(r *root, got readResult) {
	delete(w.awaited, r)
	r.readAt, r.due, r.urgent = time.Now(), time.Time{}, false
	maps.DeleteFunc(r.expected, func(_ string, e expectation) bool { return !r.expects(e.id) })
	w.publisher.Reject(got.rejects...)

	if got.root == nil && arm.NotFound(got.err) {
		r.err = nil
		w.notFound(r)
		return
	}
	if got.err != nil {
		w.failed(r, got)
		return
	}
	r.err, r.deleted, r.lacks = nil, false, got.lacks
	changed := w.put(r, r.noted(got.root))
	for _, child := range got.children {
		changed = w.put(r, child) || changed
	}
	r.incomplete = false
	for _, id := range got.unwanted {
		w.translator.Remove(id)
		delete(r.expected, id.Key())
	}
	awaiting := false
	for _, id := range got.absent {
		if held := w.translator.Held(id); r.expects(id) && (held == nil || !held.Deleting()) {
			awaiting = true
		} else if held != nil {
			w.translator.Remove(id)
			delete(r.expected, id.Key())
			changed = true
		}
	}
	if changed || awaiting {
		r.changedAt = r.readAt
	}
	w.schedule(r, awaiting)
}

// noted adds to an object that was read in full what else is known of it.
func (r *root) noted(o *translate.Object) *translate.Object {
	var notes translate.Notes
	for _, kind := range r.lacks {
		notes.Lacks = strings.TrimSpace(notes.Lacks + " " + kind.Type)
	}
	if o.Failed() {
		notes.Changed = r.entry.Changed
	}
	return o.Noted(notes)
}

func (w *watcher) put(r *root, o *translate.Object) bool {
	if w.translator.Held(o.ID) == nil && !r.incomplete {
		r.expect(o.ID, time.Now().Add(w.pace.lag))
	}
	return w.translator.Put(o)
}

func (w *watcher) schedule(r *root, awaiting bool) {
	if r.kind.Sampled() {
		w.scheduleSample(r)
		return
	}
	now := time.Now()
	hasChildren := len(w.translator.Held(r.id).ChildKinds()) > 0
	unsettled := awaiting || w.translator.Unsettled(r.id)
	switch {
	case unsettled && now.Sub(r.changedAt) < w.pace.fastPeriod:
		r.readUrgently(now.Add(w.pace.unsettled))
	case unsettled && hasChildren:
		r.due = now.Add(min(w.pace.slow, w.pace.children))
	case hasChildren:
		r.due = now.Add(w.pace.children)
	}
}

// notFound takes a 404 for a deletion only if something else confirms it, since
// ARM also answers 404 for a resource that it has just created.
func (w *watcher) notFound(r *root) {
	held := w.translator.Held(r.id)
	if r.kind.Sampled() {
		r.unlisted, r.incomplete = r.entry.ID == "", false
	}
	switch {
	case held == nil && len(r.expected) == 0:
		w.forget(r)
	case held != nil && (held.Deleting() || r.deleted || r.unlisted && !r.expects(r.id)):
		w.translator.Remove(r.id)
		w.forget(r)
	default:
		if held != nil {
			w.translator.Put(held.Marked(translate.UnreadResource))
		}
		r.readUrgently(r.readAt.Add(w.pace.unsettled))
	}
}

// failed keeps what was known, and marks it as not to be judged.
func (w *watcher) failed(r *root, got readResult) {
	wait := w.pace.unsettled
	switch {
	case arm.Forbidden(got.err):
		wait = w.pace.children
		w.logForbidden(r.kind, got.err)
	case r.kind.Optional() && arm.Refused(got.err) && r.err != nil:
		wait = w.pace.children
	case r.err != nil:
		wait = w.pace.slow
	default:
		w.log.Warn("cannot read an Azure resource", "error", w.options.explain(got.err))
	}
	r.err = got.err
	known := cmp.Or(got.root, w.translator.Held(r.id))
	switch {
	case got.root != nil:
		w.put(r, known.Marked(translate.UnreadChildren))
	case known != nil:
		w.translator.Put(known.Marked(translate.UnreadResource))
	case r.kind.Sampled() && r.readAt.Before(r.keepUntil):
		r.incomplete = r.incomplete && !arm.Refused(got.err)
	case r.kind.Sampled(), arm.Forbidden(got.err):
		w.forget(r)
		return
	}
	r.due, r.urgent = r.readAt.Add(wait), got.root == nil || !arm.Forbidden(got.err)
}
