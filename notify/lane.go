package notify

import (
	"context"
	"log/slog"
	"time"

	"github.com/watcherd/watcherd/model"
)

const (
	// idleInterval is how often a lane looks at the outbox when nothing wakes it.
	idleInterval = 10 * time.Second
	// A lane rests after each round, by restPerRow for each row that it read beyond
	// freeRows. Otherwise every change would make it read a long outbox or a large incident again.
	restPerRow = 200 * time.Microsecond
	freeRows   = 100
)

// lane serves one destination, in its own goroutine.
type lane struct {
	to       Destination
	store    Store
	router   *router
	requests *requester
	log      *slog.Logger
	wake     chan struct{}
}

// run delivers until ctx ends. Requests in flight, and the writes that record them, go on until finishing ends.
func (l *lane) run(ctx, finishing context.Context) {
	l.requests.finishing = finishing
	q := &queue{store: l.store, to: l.to.outbox(), log: l.log, backoff: l.requests.holds.backoff, finishing: finishing}
	if l.to.Rollouts != nil {
		for l.requests.ready(ctx) {
			if !l.sendRollouts(ctx, q) {
				waitFor(ctx, l.wake, idleInterval)
			}
		}
		return
	}
	if l.to.Alerts == nil {
		w := &transitionWriter{to: l.to, router: l.router, queue: q, requests: l.requests}
		for l.requests.ready(ctx) {
			for d := range q.all(ctx) {
				w.deliver(ctx, d)
			}
			waitFor(ctx, l.wake, idleInterval)
		}
		return
	}
	// The stages start from the store each time, since another replica may have delivered since the last run.
	p := l.newPipeline(q)
	if l.to.Summaries != nil {
		p.storms.load(ctx)
	}
	for l.requests.ready(ctx) {
		p.reader.rowsRead = 0
		wait := p.round(ctx)
		rest := min(time.Duration(max(p.reader.rowsRead-freeRows, 0))*restPerRow, idleInterval)
		sleep(ctx, rest)
		waitFor(ctx, l.wake, wait-rest)
	}
	for _, s := range p.storms.all {
		q.saveStorm(s)
	}
}

// pipeline is the stages between the outbox and a destination for people.
// A stage's method that returns a duration says how soon it needs another round.
type pipeline struct {
	log       *slog.Logger
	queue     *queue
	holds     holds
	reader    *reader
	triage    *triage
	gatherer  *gatherer
	storms    *stormSet
	alerts    *alertWriter
	summaries *stormWriter
	jobs      *scheduler
}

func (l *lane) newPipeline(q *queue) *pipeline {
	p := &pipeline{log: l.log, queue: q, holds: l.requests.holds}
	p.storms = &stormSet{queue: q, calm: l.to.Gathering.Calm, started: time.Now()}
	p.reader = &reader{to: l.to, store: l.store, router: l.router, storms: p.storms}
	p.gatherer = &gatherer{Gathering: l.to.Gathering, gathered: map[string]bool{}}
	p.alerts = &alertWriter{sender: l.to.Alerts, reader: p.reader, storms: p.storms, queue: q, requests: l.requests, log: l.log}
	p.summaries = &stormWriter{sender: l.to.Summaries, storms: p.storms, queue: q, requests: l.requests}
	p.triage = &triage{to: l.to, reader: p.reader, gatherer: p.gatherer, storms: p.storms, holds: p.holds, replies: map[string]replyGap{}}
	p.jobs = &scheduler{to: l.to, lists: lister{p.reader}, queue: q, requests: l.requests, log: l.log, due: map[string]time.Time{}}
	return p
}

// round goes once through the outbox. This is all that can happen to a delivery for people.
func (p *pipeline) round(ctx context.Context) time.Duration {
	p.gatherer.expire()
	p.triage.expire()
	var followUps []model.Delivery
	var announcements, old []announcement
	wait := idleInterval
	for d := range p.queue.all(ctx) {
		p.reader.rowsRead++
		decided := p.triage.decide(ctx, d)
		switch decided.reason {
		case stillGathering, stormUpdatePending, replyTooSoon:
			wait = min(wait, decided.wait)
			continue
		case gatheringOff:
			wait = min(wait, p.alerts.deliver(ctx, d))
		case threadUpdate, unreadable:
			followUps = append(followUps, d)
		case newAlert, channelNews:
			announcements = append(announcements, announcement{d, decided.view, decided.about})
		case preexisting:
			old = append(old, announcement{delivery: d, view: decided.view})
		case stormMember:
			// The storm's next update, below, finishes the delivery.
		case notWanted:
			p.queue.finish(d)
		}
		p.log.Debug("sorted a delivery", "incident", d.Subject, "reason", decided.reason)
	}
	if ctx.Err() != nil {
		return 0
	}
	wait = min(wait, p.alerts.followUp(ctx, followUps))
	wait = min(wait, p.announce(ctx, announcements))
	wait = min(wait, p.summarizePreexisting(ctx, old))
	wait = min(wait, p.summaries.updateAll(ctx))
	return min(wait, p.jobs.runDue(ctx))
}

// announce sends news for the whole channel once it has gathered: a message each, or one summary.
func (p *pipeline) announce(ctx context.Context, announcements []announcement) time.Duration {
	how, wait := p.gatherer.decide(announcements)
	switch how {
	case sendSingly:
		p.alerts.releaseWorse(announcements)
		for _, a := range announcements {
			wait = min(wait, p.alerts.deliver(ctx, a.delivery))
			if !p.holds.failing(a.delivery.Subject) {
				p.gatherer.posted = append(p.gatherer.posted, time.Now())
				p.triage.widenGap(a.alert)
			}
		}
	case startStorm, extendStorm:
		if p.storms.add(ctx, announcements, how == extendStorm) {
			p.alerts.markSummarized(announcements)
		}
	}
	return wait
}
