package translate_test

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/sources/azure/activitylog"
	"github.com/watcherd/watcherd/sources/azure/translate"
	"github.com/watcherd/watcherd/test/armstub"
)

func remove(t *testing.T, translator *translate.Translator, id string) {
	t.Helper()
	if err := translator.Apply([]byte(`{"id":"`+id+`"}`), true); err != nil {
		t.Fatal(err)
	}
}

// TestIncrementalEqualsFresh would catch a change that fails to reach a resource in another tree.
func TestIncrementalEqualsFresh(t *testing.T) {
	running := armstub.ManagedCluster{Meta: in("prod")}
	stopped := armstub.ManagedCluster{Meta: in("prod"), Stopped: true}
	pool := func(state string) armstub.Resource {
		return armstub.AgentPool{Cluster: running.ID(), Name: "apps", Count: 1, State: state}
	}
	lb := func(pools ...armstub.Pool) armstub.Resource {
		return armstub.LoadBalancer{Meta: armstub.Meta{Group: running.NodeGroup(), Name: "kubernetes"}, Pools: pools}
	}
	a, b, zone := armstub.PrivateEndpoint{Meta: in("a")}, armstub.PrivateEndpoint{Meta: in("b")}, armstub.PrivateDNSZone{Meta: in("z")}
	bodies := resources{
		running, stopped, pool(""), pool("Scaling"), lb(), lb(armstub.Pool{Name: "kubernetes"}),
		armstub.ResourceGroup{Meta: in("")}, armstub.ResourceGroup{Meta: inState("", "Deleting")},
		a, b, a.ZoneGroup(zone, "db", "10.0.0.1"), b.ZoneGroup(zone, "db", "10.0.0.2"), b.ZoneGroup(zone, "other", "10.0.0.2"),
	}
	random := rand.New(rand.NewPCG(1, 2))
	translator := translate.New(armstub.Subscription, translate.Options{})
	present, told := map[string]armstub.Resource{}, map[string]model.Resource{}
	for step := range 600 {
		if body := bodies[random.IntN(len(bodies))]; random.IntN(5) > 0 {
			apply(t, translator, body)
			present[body.ID()] = body
		} else {
			remove(t, translator, body.ID())
			for id := range present {
				if strings.HasPrefix(id+"/", body.ID()+"/") {
					delete(present, id)
				}
			}
		}
		if random.IntN(3) == 0 {
			continue
		}
		o := translator.Flush()
		for _, r := range o.Resources {
			told[r.ID] = r
		}
		for _, id := range o.Gone {
			delete(told, id)
		}
		fresh, want := translate.New(armstub.Subscription, translate.Options{}), map[string]model.Resource{}
		for _, body := range present {
			apply(t, fresh, body)
		}
		for _, r := range fresh.Flush().Resources {
			want[r.ID] = r
		}
		if diff := cmp.Diff(want, told, cmpopts.IgnoreFields(model.Parts{}, "Restore"), cmpopts.IgnoreFields(model.DNS{}, "Restore")); diff != "" {
			t.Fatalf("step %d (-fresh +incremental):\n%s", step, diff)
		}
	}
}

func TestListingDropsOnlyWhatItLacks(t *testing.T) {
	translator := translate.New(armstub.Subscription, translate.Options{})
	kept := armstub.LoadBalancer{Meta: in("kept"), Pools: []armstub.Pool{{Name: "web"}}}
	garbled, gone := armstub.PrivateEndpoint{Meta: in("garbled")}, armstub.PrivateEndpoint{Meta: in("gone")}
	apply(t, translator, kept, garbled, gone)
	translator.Flush()
	translator.StartListing()
	apply(t, translator, kept)
	if err := translator.Apply(edited(garbled, `"Succeeded"`, "7").JSON(), false); err == nil || !strings.Contains(err.Error(), garbled.ID()) {
		t.Errorf("got %v, want an error that names the resource", err)
	}
	translator.FinishListing()
	if o := translator.Flush(); len(o.Resources) > 0 || !slices.Equal(o.Gone, []string{strings.ToLower(gone.ID())}) {
		t.Errorf("got %+v", o)
	}
}

