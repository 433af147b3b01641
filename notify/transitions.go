package notify

import (
	"context"
	"slices"

	"github.com/watcherd/watcherd/model"
)

// deliverTransition returns only when the transition is done with, or ctx ends.
func (l *lane) deliverTransition(ctx context.Context, d model.Delivery) {
	var routed bool
	read := l.persist(ctx, func() (err error) {
		routed, err = l.follows(ctx, d)
		return err
	})
	if read && !routed {
		l.finish(d)
		return
	}
	send := func(ctx context.Context) error { return l.to.Transitions.SendTransition(ctx, d.Transition) }
	for l.ready(ctx) && l.stillWaits(ctx, d) {
		switch l.request(ctx, d.Subject, send) {
		case Sent, BadPayload:
			l.finish(d)
			return
		case Retry:
			l.pause(l.outage.NextBackOff())
		}
	}
}

// stillWaits is false for a transition that a full outbox has set aside since the lane read it.
func (l *lane) stillWaits(ctx context.Context, d model.Delivery) bool {
	var next []model.Delivery
	read := l.persist(ctx, func() (err error) {
		next, err = l.Store.Deliveries(ctx, d.Destination, d.Position-1, 1)
		return err
	})
	return read && len(next) == 1 && next[0].Position == d.Position
}

// follows reports whether a finding is or ever was routed here, so that one
// which changes its severity or tags is still followed to its end.
func (l *lane) follows(ctx context.Context, d model.Delivery) (bool, error) {
	reaches := func(t model.Transition) bool { return l.router.reaches(l.to, t.Finding) }
	if reaches(d.Transition) {
		return true, nil
	}
	earlier, err := l.Store.Earlier(ctx, d.Transition.Finding.ID, d.Position)
	return slices.ContainsFunc(earlier, reaches), err
}
