package store_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/store"
)

func pager() model.Destination { return model.Destination{Name: "pager", Audience: model.People} }

// estate is two installations, each with one firing finding that its people have been told of.
func estate(t *testing.T) (east, west *store.Store, now *time.Time) {
	needPostgres(t)
	o := options(t)
	now = new(at(0))
	o.Installation, o.Now = "east", func() time.Time { return *now }
	east = open(t, o)
	// The leader's destinations count, and not those of a replica that came before it or after.
	o.Installation = "west"
	open(t, o)
	leaders := o
	leaders.Destinations = []model.Destination{pager()}
	west = lead(t, open(t, leaders), time.Hour)
	open(t, o)
	must(t, east.Commit(t.Context(), batch(finding("e", 1))))
	must(t, west.Commit(t.Context(), batch(finding("w", 2))))
	deliverAll(t, east, chat())
	deliverAll(t, west, pager())
	return east, west, now
}

func TestEverywhereReadsAllInstallations(t *testing.T) {
	east, west, _ := estate(t)
	all, ctx := east.Everywhere(), t.Context()
	save(t, east, finding("e2", 2), finding("x", 2), finding("e0", 0))
	save(t, west, finding("w2", 2), finding("w9", 9))
	var seen []string
	for q := (model.Query{Limit: 2}); len(seen) == 0 || q.Cursor != ""; {
		page, cursor := list(t, all, q)
		seen, q.Cursor = append(seen, page...), cursor
	}
	same(t, "pages", seen, strings.Fields("w9 x w2 w e2 e e0"))
	holds(t, east, "x", "e2", "e", "e0")
	got, _ := list(t, all, model.Query{Installation: "west"})
	same(t, "filtered", got, strings.Fields("w9 w2 w"))
	_, err := all.Findings(ctx, model.Query{Installation: "wets"})
	failsWith(t, "a typo", err, model.ErrInvalid)

	detail, err := all.Finding(ctx, "w")
	must(t, err)
	same(t, "installations", []string{detail.Installation, detail.History[0].Finding.Installation}, []string{"west", "west"})
	_, err = east.Finding(ctx, "w")
	failsWith(t, "outside the view", err, model.ErrNotFound)

	change := model.Change{CorrelationID: "c", Resource: "r", Owner: "r", Time: at(1)}
	theirs := model.Change{CorrelationID: "d", Resource: "r", Time: at(2)}
	must(t, east.Commit(ctx, model.Batch{Changes: []model.Change{change}}))
	must(t, west.Commit(ctx, model.Batch{Changes: []model.Change{change, theirs}}))
	alerts, err1 := all.OpenAlerts(ctx, 0)
	members, err2 := all.Members(ctx, "i-w")
	entries, err3 := all.Transitions(ctx, 0, 0)
	earlier, err4 := all.Earlier(ctx, "w", 1000)
	tally, err5 := all.Tally(ctx)
	fired, err6 := all.Fired(ctx, at(0), time.Hour)
	changes, err7 := all.Changes(ctx, "r", 0)
	must(t, errors.Join(err1, err2, err3, err4, err5, err6, err7))
	same(t, "roots", []string{alerts[0].Root.ID, alerts[1].Root.ID}, []string{"w", "e"})
	same(t, "counts", []int{len(members), len(entries), len(earlier), tally.Warning, fired[0].Warning}, []int{1, 2, 1, 2, 7})
	same(t, "changes", changes, []model.Change{theirs, change})
	same(t, "another's outbox", waiting(t, west.Everywhere(), bus()), nil)
}

func TestAcknowledgingAnotherInstallationsIncident(t *testing.T) {
	east, west, _ := estate(t)
	_, err := east.Everywhere().Acknowledge(t.Context(), "i-w", "on-call")
	must(t, err)
	alert, err := west.Alert(t.Context(), "i-w")
	must(t, err)
	same(t, "acknowledgement", alert.Acknowledgement, &model.Acknowledgement{By: "on-call", Time: at(0)})
	same(t, "queued", []int{len(waiting(t, west, pager())), len(waiting(t, west, chat())), len(waiting(t, east, chat()))}, []int{1, 0, 0})
}

