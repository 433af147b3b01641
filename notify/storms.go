package notify

import (
	"cmp"
	"context"
	"crypto/rand"
	"slices"
	"strings"
	"time"

	"github.com/watcherd/watcherd/model"
)

const (
	// stormMemory is how long an ended storm is kept at hand, to know a late delivery for a repeat.
	stormMemory = 24 * time.Hour
	// longestFlood is how long one summary takes in new members, in units of [Gathering.Calm].
	longestFlood = 15
	// updateGap is the time between two updates of a storm, for each of its members. A storm
	// is stored and drawn whole, so updating it for each change would cost the square of its size.
	updateGap = time.Millisecond
)

// storm is a stored storm, with what the lane still owes it.
type storm struct {
	model.Storm
	// index finds a member by its incident.
	index   map[string]int
	unsaved bool
	// shown says that the summary is up to date.
	shown bool
	// owed are the deliveries that wait for the next update, by incident.
	owed                  map[string]model.Delivery
	nextUpdate, nextReply time.Time
	// named says that the thread is up to date. Otherwise unnamed holds the places of the members that it is naming.
	named   bool
	unnamed []int
	// called holds the mentions that those replies have made.
	called map[string]bool
}

func (l *lane) loadStorms(ctx context.Context) {
	var stored []model.Storm
	l.persist(ctx, func() (err error) {
		stored, err = l.Store.Storms(ctx, l.to.Name)
		return err
	})
	for _, s := range stored {
		l.follow(s)
	}
}

// follow makes a storm the home of its members.
func (l *lane) follow(stored model.Storm) *storm {
	s := &storm{
		Storm: stored, index: map[string]int{}, owed: map[string]model.Delivery{},
		shown: !stored.Ended.IsZero(), nextReply: stored.Began.Add(2 * l.to.Gathering.Calm),
	}
	for i, m := range s.Members {
		if !m.Left {
			l.leaveStorm(m.Incident)
			s.index[m.Incident] = i
		}
	}
	l.storms = append(l.storms, s)
	return s
}

func (g *gatherer) stormOf(incident string) (*storm, model.StormMember) {
	for _, s := range g.storms {
		if i, ok := s.index[incident]; ok {
			return s, s.Members[i]
		}
	}
	return nil, model.StormMember{}
}

func (g *gatherer) leaveStorm(incident string) {
	if s, m := g.stormOf(incident); s != nil {
		m.Left = true
		s.set(m)
		delete(s.owed, incident)
	}
}

func (s *storm) set(m model.StormMember) {
	if i := s.index[m.Incident]; s.Members[i] != m {
		s.Members[i], s.unsaved, s.shown, s.named = m, true, false, false
	}
	if m.Left {
		delete(s.index, m.Incident)
	}
}

// fold tells of arrivals, the worst first, in a summary. Those of a flood that goes on join the latest one, unless they are worse.
func (l *lane) fold(ctx context.Context, arrivals []arrival, goesOn bool) {
	stored := model.Storm{ID: "storm-" + strings.ToLower(rand.Text()[:12]), Began: time.Now().UTC(), Demo: arrivals[0].alert.Root.Demo}
	var joined *storm
	if n := len(l.storms); goesOn && n > 0 && l.takesIn(l.storms[n-1], arrivals[0].alert.Incident.Severity) {
		joined = l.storms[n-1]
		stored, stored.Members = joined.Storm, slices.Clone(joined.Members)
	}
	for _, a := range arrivals {
		m := l.newMember(a)
		if m.Late = joined != nil && joined.Receipt != nil; joined != nil {
			if i, again := joined.index[m.Incident]; again {
				stored.Members[i] = m
				continue
			}
		}
		stored.Members = append(stored.Members, m)
	}
	slices.SortStableFunc(stored.Members, func(a, b model.StormMember) int {
		return cmp.Or(b.Severity.Rank()-a.Severity.Rank(), cmp.Compare(a.Summary, b.Summary))
	})
	// It is stored before any member leaves an older storm, so a crash leaves none without one.
	if !l.persist(ctx, func() error { return l.Store.SaveStorm(ctx, l.to.Name, stored) }) {
		return
	}
	l.storms = slices.DeleteFunc(l.storms, func(s *storm) bool { return s == joined })
	s := l.follow(stored)
	for _, a := range arrivals {
		s.owed[a.delivery.Subject] = a.delivery
		delete(l.held, a.delivery.Subject)
		if folder, ok := l.to.Alerts.(Folder); ok && a.receipt != nil {
			receipt := folder.Fold(a.alert, a.receipt)
			l.persist(l.finishing, func() error { return l.Store.SaveReceipt(l.finishing, l.to.Name, a.delivery.Subject, receipt) })
		}
	}
}

func (l *lane) takesIn(s *storm, severity model.Severity) bool {
	return time.Since(s.Began) < longestFlood*l.to.Gathering.Calm &&
		slices.ContainsFunc(s.Members, func(m model.StormMember) bool { return m.Open() && !m.Silenced && m.Severity.Rank() >= severity.Rank() })
}

// tendStorms brings each summary and its thread up to date, and returns how soon to do so again.
func (l *lane) tendStorms(ctx context.Context) time.Duration {
	wait := idleInterval
	for _, s := range l.storms {
		wait = min(wait, l.updateStorm(ctx, s))
		if l.heldFor(s.ID) == 0 {
			wait = min(wait, l.replyToStorm(ctx, s))
		}
	}
	l.storms = slices.DeleteFunc(l.storms, func(s *storm) bool { return !s.Ended.IsZero() && time.Since(s.Ended) > stormMemory })
	return wait
}

func (l *lane) untilUpdate(s *storm) time.Duration {
	return max(time.Until(s.nextUpdate), l.heldFor(s.ID))
}

// updateStorm stores and shows a storm that has changed, if it is time, and returns how soon to call again.
func (l *lane) updateStorm(ctx context.Context, s *storm) time.Duration {
	if s.shown && !s.unsaved && len(s.owed) == 0 {
		return idleInterval
	}
	if wait := l.untilUpdate(s); wait > 0 || !l.saveStorm(s) {
		return wait
	}
	if !s.shown {
		s.shown = l.showStorm(ctx, s)
		if l.settleHold(s.ID, s.shown); !s.shown {
			return l.heldFor(s.ID)
		}
	}
	for incident, d := range s.owed {
		// A message of its own has yet to be edited. One that has left is looked at again, since it may have one.
		if i, ok := s.index[incident]; ok && !s.Members[i].Threaded {
			l.finish(d)
		}
	}
	clear(s.owed)
	s.nextUpdate = time.Now().Add(time.Duration(len(s.Members)) * updateGap)
	// They may have changed meanwhile.
	return 0
}

func (l *lane) saveStorm(s *storm) bool {
	if s.unsaved {
		s.unsaved = !l.persist(l.finishing, func() error { return l.Store.SaveStorm(l.finishing, l.to.Name, s.Storm) })
	}
	return !s.unsaved
}

func (l *lane) showStorm(ctx context.Context, s *storm) bool {
	return l.converse(ctx, s.ID,
		func(ctx context.Context) (model.Receipt, error) { return l.to.Summaries.ShowStorm(ctx, s.Storm) },
		func(receipt model.Receipt) bool {
			s.Receipt, s.unsaved = receipt, true
			return l.saveStorm(s)
		})
}
