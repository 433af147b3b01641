package store_test

import (
	"errors"
	"testing"
	"time"

	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/store"
)

func silence(resource string, until int) model.Silence {
	return model.Silence{Matchers: model.Matcher{Resource: resource}, Author: "on-call", Reason: "known", Expires: at(until)}
}

// openWithClock returns a store whose time is what the pointer holds.
func openWithClock(t *testing.T) (*store.Store, *time.Time) {
	o, now := options(t), new(at(0))
	o.Now = func() time.Time { return *now }
	return open(t, o), now
}

// due returns the incidents that wait for people, and delivers them.
func due(t *testing.T, s *store.Store) (incidents []string) {
	t.Helper()
	for _, d := range waiting(t, s, chat()) {
		incidents = append(incidents, d.Subject)
	}
	deliverAll(t, s, chat())
	return incidents
}

func alertOf(t *testing.T, s *store.Store, incident string) model.Alert {
	t.Helper()
	a, err := s.Alert(t.Context(), incident)
	must(t, err)
	return a
}

func TestSilenceQueuesItsIncidentsAsItStartsAndExpires(t *testing.T) {
	s, now := openWithClock(t)
	must(t, s.Commit(t.Context(), batch(finding("a", 0))))
	must(t, s.Commit(t.Context(), batch(finding("b", 0))))
	due(t, s)
	planned := silence("*/a", 20)
	planned.Starts = at(10)
	_, err := s.AddSilence(t.Context(), planned)
	must(t, err)
	for _, step := range []struct {
		minute   int
		next     time.Time
		due      []string
		silenced bool
	}{{9, at(10), nil, false}, {10, at(20), []string{"i-a"}, true}, {11, at(20), nil, true}, {20, time.Time{}, []string{"i-a"}, false}, {21, time.Time{}, nil, false}} {
		*now = at(step.minute)
		next, err := s.AdvanceSilences(t.Context())
		must(t, err)
		same(t, "next", next, step.next)
		same(t, "due", due(t, s), step.due)
		same(t, "silenced", alertOf(t, s, "i-a").Silence != nil, step.silenced)
	}
	must(t, s.Prune(t.Context(), at(21)))
	left, err := s.Silences(t.Context(), time.Time{})
	must(t, err)
	same(t, "after pruning", left, nil)
}

func TestIncidentIsSilencedOnlyWhileAllItsFindingsAre(t *testing.T) {
	s, _ := openWithClock(t)
	b := batch(finding("root", 0))
	for _, f := range []model.Finding{finding("symptom", 1), resolve(finding("healed", 1), 2), finding("note", 1)} {
		if f.Incident = "i-root"; f.ID == "note" {
			f.Severity = model.Info
		}
		b.Findings = append(b.Findings, f)
	}
	must(t, s.Commit(t.Context(), b))
	_, err := s.AddSilence(t.Context(), silence("*/root", 30))
	must(t, err)
	same(t, "by its root", alertOf(t, s, "i-root").Silence, nil)
	shorter, err := s.AddSilence(t.Context(), silence("*/symptom", 10))
	must(t, err)
	same(t, "by both", alertOf(t, s, "i-root").Silence, &shorter)
	due(t, s)

	must(t, s.ExpireSilence(t.Context(), shorter.ID))
	same(t, "expired", alertOf(t, s, "i-root").Silence, nil)
	same(t, "due", due(t, s), []string{"i-root"})
	again, err := s.AddSilence(t.Context(), shorter)
	must(t, err)
	same(t, "adding it again does not bring it back", again.Expires, at(0))
	active, err := s.Silences(t.Context(), at(0))
	must(t, err)
	same(t, "active", len(active), 1)
	same(t, "unknown", errors.Is(s.ExpireSilence(t.Context(), "x"), model.ErrNotFound), true)
}

func TestBadSilencesAreRefused(t *testing.T) {
	s, _ := openWithClock(t)
	for what, spoil := range map[string]func(*model.Silence){
		"no matcher":   func(s *model.Silence) { s.Matchers = model.Matcher{} },
		"no author":    func(s *model.Silence) { s.Author = " " },
		"no reason":    func(s *model.Silence) { s.Reason = "" },
		"past":         func(s *model.Silence) { s.Starts, s.Expires = at(-9), at(-1) },
		"backwards":    func(s *model.Silence) { s.Starts = at(11) },
		"endless":      func(s *model.Silence) { s.Expires = at(0).AddDate(2, 0, 0) },
		"bad severity": func(s *model.Silence) { s.Matchers.Severity = "high" },
	} {
		bad := silence("*", 10)
		spoil(&bad)
		if _, err := s.AddSilence(t.Context(), bad); !errors.Is(err, model.ErrInvalid) {
			t.Errorf("%s: %v", what, err)
		}
	}
}

func TestAcknowledgementStandsUntilWorseOrRecurred(t *testing.T) {
	s, _ := openWithClock(t)
	warning, critical := finding("a", 0), finding("a", 0)
	critical.Severity = model.Critical
	for _, step := range []struct {
		then   []model.Finding
		stands bool
	}{
		{[]model.Finding{warning}, true},
		{[]model.Finding{critical}, false},
		{[]model.Finding{resolve(warning, 1), warning}, false},
	} {
		must(t, s.Commit(t.Context(), batch(warning)))
		due(t, s)
		was := alertOf(t, s, "i-a").Acknowledgement
		for _, who := range []string{"first", "second"} {
			taken, err := s.Acknowledge(t.Context(), "i-a", who)
			must(t, err)
			same(t, "taken", taken, model.Acknowledgement{By: "first", Time: at(0)})
		}
		same(t, "queued", len(due(t, s)) == 1, was == nil)
		for _, f := range step.then {
			must(t, s.Commit(t.Context(), batch(f)))
		}
		same(t, "stands", alertOf(t, s, "i-a").Acknowledgement != nil, step.stands)
	}
	must(t, s.Commit(t.Context(), batch(resolve(warning, 2))))
	for incident, want := range map[string]error{"i-a": model.ErrInvalid, "unknown": model.ErrNotFound} {
		if _, err := s.Acknowledge(t.Context(), incident, "late"); !errors.Is(err, want) {
			t.Errorf("%s: %v", incident, err)
		}
	}
}

func TestTheLastRunIsKept(t *testing.T) {
	s := open(t, options(t))
	for _, want := range []time.Time{{}, at(1), at(2)} {
		if !want.IsZero() {
			must(t, s.SaveRun(t.Context(), "digest", want))
		}
		last, err := s.LastRun(t.Context(), "digest")
		must(t, err)
		same(t, "last run", last, want)
	}
}
