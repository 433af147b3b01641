package azure_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/sources/azure"
	"github.com/watcherd/watcherd/test/armstub"
)

func TestFirstListingIsCompleteWhenSynced(t *testing.T) {
	h := newHarness(t)
	zone, door := armstub.PrivateDNSZone{Meta: in("db.example.com")}, armstub.FrontDoor{Meta: in("door")}
	endpoint := armstub.PrivateEndpoint{Meta: in("db with space")}
	cluster := armstub.ManagedCluster{Meta: in("prod"), Pools: []armstub.AgentPool{{Name: "system", Count: 2}}}
	classic := armstub.FrontDoor{Meta: in("classic"), SKU: "Standard_Microsoft"}
	h.stub.Put(armstub.ResourceGroup{Meta: in("")}, zone, armstub.NetworkLink{Zone: zone, Name: "link"},
		endpoint, endpoint.ZoneGroup(zone, "db", "10.0.0.9"), cluster, cluster.Pool(0), balancer("lb", "10.0.0.1"), classic,
		door, door.OriginGroup("pages"), door.Origin("pages", "a", true), door.Endpoint(true), door.Route("all", "pages"),
		armstub.TrafficManager{Meta: in("tm")}, armstub.ApplicationGateway{Meta: in("gw"), Pools: []armstub.Pool{{Name: "p"}}})
	for i := range 25 {
		a := app(fmt.Sprint("app", i))
		h.stub.Put(a, a.Revision())
	}
	h.startSynced()
	h.see(func(w *world) {
		if len(w.resources) != 25+13 {
			t.Errorf("got %d resources", len(w.resources))
		}
		for _, r := range w.history {
			if r.Unknown != "" {
				t.Errorf("%s was sent as unknown: %s", r.ID, r.Unknown)
			}
		}
		if pool := w.resources[key(door.OriginGroup("pages"))].Pool; pool.Usable != 1 || pool.Demand != model.Needed {
			t.Errorf("origin group: %+v", pool)
		}
		if dns := w.resources[key(endpoint)].Endpoint.DNS; !slices.Equal(dns.Zones, []string{"db.example.com"}) {
			t.Errorf("zones: %v", dns.Zones)
		}
	})
	if n := h.stub.Requests("/classic/origingroups"); n > 0 {
		t.Errorf("asked a classic CDN profile for origin groups %d times", n)
	}
}

func TestSweepFindsChangesAndReadsNothingElse(t *testing.T) {
	h := newHarness(t)
	quiet, lb := app("quiet"), balancer("lb", "10.0.0.1")
	h.stub.Put(quiet, quiet.Revision(), lb, balancer("doomed", "10.0.0.2"))
	h.startSynced()
	h.stub.Put(balancer("lb"), balancer("new", "10.0.0.3"))
	h.stub.Delete(balancer("doomed").ID())
	h.source.Sweep()
	h.await("all three changes", func(w *world) bool {
		return w.members(lb) == 0 && w.members(balancer("new")) == 1 && len(w.gone) == 2
	})
	h.sweepTwice()
	if reads, lists := h.stub.Requests(quiet.ID()), h.stub.Requests("/revisions"); reads != 0 || lists != 1 {
		t.Errorf("an unchanged app cost %d reads and %d listings of revisions", reads, lists)
	}
}

func TestUnsettledResourceIsFollowedWithoutASweep(t *testing.T) {
	h := newHarness(t)
	a := app("api")
	revision := a.Revision()
	revision.Running = "Activating"
	h.stub.Put(a, revision)
	h.startSynced()
	revision.Running = "Failed"
	h.stub.Put(revision)
	h.await("the failure", func(w *world) bool { return w.resources[key(a)].Rollout.Problem.Class == model.Definite })
	h.stub.Put(a.Revision())
	h.await("the recovery", func(w *world) bool { return w.resources[key(a)].Rollout.Complete })
}

func TestSettledChildrenAreReadAgain(t *testing.T) {
	h := newHarness(t)
	endpoint := armstub.PrivateEndpoint{Meta: in("db")}
	group := endpoint.ZoneGroup(armstub.PrivateDNSZone{Meta: in("example.com")}, "db", "10.0.0.9")
	h.stub.Put(endpoint, group)
	h.startSynced(func(o *azure.Options) { o.ChildrenInterval = unsettled })
	h.stub.Delete(group.ID())
	h.await("the lost zone", func(w *world) bool { return len(w.resources[key(endpoint)].Endpoint.DNS.Zones) == 0 })
}

