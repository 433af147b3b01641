package notify_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/notify"
	"github.com/watcherd/watcherd/store"
)

// sender records what it sends, after asking fail.
type sender struct {
	fail func(id string, try int) error

	mu    sync.Mutex
	tries []time.Time
	sent  []string
}

func (s *sender) send(id string) error {
	s.mu.Lock()
	s.tries = append(s.tries, time.Now())
	try := len(s.tries)
	s.mu.Unlock()
	if s.fail != nil {
		if err := s.fail(id, try); err != nil {
			return err
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.sent = append(s.sent, id)
	return nil
}

func (s *sender) SendTransition(_ context.Context, t model.Transition) error { return s.send(t.ID) }
func (s *sender) Pace() time.Duration                                        { return time.Second }

func (s *sender) SendAlert(_ context.Context, a model.Alert, last model.Receipt) (model.Receipt, error) {
	if string(last) == a.Root.Summary {
		return nil, nil
	}
	if err := s.send(a.Root.Summary); err != nil {
		return nil, err
	}
	return model.Receipt(a.Root.Summary), nil
}

func (s *sender) want(t *testing.T, want ...string) {
	t.Helper()
	s.mu.Lock()
	defer s.mu.Unlock()
	if !slices.Equal(s.sent, want) {
		t.Errorf("sent %q, want %q", s.sent, want)
	}
}

// flakyStore is the real store, whose records of a delivery can be made to fail.
type flakyStore struct {
	*store.Store
	down atomic.Bool
}

func (f *flakyStore) SaveReceipt(ctx context.Context, destination, incident string, r model.Receipt) error {
	if f.down.Load() {
		return errors.New("disk full")
	}
	return f.Store.SaveReceipt(ctx, destination, incident, r)
}

func (f *flakyStore) Delivered(ctx context.Context, d model.Delivery) error {
	if f.down.Load() {
		return errors.New("disk full")
	}
	return f.Store.Delivered(ctx, d)
}

type rig struct {
	*notify.Dispatcher
	t         *testing.T
	store     *flakyStore
	bus, chat *sender
	log       bytes.Buffer
	failures  atomic.Int64
	stop      func()
}

// test runs on a fake clock.
func test(t *testing.T, body func(*testing.T, *rig)) {
	synctest.Test(t, func(t *testing.T) {
		r := &rig{t: t, bus: &sender{}, chat: &sender{}}
		s, err := store.Open(t.Context(), store.Options{Path: ":memory:", Destinations: notify.Outboxes(r.destinations())})
		r.must(err)
		defer s.Close()
		r.store = &flakyStore{Store: s}
		r.start()
		defer func() { r.stop() }()
		body(t, r)
	})
}

func (r *rig) destinations() []notify.Destination {
	return []notify.Destination{{Name: "bus", Transitions: r.bus}, {Name: "chat", Alerts: r.chat}}
}

func (r *rig) must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

func (r *rig) start() {
	d, err := notify.New(notify.Options{
		Store: r.store, Destinations: r.destinations(), Logger: slog.New(slog.NewTextHandler(&r.log, nil)),
		OnAttempt: func(a notify.Attempt) {
			if a.Outcome != notify.Sent {
				r.failures.Add(1)
			}
		},
	})
	r.must(err)
	ctx, cancel := context.WithCancel(r.t.Context())
	var running sync.WaitGroup
	running.Go(func() { d.Run(ctx) })
	r.Dispatcher, r.stop = d, func() { cancel(); running.Wait() }
	synctest.Wait()
}

// say commits a transition for each word, on the incident named by its first letter.
func (r *rig) say(severity model.Severity, words ...string) {
	var b model.Batch
	for _, word := range words {
		f := model.Finding{ID: word[:1], Incident: word[:1], Severity: severity, Summary: word}
		b.Findings = append(b.Findings, f)
		b.Transitions = append(b.Transitions, model.Transition{ID: word, Finding: f})
		b.Incidents = append(b.Incidents, model.Incident{ID: f.ID, Root: f.ID, Severity: severity})
	}
	r.must(r.store.Commit(r.t.Context(), b))
	r.Wake()
	synctest.Wait()
}

func (r *rig) drain(limit time.Duration) error {
	ctx, cancel := context.WithTimeout(r.t.Context(), limit)
	defer cancel()
	return r.Drain(ctx)
}

func failUntil(until time.Time, outcome notify.Outcome) func(string, int) error {
	return func(string, int) error {
		if time.Now().Before(until) {
			return &notify.Failure{Outcome: outcome, Err: errors.New("no luck")}
		}
		return nil
	}
}

func TestAfterAnOutageMachinesGetAllInOrderAndPeopleThePresent(t *testing.T) {
	for _, outcome := range []notify.Outcome{notify.Retry, notify.NeedsOperator} {
		test(t, func(t *testing.T, r *rig) {
			r.bus.fail = failUntil(time.Now().Add(time.Hour), outcome)
			r.chat.fail = r.bus.fail
			var words []string
			for i := range 250 {
				words = append(words, fmt.Sprint("a", i))
			}
			r.say(model.Warning, words[0])
			r.say(model.Warning, words[1:]...)
			if err := r.drain(time.Second); err == nil || !strings.Contains(err.Error(), "bus has undelivered messages (no luck)") {
				t.Errorf("drain in an outage: %v", err)
			}
			<-time.After(time.Hour)
			r.must(r.drain(40 * time.Second))
			r.bus.want(t, words...)
			r.chat.want(t, "a249")
			if n := r.failures.Load(); n < 200 || n > 320 {
				t.Errorf("%d failures in an hour, want about one in 30 s for each destination", n)
			}
			r.stop()
			if n := strings.Count(r.log.String(), "no luck"); n != 2 {
				t.Errorf("the outage was logged %d times, want once for each destination", n)
			}
		})
	}
}

func TestStuckIncidentAndDestinationBlockNoOther(t *testing.T) {
	test(t, func(t *testing.T, r *rig) {
		r.chat.fail = func(id string, _ int) error {
			if id == "a1" {
				return errors.New("not this one")
			}
			return nil
		}
		r.bus.fail = r.chat.fail
		r.say(model.Warning, "a1", "b1")
		<-time.After(10 * time.Minute)
		r.say(model.Warning, "c1")
		<-time.After(1500 * time.Millisecond)
		r.chat.want(t, "b1", "c1")
		r.bus.want(t)
	})
}

func TestPaceAndRetryAfterHoldForTheWholeDestination(t *testing.T) {
	test(t, func(t *testing.T, r *rig) {
		r.chat.fail = func(_ string, try int) error {
			if try == 2 {
				return &notify.Failure{Outcome: notify.RetryAfter, After: 90 * time.Second, Err: errors.New("slow down")}
			}
			return nil
		}
		began := time.Now()
		r.say(model.Warning, "a1", "b1", "c1")
		r.must(r.drain(2 * time.Minute))
		var got []float64
		for _, try := range r.chat.tries {
			got = append(got, try.Sub(began).Seconds())
		}
		if want := []float64{0, 1, 91, 92}; !slices.Equal(got, want) {
			t.Errorf("requests at %v s, want %v", got, want)
		}
	})
}

func TestBadPayloadIsLoggedAndDropped(t *testing.T) {
	test(t, func(t *testing.T, r *rig) {
		r.bus.fail = func(id string, _ int) error {
			if id == "a1" {
				return &notify.Failure{Outcome: notify.BadPayload, Err: errors.New("too large")}
			}
			return nil
		}
		r.chat.fail = r.bus.fail
		r.say(model.Warning, "a1", "b1")
		r.must(r.drain(time.Minute))
		r.bus.want(t, "b1")
		r.chat.want(t, "b1")
		if n := strings.Count(r.log.String(), "too large"); n != 2 {
			t.Errorf("%d drops logged, want 2", n)
		}
	})
}

func TestInfoIsToldOnlyOnceItHasBeenWorse(t *testing.T) {
	test(t, func(t *testing.T, r *rig) {
		for i, severity := range []model.Severity{model.Info, model.Warning, model.Info} {
			r.say(severity, fmt.Sprint("a", i))
			r.must(r.drain(time.Minute))
		}
		r.chat.want(t, "a1", "a2")
		r.bus.want(t, "a0", "a1", "a2")
	})
}

func TestChangeDuringARequestIsSentNext(t *testing.T) {
	test(t, func(t *testing.T, r *rig) {
		r.chat.fail = func(string, int) error { <-time.After(time.Second); return nil }
		r.say(model.Warning, "a1")
		r.say(model.Warning, "a2")
		r.must(r.drain(5 * time.Second))
		r.chat.want(t, "a1", "a2")
	})
}

func TestShutdownDuringARequestRepeatsNothing(t *testing.T) {
	test(t, func(t *testing.T, r *rig) {
		r.bus.fail = func(string, int) error { <-time.After(2 * time.Second); return nil }
		r.chat.fail = r.bus.fail
		r.say(model.Warning, "a1", "b1")
		r.stop()
		r.bus.want(t, "a1")
		r.start()
		r.must(r.drain(time.Minute))
		r.bus.want(t, "a1", "b1")
		r.chat.want(t, "a1", "b1")
	})
}

func TestStoreOutageRepeatsNothing(t *testing.T) {
	test(t, func(t *testing.T, r *rig) {
		r.store.down.Store(true)
		r.say(model.Warning, "a1", "b1")
		<-time.After(10 * time.Minute)
		r.store.down.Store(false)
		r.must(r.drain(time.Minute))
		r.bus.want(t, "a1", "b1")
		r.chat.want(t, "a1", "b1")
	})
}