func TestOddBodies(t *testing.T) {
	translator := translate.New(armstub.Subscription, translate.Options{})
	for body, refused := range map[string]bool{
		`{`: true, `[]`: true, `{}`: true, `{"id":7}`: true, `{"id":"name"}`: true,
		`{"id":"/subscriptions/s"}`: false, `{"id":"/subscriptions/s/resourceGroups/g/providers/Microsoft.Cache/redis/x","properties":7}`: false,
	} {
		if err := translator.Apply([]byte(body), false); (err != nil) != refused {
			t.Errorf("%s: got %v", body, err)
		}
	}
	for _, kind := range translate.Kinds()[1:] {
		for _, rest := range []string{``, `,"properties":null`, `,"tags":null,"properties":{"backendAddressPools":[null,{}],"endpoints":[null],"agentPoolProfiles":[{"name":"a"}]}`} {
			apply(t, translator, armstub.Raw{Body: `{"id":"/subscriptions/s/resourceGroups/g/providers/` + kind.Type + `/x"` + rest + `}`})
			for _, r := range translator.Flush().Resources {
				if r.Kind == "" || r.Name == "" || r.NativeID == "" || r.Link == "" || r.Inspect == "" || len(r.Aliases) == 0 {
					t.Errorf("incomplete resource %+v", r)
				}
			}
		}
	}
}

func TestNamesAndLinksBetweenResources(t *testing.T) {
	cluster := armstub.ManagedCluster{Meta: in("aks-01"), Pools: []armstub.AgentPool{{Name: "apps", Count: 1}}}
	lb := armstub.LoadBalancer{Meta: armstub.Meta{Group: cluster.NodeGroup(), Name: "kubernetes"}, Pools: []armstub.Pool{{Name: "kubernetes"}}}
	translator := translate.New(armstub.Subscription, translate.Options{Clusters: map[string]string{cluster.ID(): "prod"}})
	apply(t, translator, lb, edited(cluster, `"location"`, `"systemData":{"lastModifiedBy":"ci","lastModifiedAt":"2026-03-02T10:00:00.5"},"location"`))
	o := translator.Flush()
	if r := find(t, o, cluster.ID()); r.Hosts != "k8s://prod" || r.LastWrite.Actor != "ci" || r.LastWrite.Time.Hour() != 10 {
		t.Errorf("cluster: %+v", r)
	}
	pool := find(t, o, cluster.Pool(0).ID())
	if pool.Nodes.Cluster != "k8s://prod" || !slices.Equal(pool.Aliases, []string{"shop/microsoft.containerservice/managedclusters/aks-01/agentpools/apps"}) {
		t.Errorf("pool: %+v", pool)
	}
	if got, want := find(t, o, lb.PoolID("kubernetes")).DependsOn, []string{strings.ToLower(lb.ID()), "k8s://prod", pool.ID}; !slices.Equal(got, want) {
		t.Errorf("depends on %v, want %v", got, want)
	}
}

func TestFixNamesTheZoneThatWasLost(t *testing.T) {
	endpoint, zone := armstub.PrivateEndpoint{Meta: in("db")}, armstub.PrivateDNSZone{Meta: in("example.com")}
	translator := translate.New(armstub.Subscription, translate.Options{})
	group := endpoint.ZoneGroup(zone, "db", "10.0.0.1")
	apply(t, translator, endpoint, group)
	remove(t, translator, group.ID())
	if dns := find(t, translator.Flush(), endpoint.ID()).Endpoint.DNS; len(dns.Zones) > 0 || !strings.HasSuffix(dns.Restore, zone.ID()) {
		t.Errorf("got %+v", dns)
	}
}

func activity(t *testing.T, a armstub.Activity) (translate.Activity, bool) {
	t.Helper()
	records, bad := activitylog.Decode(armstub.HubMessage(a))
	if len(records) != 1 {
		t.Fatalf("%d records: %v", len(records), bad)
	}
	return translate.NewCatalog().Activity(records[0])
}

