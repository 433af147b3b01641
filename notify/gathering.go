package notify

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/watcherd/watcherd/model"
)

const (
	// smallBurst is how many alerts at once may be chance. More, and still coming, may be the start of a flood.
	smallBurst = 2
	// longestGathering is in units of [Gathering.Wait].
	longestGathering = 4
)

// Gathering turns a burst of new alerts, or of other news for the whole channel, into one summary.
type Gathering struct {
	// Wait is how long such news waits for more. Zero turns gathering off.
	// A longer one delays every alert; a shorter one lets the first of a burst through alone.
	Wait time.Duration
	// Threshold is how many alerts may have a message each within Calm. Default 10.
	Threshold int
	// Calm is the pause after a summary, in which alerts gather to join it or
	// make the next. The summary's thread begins after twice this. Default 1 min.
	Calm time.Duration
}

// gatherer is a lane's storms, and what it goes by to declare another.
type gatherer struct {
	storms []*storm
	// gathered are the arrivals that need no second look before gatherUntil.
	gathered               map[string]bool
	gatherUntil, calmUntil time.Time
	// posted is when recent arrivals got a message each.
	posted []time.Time
	// replies holds the incidents that have lately had a message.
	replies map[string]replyGap
}

// replyGap makes what adds to an alert wait, longer each time, so that many additions share a reply.
type replyGap struct {
	until  time.Time
	length time.Duration
	// handled says that the message shows an acknowledgement or a silence.
	handled bool
}

func isHandled(a model.Alert) bool { return a.Acknowledgement != nil || a.Silence != nil }

// arrival is an alert with news for the whole channel.
type arrival struct {
	delivery model.Delivery
	standing
	// about are the findings that a thread's news is about.
	about []model.Finding
}

// work is what one round has found to tell outside the storms.
type work struct {
	arrivals []arrival
	// followUps disturb nobody, or could not be read.
	followUps []model.Delivery
}

// triage sorts one delivery, and returns how soon it needs another look.
func (l *lane) triage(ctx context.Context, d model.Delivery, w *work) time.Duration {
	if l.gathered[d.Subject] {
		return time.Until(l.gatherUntil)
	}
	for _, s := range l.storms {
		if _, owed := s.owed[d.Subject]; owed && l.untilUpdate(s) > 0 {
			return l.untilUpdate(s)
		}
	}
	s, member := l.stormOf(d.Subject)
	now, err := l.load(ctx, d.Subject)
	switch {
	case err != nil:
		w.followUps = append(w.followUps, d)
	case now.receipt != nil:
		// The storm comes first, since the thread's turn ends the delivery.
		if s != nil && member.Threaded && s.mirror(d, now.alert) {
			return 0
		}
		return l.triageThread(d, now, w)
	case s != nil && l.updateMember(s, d, now.alert):
	case now.wanted:
		w.arrivals = append(w.arrivals, arrival{delivery: d, standing: now})
	default:
		l.finish(d)
	}
	return idleInterval
}

// triageThread sorts the delivery of an alert that has a message of its own.
func (l *lane) triageThread(d model.Delivery, now standing, w *work) time.Duration {
	var notice Notice
	if folder, ok := l.to.Alerts.(Folder); ok {
		notice = folder.Preview(now.alert, now.receipt)
	}
	gap := l.replies[d.Subject]
	switch wait := time.Until(gap.until); {
	// Whoever pressed a button is not kept waiting for the edit.
	case notice.Adds && wait > 0 && (gap.handled || !isHandled(now.alert)):
		return wait
	case notice.Broadcast:
		w.arrivals = append(w.arrivals, arrival{d, now, notice.About})
		return idleInterval
	case notice.Adds:
		l.widenGap(now.alert)
	}
	w.followUps = append(w.followUps, d)
	return idleInterval
}

func (l *lane) widenGap(a model.Alert) {
	length := min(max(3*l.replies[a.Incident.ID].length, l.to.Gathering.Wait), 2*l.to.Gathering.Calm)
	l.replies[a.Incident.ID] = replyGap{until: time.Now().Add(length), length: length, handled: isHandled(a)}
}

// receive tells of the arrivals once they have gathered, singly or as a storm.
func (l *lane) receive(ctx context.Context, arrivals []arrival) time.Duration {
	if len(arrivals) == 0 {
		return idleInterval
	}
	g := l.to.Gathering
	l.posted = slices.DeleteFunc(l.posted, func(t time.Time) bool { return time.Since(t) > g.Calm })
	tooMany := len(arrivals)+len(l.posted) > g.Threshold
	byAge := func(a, b arrival) int { return a.delivery.Queued.Compare(b.delivery.Queued) }
	first, last := slices.MinFunc(arrivals, byAge).delivery.Queued, slices.MaxFunc(arrivals, byAge).delivery.Queued
	// A time in the future is from a clock that was set back, and holds nothing.
	if len(l.gathered) == 0 && !first.After(time.Now()) {
		patience := g.Wait
		if len(arrivals) > smallBurst && !tooMany {
			patience = min(last.Sub(first)+g.Wait, longestGathering*g.Wait)
		}
		l.gatherUntil = later(first.Add(patience), l.calmUntil)
	}
	if wait := time.Until(l.gatherUntil); wait > 0 || len(l.gathered) > 0 {
		// Those that were passed over this round come with the next.
		for _, a := range arrivals {
			l.gathered[a.delivery.Subject] = true
		}
		return wait
	}
	slices.SortStableFunc(arrivals, func(a, b arrival) int {
		return cmp.Compare(b.alert.Incident.Severity.Rank(), a.alert.Incident.Severity.Rank())
	})
	if inCalm := first.Before(l.calmUntil); len(arrivals) > 1 && (tooMany || inCalm) {
		if tooMany {
			l.calmUntil = time.Now().Add(g.Calm)
		}
		l.fold(ctx, arrivals, tooMany && inCalm)
		return 0
	}
	return l.tellSingly(ctx, arrivals)
}

// tellSingly takes arrivals with the worst first.
func (l *lane) tellSingly(ctx context.Context, arrivals []arrival) time.Duration {
	// After an outage, nothing goes ahead of a worse alert that is still waiting out its failure.
	for _, due := range slices.Backward(arrivals) {
		if l.heldFor(due.delivery.Subject) > 0 {
			continue
		}
		for _, a := range arrivals {
			if h := l.held[a.delivery.Subject]; h != nil && a.alert.Incident.Severity.Rank() > due.alert.Incident.Severity.Rank() {
				h.until = time.Time{}
			}
		}
		break
	}
	wait := idleInterval
	for _, a := range arrivals {
		wait = min(wait, l.deliverAlert(ctx, a.delivery))
		if l.held[a.delivery.Subject] == nil {
			l.posted = append(l.posted, time.Now())
			l.widenGap(a.alert)
		}
	}
	return wait
}
