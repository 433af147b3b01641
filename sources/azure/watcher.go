package azure

import (
	"context"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/sources/azure/translate"
	"github.com/watcherd/watcherd/sources/internal/publish"
)

// How many resources are read at once. Each class has its own share, so a
// backlog of one never starves the other.
const (
	urgentReads  = 8
	routineReads = 4
)

// watcher reads one subscription. Only its own goroutine touches it.
type watcher struct {
	subscription
	options    Options
	pace       pace
	sink       model.Sink
	log        *slog.Logger
	translator *translate.Translator
	// publisher speaks for the subscription, and gapPublisher for the part of it that cannot be read.
	publisher, gapPublisher *publish.Publisher

	health   *healthReader
	listings []*listing
	roots    map[string]*root
	// awaited are the roots to read before what was unreadable is called readable again.
	awaited map[*root]bool
	// down is set from a failed sweep to the next good one, and retryAt is when to try.
	down    bool
	retryAt time.Time
	// gap and optional are the last that were published.
	gap      gap
	optional []string
	// forbidden holds the types whose refusal has been logged.
	forbidden []string
	// nextGroup is the next resource group to list deployments in.
	nextGroup int
	// stateReadAt is when the subscription was last found not to be disabled, and allListedAt when all in it was listed.
	stateReadAt, allListedAt time.Time
	// graph is nil if Resource Graph is not asked.
	graph *graph
	// turns has an entry for each subscription that is sweeping.
	turns chan struct{}
}

// pace holds the waits that scale with the unsettled interval, and their defaults.
type pace struct {
	// debounce (1 s) lets a burst of records arrive, and gap (5 s) spaces the reads that they cause.
	debounce, gap time.Duration
	// unsettled (15 s) lasts for fastPeriod (30 min) after the last change, and then becomes slow (1 min).
	unsettled, fastPeriod, slow time.Duration
	// lag (2 min) is how long something new may be missing from a read.
	lag time.Duration
	// children (5 min) is between routine reads.
	children time.Duration
}

func newWatcher(s *Source, sub subscription, sink model.Sink) *watcher {
	u := s.options.UnsettledInterval
	w := &watcher{
		subscription: sub,
		options:      s.options,
		pace:         pace{debounce: u / 15, gap: u / 3, unsettled: u, fastPeriod: 120 * u, slow: 4 * u, lag: 8 * u, children: s.options.ChildrenInterval},
		sink:         sink,
		log:          s.options.Logger.With("subscription", sub.id),
		translator:   s.catalog.NewTranslator(sub.id, translate.Options{Clusters: s.options.Clusters, Portal: s.portal, Rules: s.options.Rules}),
		roots:        map[string]*root{},
		awaited:      map[*root]bool{},
		health:       newHealthReader(),
		down:         true,
		graph:        s.graph,
		turns:        s.turns,
	}
	scope, recorder := translate.Scope(sub.id), s.options.Recorder
	w.publisher = publish.New(publish.Options{Scope: scope, Translator: w.translator, Recorder: recorder, Source: resourceLines, Name: sub.id})
	w.gapPublisher = publish.New(publish.Options{Scope: scope + gapSuffix, Recorder: recorder, Source: resourceLines, Name: sub.id + gapSuffix})
	for _, kind := range s.kinds {
		w.listings = append(w.listings, &listing{kind: kind})
	}
	return w
}

func (w *watcher) run(ctx context.Context) {
	defer w.health.running.Wait()
	for ctx.Err() == nil {
		asked, hints := w.inbox.take()
		for _, h := range hints {
			w.follow(h)
		}
		endTurn := func() {}
		if asked || w.down && !time.Now().Before(w.retryAt) {
			endTurn = w.takeTurn(ctx)
			w.sweep(ctx)
		}
		next := w.retryAt
		if !w.down {
			w.readDue(ctx)
			next = earlier(w.readHealth(ctx), w.nextDue())
			w.publish(ctx)
		}
		endTurn()
		select {
		case <-ctx.Done():
		case <-w.inbox.wake:
		case <-time.After(time.Until(next)):
		}
	}
}

// follow schedules the read that a hint asks for.
func (w *watcher) follow(h hint) {
	now := time.Now()
	id := w.reader.catalog.ReadWith(h.id)
	if len(w.roots) > maxRoots && w.roots[id.Key()] == nil {
		return
	}
	r := w.root(id)
	if r.keepUntil = later(r.keepUntil, now.Add(w.pace.fastPeriod)); h.named {
		r.keepUntil = now.Add(eventLifetime)
		// What is named before the first listing may have a finding, which its absence would end.
		r.incomplete = r.incomplete || r.kind.Sampled() && !w.publisher.WasListed()
	}
	switch {
	case h.listed:
		return
	case h.deleted:
		delete(r.expected, h.id.Key())
		r.deleted = r.deleted || h.id.Key() == r.id.Key()
	case h.written && w.translator.Held(h.id) == nil:
		r.expect(h.id, now.Add(w.pace.lag))
	}
	if w.publisher.WasListed() {
		now = now.Add(w.pace.debounce)
	}
	r.readUrgently(later(now, r.readAt.Add(w.pace.gap)))
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}

func (w *watcher) root(id translate.ID) *root {
	r := w.roots[id.Key()]
	if r == nil {
		r = &root{id: id, kind: w.reader.catalog.AnyKind(id)}
		w.inbox.setFollowed(id.Key(), r.kind.Sampled())
		w.roots[id.Key()] = r
	}
	return r
}

func (w *watcher) forget(r *root) {
	delete(w.roots, r.id.Key())
	delete(w.awaited, r)
	w.inbox.setFollowed(r.id.Key(), false)
}

func (w *watcher) nextDue() time.Time {
	next := time.Now().Add(time.Hour)
	for _, r := range w.roots {
		if !r.due.IsZero() && r.due.Before(next) {
			next = r.due
		}
	}
	return next
}

// readDue reads one batch, so that sweeps and hints never wait for long.
func (w *watcher) readDue(ctx context.Context) {
	now := time.Now()
	var urgent, routine []*root
	for _, r := range w.roots {
		switch {
		case !r.isDue(now):
		case r.urgent:
			urgent = append(urgent, r)
		default:
			routine = append(routine, r)
		}
	}
	first := func(roots []*root, n int) []*root {
		slices.SortFunc(roots, func(a, b *root) int { return a.due.Compare(b.due) })
		return roots[:min(len(roots), n)]
	}
	urgent = first(urgent, urgentReads)
	batch := slices.Concat(urgent, first(routine, urgentReads+routineReads-len(urgent)))

	results := make([]readResult, len(batch))
	var busy sync.WaitGroup
	for i, r := range batch {
		request := w.requestFor(r)
		busy.Go(func() { results[i] = w.reader.read(ctx, request) })
	}
	busy.Wait()
	if ctx.Err() != nil {
		return
	}
	for i, r := range batch {
		w.applyResult(r, results[i])
	}
}