func TestWhomASilenceHoldsFor(t *testing.T) {
	east, west, now := estate(t)
	ctx := t.Context()
	add := func(s *store.Store, id string, m model.Matcher) {
		_, err := s.AddSilence(ctx, model.Silence{ID: id, Matchers: m, Author: "on-call", Reason: "known", Expires: now.Add(time.Minute)})
		must(t, err)
	}
	// Each installation is shown as silenced or not, and by how many incidents it has to tell again.
	check := func(what, want string) {
		t.Helper()
		e, err1 := east.Alert(ctx, "i-e")
		w, err2 := west.Alert(ctx, "i-w")
		must(t, errors.Join(err1, err2))
		same(t, what, fmt.Sprint(e.Silence != nil, len(waiting(t, east, chat())), w.Silence != nil, len(waiting(t, west, pager()))), want)
		deliverAll(t, east, chat())
		deliverAll(t, west, pager())
	}
	add(east.Everywhere(), "all", model.Matcher{Resource: "*"})
	check("for all", "true 1 true 1")
	must(t, west.Everywhere().ExpireSilence(ctx, "all"))
	check("ended elsewhere", "false 1 false 1")

	add(east.Everywhere(), "theirs", model.Matcher{Installation: "west"})
	check("for one", "false 0 true 1")
	*now = at(2)
	_, err := west.AdvanceSilences(ctx)
	must(t, err)
	check("run out", "false 0 false 1")

	add(west, "nightly", model.Matcher{Resource: "*"})
	check("a window", "false 0 true 1")
	add(east, "nightly", model.Matcher{Resource: "*"})
	check("a window of the same name", "true 1 true 0")
	listed, err := east.Everywhere().Silences(ctx, *now)
	must(t, err)
	same(t, "listed", fmt.Sprint([]any{listed[0].ID, listed[0].Matchers, listed[1].ID, listed[1].Matchers}),
		"[nightly resource=* installation=east nightly@west resource=* installation=west]")
	must(t, east.Everywhere().ExpireSilence(ctx, listed[1].ID))
	check("the other's window ended", "true 0 false 1")
}

func TestAWindowWithAListOrNegationIsListedForItsOwner(t *testing.T) {
	east, _, now := estate(t)
	for id, c := range map[string]model.Criterion{
		"list":     {Key: "installation", Is: []string{"east", "west"}},
		"negation": {Key: "installation", Not: []string{"north"}},
		"others":   {Key: "installation", Not: []string{"east"}},
	} {
		m, err := model.NewMatcher(c, model.Criterion{Key: "namespace", Not: []string{"pay"}})
		must(t, err)
		_, err = east.AddSilence(t.Context(), model.Silence{ID: id, Matchers: m, Author: "on-call", Reason: "known", Expires: now.Add(time.Minute)})
		must(t, err)
	}
	listed, err := east.Everywhere().Silences(t.Context(), *now)
	must(t, err)
	var words []string
	for _, s := range listed {
		words = append(words, s.Matchers.String())
	}
	same(t, "listed", words, []string{"namespace!=pay installation=east", "namespace!=pay installation=east", "namespace!=pay installation!=east"})
}

func TestBusyInstallationsNeitherDeadlockNorSkipTheStream(t *testing.T) {
	const rounds = 30
	east, west, _ := estate(t)
	group, ctx := errgroup.WithContext(t.Context())
	for name, s := range map[string]*store.Store{"e": east, "w": west} {
		group.Go(func() (err error) {
			for i := 0; i < rounds && err == nil; i++ {
				b := batch(finding(fmt.Sprint(name, i), i))
				b.Incidents = append(b.Incidents, batch(finding(name, 1)).Incidents...)
				err = s.Commit(ctx, b)
			}
			return err
		})
		group.Go(func() error {
			for range rounds / 3 {
				_, err1 := s.Everywhere().Acknowledge(ctx, "i-e", name)
				_, err2 := s.Everywhere().Acknowledge(ctx, "i-w", name)
				_, err3 := s.Everywhere().AddSilence(ctx, model.Silence{Matchers: model.Matcher{Resource: "*"}, Author: name, Reason: "r", Expires: at(9)})
				if err := errors.Join(err1, err2, err3, s.Prune(ctx, at(0))); err != nil {
					return err
				}
			}
			return nil
		})
	}
	ended := make(chan error, 1)
	go func() { ended <- group.Wait() }()
	var streamed int
	var position int64
	for over := false; !over; {
		over = len(ended) > 0
		entries, err := east.Everywhere().Transitions(t.Context(), position, model.MaxLimit)
		must(t, err)
		for _, entry := range entries {
			streamed, position = streamed+1, entry.Position
		}
	}
	must(t, <-ended)
	same(t, "streamed", streamed, 2+2*rounds)
}
