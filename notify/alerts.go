package notify

import (
	"context"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/watcherd/watcherd/model"
)

// maxRequests is one incident's turn. A sender that wants more waits for the others.
const maxRequests = 8

// hold keeps one incident out of the way after it failed.
type hold struct {
	until   time.Time
	backoff *backoff.ExponentialBackOff
}

// deliverAlert gives an incident its turn, and returns how soon it may need another.
func (l *lane) deliverAlert(ctx context.Context, d model.Delivery) time.Duration {
	h := l.held[d.Subject]
	if h != nil && time.Now().Before(h.until) {
		return time.Until(h.until)
	}
	if l.tell(ctx, d) {
		delete(l.held, d.Subject)
		l.finish(d)
		// It may have changed meanwhile.
		return 0
	}
	if h == nil {
		h = &hold{backoff: l.newBackoff()}
		l.held[d.Subject] = h
	}
	h.until = time.Now().Add(h.backoff.NextBackOff())
	return time.Until(h.until)
}

// tell brings a destination up to date on one incident, and reports whether
// that is done. The receipt is stored after each request, so whatever stops it
// half way, the next turn begins with the request that is still owed.
func (l *lane) tell(ctx context.Context, d model.Delivery) bool {
	// The state is read after the wait, so that it is the present one.
	if !l.ready(ctx) {
		return false
	}
	alert, receipt, err := l.load(ctx, d)
	if err != nil {
		if ctx.Err() == nil {
			l.log.Error("cannot read an incident; will try again", "incident", d.Subject, "error", err)
		}
		return false
	}
	if receipt == nil && !worthTelling(alert) {
		return true
	}
	for range maxRequests {
		if !l.ready(ctx) {
			return false
		}
		began := time.Now()
		attempt, cancel := context.WithTimeout(l.finishing, attemptTimeout)
		receipt, err = l.to.Alerts.SendAlert(attempt, alert, receipt)
		cancel()
		if receipt == nil && err == nil {
			return true
		}
		l.pause(l.to.Alerts.Pace())
		outcome := l.settle(d, began, err)
		save := func() error { return l.Store.SaveReceipt(l.finishing, l.to.Name, d.Subject, receipt) }
		if receipt != nil && !l.persist(l.finishing, save) {
			return false
		}
		if outcome != Sent {
			return outcome == BadPayload
		}
	}
	return false
}

func (l *lane) load(ctx context.Context, d model.Delivery) (model.Alert, model.Receipt, error) {
	alert, err := l.Store.Alert(ctx, d.Subject)
	if err != nil {
		return alert, nil, err
	}
	receipt, err := l.Store.Receipt(ctx, l.to.Name, d.Subject)
	return alert, receipt, err
}

// worthTelling decides on an incident that the destination has not heard of.
// One that it has heard of is always followed to its end.
func worthTelling(a model.Alert) bool {
	return a.Alerted && a.Incident.MergedInto == ""
}
