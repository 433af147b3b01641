package notify

import (
	"context"
	"errors"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/watcherd/watcherd/model"
)

const (
	pageSize       = 100
	attemptTimeout = 15 * time.Second
	// idleInterval is how soon a lane finds a delivery that nobody woke it for.
	idleInterval = 10 * time.Second
	// maxRetryAfter keeps one absurd header from silencing a destination.
	maxRetryAfter = time.Hour
)

// lane serves one destination. Its schedule is in memory only, so a restart
// tries everything at once.
type lane struct {
	Options
	to   Destination
	log  *slog.Logger
	wake chan struct{}
	// finishing outlives the context of Run by shutdownGrace.
	finishing context.Context

	// notBefore is when the next request may be made.
	notBefore time.Time
	// outage spaces the attempts while the whole destination fails.
	outage *backoff.ExponentialBackOff
	// held are the incidents that wait out a failure of their own.
	held map[string]*hold
	// lastFailure is nil while the destination works. Drain reads it too.
	lastFailure atomic.Pointer[string]
}

func newLane(o Options, to Destination) *lane {
	l := &lane{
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
	for ctx.Err() == nil {
		wait := l.round(ctx)
		select {
		case <-l.wake:
		case <-time.After(wait):
		case <-ctx.Done():
		}
	}
}

// round goes once through the outbox, and returns how soon to do so again.
func (l *lane) round(ctx context.Context) time.Duration {
	wait, after := idleInterval, int64(0)
	for {
		var page []model.Delivery
		read := l.persist(ctx, func() (err error) {
			page, err = l.Store.Deliveries(ctx, l.to.outbox(), after, pageSize)
			return err
		})
		if !read {
			return 0
		}
		for _, d := range page {
			if ctx.Err() != nil {
				return 0
			}
			after = d.Position
			if l.to.Alerts == nil {
				l.deliverTransition(ctx, d)
			} else {
				wait = min(wait, l.deliverAlert(ctx, d))
			}
		}
		if len(page) < pageSize {
			return wait
		}
	}
}

// deliverTransition returns only when the transition is done with, or ctx ends.
func (l *lane) deliverTransition(ctx context.Context, d model.Delivery) {
	for l.ready(ctx) {
		began := time.Now()
		attempt, cancel := context.WithTimeout(l.finishing, attemptTimeout)
		err := l.to.Transitions.SendTransition(attempt, d.Transition)
		cancel()
		switch l.settle(d, began, err) {
		case Sent, BadPayload:
			l.finish(d)
			return
		case Retry:
			l.pause(l.outage.NextBackOff())
		}
	}
}

// ready waits until a request may be made, and reports whether to make it.
func (l *lane) ready(ctx context.Context) bool { return sleep(ctx, time.Until(l.notBefore)) }

func (l *lane) pause(wait time.Duration) {
	if until := time.Now().Add(wait); until.After(l.notBefore) {
		l.notBefore = until
	}
}

// settle reports an attempt, and pauses the lane if the failure is the whole destination's.
func (l *lane) settle(d model.Delivery, began time.Time, err error) Outcome {
	outcome := OutcomeOf(err)
	l.OnAttempt(Attempt{Destination: l.to.Name, Outcome: outcome, Err: err, Queued: d.Queued, Took: time.Since(began)})
	switch outcome {
	case Sent:
		l.outage.Reset()
		if l.lastFailure.Swap(nil) != nil {
			l.log.Info("delivering again")
		}
		return outcome
	case BadPayload:
		l.log.Error("dropped a message that can never be sent", "subject", d.Subject, "error", err)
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