func TestBurstOfRecordsCostsAFewReads(t *testing.T) {
	h := newHarness(t)
	lb := balancer("lb", "10.0.0.1")
	h.stub.Put(lb)
	h.startSynced(func(o *azure.Options) { o.UnsettledInterval = 3 * time.Second })
	h.stub.Put(balancer("lb", "10.0.0.1", "10.0.0.2"))
	began := time.Now()
	for i := range 1000 {
		h.deliver(armstub.Activity{Resource: lb.PoolID("web"), Actor: "deployer@example.com", CorrelationID: fmt.Sprint(i)})
	}
	h.await("the read", func(w *world) bool { return w.members(lb) == 2 })
	h.check("every record is a change", func(w *world) bool { return len(w.changes) == 1000 })
	// The reads go by how long the burst lasts, which depends on the machine, and not by its records.
	if n, lasted := h.stub.Requests(lb.ID()), time.Since(began); n > 5+int(lasted.Seconds()) {
		t.Errorf("%d reads in %s", n, lasted)
	}
}

func TestForeignRecordsCostNothing(t *testing.T) {
	h := newHarness(t)
	h.startSynced()
	elsewhere := balancer("lb")
	elsewhere.Subscription = "00000000-0000-4000-8000-000000000002"
	h.deliver(armstub.Activity{Resource: elsewhere.ID()},
		armstub.Activity{Resource: scope + "/resourceGroups/g/providers/Microsoft.Storage/storageAccounts/lb"},
		armstub.Activity{Resource: app("lb").ID(), Verb: "listSecrets/action"})
	h.source.Refresh([]string{elsewhere.ID(), "k8s://prod/shop/service/lb", "", "/", "g/microsoft.app/containerapps/../lb"})
	h.sweepTwice()
	h.check("no change", func(w *world) bool { return len(w.changes) == 0 })
	if n := h.stub.Requests("/lb"); n > 0 {
		t.Errorf("%d reads", n)
	}
}

func TestCreateIsAwaitedThroughA404(t *testing.T) {
	h := newHarness(t)
	zone := armstub.PrivateDNSZone{Meta: in("example.com")}
	link, lb := armstub.NetworkLink{Zone: zone, Name: "link"}, balancer("lb", "10.0.0.1")
	h.stub.Put(zone)
	h.startSynced(func(o *azure.Options) { o.UnsettledInterval = 300 * time.Millisecond })
	h.stub.Unlist(link.ID())
	h.deliver(armstub.Activity{Resource: lb.ID()})
	h.source.Refresh([]string{"shop/microsoft.network/privatednszones/example.com/virtualnetworklinks/link"})
	h.await("two 404s each", func(*world) bool { return h.stub.Requests(lb.ID()) >= 2 && h.stub.Requests(link.ID()) >= 2 })
	h.stub.Put(lb, link)
	h.await("both", func(w *world) bool { return w.has(lb) && w.has(link) })
}

func TestOneWitnessDoesNotProveADelete(t *testing.T) {
	h := newHarness(t)
	lagging, flickering := balancer("lagging", "10.0.0.1"), balancer("flickering", "10.0.0.2")
	h.stub.Put(lagging, flickering)
	h.startSynced()
	h.stub.Unlist(lagging.ID())
	h.stub.Fail(armstub.Fault{Path: flickering.ID(), Status: 404, Times: 3})
	h.source.Refresh([]string{flickering.ID()})
	h.sweepTwice()
	h.await("the return", func(w *world) bool {
		return w.ever(flickering, func(r model.Resource) bool { return r.Unknown != "" }) && w.resources[key(flickering)].Unknown == ""
	})
	h.check("nothing is gone", func(w *world) bool { return len(w.gone) == 0 })

	h.stub.Delete(flickering.ID())
	h.deliver(armstub.Activity{Resource: flickering.ID(), Verb: "delete"})
	h.await("a logged delete to count without a sweep", func(w *world) bool { return !w.has(flickering) })
}

