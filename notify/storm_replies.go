package notify

import (
	"context"
	"slices"
	"time"

	"github.com/watcherd/watcherd/model"
)

// longestPage is the most members that a sender is offered for one reply.
const longestPage = 200

// replyToStorm names, a page at a time, each member that is new, has news or has resolved.
func (l *lane) replyToStorm(ctx context.Context, s *storm) time.Duration {
	if len(s.unnamed) == 0 {
		if s.named {
			return idleInterval
		}
		// Finding them costs as much as an update, so it follows one.
		if !s.shown {
			return l.untilUpdate(s)
		}
		if wait := time.Until(s.nextReply); wait > 0 {
			return wait
		}
		l.findUnnamed(s)
	}
	page := s.nextPage()
	if len(page) == 0 {
		return 0
	}
	var told int
	var receipt model.Receipt
	outcome := l.request(ctx, s.ID, func(ctx context.Context) (err error) {
		told, receipt, err = l.to.Summaries.TellStorm(ctx, s.Storm, page)
		return err
	})
	if receipt != nil {
		s.Receipt, s.unsaved, s.shown, s.nextUpdate = receipt, true, false, time.Time{}
	}
	if outcome == BadPayload {
		told = len(page)
	}
	for i, m := range page[:told] {
		named := &s.Members[s.unnamed[i]]
		named.Told, named.Late, s.unsaved = m.State, false, true
		s.called[m.Mentions] = true
	}
	if s.unnamed = s.unnamed[told:]; len(s.unnamed) == 0 {
		s.nextReply, s.nextUpdate = time.Now().Add(l.to.Gathering.Calm), time.Time{}
		l.endIfOver(s)
	}
	if l.settleHold(s.ID, told > 0); told == 0 {
		l.saveStorm(s)
	}
	l.updateStorm(ctx, s)
	return l.heldFor(s.ID)
}

func needsNaming(m model.StormMember) bool { return !m.Left && m.Told != m.State }

func (l *lane) findUnnamed(s *storm) {
	s.named, s.called = true, map[string]bool{}
	for i, m := range s.Members {
		if needsNaming(m) {
			s.unnamed = append(s.unnamed, i)
		}
	}
	// Bad news goes first, and of that the worst.
	slices.SortStableFunc(s.unnamed, func(i, j int) int { return trueFirst(s.Members[i].Open(), s.Members[j].Open()) })
	l.endIfOver(s)
}

func (l *lane) endIfOver(s *storm) {
	if s.Ended.IsZero() && !slices.ContainsFunc(s.Members, func(m model.StormMember) bool { return m.Open() || needsNaming(m) }) {
		s.Ended, s.unsaved = time.Now().UTC(), true
		l.saveStorm(s)
	}
}

// nextPage returns the first of the unnamed members. Whoever the summary's
// post did not call is mentioned once, and not on each page.
func (s *storm) nextPage() (page []model.StormMember) {
	for len(page) < min(len(s.unnamed), longestPage) {
		m := s.Members[s.unnamed[len(page)]]
		if !needsNaming(m) {
			s.unnamed = slices.Delete(s.unnamed, len(page), len(page)+1)
			continue
		}
		if !m.Late || !m.Open() || s.called[m.Mentions] {
			m.Mentions = ""
		}
		page = append(page, m)
	}
	return page
}
