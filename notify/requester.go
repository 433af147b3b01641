package notify

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/watcherd/watcherd/model"
)

const (
	transitionTimeout = 15 * time.Second
	// alertTimeout is long, because giving up on a slow answer and trying again would notify people twice.
	alertTimeout = 70 * time.Second
	// maxRetryAfter keeps one absurd header from silencing a destination.
	maxRetryAfter = time.Hour
	// maxRequests is how many requests one incident or storm may make before the others get a turn.
	maxRequests = 8
)

// errNoRequest tells [requester.do] that the sender had nothing to send.
var errNoRequest = errors.New("nothing to send")

// requester makes all of a destination's requests. It paces them, reports their
// outcomes and backs off. Its state is in memory only, so a restart tries everything at once.
type requester struct {
	to        Destination
	log       *slog.Logger
	onAttempt func(Attempt)
	// finishing lets a request go on for a while at shutdown.
	finishing context.Context
	// notBefore is when the next request may be made.
	notBefore time.Time
	// outage is the backoff for failures of the whole destination, and holds has those of single subjects.
	outage backoff.ExponentialBackOff
	holds  holds
	// lastFailure is nil while the destination works. Drain reads it too.
	lastFailure atomic.Pointer[string]
}

// ready waits until a request may be made. It reports false if ctx has ended.
func (r *requester) ready(ctx context.Context) bool { return sleep(ctx, time.Until(r.notBefore)) }

func (r *requester) pause(wait time.Duration) { r.notBefore = later(r.notBefore, time.Now().Add(wait)) }

// do makes one attempt when the pace allows. It returns [Retry] if ctx ends first.
func (r *requester) do(ctx context.Context, subject string, send func(context.Context) error) Outcome {
	if !r.ready(ctx) {
		return Retry
	}
	timeout := transitionTimeout
	if r.to.Alerts != nil {
		timeout = alertTimeout
	}
	attempt, cancel := context.WithTimeout(r.finishing, timeout)
	defer cancel()
	err := send(attempt)
	if errors.Is(err, errNoRequest) {
		return Sent
	}
	if r.to.Alerts != nil {
		r.pause(r.to.Alerts.Pace())
	}
	return r.report(subject, err)
}

// report logs an attempt, and pauses all requests if the failure is the whole destination's.
func (r *requester) report(subject string, err error) Outcome {
	outcome := OutcomeOf(err)
	r.onAttempt(Attempt{Destination: r.to.Name, Subject: subject, Outcome: outcome, Err: err})
	switch outcome {
	case Sent:
		r.outage.Reset()
		if r.lastFailure.Swap(nil) != nil {
			r.log.Info("delivering again")
		}
		return outcome
	case BadPayload:
		r.log.Error("dropped a message that can never be sent", "subject", subject, "error", err)
		return outcome
	case RetryAfter:
		failure, _ := errors.AsType[*Failure](err)
		r.pause(min(max(failure.After, r.outage.InitialInterval), maxRetryAfter))
	case NeedsOperator:
		r.pause(r.outage.NextBackOff())
	}
	// An outage is logged when it begins or changes, not on each attempt.
	text := err.Error()
	if last := r.lastFailure.Swap(&text); last == nil || *last != text {
		if outcome == NeedsOperator {
			r.log.Error("cannot deliver until this is mended; messages are kept", "error", err)
		} else {
			r.log.Warn("cannot deliver; will try again", "error", err)
		}
	}
	return outcome
}

// doAll calls send until it returns no receipt, and reports whether it got that far.
// Each receipt is saved at once, so the next turn goes on from where this one stopped.
func (r *requester) doAll(ctx context.Context, subject string,
	send func(context.Context) (model.Receipt, error), save func(model.Receipt) bool,
) bool {
	for range maxRequests {
		var receipt model.Receipt
		outcome := r.do(ctx, subject, func(ctx context.Context) (err error) {
			if receipt, err = send(ctx); receipt == nil && err == nil {
				return errNoRequest
			}
			return err
		})
		if receipt != nil && !save(receipt) {
			return false
		}
		if outcome != Sent || receipt == nil {
			return outcome.final()
		}
	}
	return false
}

// holds backs off each incident, storm or job that fails, so that the others go on.
type holds struct {
	// backoff is copied for each subject.
	backoff  backoff.ExponentialBackOff
	subjects map[string]*hold
}

type hold struct {
	until   time.Time
	backoff backoff.ExponentialBackOff
}

// failing reports whether a subject's last turn failed.
func (h holds) failing(subject string) bool { return h.subjects[subject] != nil }

// remaining is how long a subject must still wait.
func (h holds) remaining(subject string) time.Duration {
	if !h.failing(subject) {
		return 0
	}
	return max(time.Until(h.subjects[subject].until), 0)
}

// record ends a subject's hold if its turn succeeded, and else makes it longer.
func (h holds) record(subject string, succeeded bool) {
	if succeeded {
		delete(h.subjects, subject)
		return
	}
	held := cmp.Or(h.subjects[subject], &hold{backoff: h.backoff})
	held.until = time.Now().Add(held.backoff.NextBackOff())
	h.subjects[subject] = held
}

// release lets a subject try again now, and keeps its backoff.
func (h holds) release(subject string) {
	if h.failing(subject) {
		h.subjects[subject].until = time.Time{}
	}
}
