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
	// longestLine bounds a member's summary, since a storm is stored whole.
	longestLine = 200
	// stormMemory is how long an ended storm is kept at hand, to know a late delivery for a repeat.
	stormMemory = 24 * time.Hour
)

// Gathering turns a burst of new alerts into one summary.
type Gathering struct {
	// Wait is how long a new alert waits for others. Zero turns gathering off.
	// A longer one delays every alert; a shorter one lets the first of a burst through alone.
	Wait time.Duration
	// Threshold is how many new alerts may have a message each within Calm. Default 10.
	Threshold int
	// Calm is the pause after a summary, in which new alerts gather for the
	// next. The summary's thread begins after twice this. Default 1 min.
	Calm time.Duration
}

// storm is a stored storm, with what the lane still owes it.
type storm struct {
	model.Storm
	// index finds a member by its incident.
	index   map[string]int
	unsaved bool
	// shown says that the summary is up to date.
	shown bool
	// owed are this round's deliveries, which are done once it is.
	owed      []model.Delivery
	nextReply time.Time
}

// weather is a lane's storms, and what it goes by to declare another.
type weather struct {
	storms []*storm
	// gathered are the new alerts that need no second look before gatherUntil.
	gathered               map[string]bool
	gatherUntil, calmUntil time.Time
	// posted is when recent alerts got a message each.
	posted []time.Time
}

// arrival is an alert that people have yet to hear of.
type arrival struct {
	delivery model.Delivery
	alert    model.Alert
}

// tray is what one round has found to tell outside the storms.
type tray struct {
	arrivals []arrival
	// followUps have a message already, or could not be read.
	followUps []model.Delivery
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
	s := &storm{Storm: stored, index: map[string]int{}, shown: !stored.Ended.IsZero(), nextReply: stored.Began.Add(2 * l.to.Gathering.Calm)}
	for i, m := range s.Members {
		if !m.Left {
			l.leaveStorm(m.Incident)
			s.index[m.Incident] = i
		}
	}
	l.storms = append(l.storms, s)
	return s
}

func (w *weather) stormOf(incident string) (*storm, model.StormMember) {
	for _, s := range w.storms {
		if i, ok := s.index[incident]; ok {
			return s, s.Members[i]
		}
	}
	return nil, model.StormMember{}
}

func (w *weather) leaveStorm(incident string) {
	if s, m := w.stormOf(incident); s != nil {
		m.Left = true
		s.set(m)
	}
}

func (s *storm) set(m model.StormMember) {
	if i := s.index[m.Incident]; s.Members[i] != m {
		s.Members[i], s.unsaved, s.shown = m, true, false
	}
	if m.Left {
		delete(s.index, m.Incident)
	}
}

func memberOf(a model.Alert) model.StormMember {
	m := model.StormMember{
		Incident: a.Incident.ID, Root: a.Root.ID, Summary: model.Clip(a.Root.Summary, longestLine), Severity: a.Incident.Severity,
		State: model.Firing, Left: a.Incident.MergedInto != "", Acknowledged: a.Acknowledgement != nil, Silenced: a.Silence != nil,
	}
	if !a.Incident.ResolvedAt.IsZero() {
		m.State = model.Resolved
	}
	return m
}

// outgrew reports whether a member has bad news, which an edit would not bring to anyone's notice.
func outgrew(was, now model.StormMember) bool {
	return now.Open() && now.Severity != model.Info &&
		(was.State == model.Resolved || now.Severity.Rank() > was.Severity.Rank() || was.Silenced && !now.Silenced && !now.Acknowledged)
}

// triage sorts one delivery: to its storm, or into the tray.
func (l *lane) triage(ctx context.Context, d model.Delivery, t *tray) time.Duration {
	s, was := l.stormOf(d.Subject)
	if l.gathered[d.Subject] {
		return time.Until(l.gatherUntil)
	}
	if s != nil && l.heldFor(s.ID) > 0 {
		return l.heldFor(s.ID)
	}
	alert, receipt, err := l.load(ctx, d)
	if err != nil || receipt != nil {
		t.followUps = append(t.followUps, d)
		return idleInterval
	}
	now := memberOf(alert)
	if now.Told = was.Told; s != nil && !outgrew(was, now) {
		// Coming back as info is no recurrence.
		if was.State == model.Firing {
			s.set(now)
		}
		s.owed = append(s.owed, d)
		return idleInterval
	}
	switch wanted, err := l.wants(ctx, alert); {
	case err != nil:
		t.followUps = append(t.followUps, d)
	case wanted:
		t.arrivals = append(t.arrivals, arrival{d, alert})
	default:
		l.finish(d)
	}
	return idleInterval
}

