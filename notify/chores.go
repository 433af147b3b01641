package notify

import (
	"context"
	"slices"
	"time"
)

const (
	// reminderCheck is how late a reminder may be.
	reminderCheck = 30 * time.Second
	refreshBatch  = 100
)

// chore is something that a lane does by the clock. It runs between
// deliveries, so that it never crosses one.
type chore struct {
	name string
	due  time.Time
	// prepare is called for each attempt, so what is sent after an outage is the present state.
	prepare func(ctx context.Context, now time.Time) (errand, error)
}

// errand is what a chore has to do now.
type errand struct {
	// send is nil if there is nothing to say.
	send func(context.Context) error
	// record, if set, stores that it is done. Until then a restart finds it still due.
	record func(context.Context) error
	next   time.Time
}

func (l *lane) newChores() []*chore {
	var chores []*chore
	if l.to.Refresher != nil {
		chores = append(chores, &chore{name: "resend", prepare: l.prepareRefresh})
	}
	if l.to.Digest != nil {
		chores = append(chores, &chore{name: "digest", prepare: l.prepareDigest})
	}
	if l.to.RemindAfter > 0 {
		chores = append(chores, &chore{name: "reminder", prepare: l.prepareReminder})
	}
	return chores
}

// doChores returns how soon one is due again.
func (l *lane) doChores(ctx context.Context) time.Duration {
	wait := idleInterval
	for _, c := range l.chores {
		if l.heldFor(c.name) == 0 && !time.Now().Before(c.due) {
			l.settleHold(c.name, l.doChore(ctx, c))
		}
		if l.held[c.name] != nil {
			wait = min(wait, l.heldFor(c.name))
		} else {
			wait = min(wait, time.Until(c.due))
		}
	}
	return wait
}

func (l *lane) doChore(ctx context.Context, c *chore) bool {
	if !l.ready(ctx) {
		return false
	}
	e, err := c.prepare(ctx, time.Now().UTC())
	if err != nil {
		if ctx.Err() == nil && l.held[c.name] == nil {
			l.log.Error("cannot prepare a "+c.name+"; will try again", "error", err)
		}
		return false
	}
	if e.send != nil {
		if outcome := l.request(ctx, c.name, e.send); outcome != Sent && outcome != BadPayload {
			return false
		}
	}
	c.due = e.next
	return e.record == nil || l.persist(l.finishing, func() error { return e.record(l.finishing) })
}

func (l *lane) recordRun(job string, now time.Time) func(context.Context) error {
	return func(ctx context.Context) error { return l.Store.SaveRun(ctx, job, now) }
}

func (l *lane) prepareRefresh(ctx context.Context, now time.Time) (errand, error) {
	e := errand{next: now.Add(l.to.Refresher.RefreshInterval())}
	told, err := l.Store.Told(ctx, l.to.Name)
	if err != nil || len(told) == 0 {
		return e, err
	}
	e.send = func(ctx context.Context) error {
		var refused error
		for batch := range slices.Chunk(told, refreshBatch) {
			// A batch that is refused for good must not let the later ones expire.
			if err := l.to.Refresher.Refresh(ctx, batch); OutcomeOf(err) == BadPayload {
				refused = err
			} else if err != nil {
				return err
			}
		}
		return refused
	}
	return e, nil
}

// prepareDigest makes up once for the times that passed while watcherd was down.
func (l *lane) prepareDigest(ctx context.Context, now time.Time) (errand, error) {
	job := "digest/" + l.to.Name
	last, err := l.Store.LastRun(ctx, job)
	if err != nil {
		return errand{}, err
	}
	e := errand{record: l.recordRun(job, now), next: l.to.Digest.Next(now)}
	if last.IsZero() {
		// The first digest covers the time from here.
		return e, nil
	}
	if due := l.to.Digest.Next(last); due.IsZero() {
		return errand{next: now.Add(time.Hour)}, nil
	} else if due.After(now) {
		return errand{next: due}, nil
	}
	digest, err := l.digestSince(ctx, last)
	e.send = func(ctx context.Context) error { return l.to.Summaries.SendDigest(ctx, digest) }
	return e, err
}

// prepareReminder makes one message of all the criticals that have gone unanswered.
func (l *lane) prepareReminder(ctx context.Context, now time.Time) (errand, error) {
	job, after := "reminder/"+l.to.Name, l.to.RemindAfter
	last, err := l.Store.LastRun(ctx, job)
	if err != nil || last.Add(after).After(now) {
		return errand{next: last.Add(after)}, err
	}
	alerts, err := l.unanswered(ctx, now.Add(-after))
	if err != nil || len(alerts) == 0 {
		return errand{next: now.Add(min(after, reminderCheck))}, err
	}
	send := func(ctx context.Context) error { return l.to.Summaries.SendReminder(ctx, alerts) }
	return errand{send: send, record: l.recordRun(job, now), next: now.Add(after)}, nil
}