func TestForbiddenTypeIsUnlistedAndTheRestGoesOn(t *testing.T) {
	h := newHarness(t)
	a, endpoint, zone := app("api"), armstub.PrivateEndpoint{Meta: in("db")}, armstub.PrivateDNSZone{Meta: in("example.com")}
	h.stub.Put(a, a.Revision(), endpoint, zone, balancer("lb"))
	allow := h.stub.Fail(armstub.Fault{Path: "/loadBalancers", Status: 403})
	for _, path := range []string{"/revisions", "/privateDnsZoneGroups", "/virtualNetworkLinks"} {
		h.stub.Fail(armstub.Fault{Path: path, Status: 403})
	}
	h.stub.Fail(armstub.Fault{Path: "Microsoft.Cdn", Status: 409, Code: "MissingSubscriptionRegistration"})
	h.startSynced()
	h.see(func(w *world) {
		if want := []string{"backend pool", "load balancer", "private DNS link"}; !slices.Equal(w.unlisted, want) {
			t.Errorf("unlisted %q, want %q", w.unlisted, want)
		}
		if r := w.resources[key(endpoint)]; r.Unknown != "" || !r.Endpoint.Usable || r.Endpoint.DNS != nil {
			t.Errorf("an endpoint is judged without its zone groups, got %+v", r)
		}
	})
	h.check("the app is unknown", func(w *world) bool { return w.resources[key(a)].Unknown != "" })
	h.await("the gap", func(w *world) bool {
		return strings.Contains(w.unreadable[gapScope], "Microsoft.Network/loadBalancers")
	})
	allow()
	h.source.Sweep()
	h.await("the balancer", func(w *world) bool { return w.has(balancer("lb")) && len(w.unlisted) == 1 })
	h.await("the gap to narrow", func(w *world) bool { return !strings.Contains(w.unreadable[gapScope], "loadBalancers") })
	h.check("a missing role is a gap, and no outage", func(w *world) bool {
		return len(w.unreadable) == 1 && strings.Contains(w.unreadable[gapScope], "Microsoft.App/containerApps")
	})
}

func TestFailedReadMakesOnlyThatResourceUnknown(t *testing.T) {
	for _, fault := range []armstub.Fault{{Status: 500}, {Status: 429}, {Status: 200, Body: "<html>"}, {Status: 200, Body: "{}"}, {Status: 200, Body: `{"value":[{"id":5}]}`}} {
		t.Run(fmt.Sprint(fault.Status, fault.Body), func(t *testing.T) {
			h := newHarness(t)
			sick, well := app("sick"), app("well")
			h.stub.Put(sick, sick.Revision(), well, well.Revision())
			h.startSynced()
			fault.Path = "/sick/revisions"
			mend := h.stub.Fail(fault)
			h.source.Refresh([]string{sick.ID(), well.ID()})
			h.await("the gap", func(w *world) bool { return strings.Contains(w.unreadable[gapScope], "/sick/revisions") })
			h.check("only the one app is unknown", func(w *world) bool {
				return w.resources[key(sick)].Unknown != "" && w.resources[key(well)].Unknown == "" && w.unreadable[scope] == ""
			})
			mend()
			h.await("the recovery", func(w *world) bool { return w.resources[key(sick)].Unknown == "" && len(w.unreadable) == 0 })
			h.check("it never looked faulty or gone", func(w *world) bool {
				return len(w.gone) == 0 && !w.ever(sick, func(r model.Resource) bool { return !r.Rollout.Complete })
			})
		})
	}
}

func TestThrottledSweepWaitsAndCompletes(t *testing.T) {
	h := newHarness(t)
	h.stub.Put(balancer("lb"))
	h.stub.Fail(armstub.Fault{Path: "/loadBalancers$", Status: 429, RetryAfter: 1, Times: 1})
	h.startSynced()
	h.check("nothing was given up", func(w *world) bool { return w.has(balancer("lb")) && len(w.unlisted)+len(w.unreadable) == 0 })
}

func TestOutageStopsOneSubscriptionAndEndsCaughtUp(t *testing.T) {
	h := newHarness(t)
	const other = "00000000-0000-4000-8000-000000000002"
	lb, elsewhere := balancer("lb", "10.0.0.1"), balancer("lb", "10.0.0.1")
	elsewhere.Subscription = other
	h.stub.Put(lb)
	h.startSynced(func(o *azure.Options) { o.Subscriptions = append(o.Subscriptions, other) })
	mend := h.stub.Fail(armstub.Fault{Path: scope, Status: 503})
	h.stub.Put(balancer("lb"), elsewhere)
	h.source.Sweep()
	h.await("the outage, and the other's news", func(w *world) bool { return strings.Contains(w.unreadable[scope], "503") && w.has(elsewhere) })
	mend()
	h.await("the recovery", func(w *world) bool { return w.synced[scope] == 2 })
	h.check("what changed meanwhile came with it", func(w *world) bool { return w.members(lb) == 0 && len(w.gone) == 0 })
}

