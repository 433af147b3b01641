package notify

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"maps"
	"sync/atomic"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/watcherd/watcherd/model"
)

const (
	pageSize       = 100
	attemptTimeout = 15 * time.Second
	// alertTimeout lets a sender wait out a slow answer, where another attempt would notify people twice.
	alertTimeout = 70 * time.Second
	// restPerRow is the pause after a round, for each row that it read. It keeps
	// a long outbox or a large incident from being read again for each change.
	restPerRow = 200 * time.Microsecond
	// freeRows need no pause.
	freeRows = 100
	// idleInterval is how soon a lane finds a delivery that nobody woke it for.
	idleInterval = 10 * time.Second
	// maxRetryAfter keeps one absurd header from silencing a destination.
	maxRetryAfter = time.Hour
)

// errNothingToSay is what a call returns to [lane.request] if it made no request after all.
var errNothingToSay = errors.New("nothing to say")

// lane serves one destination. Its schedule is in memory only, so a restart
// tries everything at once.
type lane struct {
	Options
	gatherer
	to     Destination
	router *router
	chores []*chore
	log    *slog.Logger
	wake   chan struct{}
	// finishing outlives the context of Run by shutdownGrace.
	finishing context.Context

	// notBefore is when the next request may be made.
	notBefore time.Time
	// outage spaces the attempts while the whole destination fails.
	outage *backoff.ExponentialBackOff
	// held are the incidents that wait out a failure of their own.
	held map[string]*hold
	// followedUp is the position that [lane.followUp] has reached, if it was cut short.
	followedUp int64
	// rowsRead counts this round's deliveries and findings.
	rowsRead int
	// started is when this run began.
	started time.Time
	// lastFailure is nil while the destination works. Drain reads it too.
	lastFailure atomic.Pointer[string]
}

func newLane(o Options, to Destination, router *router) *lane {
	to.Gathering.Threshold, to.Gathering.Calm = cmp.Or(to.Gathering.Threshold, 10), cmp.Or(to.Gathering.Calm, time.Minute)
	l := &lane{
		router:  router,
		Options: o,
		to:      to,
		log:     o.Logger.With("destination", to.Name),
		wake:    make(chan struct{}, 1),
		held:    map[string]*hold{},
	}
	l.outage = l.newBackoff()
	return l
}

func (l *lane) newBackoff() *backoff.ExponentialBackOff {
	b := &backoff.ExponentialBackOff{InitialInterval: l.MinBackoff, MaxInterval: l.MaxBackoff, Multiplier: 2, RandomizationFactor: 0.2}
	b.Reset()
	return b
}

func (l *lane) run(ctx context.Context) {
	// Another process may have delivered since the last run, so only the store is trusted.
	l.gatherer = gatherer{gathered: map[string]bool{}, replies: map[string]replyGap{}}
	l.chores, l.started = l.newChores(), time.Now()
	if l.to.Summaries != nil {
		l.loadStorms(ctx)
	}
	for ctx.Err() == nil {
		l.rowsRead = 0
		wait := l.round(ctx)
		rest := min(time.Duration(max(l.rowsRead-freeRows, 0))*restPerRow, idleInterval)
		sleep(ctx, rest)
		idle(ctx, l.wake, wait-rest)
	}
	for _, s := range l.storms {
		l.saveStorm(s)
	}
}

// round goes once through the outbox, and returns how soon to do so again.
func (l *lane) round(ctx context.Context) time.Duration {
	// Arrivals are judged as they are when a message can be sent.
	if !l.ready(ctx) {
		return 0
	}
	if !time.Now().Before(l.gatherUntil) {
		clear(l.gathered)
	}
	maps.DeleteFunc(l.replies, func(_ string, gap replyGap) bool { return time.Since(gap.until) > 2*l.to.Gathering.Calm })
	var found work
	wait := idleInterval
	for after, more := int64(0), true; more; {
		var page []model.Delivery
		read := l.persist(ctx, func() (err error) {
			page, err = l.Store.Deliveries(ctx, l.to.outbox(), after, pageSize)
			return err
		})
		if !read {
			return 0
		}
		for _, d := range page {
			switch after = d.Position; {
			case ctx.Err() != nil:
				return 0
			case l.to.Alerts == nil:
				l.deliverTransition(ctx, d)
			case l.to.Gathering.Wait > 0:
				wait = min(wait, l.triage(ctx, d, &found))
			default:
				wait = min(wait, l.deliverAlert(ctx, d))
			}
		}
		if more = len(page) == pageSize; l.to.Alerts != nil {
			l.rowsRead += len(page)
		}
	}
	return min(wait, l.followUp(ctx, found.followUps), l.receive(ctx, found.arrivals), l.tendStorms(ctx), l.doChores(ctx))
}

// request makes one attempt when the lane's pace allows. It is [Retry] if ctx ends first.
func (l *lane) request(ctx context.Context, subject string, send func(context.Context) error) Outcome {
	if !l.ready(ctx) {
		return Retry
	}
	timeout := attemptTimeout
	if l.to.Alerts != nil {
		timeout = alertTimeout
	}
	attempt, cancel := context.WithTimeout(l.finishing, timeout)
	defer cancel()
	err := send(attempt)
	if errors.Is(err, errNothingToSay) {
		return Sent
	}
	if l.to.Alerts != nil {
		l.pause(l.to.Alerts.Pace())
	}
	return l.settle(subject, err)
}

// ready waits until a request may be made, and reports whether to make it.
func (l *lane) ready(ctx context.Context) bool { return sleep(ctx, time.Until(l.notBefore)) }

func (l *lane) pause(wait time.Duration) {
	if until := time.Now().Add(wait); until.After(l.notBefore) {
		l.notBefore = until
	}
}

// settle reports an attempt, and pauses the lane if the failure is the whole destination's.
func (l *lane) settle(subject string, err error) Outcome {
	outcome := OutcomeOf(err)
	l.OnAttempt(Attempt{Destination: l.to.Name, Subject: subject, Outcome: outcome, Err: err})
	switch outcome {
	case Sent:
		l.outage.Reset()
		if l.lastFailure.Swap(nil) != nil {
			l.log.Info("delivering again")
		}
		return outcome
	case BadPayload:
		l.log.Error("dropped a message that can never be sent", "subject", subject, "error", err)
		return outcome
	case RetryAfter:
		failure, _ := errors.AsType[*Failure](err)
		l.pause(min(max(failure.After, l.MinBackoff), maxRetryAfter))
	case NeedsOperator:
		l.pause(l.outage.NextBackOff())
	}
	// An outage is logged when it begins or changes, not on each attempt.
	text := err.Error()
	if last := l.lastFailure.Swap(&text); last == nil || *last != text {
		if outcome == NeedsOperator {
			l.log.Error("cannot deliver until this is mended; messages are kept", "error", err)
		} else {
			l.log.Warn("cannot deliver; will try again", "error", err)
		}
	}
	return outcome
}

func (l *lane) finish(d model.Delivery) {
	l.persist(l.finishing, func() error { return l.Store.Delivered(l.finishing, d) })
}

// persist repeats a call to the store until it works, and reports false if ctx
// ended first. Going on without it would lose or repeat a message.
func (l *lane) persist(ctx context.Context, call func() error) bool {
	retry := l.newBackoff()
	for first := true; ; first = false {
		err := call()
		if err == nil {
			return true
		}
		if first && ctx.Err() == nil {
			l.log.Error("the store failed; deliveries wait for it", "error", err)
		}
		if !sleep(ctx, retry.NextBackOff()) {
			return false
		}
	}
}
