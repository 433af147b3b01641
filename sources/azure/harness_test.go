package azure_test

import (
	"context"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/sources/azure"
	"github.com/watcherd/watcherd/sources/azure/activitylog"
	"github.com/watcherd/watcherd/test/armstub"
)

const (
	scope     = "/subscriptions/" + armstub.Subscription
	gapScope  = scope + "/resources"
	logScope  = scope + "/providers/microsoft.insights/eventtypes/management"
	unsettled = 60 * time.Millisecond
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func in(name string) armstub.Meta { return armstub.Meta{Group: "Shop", Name: name} }

func key(r armstub.Resource) string { return strings.ToLower(r.ID()) }

// world is what a sink has been told.
type world struct {
	resources          map[string]model.Resource
	gone               []string
	changes            []model.Change
	rejects            []model.Reject
	synced             map[string]int
	unreadable         map[string]string
	unlisted, optional []string
	lines              []model.Line
	// history holds every version of every resource.
	history []model.Resource
}

func newWorld() *world {
	return &world{resources: map[string]model.Resource{}, synced: map[string]int{}, unreadable: map[string]string{}}
}

func (w *world) take(o model.Observation) {
	for _, r := range o.Resources {
		w.resources[r.ID] = r
	}
	for _, id := range o.Gone {
		delete(w.resources, id)
	}
	w.history = append(w.history, o.Resources...)
	w.gone, w.changes, w.rejects = append(w.gone, o.Gone...), append(w.changes, o.Changes...), append(w.rejects, o.Rejects...)
	if o.Unreadable != "" {
		w.unreadable[o.Scope] = o.Unreadable
	}
	if o.Synced {
		w.synced[o.Scope]++
		delete(w.unreadable, o.Scope)
		if o.Scope == scope {
			w.unlisted, w.optional = o.Unlisted, o.Optional
		}
	}
}

func (w *world) has(r armstub.Resource) bool { return w.resources[key(r)].ID != "" }

// harness runs a source against a stand-in, and is its sink and recorder.
type harness struct {
	t      *testing.T
	stub   *armstub.Server
	source *azure.Source
	// refreshFirst is asked for before the source runs.
	refreshFirst []string

	mu    sync.Mutex
	world *world
}

func newHarness(t *testing.T) *harness {
	t.Parallel()
	return &harness{t: t, stub: armstub.Start(t), world: newWorld()}
}

func (h *harness) options() azure.Options {
	return azure.Options{
		Subscriptions: []string{armstub.Subscription},
		Credential:    "client_secret", TenantID: armstub.TenantID, ClientID: armstub.ClientID, ClientSecret: armstub.ClientSecret,
		ARMEndpoint: h.stub.URL, AuthorityHost: h.stub.URL, CAFile: h.stub.CAFile,
		UnsettledInterval: unsettled, ChildrenInterval: time.Hour, ActivityInterval: unsettled, RequestsPerSecond: 5000,
		Recorder: h,
	}
}

func (h *harness) start(adjust ...func(*azure.Options)) {
	h.t.Helper()
	options := h.options()
	for _, change := range adjust {
		change(&options)
	}
	var err error
	if h.source, err = azure.New(options); err != nil {
		h.t.Fatal(err)
	}
	h.source.Refresh(h.refreshFirst)
	var running sync.WaitGroup
	running.Go(func() { _ = h.source.Run(h.t.Context(), h) })
	h.t.Cleanup(running.Wait)
}

func (h *harness) startSynced(adjust ...func(*azure.Options)) {
	h.t.Helper()
	h.start(adjust...)
	h.await("the first listing", func(w *world) bool { return w.synced[scope] > 0 })
}

func (h *harness) Observe(_ context.Context, o model.Observation) error {
	h.see(func(w *world) { w.take(o) })
	return nil
}

func (h *harness) Record(line model.Line) { h.see(func(w *world) { w.lines = append(w.lines, line) }) }

func (h *harness) see(look func(*world)) {
	h.mu.Lock()
	defer h.mu.Unlock()
	look(h.world)
}

func (h *harness) await(what string, holds func(*world) bool) {
	h.t.Helper()
	deadline, tick := time.After(20*time.Second), time.Tick(2*time.Millisecond)
	for {
		done := false
		if h.see(func(w *world) { done = holds(w) }); done {
			return
		}
		select {
		case <-tick:
		case <-deadline:
			h.see(func(w *world) { h.t.Fatalf("gave up waiting for %s; unreadable: %v", what, w.unreadable) })
		}
	}
}

func (h *harness) check(what string, holds func(*world) bool) {
	h.t.Helper()
	ok := false
	if h.see(func(w *world) { ok = holds(w) }); !ok {
		h.t.Errorf("not true: %s", what)
	}
}

func (h *harness) awaitRequests(suffix string, more int) {
	h.t.Helper()
	want := h.stub.Requests(suffix) + more
	h.await("requests for "+suffix, func(*world) bool { return h.stub.Requests(suffix) >= want })
}

// sweepTwice returns once one sweep has been published, which the start of the next shows.
func (h *harness) sweepTwice() {
	h.t.Helper()
	for range 2 {
		want := h.stub.Requests("/resourcegroups") + 1
		h.source.Sweep()
		h.await("a sweep", func(*world) bool { return h.stub.Requests("/resourcegroups") >= want })
	}
}

func (h *harness) deliver(activities ...armstub.Activity) {
	h.t.Helper()
	records, bad := activitylog.Decode(armstub.HubMessage(activities...))
	if len(bad) > 0 || len(records) != len(activities) {
		h.t.Fatalf("decoded %d of %d records: %v", len(records), len(activities), bad)
	}
	if err := h.source.HandleRecords(h.t.Context(), h, records, nil); err != nil {
		h.t.Fatal(err)
	}
}

func (w *world) ever(r armstub.Resource, was func(model.Resource) bool) bool {
	return slices.ContainsFunc(w.history, func(version model.Resource) bool { return version.ID == key(r) && was(version) })
}

func app(name string) armstub.ContainerApp {
	return armstub.ContainerApp{Meta: in(name), Image: "registry.example.com/" + name + ":1", Latest: name + "--1"}
}

func balancer(name string, addresses ...string) armstub.LoadBalancer {
	return armstub.LoadBalancer{Meta: in(name), Pools: []armstub.Pool{{Name: "web", Addresses: addresses, Rules: []string{"https"}}}}
}

func (w *world) members(b armstub.LoadBalancer) int {
	if pool := w.resources[strings.ToLower(b.PoolID("web"))].Pool; pool != nil {
		return pool.Members
	}
	return -1
}
