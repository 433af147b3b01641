package notify

import (
	"context"
	"slices"

	"github.com/watcherd/watcherd/model"
)

// transitionWriter is the only stage for machines. It sends each transition in order.
type transitionWriter struct {
	to       Destination
	router   *router
	queue    *queue
	requests *requester
}

// deliver returns only when the transition has left the outbox, or ctx ends.
func (w *transitionWriter) deliver(ctx context.Context, d model.Delivery) {
	var routed bool
	read := w.queue.retry(ctx, func(ctx context.Context) (err error) {
		routed, err = w.everRouted(ctx, d)
		return err
	})
	if read && !routed {
		w.queue.finish(d)
		return
	}
	send := func(ctx context.Context) error { return w.to.Transitions.SendTransition(ctx, d.Transition) }
	for w.requests.ready(ctx) && w.stillQueued(ctx, d) {
		switch w.requests.do(ctx, d.Subject, send) {
		case Sent, BadPayload:
			w.queue.finish(d)
			return
		case Retry:
			w.requests.pause(w.requests.outage.NextBackOff())
		}
	}
}

// stillQueued is false if a full outbox has set the transition aside since it was read.
func (w *transitionWriter) stillQueued(ctx context.Context, d model.Delivery) bool {
	next := w.queue.page(ctx, d.Position-1, 1)
	return len(next) == 1 && next[0].Position == d.Position
}

// everRouted reports whether the finding is or once was routed here. One whose
// severity or tags change is still followed to its end.
func (w *transitionWriter) everRouted(ctx context.Context, d model.Delivery) (bool, error) {
	reaches := func(t model.Transition) bool { return w.router.reaches(w.to, t.Finding) }
	if reaches(d.Transition) {
		return true, nil
	}
	earlier, err := w.queue.store.Earlier(ctx, d.Transition.Finding.ID, d.Position)
	return slices.ContainsFunc(earlier, reaches), err
}
