package store_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/watcherd/watcherd/model"
)

func TestPruneKeepsWhatIsOpenOrRecent(t *testing.T) {
	s := open(t, options(t))
	for _, f := range []model.Finding{resolve(finding("old", 1), 2), finding("open", 2), resolve(finding("recent", 4), 30)} {
		must(t, s.Commit(t.Context(), batch(f)))
		must(t, s.SaveReceipt(t.Context(), "chat", f.Incident, []byte("{}")))
	}
	healed := resolve(finding("healed-symptom", 3), 4)
	healed.Incident = "i-open"
	cause, effect := resolve(finding("cause", 3), 4), finding("effect", 3)
	cause.Incident, effect.Incident, effect.CausedBy = "i-open", "i-open", "cause"
	recent := model.Change{Time: at(30)}
	b := model.Batch{Findings: []model.Finding{healed, cause, effect}, Changes: []model.Change{{Time: at(1)}, recent}, Rejects: []model.Reject{{Where: "x"}}}
	for i := range 1200 {
		b.Findings = append(b.Findings, resolve(finding(fmt.Sprint(i), 1), 2))
	}
	must(t, s.Commit(t.Context(), b))
	deliverAll(t, s, bus())
	deliverAll(t, s, chat())

	must(t, s.Prune(t.Context(), at(20)))
	holds(t, s, "recent", "effect", "cause", "open")
	for incident, want := range map[string]string{"i-old": "", "i-open": "{}", "i-recent": "{}"} {
		receipt, err := s.Receipt(t.Context(), "chat", incident)
		must(t, err)
		same(t, incident, string(receipt), want)
	}
	snapshot, err := s.Snapshot(t.Context(), time.Time{})
	must(t, err)
	same(t, "changes", snapshot.Changes, []model.Change{recent})
	rejects, err := s.Rejects(t.Context(), 0)
	must(t, err)
	same(t, "rejects", rejects, nil)
}

func TestPruneKeepsWhatIsUndelivered(t *testing.T) {
	for _, order := range [][]model.Destination{{bus(), chat()}, {chat(), bus()}} {
		s := open(t, options(t))
		must(t, s.Commit(t.Context(), batch(resolve(finding("a", 1), 2))))
		for _, to := range order {
			must(t, s.Prune(t.Context(), at(20)))
			holds(t, s, "a")
			deliverAll(t, s, to)
		}
		must(t, s.Prune(t.Context(), at(20)))
		holds(t, s)
	}
}

func TestPruneLetsGoOfARemovedDestination(t *testing.T) {
	o := options(t)
	s := open(t, o)
	must(t, s.Commit(t.Context(), batch(resolve(finding("a", 1), 2))))
	must(t, s.Close())
	o.Destinations = nil
	s = open(t, o)
	must(t, s.Prune(t.Context(), at(0)))
	same(t, "within retention", len(waiting(t, s, bus())), 1)
	must(t, s.Prune(t.Context(), at(20)))
	same(t, "past retention", waiting(t, s, bus()), nil)
	holds(t, s)
}
