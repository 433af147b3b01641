package notify

import (
	"context"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/watcherd/watcherd/model"
)

const (
	// maxRequests is one incident's turn. A sender that wants more waits for the others.
	maxRequests = 8
	// followUpTurn is how long older messages are brought up to date before new alerts are looked for.
	followUpTurn = 5 * time.Second
)

// hold keeps one incident, storm or chore out of the way after it failed.
type hold struct {
	until   time.Time
	backoff *backoff.ExponentialBackOff
}

// heldFor is zero unless a subject must wait.
func (l *lane) heldFor(subject string) time.Duration {
	if h := l.held[subject]; h != nil {
		return max(time.Until(h.until), 0)
	}
	return 0
}

func (l *lane) settleHold(subject string, done bool) {
	if done {
		delete(l.held, subject)
		return
	}
	if l.held[subject] == nil {
		l.held[subject] = &hold{backoff: l.newBackoff()}
	}
	h := l.held[subject]
	h.until = time.Now().Add(h.backoff.NextBackOff())
}

// followUp keeps a mass recovery or a broad silence, which takes minutes at
// Slack's pace, from holding back a new alert. Each call goes on where the last stopped.
func (l *lane) followUp(ctx context.Context, deliveries []model.Delivery) time.Duration {
	wait, until := idleInterval, time.Now().Add(followUpTurn)
	for _, d := range deliveries {
		switch {
		case time.Now().After(until):
			return 0
		case d.Position <= l.followedUp:
			wait = 0
		default:
			wait, l.followedUp = min(wait, l.deliverAlert(ctx, d)), d.Position
		}
	}
	l.followedUp = 0
	return wait
}

// deliverAlert gives an incident its turn, and returns how soon it may need
// another: at once if it was told, since it may have changed meanwhile.
func (l *lane) deliverAlert(ctx context.Context, d model.Delivery) time.Duration {
	if wait := l.heldFor(d.Subject); wait > 0 {
		return wait
	}
	told := l.tell(ctx, d)
	if l.settleHold(d.Subject, told); told {
		l.finish(d)
	}
	return l.heldFor(d.Subject)
}

// tell brings a destination up to date on one incident, and reports whether
// that is done. One that it has heard of is followed to its end, whatever the
// routes and silences then say.
func (l *lane) tell(ctx context.Context, d model.Delivery) bool {
	// The state is read after the wait, so that it is the present one.
	if !l.ready(ctx) {
		return false
	}
	now, err := l.load(ctx, d.Subject)
	if err != nil {
		if ctx.Err() == nil {
			l.log.Error("cannot read an incident; will try again", "incident", d.Subject, "error", err)
		}
		return false
	}
	alert, receipt := now.alert, now.receipt
	if receipt == nil && !now.wanted {
		return true
	}
	told := l.converse(ctx, d.Subject,
		func(ctx context.Context) (model.Receipt, error) { return l.to.Alerts.SendAlert(ctx, alert, receipt) },
		func(next model.Receipt) bool {
			receipt = next
			return l.persist(l.finishing, func() error { return l.Store.SaveReceipt(l.finishing, l.to.Name, d.Subject, receipt) })
		})
	if s, m := l.stormOf(d.Subject); told && s != nil && !m.Threaded {
		l.leaveStorm(d.Subject)
		return l.saveStorm(s)
	}
	return told
}

// converse calls send until it has nothing left to say, and reports whether it
// got that far. The receipt is saved after each request, so whatever stops it
// half way, the next turn begins with the request that is still owed.
func (l *lane) converse(ctx context.Context, subject string,
	send func(context.Context) (model.Receipt, error), save func(model.Receipt) bool,
) bool {
	for range maxRequests {
		var receipt model.Receipt
		outcome := l.request(ctx, subject, func(ctx context.Context) (err error) {
			if receipt, err = send(ctx); receipt == nil && err == nil {
				return errNothingToSay
			}
			return err
		})
		if receipt != nil && !save(receipt) {
			return false
		}
		if outcome != Sent || receipt == nil {
			return outcome == Sent || outcome == BadPayload
		}
	}
	return false
}