// receive tells of the arrivals once they have gathered, singly or as a storm.
func (l *lane) receive(ctx context.Context, arrivals []arrival) time.Duration {
	if len(arrivals) == 0 {
		return idleInterval
	}
	g := l.to.Gathering
	first := slices.MinFunc(arrivals, func(a, b arrival) int { return a.delivery.Queued.Compare(b.delivery.Queued) }).delivery.Queued
	// A time in the future is from a clock that was set back, and holds nothing.
	if len(l.gathered) == 0 && !first.After(time.Now()) {
		l.gatherUntil = later(first.Add(g.Wait), l.calmUntil)
	}
	if wait := time.Until(l.gatherUntil); wait > 0 || len(l.gathered) > 0 {
		// Those that were passed over this round come with the next.
		for _, a := range arrivals {
			l.gathered[a.delivery.Subject] = true
		}
		return wait
	}
	l.posted = slices.DeleteFunc(l.posted, func(t time.Time) bool { return time.Since(t) > g.Calm })
	tooMany := len(arrivals)+len(l.posted) > g.Threshold
	if len(arrivals) > 1 && (tooMany || first.Before(l.calmUntil)) {
		if tooMany {
			l.calmUntil = time.Now().Add(g.Calm)
		}
		l.declare(ctx, arrivals)
		return idleInterval
	}
	wait := idleInterval
	for _, a := range arrivals {
		wait = min(wait, l.deliverAlert(ctx, a.delivery))
		if l.held[a.delivery.Subject] == nil {
			l.posted = append(l.posted, time.Now())
		}
	}
	return wait
}

func (l *lane) declare(ctx context.Context, arrivals []arrival) {
	stored := model.Storm{ID: "storm-" + strings.ToLower(rand.Text()[:12]), Began: time.Now().UTC(), Demo: arrivals[0].alert.Root.Demo}
	var owed []model.Delivery
	for _, a := range arrivals {
		stored.Members, owed = append(stored.Members, memberOf(a.alert)), append(owed, a.delivery)
		delete(l.held, a.delivery.Subject)
	}
	slices.SortStableFunc(stored.Members, func(a, b model.StormMember) int {
		return cmp.Or(b.Severity.Rank()-a.Severity.Rank(), cmp.Compare(a.Summary, b.Summary))
	})
	// It is stored before any member leaves an older storm, so a crash leaves none without one.
	if l.persist(ctx, func() error { return l.Store.SaveStorm(ctx, l.to.Name, stored) }) {
		l.follow(stored).owed = owed
	}
}

// tendStorms brings each summary and its thread up to date, and returns how soon to do so again.
func (l *lane) tendStorms(ctx context.Context) time.Duration {
	wait := idleInterval
	for _, s := range l.storms {
		owed := s.owed
		if s.owed = nil; !l.saveStorm(s) {
			return 0
		}
		if !s.shown && l.heldFor(s.ID) <= 0 {
			s.shown = l.showStorm(ctx, s)
			l.settleHold(s.ID, s.shown)
		}
		if !s.shown {
			wait = min(wait, l.heldFor(s.ID))
			continue
		}
		for _, d := range owed {
			l.finish(d)
			// It may have changed meanwhile.
			wait = 0
		}
		wait = min(wait, l.replyToStorm(ctx, s))
	}
	l.storms = slices.DeleteFunc(l.storms, func(s *storm) bool { return !s.Ended.IsZero() && time.Since(s.Ended) > stormMemory })
	return wait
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

// replyToStorm names, a page at a time, each member that is new or has resolved.
func (l *lane) replyToStorm(ctx context.Context, s *storm) time.Duration {
	news := slices.DeleteFunc(slices.Clone(s.Members), func(m model.StormMember) bool { return m.Left || m.Told == m.State })
	if len(news) == 0 {
		if s.Ended.IsZero() && !slices.ContainsFunc(s.Members, model.StormMember.Open) {
			s.Ended, s.unsaved = time.Now().UTC(), true
			l.saveStorm(s)
		}
		return idleInterval
	}
	if wait := max(time.Until(s.nextReply), l.heldFor(s.ID)); wait > 0 {
		return wait
	}
	var told int
	var receipt model.Receipt
	outcome := l.request(ctx, s.ID, func(ctx context.Context) (err error) {
		told, receipt, err = l.to.Summaries.TellStorm(ctx, s.Storm, news)
		return err
	})
	if receipt != nil {
		s.Receipt, s.unsaved, s.shown = receipt, true, false
	}
	if outcome == BadPayload {
		told = len(news)
	}
	for _, m := range news[:told] {
		s.Members[s.index[m.Incident]].Told, s.unsaved = m.State, true
	}
	if told == len(news) {
		s.nextReply = time.Now().Add(l.to.Gathering.Calm)
	}
	l.saveStorm(s)
	l.settleHold(s.ID, told > 0)
	return l.heldFor(s.ID)
}
