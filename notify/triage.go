package notify

import (
	"context"
	"maps"
	"time"

	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/notify/internal/news"
)

// reason says why a delivery is sent, kept waiting or dropped. [pipeline.round] acts on it.
type reason string

const (
	// These wait.
	stillGathering     reason = "waiting for more alerts"
	stormUpdatePending reason = "waiting for its storm's update"
	replyTooSoon       reason = "waiting to share a reply"
	// These are sent without gathering.
	gatheringOff reason = "gathering is off"
	threadUpdate reason = "an edit, or a reply in its thread"
	unreadable   reason = "the incident could not be read"
	// These gather, and are then sent singly or as a storm.
	newAlert    reason = "a new alert"
	channelNews reason = "news for the whole channel"
	// These get no message of their own.
	preexisting reason = "one of many faults from before the first start"
	stormMember reason = "its storm reports it"
	notWanted   reason = "not routed here, silenced, merged or only info"
)

type decision struct {
	reason reason
	// wait goes with the reasons that wait, and the rest with those that gather.
	wait  time.Duration
	view  view
	about []model.Finding
}

// previewer is an [AlertSender] whose news of an alert that already has a
// message can be delayed, or put in a storm's summary. Neither method makes a request.
type previewer interface {
	// Preview returns the news that SendAlert would send.
	Preview(a model.Alert, last model.Receipt) news.News
	// MarkSent returns the receipt as it would be once that news was sent.
	MarkSent(a model.Alert, last model.Receipt) model.Receipt
}

// triage decides what becomes of each delivery. It also spaces out the replies in each alert's thread.
type triage struct {
	to       Destination
	reader   *reader
	gatherer *gatherer
	storms   *stormSet
	holds    holds
	// replies has an entry for each incident that had a message lately.
	replies map[string]replyGap
}

// replyGap is how long minor news waits after a message, so that several pieces share one reply.
type replyGap struct {
	until  time.Time
	length time.Duration
	// handled says that the message shows an acknowledgement or a silence.
	handled bool
}

// decide makes no request, but it does update the storm that the incident belongs to.
func (t *triage) decide(ctx context.Context, d model.Delivery) decision {
	if t.to.Gathering.Wait <= 0 {
		return decision{reason: gatheringOff}
	}
	if t.gatherer.gathered[d.Subject] {
		return decision{reason: stillGathering, wait: time.Until(t.gatherer.until)}
	}
	for _, s := range t.storms.all {
		if _, pending := s.pending[d.Subject]; pending && s.untilUpdate(t.holds) > 0 {
			return decision{reason: stormUpdatePending, wait: s.untilUpdate(t.holds)}
		}
	}
	s, member := t.storms.find(d.Subject)
	v, err := t.reader.read(ctx, d.Subject)
	switch {
	case err != nil:
		return decision{reason: unreadable}
	case v.receipt != nil && member.Threaded && s.updateThreaded(d, v.alert):
		// The storm must be stored first, because updating the thread finishes the delivery.
		return decision{reason: stormUpdatePending}
	case v.receipt != nil:
		return t.decideThread(v)
	case s != nil && s.updateMember(d, v.alert, t.storms.started):
		return decision{reason: stormMember}
	case v.wanted && s == nil && isPreexisting(v.alert):
		return decision{reason: preexisting, view: v}
	case v.wanted:
		return decision{reason: newAlert, view: v}
	}
	return decision{reason: notWanted}
}

// decideThread is for an alert that already has a message of its own.
func (t *triage) decideThread(v view) decision {
	var n news.News
	if sender, ok := t.to.Alerts.(previewer); ok {
		n = sender.Preview(v.alert, v.receipt)
	}
	gap := t.replies[v.alert.Incident.ID]
	// Someone who has just pressed a button must see the edit at once.
	justHandled := isHandled(v.alert) && !gap.handled
	switch wait := time.Until(gap.until); {
	case n.Minor() && wait > 0 && !justHandled:
		return decision{reason: replyTooSoon, wait: wait}
	case n.Broadcast:
		return decision{reason: channelNews, view: v, about: n.About}
	case n.Minor():
		t.widenGap(v.alert)
	}
	return decision{reason: threadUpdate}
}

// widenGap triples the wait before an alert's next minor reply, up to a limit.
func (t *triage) widenGap(a model.Alert) {
	length := min(max(3*t.replies[a.Incident.ID].length, t.to.Gathering.Wait), 2*t.to.Gathering.Calm)
	t.replies[a.Incident.ID] = replyGap{until: time.Now().Add(length), length: length, handled: isHandled(a)}
}

// expire forgets the gaps of threads that have gone quiet.
func (t *triage) expire() {
	maps.DeleteFunc(t.replies, func(_ string, gap replyGap) bool { return time.Since(gap.until) > 2*t.to.Gathering.Calm })
}

func isHandled(a model.Alert) bool { return a.Acknowledgement != nil || a.Silence != nil }
