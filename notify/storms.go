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

// longestFlood is how long one storm takes new members, in units of [Gathering.Calm].
const longestFlood = 15

// storm is a stored storm, and the work that is still to do on it.
type storm struct {
	model.Storm
	// index finds a member by its incident.
	index   map[string]int
	unsaved bool
	// shown says that the summary is up to date.
	shown bool
	// pending is the deliveries that the next update finishes, by incident.
	pending               map[string]model.Delivery
	nextUpdate, nextReply time.Time
	// toList holds the indexes of the members that the thread is about to list.
	// scanned says that no member has changed since it was filled.
	toList  []int
	scanned bool
	// mentioned holds the mentions made since then.
	mentioned map[string]bool
}

func (s *storm) set(m model.StormMember) {
	if i := s.index[m.Incident]; s.Members[i] != m {
		s.Members[i], s.unsaved, s.shown, s.scanned = m, true, false, false
	}
	if m.Left {
		delete(s.index, m.Incident)
	}
}

// remove marks a member as followed in another message.
func (s *storm) remove(m model.StormMember) {
	m.Left = true
	s.set(m)
	delete(s.pending, m.Incident)
}

func (s *storm) untilUpdate(h holds) time.Duration {
	return max(time.Until(s.nextUpdate), h.remaining(s.ID))
}

// stormSet knows a destination's storms, and which incidents belong to each. It makes no request.
type stormSet struct {
	queue *queue
	calm  time.Duration
	// started is when the lane began to run.
	started time.Time
	// all has the latest last.
	all []*storm
}

func (set *stormSet) load(ctx context.Context) {
	var stored []model.Storm
	set.queue.retry(ctx, func(ctx context.Context) (err error) {
		stored, err = set.queue.store.Storms(ctx, set.queue.to.Name)
		return err
	})
	for _, s := range stored {
		set.track(s)
	}
}

// track adds a stored storm to the set, and takes its members out of older ones.
func (set *stormSet) track(stored model.Storm) *storm {
	s := &storm{
		Storm: stored, index: map[string]int{}, pending: map[string]model.Delivery{},
		shown: !stored.Ended.IsZero(), nextReply: stored.Began.Add(2 * set.calm),
	}
	for i, m := range s.Members {
		if m.Left {
			continue
		}
		if older, was := set.find(m.Incident); older != nil {
			older.remove(was)
		}
		s.index[m.Incident] = i
	}
	set.all = append(set.all, s)
	return s
}

func (set *stormSet) find(incident string) (*storm, model.StormMember) {
	for _, s := range set.all {
		if i, ok := s.index[incident]; ok {
			return s, s.Members[i]
		}
	}
	return nil, model.StormMember{}
}

// add puts announcements, which have the worst first, in a new storm or, with
// extend, in the latest if it accepts them. It reports whether the storm was stored.
func (set *stormSet) add(ctx context.Context, all []announcement, extend bool) bool {
	if n := len(set.all); extend && n > 0 && set.accepts(set.all[n-1], all[0]) {
		return set.addTo(ctx, set.all[n-1], all)
	}
	return set.addTo(ctx, newStorm(all[0]), all)
}

func newStorm(first announcement) *storm {
	return &storm{Storm: model.Storm{ID: "storm-" + strings.ToLower(rand.Text()[:12]), Began: time.Now().UTC(), Demo: first.alert.Root.Demo}}
}

func (set *stormSet) addTo(ctx context.Context, base *storm, all []announcement) bool {
	stored := base.Storm
	stored.Members = slices.Clone(base.Members)
	for _, a := range all {
		m := set.newMember(a)
		m.Late = base.Receipt != nil
		if i, again := base.index[m.Incident]; again {
			stored.Members[i] = m
		} else {
			stored.Members = append(stored.Members, m)
		}
	}
	slices.SortStableFunc(stored.Members, func(a, b model.StormMember) int {
		return cmp.Or(b.Severity.Rank()-a.Severity.Rank(), cmp.Compare(a.Summary, b.Summary))
	})
	// Store it before its members leave older storms, so that a crash loses none of them.
	if !set.queue.retry(ctx, func(ctx context.Context) error { return set.queue.store.SaveStorm(ctx, set.queue.to.Name, stored) }) {
		return false
	}
	set.all = slices.DeleteFunc(set.all, func(s *storm) bool { return s == base })
	s := set.track(stored)
	for _, a := range all {
		s.pending[a.delivery.Subject] = a.delivery
	}
	return true
}

// accepts reports whether a storm is recent, and already shows an alert as bad as this one.
func (set *stormSet) accepts(s *storm, worst announcement) bool {
	return !s.Preexisting && time.Since(s.Began) < longestFlood*set.calm &&
		slices.ContainsFunc(s.Members, func(m model.StormMember) bool { return m.Open() && !m.Silenced && m.Severity.Rank() >= worst.rank() })
}
