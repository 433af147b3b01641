package azure

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/watcherd/watcherd/sources/azure/translate"
)

// healthReads is how many gateways or balancers of a subscription are asked at once.
const healthReads = 4

// healthReader asks for the results of health probes. An answer can take
// minutes, so requests run beside the watcher, which alone touches the rest.
type healthReader struct {
	checks  map[*root]*healthCheck
	answers chan healthAnswer
	running sync.WaitGroup
	asking  int
	// startedAt tells what was there from what has been written since, and nextAt spaces the requests.
	startedAt, nextAt time.Time
	warned            bool
}

type healthCheck struct {
	askedAt time.Time
	asking  bool
	// followUps are the waits before it is asked again, and failing is set while some pool fails all its probes.
	followUps []time.Duration
	failing   bool
}

type healthAnswer struct {
	root    *root
	objects []*translate.Object
	err     error
}

func newHealthReader() *healthReader {
	return &healthReader{checks: map[*root]*healthCheck{}, answers: make(chan healthAnswer, healthReads), startedAt: time.Now()}
}

// readHealth applies the answers that have come, starts what is due, and returns when to be called again.
func (w *watcher) readHealth(ctx context.Context) time.Time {
	h, now := w.health, time.Now()
	next := now.Add(time.Hour)
	if !w.options.BackendHealth {
		return next
	}
	for len(h.answers) > 0 {
		w.applyHealth(<-h.answers)
	}
	// The latest write goes first, so that a start's backlog delays none.
	var first *root
	for _, r := range w.roots {
		due := w.healthDue(r)
		switch {
		case due.IsZero() || h.asking == healthReads:
		case later(due, h.nextAt).After(now):
			next = earlier(next, later(due, h.nextAt))
		case first == nil || r.changedAt.After(first.changedAt):
			first = r
		}
	}
	if first == nil {
		return next
	}
	w.askHealth(ctx, first)
	return h.nextAt
}

func earlier(a, b time.Time) time.Time {
	if a.Before(b) {
		return a
	}
	return b
}

// healthDue is zero if there is no reason to ask. Each is asked once at a start, in case it has an open finding.
func (w *watcher) healthDue(r *root) time.Time {
	check := w.health.checks[r]
	switch {
	case !r.kind.Probed() || r.changedAt.IsZero() || check != nil && check.asking:
	case check == nil:
		return r.changedAt
	case r.changedAt.After(check.askedAt), check.failing && time.Since(r.changedAt) < w.pace.fastPeriod:
		return check.askedAt.Add(w.pace.slow)
	case check.failing:
		return check.askedAt.Add(w.pace.children)
	case len(check.followUps) > 0:
		return check.askedAt.Add(check.followUps[0])
	}
	return time.Time{}
}

func (w *watcher) askHealth(ctx context.Context, r *root) {
	h := w.health
	check := cmp.Or(h.checks[r], &healthCheck{askedAt: h.startedAt.Add(w.pace.slow)})
	if r.changedAt.After(check.askedAt) {
		// Probes take a while to notice a write, and new members to come up.
		check.followUps = []time.Duration{2 * w.pace.slow, 8 * w.pace.slow}
	} else if len(check.followUps) > 0 {
		check.followUps = check.followUps[1:]
	}
	paths, _, _ := w.translator.HealthRequests(r.id)
	h.checks[r], check.askedAt, check.asking = check, time.Now(), true
	h.asking++
	h.nextAt = check.askedAt.Add(time.Duration(len(paths)) * w.pace.debounce)
	h.running.Go(func() {
		answer := healthAnswer{root: r}
		answer.objects, answer.err = w.reader.health(ctx, r.kind, paths)
		h.answers <- answer
		w.inbox.signal()
	})
}

// applyHealth replaces the earlier answers. A failure leaves none, since health that is not known is not judged.
func (w *watcher) applyHealth(answer healthAnswer) {
	h, r := w.health, answer.root
	h.asking--
	maps.DeleteFunc(h.checks, func(known *root, _ *healthCheck) bool { return w.roots[known.id.Key()] != known })
	check := h.checks[r]
	if check == nil {
		return
	}
	if answer.err != nil && !h.warned {
		h.warned = true
		w.log.Warn("cannot read backend health, so probes are not judged there", "error", w.options.explain(answer.err))
	}
	_, held, _ := w.translator.HealthRequests(r.id)
	for _, id := range held {
		if !slices.ContainsFunc(answer.objects, func(o *translate.Object) bool { return o.ID.Key() == id.Key() }) {
			w.translator.Remove(id)
		}
	}
	for _, o := range answer.objects {
		w.translator.Put(o)
	}
	_, _, failing := w.translator.HealthRequests(r.id)
	check.asking, check.failing = false, failing || check.failing && answer.err != nil
}

func (r reader) health(ctx context.Context, kind *translate.Kind, paths []string) (objects []*translate.Object, err error) {
	for _, path := range paths {
		body, err := r.client.Ask(ctx, path, r.query(kind))
		if err != nil {
			return nil, err
		}
		o, err := r.catalog.DecodeHealth(path, body)
		if err != nil {
			return nil, err
		}
		objects = append(objects, o)
	}
	return objects, nil
}
