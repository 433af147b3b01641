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
	all := slices.Concat([]model.Finding{a.Root}, a.Symptoms)
	m := model.StormMember{
		Incident: a.Incident.ID, Root: a.Root.ID, Summary: model.Clip(a.Root.Summary, longestLine), Severity: a.Incident.Severity,
		State: model.Firing, Left: news.PhaseOf(a) == news.Merged, Acknowledged: a.Acknowledgement != nil, Silenced: a.Silence != nil,
		Context: model.Clip(news.Context(a), longestLine), Mentions: strings.Join(news.Mentions(a, all...), " "),
	}
	if !a.Incident.ResolvedAt.IsZero() {
		m.State, m.Unwatched = model.Resolved, news.Unwatched(a)
	}
	return m
}

// detailOf says what a member's summary leaves out of its news.
func detailOf(a model.Alert, n news.News) string {
	var words []string
	if n.Kind == news.Cause {
		words = append(words, "new cause: "+model.Clip(n.About[0].Cause.Message+" ("+n.About[0].Cause.Code+")", longestLine))
	} else if n.Kind == news.Worse || n.Kind == news.Replaced && news.Worsened(n.About[0]) {
		words = append(words, "got worse")
	}
	if n.Kind == news.NewRoot && n.About[0].ID != a.Root.ID {
		// The member's context names it.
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

// withDetail keeps what the thread has yet to say of a member.
func withDetail(m model.StormMember, detail string) string {
	if m.Told != "" || m.Detail == "" {
		return detail
	}
	return model.Clip(strings.TrimPrefix(detail+"; "+m.Detail, "; "), mostDetails*longestLine)
}

// recordOf makes a record for a member that an earlier version stored without one.
func recordOf(m model.StormMember) (r news.Record) {
	if json.Unmarshal([]byte(m.Heard), &r) != nil {
		return news.Record{Told: news.Phase(m.State), Severity: m.Severity, Muted: m.Silenced}
	}
	return r
}

func encodeRecord(r news.Record) string {
	// A record holds nothing that JSON cannot.
	encoded, _ := json.Marshal(r)
	return string(encoded)
}

// newMember is an arrival as a storm takes it in, with what an earlier storm has told of it.
func (l *lane) newMember(a arrival) model.StormMember {
	m, now := memberOf(a.alert), time.Now()
	if a.receipt != nil {
		m.Threaded, m.Detail = true, detailOf(a.alert, news.News{About: a.about})
		return m
	}
	var r news.Record
	if s, was := l.stormOf(m.Incident); s != nil {
		r = recordOf(was)
	}
	n := r.Note(a.alert, l.started, now)
	r.Tell(a.alert, n, now)
	m.Detail, m.Heard = detailOf(a.alert, n), encodeRecord(r)
	return m
}

// updateMember brings a member up to date, and has the thread name it again if
// it has news. It reports false, and changes nothing, if that is news for the whole channel.
func (l *lane) updateMember(s *storm, d model.Delivery, a model.Alert) bool {
	was := s.Members[s.index[d.Subject]]
	if was.State == model.Firing && news.Departed(a, func(f model.Finding) bool { return f.ID == was.Root }) {
		a = news.AsMerged(a, model.Finding{ID: was.Root, Summary: was.Summary})
	}
	m, r, now := memberOf(a), recordOf(was), time.Now()
	n := r.Note(a, l.started, now)
	switch m.Told, m.Detail, m.Late = was.Told, was.Detail, was.Late; {
	case was.State == model.Resolved && (a.Unrouted || n.Kind == news.None):
		// Coming back as info, or under a silence, is no recurrence.
		m = was
	case n.Broadcast && !n.Adds():
		return false
	default:
		if n.Adds() {
			m.Told, m.Detail, m.Late = "", withDetail(was, detailOf(a, n)), true
		}
		if n.Kind != news.None {
			r.Tell(a, n, now)
		}
		m.Heard = encodeRecord(r)
	}
	s.set(m)
	s.owed[d.Subject] = d
	return true
}

// mirror shows in the summary the state of a member that is followed in its own
// thread. It reports whether the storm has yet to store that.
func (s *storm) mirror(d model.Delivery, a model.Alert) bool {
	was, m := s.Members[s.index[d.Subject]], memberOf(a)
	if m.Threaded, m.Told, m.Detail, m.Late = true, was.Told, was.Detail, was.Late; m.State == model.Resolved {
		// Its own thread tells of its end.
		m.Told = m.State
	}
	if was.State == model.Firing && m != was {
		s.set(m)
		s.owed[d.Subject] = d
	}
	_, owed := s.owed[d.Subject]
	return owed
}
