package notify

import (
	"context"
	"slices"
	"time"

	"github.com/watcherd/watcherd/model"
)

const (
	// stormMemory is how long an ended storm stays in memory, so that a late delivery is not taken for a new alert.
	stormMemory = 24 * time.Hour
	// updateGap is the time between two updates of a storm, for each of its members. A storm
	// is stored and rendered whole, so updating it for each change would cost the square of its size.
	updateGap = time.Millisecond
	// longestPage is the most members that a sender is offered for one reply.
	longestPage = 200
)

// stormWriter keeps each storm's summary and its thread up to date.
type stormWriter struct {
	sender   Summarizer
	storms   *stormSet
	queue    *queue
	requests *requester
}

func (w *stormWriter) updateAll(ctx context.Context) time.Duration {
	wait := idleInterval
	for _, s := range w.storms.all {
		wait = min(wait, w.updateSummary(ctx, s))
		if w.requests.holds.remaining(s.ID) == 0 {
			wait = min(wait, w.updateThread(ctx, s))
		}
	}
	w.storms.all = slices.DeleteFunc(w.storms.all, func(s *storm) bool { return !s.Ended.IsZero() && time.Since(s.Ended) > stormMemory })
	return wait
}

// updateSummary stores and shows a storm that has changed, and finishes the deliveries that waited for that.
func (w *stormWriter) updateSummary(ctx context.Context, s *storm) time.Duration {
	if s.shown && !s.unsaved && len(s.pending) == 0 {
		return idleInterval
	}
	if wait := s.untilUpdate(w.requests.holds); wait > 0 || !w.queue.saveStorm(s) {
		return wait
	}
	if !s.shown {
		s.shown = w.requests.doAll(ctx, s.ID,
			func(ctx context.Context) (model.Receipt, error) { return w.sender.ShowStorm(ctx, s.Storm) },
			func(receipt model.Receipt) bool {
				s.Receipt, s.unsaved = receipt, true
				return w.queue.saveStorm(s)
			})
		if w.requests.holds.record(s.ID, s.shown); !s.shown {
			return w.requests.holds.remaining(s.ID)
		}
	}
	for incident, d := range s.pending {
		// A member that is threaded or has left may have its own message to edit, so its delivery stays.
		if i, ok := s.index[incident]; ok && !s.Members[i].Threaded {
			w.queue.finish(d)
		}
	}
	clear(s.pending)
	s.nextUpdate = time.Now().Add(time.Duration(len(s.Members)) * updateGap)
	// The members may have changed meanwhile.
	return 0
}

// updateThread sends one reply, which lists members that are new, have news or have resolved.
func (w *stormWriter) updateThread(ctx context.Context, s *storm) time.Duration {
	if len(s.toList) == 0 {
		if s.scanned {
			return idleInterval
		}
		// A scan costs as much as an update, so it is done no more often.
		if !s.shown {
			return s.untilUpdate(w.requests.holds)
		}
		if wait := time.Until(s.nextReply); wait > 0 {
			return wait
		}
		s.scan()
		w.endIfOver(s)
	}
	page := s.nextPage()
	if len(page) == 0 {
		return 0
	}
	var listed int
	var receipt model.Receipt
	outcome := w.requests.do(ctx, s.ID, func(ctx context.Context) (err error) {
		listed, receipt, err = w.sender.TellStorm(ctx, s.Storm, page)
		return err
	})
	if receipt != nil {
		s.Receipt, s.unsaved, s.shown, s.nextUpdate = receipt, true, false, time.Time{}
	}
	if outcome == BadPayload {
		listed = len(page)
	}
	for i, m := range page[:listed] {
		member := &s.Members[s.toList[i]]
		member.Told, member.Late, s.unsaved = m.State, false, true
		s.mentioned[m.Mentions] = true
	}
	if s.toList = s.toList[listed:]; len(s.toList) == 0 {
		s.nextReply, s.nextUpdate = time.Now().Add(w.storms.calm), time.Time{}
		w.endIfOver(s)
	}
	if w.requests.holds.record(s.ID, listed > 0); listed == 0 {
		w.queue.saveStorm(s)
	}
	w.updateSummary(ctx, s)
	return w.requests.holds.remaining(s.ID)
}

func (w *stormWriter) endIfOver(s *storm) {
	if s.Ended.IsZero() && !slices.ContainsFunc(s.Members, func(m model.StormMember) bool { return m.Open() || needsListing(m) }) {
		s.Ended, s.unsaved = time.Now().UTC(), true
		w.queue.saveStorm(s)
	}
}

func needsListing(m model.StormMember) bool { return !m.Left && m.Told != m.State }

// scan finds the members that the thread must list: the open ones first, and of those the worst.
func (s *storm) scan() {
	s.scanned, s.mentioned = true, map[string]bool{}
	for i, m := range s.Members {
		if needsListing(m) {
			s.toList = append(s.toList, i)
		}
	}
	slices.SortStableFunc(s.toList, func(i, j int) int { return trueFirst(s.Members[i].Open(), s.Members[j].Open()) })
}

// nextPage returns the next members to list. It keeps only the mentions that
// neither the summary nor an earlier page has made.
func (s *storm) nextPage() (page []model.StormMember) {
	for len(page) < min(len(s.toList), longestPage) {
		m := s.Members[s.toList[len(page)]]
		if !needsListing(m) {
			s.toList = slices.Delete(s.toList, len(page), len(page)+1)
			continue
		}
		if !m.Late || !m.Open() || s.mentioned[m.Mentions] {
			m.Mentions = ""
		}
		page = append(page, m)
	}
	return page
}
