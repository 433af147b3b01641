package notify

import (
	"context"
	"log/slog"
	"slices"
	"time"

	"github.com/watcherd/watcherd/model"
)

// followUpTurn is how long a round may spend on older messages before it goes on to new alerts.
const followUpTurn = 5 * time.Second

// alertWriter sends each alert's own message, and keeps it up to date.
type alertWriter struct {
	sender   AlertSender
	reader   *reader
	storms   *stormSet
	queue    *queue
	requests *requester
	log      *slog.Logger
	// followedUp is the position at which followUp ran out of time, or zero.
	followedUp int64
}

// followUp delivers for one turn, and goes on from there the next time. A mass recovery
// or a broad silence takes minutes at Slack's pace, and must not delay a new alert.
func (w *alertWriter) followUp(ctx context.Context, deliveries []model.Delivery) time.Duration {
	wait, until := idleInterval, time.Now().Add(followUpTurn)
	for _, d := range deliveries {
		switch {
		case time.Now().After(until):
			return 0
		case d.Position <= w.followedUp:
			wait = 0
		default:
			wait, w.followedUp = min(wait, w.deliver(ctx, d)), d.Position
		}
	}
	w.followedUp = 0
	return wait
}

// deliver gives an incident its turn. After a success it asks for another round
// at once, since the incident may have changed meanwhile.
func (w *alertWriter) deliver(ctx context.Context, d model.Delivery) time.Duration {
	holds := w.requests.holds
	if holds.remaining(d.Subject) == 0 {
		sent := w.send(ctx, d.Subject)
		if holds.record(d.Subject, sent); sent {
			w.queue.finish(d)
		}
	}
	return holds.remaining(d.Subject)
}

// send reports whether the destination is now up to date on an incident. Once an
// incident has a message it is followed to its end, whatever the routes and silences say.
func (w *alertWriter) send(ctx context.Context, incident string) bool {
	// Wait first and read afterwards, so that the present state is sent.
	if !w.requests.ready(ctx) {
		return false
	}
	v, err := w.reader.read(ctx, incident)
	if err != nil {
		if ctx.Err() == nil {
			w.log.Error("cannot read an incident; will try again", "incident", incident, "error", err)
		}
		return false
	}
	if v.receipt == nil && !v.wanted {
		return true
	}
	sent := w.requests.doAll(ctx, incident,
		func(ctx context.Context) (model.Receipt, error) { return w.sender.SendAlert(ctx, v.alert, v.receipt) },
		func(next model.Receipt) bool {
			v.receipt = next
			return w.queue.saveReceipt(incident, next)
		})
	if s, m := w.storms.find(incident); sent && s != nil && !m.Threaded {
		s.remove(m)
		return w.queue.saveStorm(s)
	}
	return sent
}

// releaseWorse ends the backoff of every alert that is worse than one about to be
// sent, so that the worst goes first after an outage. The list has the worst first.
func (w *alertWriter) releaseWorse(all []announcement) {
	for _, due := range slices.Backward(all) {
		if w.requests.holds.remaining(due.delivery.Subject) > 0 {
			continue
		}
		for _, a := range all {
			if a.rank() > due.rank() {
				w.requests.holds.release(a.delivery.Subject)
			}
		}
		return
	}
}

// markSummarized records that a storm carries these alerts' news, so that their own threads do not repeat it.
func (w *alertWriter) markSummarized(all []announcement) {
	for _, a := range all {
		w.requests.holds.record(a.delivery.Subject, true)
		if sender, ok := w.sender.(previewer); ok && a.receipt != nil {
			w.queue.saveReceipt(a.delivery.Subject, sender.MarkSent(a.alert, a.receipt))
		}
	}
}
