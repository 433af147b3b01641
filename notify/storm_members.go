package notify

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/notify/internal/news"
)

const (
	// longestLine bounds each of a member's texts, since a storm is stored whole.
	longestLine = 200
	// mostDetails is how many other findings a member's line names.
	mostDetails = 5
)

func memberOf(a model.Alert) model.StormMember {
	m := model.StormMember{
		Incident: a.Incident.ID, Root: a.Root.ID, Summary: model.Clip(a.Root.Summary, longestLine), Severity: a.Incident.Severity,
		State: model.Firing, Left: news.PhaseOf(a) == news.Merged, Acknowledged: a.Acknowledgement != nil, Silenced: a.Silence != nil,
		Context: model.Clip(news.Context(a), longestLine), Mentions: strings.Join(news.Mentions(a, news.Findings(a)...), " "),
	}
	if !a.Incident.ResolvedAt.IsZero() {
		m.State, m.Unwatched = model.Resolved, news.Unwatched(a)
	}
	return m
}

// detailOf words the part of the news that the member's summary does not show.
func detailOf(a model.Alert, n news.News) string {
	var words []string
	if n.Kind == news.Cause {
		words = append(words, "new cause: "+model.Clip(n.About[0].Cause.Message+" ("+n.About[0].Cause.Code+")", longestLine))
	} else if n.Kind == news.Worse || n.Kind == news.Replaced && news.Worsened(n.About[0]) {
		words = append(words, "got worse")
	}
	if n.Kind == news.NewRoot && n.About[0].ID != a.Root.ID {
		// The member's context already names the new root.
		n.About = n.About[1:]
	}
	others := slices.DeleteFunc(slices.Clone(n.About), func(f model.Finding) bool { return f.ID == a.Root.ID })
	for _, f := range others[:min(len(others), mostDetails)] {
		words = append(words, "also "+model.Clip(f.Summary, longestLine))
	}
	if len(others) > mostDetails {
		words = append(words, fmt.Sprintf("and %d more", len(others)-mostDetails))
	}
	return strings.Join(words, "; ")
}

// withDetail returns the new detail, followed by the old one if the thread has not shown that yet.
func withDetail(m model.StormMember, detail string) string {
	if m.Told != "" || m.Detail == "" {
		return detail
	}
	return model.Clip(strings.TrimPrefix(detail+"; "+m.Detail, "; "), mostDetails*longestLine)
}

// recordOf returns what people were told of a member. Earlier versions stored no record, so one is made from its state.
func recordOf(m model.StormMember) (r news.Record) {
	if json.Unmarshal([]byte(m.Heard), &r) != nil {
		return news.Record{Told: news.Phase(m.State), Severity: m.Severity, Muted: m.Silenced}
	}
	return r
}

func encodeRecord(r news.Record) string {
	// Encoding a record cannot fail.
	encoded, _ := json.Marshal(r)
	return string(encoded)
}

// newMember makes a member of an announcement. It keeps what an earlier storm has said of the incident.
func (set *stormSet) newMember(a announcement) model.StormMember {
	m, now := memberOf(a.alert), time.Now()
	if a.receipt != nil {
		m.Threaded, m.Detail = true, detailOf(a.alert, news.News{About: a.about})
		return m
	}
	var r news.Record
	if s, was := set.find(m.Incident); s != nil {
		r = recordOf(was)
	}
	n := r.Update(a.alert, set.started, now)
	r.MarkSent(a.alert, n, now)
	m.Detail, m.Heard = detailOf(a.alert, n), encodeRecord(r)
	return m
}

// updateMember brings a member up to date. If it has minor news, the thread will list it again.
// If it has news for the whole channel, updateMember changes nothing and reports false.
func (s *storm) updateMember(d model.Delivery, a model.Alert, started time.Time) bool {
	was := s.Members[s.index[d.Subject]]
	if was.State == model.Firing && news.Departed(a, func(f model.Finding) bool { return f.ID == was.Root }) {
		a = news.AsMerged(a, model.Finding{ID: was.Root, Summary: was.Summary})
	}
	m, r, now := memberOf(a), recordOf(was), time.Now()
	n := r.Update(a, started, now)
	m.Told, m.Detail, m.Late = was.Told, was.Detail, was.Late
	switch {
	case was.State == model.Resolved && (a.Unrouted || n.Kind == news.None):
		// Coming back as info, or under a silence, is no recurrence.
		m = was
	case n.Broadcast && !n.Minor():
		return false
	default:
		if n.Minor() {
			m.Told, m.Detail, m.Late = "", withDetail(was, detailOf(a, n)), true
		}
		if n.Kind != news.None {
			r.MarkSent(a, n, now)
		}
		m.Heard = encodeRecord(r)
	}
	s.set(m)
	s.pending[d.Subject] = d
	return true
}

// updateThreaded copies into the summary the state of a member that has its own
// thread. It reports whether the storm has yet to store that.
func (s *storm) updateThreaded(d model.Delivery, a model.Alert) bool {
	was, m := s.Members[s.index[d.Subject]], memberOf(a)
	m.Threaded, m.Told, m.Detail, m.Late = true, was.Told, was.Detail, was.Late
	if m.State == model.Resolved {
		// Its own thread reports its end, so the storm's thread need not.
		m.Told = m.State
	}
	if was.State == model.Firing && m != was {
		s.set(m)
		s.pending[d.Subject] = d
	}
	_, pending := s.pending[d.Subject]
	return pending
}
