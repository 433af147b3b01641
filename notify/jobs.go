package notify

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"time"
)

const (
	// reminderCheck is how late a reminder may be.
	reminderCheck = 30 * time.Second
	refreshBatch  = 100
)

// errNotSent is a job's failure that the requester or the queue has already logged.
var errNotSent = errors.New("not sent")

// scheduler sends what goes by the clock: resends, digests and reminders. It
// runs between deliveries, so it never overlaps one.
type scheduler struct {
	to       Destination
	lists    lister
	queue    *queue
	requests *requester
	log      *slog.Logger
	// due is when to run each job again.
	due map[string]time.Time
}

// job returns when to run it next. It reads the store on each attempt, so it sends the present state after an outage.
type job func(ctx context.Context, name string, now time.Time) (next time.Time, err error)

func (s *scheduler) runDue(ctx context.Context) time.Duration {
	wait := idleInterval
	if s.to.Refresher != nil {
		wait = min(wait, s.run(ctx, "resend", s.resend))
	}
	if s.to.Digest != nil {
		wait = min(wait, s.run(ctx, "digest", s.digest))
	}
	if s.to.RemindAfter > 0 {
		wait = min(wait, s.run(ctx, "reminder", s.remind))
	}
	return wait
}

func (s *scheduler) run(ctx context.Context, name string, do job) time.Duration {
	holds := s.requests.holds
	if holds.remaining(name) == 0 && !time.Now().Before(s.due[name]) && s.requests.ready(ctx) {
		next, err := do(ctx, name, time.Now().UTC())
		if err == nil {
			s.due[name] = next
		} else if !errors.Is(err, errNotSent) && ctx.Err() == nil && !holds.failing(name) {
			s.log.Error("cannot prepare a "+name+"; will try again", "error", err)
		}
		holds.record(name, err == nil)
	}
	if holds.failing(name) {
		return holds.remaining(name)
	}
	return time.Until(s.due[name])
}

// complete makes a job's request, if it has one, and stores the time under key. Until then a restart would run the job again.
func (s *scheduler) complete(ctx context.Context, name, key string, now time.Time, send func(context.Context) error) error {
	if send != nil && !s.requests.do(ctx, name, send).final() {
		return errNotSent
	}
	if !s.queue.retry(s.queue.finishing, func(ctx context.Context) error { return s.queue.store.SaveRun(ctx, key, now) }) {
		return errNotSent
	}
	return nil
}

func (s *scheduler) resend(ctx context.Context, name string, now time.Time) (time.Time, error) {
	next := now.Add(s.to.Refresher.RefreshInterval())
	open, err := s.queue.store.Told(ctx, s.to.Name)
	if err != nil || len(open) == 0 {
		return next, err
	}
	outcome := s.requests.do(ctx, name, func(ctx context.Context) error {
		var refused error
		for batch := range slices.Chunk(open, refreshBatch) {
			// Go on past a batch that can never be sent, or the alerts in later ones would expire.
			if err := s.to.Refresher.Refresh(ctx, batch); OutcomeOf(err) == BadPayload {
				refused = err
			} else if err != nil {
				return err
			}
		}
		return refused
	})
	if !outcome.final() {
		return next, errNotSent
	}
	return next, nil
}

// digest sends one digest, however many were missed while watcherd was down.
func (s *scheduler) digest(ctx context.Context, name string, now time.Time) (time.Time, error) {
	key, next := name+"/"+s.to.Name, s.to.Digest.Next(now)
	last, err := s.queue.store.LastRun(ctx, key)
	if err != nil {
		return next, err
	}
	if last.IsZero() {
		// The first digest will cover the time from now.
		return next, s.complete(ctx, name, key, now, nil)
	}
	if due := s.to.Digest.Next(last); due.IsZero() {
		return now.Add(time.Hour), nil
	} else if due.After(now) {
		return due, nil
	}
	digest, err := s.lists.digestSince(ctx, last)
	if err != nil {
		return next, err
	}
	return next, s.complete(ctx, name, key, now, func(ctx context.Context) error { return s.to.Summaries.SendDigest(ctx, digest) })
}

// remind sends one message that lists all the unanswered criticals.
func (s *scheduler) remind(ctx context.Context, name string, now time.Time) (time.Time, error) {
	key, after := name+"/"+s.to.Name, s.to.RemindAfter
	last, err := s.queue.store.LastRun(ctx, key)
	if err != nil || last.Add(after).After(now) {
		return last.Add(after), err
	}
	alerts, err := s.lists.unanswered(ctx, now.Add(-after))
	if err != nil || len(alerts) == 0 {
		return now.Add(min(after, reminderCheck)), err
	}
	return now.Add(after), s.complete(ctx, name, key, now, func(ctx context.Context) error { return s.to.Summaries.SendReminder(ctx, alerts) })
}
