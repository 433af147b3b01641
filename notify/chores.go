package notify

import (
	"context"
	"slices"
	"time"

	"github.com/watcherd/watcherd/model"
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
	// prepare returns the request to make, if any, and when to be called again.
	prepare func(ctx context.Context, now time.Time) (send func(context.Context) error, next time.Time, err error)
	// owed is a request that has yet to succeed.
	owed func(context.Context) error
	// perishable says that a request that failed is prepared afresh.
	perishable bool
}

func (l *lane) newChores() []*chore {
	var chores []*chore
	if l.to.Refresher != nil {
		chores = append(chores, &chore{name: "resend", prepare: l.prepareRefresh, perishable: true})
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
		if l.heldFor(c.name) == 0 && (c.owed != nil || !time.Now().Before(c.due)) {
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
	if c.owed == nil {
		send, next, err := c.prepare(ctx, time.Now().UTC())
		if err != nil {
			if ctx.Err() == nil && l.held[c.name] == nil {
				l.log.Error("cannot prepare a "+c.name+"; will try again", "error", err)
			}
			return false
		}
		if c.owed, c.due = send, next; send == nil {
			return true
		}
	}
	outcome := l.request(ctx, c.name, time.Now(), c.owed)
	done := outcome == Sent || outcome == BadPayload
	if done || c.perishable {
		c.owed = nil
	}
	if !done && c.perishable {
		c.due = time.Time{}
	}
	return done
}

func (l *lane) prepareRefresh(ctx context.Context, now time.Time) (func(context.Context) error, time.Time, error) {
	next := now.Add(l.to.Refresher.RefreshInterval())
	told, err := l.Store.Told(ctx, l.to.Name)
	if err != nil || len(told) == 0 {
		return nil, next, err
	}
	return func(ctx context.Context) error {
		for batch := range slices.Chunk(told, refreshBatch) {
			if err := l.to.Refresher.Refresh(ctx, batch); err != nil {
				return err
			}
		}
		return nil
	}, next, nil
}

// prepareDigest makes up once for the times that passed while watcherd was down.
func (l *lane) prepareDigest(ctx context.Context, now time.Time) (func(context.Context) error, time.Time, error) {
	job := "digest/" + l.to.Name
	last, err := l.Store.LastRun(ctx, job)
	if err != nil {
		return nil, now, err
	}
	if last.IsZero() {
		// The first digest covers the time from here.
		_, err := l.Store.ClaimRun(ctx, job, last, now)
		return nil, l.to.Digest.Next(now), err
	}
	if due := l.to.Digest.Next(last); due.IsZero() {
		return nil, now.Add(time.Hour), nil
	} else if due.After(now) {
		return nil, due, nil
	}
	digest := model.Digest{From: last}
	if digest.Open, err = l.Store.OpenAlerts(ctx, model.MaxLimit); err != nil {
		return nil, now, err
	}
	if digest.Resolved, err = l.Store.EndedAlerts(ctx, last, model.MaxLimit); err != nil {
		return nil, now, err
	}
	for _, list := range []*[]model.Alert{&digest.Open, &digest.Resolved} {
		if *list, err = l.onlyRouted(ctx, *list); err != nil {
			return nil, now, err
		}
	}
	if claimed, err := l.Store.ClaimRun(ctx, job, last, now); !claimed {
		return nil, now, err
	}
	return func(ctx context.Context) error { return l.to.Summaries.SendDigest(ctx, digest) }, l.to.Digest.Next(now), nil
}

func (l *lane) onlyRouted(ctx context.Context, alerts []model.Alert) ([]model.Alert, error) {
	var kept []model.Alert
	for _, a := range alerts {
		routed, err := l.routed(ctx, a)
		if err != nil {
			return nil, err
		}
		if len(routed) > 0 && a.Incident.MergedInto == "" {
			kept = append(kept, a)
		}
	}
	return kept, nil
}

// prepareReminder makes one message of all the criticals that have gone unanswered.
func (l *lane) prepareReminder(ctx context.Context, now time.Time) (func(context.Context) error, time.Time, error) {
	job, after := "reminder/"+l.to.Name, l.to.RemindAfter
	last, err := l.Store.LastRun(ctx, job)
	if err != nil || last.Add(after).After(now) {
		return nil, last.Add(after), err
	}
	alerts, err := l.unanswered(ctx, now.Add(-after))
	if err != nil || len(alerts) == 0 {
		return nil, now.Add(min(after, reminderCheck)), err
	}
	if claimed, err := l.Store.ClaimRun(ctx, job, last, now); !claimed {
		return nil, now, err
	}
	return func(ctx context.Context) (err error) {
		// After an outage, what was unanswered then may be over.
		if alerts, err = l.unanswered(ctx, now.Add(-after)); err != nil {
			return err
		}
		if len(alerts) == 0 {
			return errNothingToSay
		}
		return l.to.Summaries.SendReminder(ctx, alerts)
	}, now.Add(after), nil
}

// unanswered returns the criticals that were told by a moment, and are neither acknowledged nor silenced.
func (l *lane) unanswered(ctx context.Context, toldBy time.Time) ([]model.Alert, error) {
	told, err := l.Store.Told(ctx, l.to.Name)
	if err != nil {
		return nil, err
	}
	old := map[string]bool{}
	for _, t := range told {
		old[t.Incident] = !t.Since.After(toldBy)
	}
	for _, s := range l.storms {
		for _, m := range s.Members {
			if m.Open() {
				old[m.Incident] = !s.Began.After(toldBy)
			}
		}
	}
	if len(old) == 0 {
		return nil, nil
	}
	open, err := l.Store.OpenAlerts(ctx, model.MaxLimit)
	return slices.DeleteFunc(open, func(a model.Alert) bool {
		return !old[a.Incident.ID] || a.Incident.Severity != model.Critical || a.Acknowledgement != nil || a.Silence != nil
	}), err
}