func TestChangeOwner(t *testing.T) {
	app, door, profile := armstub.ContainerApp{Meta: in("api")}.ID(), armstub.FrontDoor{Meta: in("door")}, armstub.TrafficManager{Meta: in("tm")}.ID()
	endpoint, pool := armstub.PrivateEndpoint{Meta: in("db")}.ID(), armstub.LoadBalancer{Meta: in("lb")}.PoolID("web")
	group := armstub.ResourceGroup{Meta: in("")}.ID()
	for _, test := range []struct{ resource, verb, owner string }{
		{app + "/revisions/api--1", "deactivate/action", app},
		{door.Origin("web", "a", true).ID(), "delete", door.OriginGroup("web").ID()},
		{profile + "/azureEndpoints/west", "write", profile},
		{endpoint + "/privateDnsZoneGroups/default", "delete", endpoint},
		{pool, "write", pool},
		{group, "delete", group},
		{app, "listSecrets/action", ""},
	} {
		if got, _ := activity(t, armstub.Activity{Resource: test.resource, Verb: test.verb}); got.Change.Owner != strings.ToLower(test.owner) {
			t.Errorf("%s %s: owner %q", test.verb, test.resource, got.Change.Owner)
		}
	}
	if _, ok := translate.NewCatalog().Activity(activitylog.Record{ResourceID: app, Operation: "microsoft.authorization/roleassignments/write"}); ok {
		t.Error("another provider's write is a change of the app")
	}
}

func TestAskedMatchesThePartsOfAnHonouredWrite(t *testing.T) {
	pools := []armstub.Pool{{Name: "Web", Addresses: []string{"10.0.0.2", "10.0.0.1"}, Interfaces: []string{"nic"}, Rules: []string{"HTTPS"}}}
	for _, body := range (resources{
		armstub.LoadBalancer{Meta: in("lb"), Pools: pools},
		armstub.ApplicationGateway{Meta: in("gw"), Pools: pools},
		armstub.TrafficManager{Meta: in("tm"), Endpoints: []armstub.TrafficEndpoint{{Name: "West"}}},
		armstub.ContainerApp{Meta: in("api"), Image: "r.example.com/api:1"},
	}) {
		translator := translate.New(armstub.Subscription, translate.Options{})
		apply(t, translator, body)
		want := map[string][]model.Part{}
		for _, r := range translator.Flush().Resources {
			want[r.ID] = r.Parts.Items
		}
		got, _ := activity(t, armstub.Activity{Resource: body.ID(), RequestBody: body.JSON()})
		if diff := cmp.Diff(want, got.Change.Asked); diff != "" {
			t.Errorf("%s (-parts +asked):\n%s", body.ID(), diff)
		}
		for _, silent := range []string{string(body.JSON()[:200]), `{"tags":{"a":"b"}}`, `"******"`} {
			if got, ok := activity(t, armstub.Activity{Resource: body.ID(), RequestBody: []byte(silent)}); !ok || got.Change.Asked != nil {
				t.Errorf("the body %s gave %+v", silent, got.Change)
			}
		}
	}
}

func TestOnlyAnUnchangedTextIsSparedDecoding(t *testing.T) {
	translator := translate.New(armstub.Subscription, translate.Options{})
	well, failed := armstub.PrivateEndpoint{Meta: in("db")}, armstub.PrivateEndpoint{Meta: inState("db", "Failed")}
	apply(t, translator, well)
	decode := translator.Decoder()
	if o, err := decode(well.JSON()); err != nil || o != translator.Held(o.ID) {
		t.Errorf("the same text gave %+v, %v", o, err)
	}
	if o, err := decode(failed.JSON()); err != nil || !o.Failed() || translator.Current(o) {
		t.Errorf("another text gave %+v, %v", o, err)
	}
}

func TestANoteOnOneObjectReachesNoOther(t *testing.T) {
	translator := translate.New(armstub.Subscription, translate.Options{})
	a, b := armstub.PrivateEndpoint{Meta: in("a")}, armstub.PrivateEndpoint{Meta: in("b")}
	apply(t, translator, a, b)
	id, _ := translate.ParseID(a.ID())
	translator.Put(translator.Held(id).Marked(translate.UnreadResource))
	if got := translator.Flush().Resources; len(got) != 2 || got[0].Unknown == "" || got[1].Unknown != "" {
		t.Errorf("got %+v", got)
	}
}
