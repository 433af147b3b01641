package daemon

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/watcherd/watcherd/internal/api"
	"github.com/watcherd/watcherd/internal/config"
	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/notify"
)

// rig is a daemon with no source and one webhook, on a fake clock. It does not listen.
type rig struct {
	*daemon
	t    *testing.T
	ctx  context.Context
	jobs sync.WaitGroup
	log  bytes.Buffer
	stop func()

	mu     sync.Mutex
	answer func(id string) notify.Outcome
	taken  []string
}

func test(t *testing.T, body func(*testing.T, *rig)) {
	synctest.Test(t, func(t *testing.T) {
		r, c := &rig{t: t}, config.Default()
		c.Store = ":memory:"
		c.Notify.Destinations = []config.Destination{{Name: "hook", Webhook: &config.Webhook{URL: "http://127.0.0.1/never-dialled"}}}
		var err error
		r.daemon, err = open(t.Context(), Options{Config: c, Logger: slog.New(slog.NewTextHandler(&r.log, nil)), Now: time.Now})
		r.must(err)
		defer r.close()
		r.destinations.all[0] = notify.Destination{Name: "hook", Transitions: r}
		r.metrics.watchSelf(&r.storeHealth, r.progress)
		ctx, cancel := context.WithCancel(t.Context())
		r.ctx, r.stop = ctx, func() { cancel(); r.jobs.Wait() }
		defer r.stop()
		r.answers(func(string) notify.Outcome { return notify.Sent })
		body(t, r)
	})
}

func (r *rig) must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

func (r *rig) SendTransition(_ context.Context, t model.Transition) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if outcome := r.answer(t.ID); outcome != notify.Sent {
		return &notify.Failure{Outcome: outcome, Err: errors.New("no luck")}
	}
	r.taken = append(r.taken, t.ID)
	return nil
}

func (r *rig) answers(answer func(id string) notify.Outcome) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.answer = answer
}

func (r *rig) startLeading() { r.jobs.Go(func() { r.campaign(r.ctx) }) }

func (r *rig) pass(span time.Duration) {
	<-time.After(span)
	synctest.Wait()
}

func (r *rig) queue(ids ...string) {
	var b model.Batch
	for _, id := range ids {
		b.Transitions = append(b.Transitions, model.Transition{ID: id})
	}
	r.must(r.store.Commit(r.ctx, b))
	r.wake()
	synctest.Wait()
}

func (r *rig) get(path string) *httptest.ResponseRecorder {
	answer := httptest.NewRecorder()
	r.handler(r.ctx, nil).ServeHTTP(answer, httptest.NewRequestWithContext(r.ctx, http.MethodGet, "http://localhost"+path, nil))
	return answer
}

func (r *rig) shows(path string, status int, texts ...string) {
	r.t.Helper()
	answer := r.get(path)
	if answer.Code != status {
		r.t.Errorf("%s is %d, want %d", path, answer.Code, status)
	}
	for _, text := range texts {
		if !strings.Contains(answer.Body.String(), text) {
			r.t.Errorf("%s lacks %s:\n%s", path, text, answer.Body)
		}
	}
}

func (r *rig) logged(text string, times int) {
	r.t.Helper()
	r.stop()
	if got := strings.Count(r.log.String(), text); got != times {
		r.t.Errorf("%q was logged %d times, want %d:\n%s", text, got, times, &r.log)
	}
}

func (r *rig) blindSpots(want int) {
	r.t.Helper()
	page, err := r.store.Findings(r.ctx, model.Query{States: []model.State{model.Firing}})
	r.must(err)
	if len(page.Items) != want {
		r.t.Errorf("want %d blind spots, got %+v", want, page.Items)
	}
}

func refusingOdd(id string) notify.Outcome {
	if strings.HasPrefix(id, "odd") {
		return notify.BadPayload
	}
	return notify.Sent
}

func TestARefusedMessageIsSetAsideLoudlyAndIsNoOutage(t *testing.T) {
	test(t, func(t *testing.T, r *rig) {
		r.answers(refusingOdd)
		r.startLeading()
		r.queue("odd1", "a", "odd2", "b", "odd3")
		r.pass(6 * time.Minute)
		r.blindSpots(0)
		r.shows("/api/v1/rejects", 200, `"destination://hook/odd1"`, `"destination://hook/odd3"`, "refused: no luck")
		r.shows("/api/v1/health", 200, `"set_aside":3`, `"waiting":0`)
		r.shows("/metrics", 200, `set_aside_total{destination="hook",reason="refused"} 3`, `reason="overflow"} 0`)
		r.logged("subject=odd2", 1)
		if !slices.Equal(r.taken, []string{"a", "b"}) {
			t.Errorf("it took %q", r.taken)
		}
	})
}

