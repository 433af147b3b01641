package store_test

import (
	"testing"

	"github.com/watcherd/watcherd/model"
)

func TestMachinesLoseTheOldestAndPeopleNoOpenIncident(t *testing.T) {
	s := open(t, options(t))
	for _, f := range []model.Finding{finding("open", 1), resolve(finding("told", 2), 5), resolve(finding("untold", 3), 5), finding("new", 4)} {
		must(t, s.Commit(t.Context(), batch(f)))
	}
	must(t, s.SaveReceipt(t.Context(), "chat", "i-told", model.Receipt(`{}`)))
	setAside := func(from model.Destination, count int, want ...string) {
		t.Helper()
		got, err := s.SetAsideOldest(t.Context(), from, count, "full")
		must(t, err)
		same(t, from.Name, got, want)
	}
	setAside(bus(), 2, "open/firing", "told/resolved")
	setAside(chat(), 1, "i-untold")
	setAside(chat(), 3, "i-told")
	setAside(chat(), 2)
	must(t, s.ListSetAside(t.Context(), "bus", "odd", "refused"))

	var left, listed []string
	for _, d := range append(waiting(t, s, bus()), waiting(t, s, chat())...) {
		left = append(left, d.Subject)
	}
	same(t, "outboxes", left, []string{"untold/resolved", "new/firing", "i-open", "i-new"})
	rejects, err := s.Rejects(t.Context(), 10)
	must(t, err)
	for _, r := range rejects {
		listed = append(listed, r.Where+" "+r.Reason)
	}
	same(t, "rejects", listed, []string{
		"destination://bus/odd refused", "destination://chat/i-told full", "destination://chat/i-untold full",
		"destination://bus/told/resolved full", "destination://bus/open/firing full",
	})
}
