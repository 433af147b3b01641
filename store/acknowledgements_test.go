package store_test

import (
	"testing"

	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/store"
)

// member is a finding of the incident i-a.
func member(id string, severity model.Severity) model.Finding {
	f := finding(id, 0)
	f.Incident, f.Severity = "i-a", severity
	return f
}

func acknowledge(t *testing.T, s *store.Store, incident, by string) {
	t.Helper()
	taken, err := s.Acknowledge(t.Context(), incident, by)
	must(t, err)
	same(t, "taken by", taken.By, by)
}

func acknowledgedBy(t *testing.T, s *store.Store, finding string, want ...string) {
	t.Helper()
	detail, err := s.Finding(t.Context(), finding)
	must(t, err)
	var got []string
	for _, a := range detail.Acknowledgements {
		got = append(got, a.By)
	}
	same(t, "acknowledgements of "+finding, got, want)
}

func silenceIncident(t *testing.T, s *store.Store, incident string) {
	t.Helper()
	_, err := s.AddSilence(t.Context(), model.Silence{Matchers: model.Matcher{Incident: incident}, Author: "on-call", Reason: "known", Expires: at(60)})
	must(t, err)
}

// answered wants an incident both acknowledged and silenced, or neither.
func answered(t *testing.T, s *store.Store, when string, want bool) {
	t.Helper()
	a := alertOf(t, s, "i-a")
	same(t, "acknowledged and silenced "+when, []bool{a.Acknowledgement != nil, a.Silence != nil}, []bool{want, want})
}

func TestAnswerDoesNotCoverWhatTheIncidentGrowsInto(t *testing.T) {
	for name, grow := range map[string]func(*store.Store){
		"a worse joiner": func(s *store.Store) { save(t, s, member("c", model.Critical)) },
		"a worse member": func(s *store.Store) { save(t, s, member("a", model.Critical)) },
		"another team": func(s *store.Store) {
			must(t, s.Uncover(t.Context(), "i-a", func(model.Coverage, bool) []model.Finding { return []model.Finding{member("b", model.Warning)} }))
		},
		"a merge": func(s *store.Store) {
			must(t, s.Commit(t.Context(), model.Batch{
				Findings: []model.Finding{member("c", model.Warning)}, Incidents: []model.Incident{{ID: "i-c", MergedInto: "i-a", ResolvedAt: at(1)}},
			}))
		},
	} {
		s := open(t, options(t))
		must(t, s.Commit(t.Context(), batch(member("a", model.Warning))))
		save(t, s, resolve(member("over", model.Critical), 0))
		acknowledge(t, s, "i-a", "first")
		silenceIncident(t, s, "i-a")
		save(t, s, member("b", model.Warning))
		answered(t, s, "with a like joiner", true)
		grow(s)
		answered(t, s, "after "+name, false)
		acknowledge(t, s, "i-a", "second")
		silenceIncident(t, s, "i-a")
		answered(t, s, "again after "+name, true)
	}
}

func TestFindingKeepsItsAcknowledgements(t *testing.T) {
	s, now := openWithClock(t)
	first, joiner, again := member("a", model.Warning), member("joiner", model.Warning), member("again", model.Warning)
	must(t, s.Commit(t.Context(), batch(first)))
	acknowledge(t, s, "i-a", "ann")
	save(t, s, joiner)
	acknowledgedBy(t, s, "joiner", "ann")
	save(t, s, resolve(joiner, 1))
	must(t, s.Commit(t.Context(), batch(resolve(first, 1))))

	must(t, s.Commit(t.Context(), batch(again)))
	acknowledgedBy(t, s, "again")
	*now = at(5)
	acknowledge(t, s, "i-a", "bob")
	again.Severity, *now = model.Critical, at(6)
	must(t, s.Commit(t.Context(), batch(again)))
	acknowledgedBy(t, s, "again", "bob")
	acknowledge(t, s, "i-a", "cy")
	again.Incident = "i-other"
	must(t, s.Commit(t.Context(), batch(again)))
	save(t, s, resolve(first, 1), resolve(joiner, 1))

	acknowledgedBy(t, s, "a", "ann")
	acknowledgedBy(t, s, "joiner", "ann")
	acknowledgedBy(t, s, "again", "bob", "cy")
}

func TestAcknowledgementHoldsAgainOnceTheFaultKeepsBreaking(t *testing.T) {
	s := open(t, options(t))
	for i, id := range []string{"first", "second", "third"} {
		f := member(id, model.Critical)
		if f.Resource = "app"; id == "third" {
			f.Outages = 3
		}
		must(t, s.Commit(t.Context(), batch(f)))
		if i == 0 {
			acknowledge(t, s, "i-a", "ann")
		}
		same(t, "acknowledged at the "+id+" outage", alertOf(t, s, "i-a").Acknowledgement != nil, id != "second")
		must(t, s.Commit(t.Context(), batch(resolve(f, 1))))
	}
	acknowledgedBy(t, s, "second")
	acknowledgedBy(t, s, "third", "ann")
}