func TestADestinationThatRefusesEverythingIsABlindSpot(t *testing.T) {
	for name, taken := range map[string][]string{"from the start": nil, "from some time on": {"a"}} {
		t.Run(name, func(t *testing.T) {
			test(t, func(t *testing.T, r *rig) {
				r.startLeading()
				r.queue(taken...)
				r.pass(time.Second)
				r.answers(func(string) notify.Outcome { return notify.BadPayload })
				r.queue([]string{"b", "c", "d"}[:1+2*len(taken)]...)
				r.pass(6 * time.Minute)
				r.blindSpots(1)
				r.answers(refusingOdd)
				r.queue("e")
				r.pass(3 * time.Minute)
				r.blindSpots(0)
			})
		})
	}
}

func TestAFullOutboxLosesItsOldestLoudlyAndSendsExactlyTheRest(t *testing.T) {
	test(t, func(t *testing.T, r *rig) {
		r.answers(func(string) notify.Outcome { return notify.NeedsOperator })
		r.startLeading()
		var ids []string
		for i := range 130 {
			ids = append(ids, fmt.Sprint("t", i))
		}
		r.queue(ids...)
		r.pass(5 * time.Second)
		r.boundOutbox(r.ctx, r.store, notify.Outboxes(r.destinations.all)[0], len(ids), 20)
		r.shows("/api/v1/rejects?limit=1000", 200, `"destination://hook/t0"`, `"destination://hook/t109"`, "held over 20")
		r.shows("/api/v1/health", 200, `"set_aside":110`, `"waiting":20`)
		r.shows("/metrics", 200, `set_aside_total{destination="hook",reason="overflow"} 110`)
		r.answers(refusingOdd)
		r.pass(time.Minute)
		r.logged("subjects="+strings.Join(ids[:100], ",")+"\n", 1)
		r.logged("subjects="+strings.Join(ids[100:110], ",")+"\n", 1)
		if !slices.Equal(r.taken, ids[110:]) {
			t.Errorf("it took %q", r.taken)
		}
	})
}

func TestAnEngineThatHasStoppedFailsTheProbesAndAnIdleOneDoesNot(t *testing.T) {
	test(t, func(t *testing.T, r *rig) {
		release := make(chan struct{})
		r.Told = func(model.Transition) { <-release }
		r.startLeading()
		r.jobs.Go(func() { r.watchEngine(r.ctx) })
		r.pass(6 * time.Minute)
		r.shows("/readyz", 200)

		// The blind spot that this raises after 5 min stops the engine.
		r.answers(func(string) notify.Outcome { return notify.NeedsOperator })
		r.queue("a")
		r.pass(7 * time.Minute)
		r.shows("/readyz", 503, "finished no step")
		r.shows("/healthz", 200)
		r.shows("/api/v1/health", 200, `"engine":{"state":"failing"`)
		r.shows("/metrics", 200, "\nwatcherd_engine_up 0")
		r.pass(4 * time.Minute)
		r.shows("/healthz", 503)

		close(release)
		r.pass(time.Minute)
		r.shows("/readyz", 200)
		r.shows("/healthz", 200)
		r.logged("the engine has stopped", 1)
		r.logged("the engine runs again", 1)
	})
}

func TestAFailedCommitShowsUntilATermHasLastedWithoutOne(t *testing.T) {
	test(t, func(t *testing.T, r *rig) {
		r.jobs.Go(func() { r.checkStore(r.ctx) })
		r.noteStore(errors.New("no room at db.example.com"))
		// The check's own small write works throughout.
		r.pass(10 * time.Minute)
		r.shows("/readyz", 503, "the store is failing")
		r.shows("/healthz", 200)
		r.shows("/metrics", 200, "\nwatcherd_store_up 0")
		var health api.Health
		r.must(json.Unmarshal(r.get("/api/v1/health").Body.Bytes(), &health))
		if health.Store.State != api.Failing || !strings.Contains(health.Store.Error, "example") || strings.Contains(r.get("/readyz").Body.String(), "example") {
			t.Errorf("want the cause on the health route alone, got %+v", health.Store)
		}
		r.startLeading()
		r.pass(2 * r.Config.Lease)
		r.shows("/readyz", 200)
		r.logged("the store works again", 1)
	})
}