func TestUnreadableSubscriptionNamesTheCause(t *testing.T) {
	const wrong = "a-wrong-secret"
	for want, breakIt := range map[string]func(*harness, *azure.Options){
		"AADSTS7000215":       func(_ *harness, o *azure.Options) { o.ClientSecret = wrong },
		"AuthorizationFailed": func(h *harness, _ *azure.Options) { h.stub.Fail(armstub.Fault{Path: scope, Status: 403}) },
		"SubscriptionNotFound": func(h *harness, _ *azure.Options) {
			h.stub.Fail(armstub.Fault{Path: scope, Status: 404, Code: "SubscriptionNotFound"})
		},
		"api-version 1999": func(_ *harness, o *azure.Options) {
			o.APIVersions = map[string]string{"Microsoft.Resources/resourceGroups": "1999"}
		},
	} {
		t.Run(want, func(t *testing.T) {
			h := newHarness(t)
			h.start(func(o *azure.Options) { breakIt(h, o) })
			h.await("the error", func(w *world) bool { return w.unreadable[scope] != "" })
			h.see(func(w *world) {
				if got := w.unreadable[scope]; !strings.Contains(got, want) || strings.Contains(got, wrong) || strings.Contains(got, "\n") || w.synced[scope] > 0 {
					t.Errorf("got %q, synced %d times", got, w.synced[scope])
				}
			})
		})
	}
}

func TestMalformedItemIsRejectedOnceAndItsNeighboursKept(t *testing.T) {
	h := newHarness(t)
	bad := balancer("bad").ID()
	h.stub.Put(balancer("good"), armstub.Raw{Path: bad, Body: fmt.Sprintf(`{"id":%q,"properties":{"backendAddressPools":7}}`, bad)})
	h.startSynced()
	h.sweepTwice()
	h.check("one reject", func(w *world) bool {
		return w.has(balancer("good")) && len(w.rejects) == 1 && strings.Contains(w.rejects[0].Reason, bad)
	})
}

func TestPollerHandlesLateRecordsOnce(t *testing.T) {
	h := newHarness(t)
	lb := balancer("lb", "10.0.0.1")
	write := func(id string, age time.Duration) []armstub.Activity {
		return armstub.Activity{Time: time.Now().Add(-age), Resource: lb.ID(), Actor: "deployer@example.com", CorrelationID: id}.Records()
	}
	h.stub.Put(lb)
	h.stub.AddActivity(slices.Concat(write("before the start", 40*time.Minute), write("too old", 2*time.Hour))...)
	h.startSynced(func(o *azure.Options) { o.PollActivity = true })
	if got := h.source.Scopes(); !slices.Equal(got, []string{scope, gapScope, logScope}) {
		t.Errorf("scopes: %v", got)
	}
	h.await("the first poll", func(w *world) bool { return w.synced[logScope] == 1 && w.synced[gapScope] == 1 })

	mend := h.stub.Fail(armstub.Fault{Path: "/eventtypes/", Status: 403})
	h.await("the log's outage", func(w *world) bool { return strings.Contains(w.unreadable[logScope], "AuthorizationFailed") })
	h.stub.Put(balancer("lb"))
	h.stub.AddActivity(write("late", 20*time.Minute)...)
	mend()
	h.await("the late records and their read", func(w *world) bool { return len(w.changes) >= 4 && w.members(lb) == 0 })
	h.awaitRequests("/values", 6)
	h.check("each record once", func(w *world) bool {
		return len(w.changes) == 4 && w.changes[3].Actor == "deployer@example.com" && len(w.unreadable) == 0 && w.synced[scope] == 1
	})
}

func TestBadOptionsAreRefused(t *testing.T) {
	h := newHarness(t)
	for want, spoil := range map[string]func(*azure.Options){
		"no subscription":    func(o *azure.Options) { o.Subscriptions = nil },
		`"Production"`:       func(o *azure.Options) { o.Subscriptions = []string{"Production"} },
		`"mars"`:             func(o *azure.Options) { o.Cloud = "mars" },
		`"password"`:         func(o *azure.Options) { o.Credential = "password" },
		"a client secret":    func(o *azure.Options) { o.ClientSecret = "" },
		"https://":           func(o *azure.Options) { o.ARMEndpoint = strings.Replace(o.ARMEndpoint, "https", "http", 1) },
		"read the CA file":   func(o *azure.Options) { o.CAFile += ".missing" },
		"no PEM certificate": func(o *azure.Options) { o.CAFile = "options.go" },
		"negative":           func(o *azure.Options) { o.ChildrenInterval = -1 },
		"not a top-level":    func(o *azure.Options) { o.APIVersions = map[string]string{"sites": "1"} },
	} {
		options := h.options()
		spoil(&options)
		if _, err := azure.New(options); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %s", err, want)
		}
	}
}
