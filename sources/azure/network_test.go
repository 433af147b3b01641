package azure_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/sources/azure"
	"github.com/watcherd/watcherd/test/armstub"
)

type fields = map[string]any

func listOf(name string, properties fields) []fields {
	return []fields{{"name": name, "properties": properties}}
}

func (h *harness) expectTheSameReplay() {
	h.t.Helper()
	h.sweepTwice()
	h.expectTheSameInAReplay()
}

func TestPartsAndPeeringsAreReadWithTheirParents(t *testing.T) {
	h := newHarness(t)
	table := armstub.Any{Meta: in("egress"), Type: "Microsoft.Network/routeTables", Properties: fields{"routes": listOf("Office", fields{})}}
	group := armstub.Any{Meta: in("data"), Type: "Microsoft.Network/networkSecurityGroups", Properties: fields{"securityRules": listOf("sql", fields{})}}
	vault := armstub.Any{Meta: in("keys"), Type: "Microsoft.KeyVault/vaults", Properties: fields{"accessPolicies": []fields{{"objectId": "app"}}}}
	network := armstub.Any{Meta: in("vnet"), Type: "Microsoft.Network/virtualNetworks", Properties: fields{
		"subnets":                listOf("apps", fields{"routeTable": fields{"id": table.ID()}}),
		"virtualNetworkPeerings": listOf("hub", fields{"peeringState": "Disconnected", "remoteVirtualNetwork": fields{"id": "hub"}}),
	}}
	h.stub.Put(table, group, vault, network)
	h.startSynced()
	h.see(func(w *world) {
		for id, want := range map[string][]model.Part{
			key(table):   {{Kind: "route", Name: "office"}},
			key(group):   {{Kind: "security rule", Name: "sql"}},
			key(vault):   {{Kind: "access policy", Name: "app"}},
			key(network): {{Kind: "route table", Of: "subnet apps", Detail: table.ID()}, {Kind: "subnet", Name: "apps"}},
		} {
			if diff := cmp.Diff(want, w.resources[id].Parts.Items); diff != "" {
				t.Errorf("%s (-want +got):\n%s", id, diff)
			}
		}
		if peering := w.resources[key(network)+"/virtualnetworkpeerings/hub"].Endpoint; peering.Problem.Code != "Disconnected" {
			t.Errorf("peering: %+v", peering)
		}
	})

	table.Properties = fields{"routes": []fields{}}
	h.stub.Put(table)
	h.deliver(armstub.Activity{Resource: table.ID() + "/routes/Office", Verb: "delete", CorrelationID: "1"},
		armstub.Activity{Resource: vault.ID() + "/accessPolicies/add", CorrelationID: "2", RequestBody: vault.JSON()},
		armstub.Activity{Resource: network.ID(), CorrelationID: "3", RequestBody: network.JSON()})
	h.await("the delete to prompt a read", func(w *world) bool { return len(w.resources[key(table)].Parts.Items) == 0 })
	h.check("each request's parts are known", func(w *world) bool {
		return len(w.changes[1].Asked[key(vault)]) == 1 && len(w.changes[2].Asked[key(network)]) == 2
	})
	h.expectTheSameReplay()
	if n := h.stub.Requests("/office") + h.stub.Requests("/subnets") + h.stub.Requests("/virtualNetworkPeerings"); n > 0 {
		t.Errorf("%d requests for what the parent's body holds", n)
	}
}

func TestRecordsAreReadOnlyWhereTheyAreJudged(t *testing.T) {
	h := newHarness(t)
	zone := func(name string, records int) armstub.Any {
		return armstub.Any{Meta: in(name), Type: "Microsoft.Network/privateDnsZones", Properties: fields{"numberOfRecordSets": records}}
	}
	blob, refused := zone("privatelink.blob.core.windows.net", 2), zone("privatelink.refused.net", 1)
	record := armstub.Any{Meta: in(blob.Name + "/files"), Type: blob.Type + "/A", Properties: fields{"aRecords": []fields{{"ipv4Address": "10.0.0.4"}}}}
	rules := armstub.Any{Meta: in("hub"), Type: "Microsoft.Network/dnsForwardingRulesets"}
	link := armstub.Any{Meta: in("hub/spoke"), Type: rules.Type + "/virtualNetworkLinks", Properties: fields{"virtualNetwork": fields{"id": "spoke"}}}
	h.stub.Put(blob, record, refused, zone("corp.example.com", 9), zone("privatelink.huge.net", 9000), rules, link)
	h.stub.Fail(armstub.Fault{Path: "refused.net/A$", Status: 403})
	h.startSynced()
	h.see(func(w *world) {
		if z := w.resources[key(blob)].Resolver; !z.AllRecords || len(z.Records["files.blob.core.windows.net"]) != 1 {
			t.Errorf("zone: %+v", z)
		}
		if r := w.resources[key(refused)]; r.Resolver.AllRecords || r.Unknown != "" || len(w.unreadable) > 0 {
			t.Errorf("a zone whose records are refused is %+v, with %v", r, w.unreadable)
		}
		if r := w.resources[key(rules)]; len(r.Keys) != 1 || !r.Resolver.Custom {
			t.Errorf("ruleset: %+v", r)
		}
	})
	h.expectTheSameReplay()
	if n := h.stub.Requests("example.com/A") + h.stub.Requests("huge.net/A"); n > 0 {
		t.Errorf("%d listings of records that are not judged", n)
	}
}

// Every other test shows that nothing is posted by default, since the stand-in would fail it.
func TestBackendHealthIsAskedAfterAWriteAndWhileItFails(t *testing.T) {
	h := newHarness(t)
	lb := balancer("lb", "10.0.0.1")
	gateway := armstub.ApplicationGateway{Meta: in("gw"), Pools: lb.Pools}
	unused := armstub.ApplicationGateway{Meta: in("unused"), Pools: []armstub.Pool{{Name: "web", Addresses: []string{"10.0.0.1"}}}}
	h.stub.Put(lb, gateway, unused)
	h.stub.SetGatewayHealth(gateway, "Healthy")
	h.stub.SetRuleHealth(lb, "https", "10.0.0.1", "Down")
	probed := func(id string, usable int) func(*world) bool {
		return func(w *world) bool {
			pool := w.resources[strings.ToLower(id)].Pool
			return pool.Probed && pool.Usable == usable
		}
	}
	h.startSynced(func(o *azure.Options) { o.BackendHealth = true })
	h.await("the gateway to pass", probed(gateway.PoolID("web"), 1))
	h.await("the balancer to fail", probed(lb.PoolID("web"), 0))

	h.awaitRequests("/https/health", 2)
	if n := h.stub.Requests("/backendhealth"); n > 3 {
		t.Errorf("a healthy gateway was asked %d times", n)
	}
	h.stub.SetRuleHealth(lb, "https", "10.0.0.1", "Up")
	h.await("the balancer to pass", probed(lb.PoolID("web"), 1))

	h.stub.SetGatewayHealth(gateway, "Unhealthy")
	gateway.Tags = map[string]string{"written": "again"}
	h.stub.Put(gateway)
	h.deliver(armstub.Activity{Resource: gateway.ID()})
	h.await("the gateway to fail", probed(gateway.PoolID("web"), 0))
	h.expectTheSameReplay()

	h.stub.Fail(armstub.Fault{Path: "/backendhealth", Status: 403})
	h.await("its health to be unknown", func(w *world) bool { return !w.resources[strings.ToLower(gateway.PoolID("web"))].Pool.Probed })
	h.check("a refusal is no blind spot", func(w *world) bool { return len(w.unreadable) == 0 })
	h.expectTheSameReplay()
}

func TestProbeTriesBackendHealth(t *testing.T) {
	h := newHarness(t)
	gateway := armstub.ApplicationGateway{Meta: in("gw"), Pools: balancer("lb", "10.0.0.1").Pools}
	h.stub.Put(gateway)
	h.stub.SetGatewayHealth(gateway, "Healthy")
	h.startSynced(func(o *azure.Options) { o.BackendHealth = true })
	probe := func() model.Check {
		checks := h.source.Probe(t.Context())
		return checks[slices.IndexFunc(checks, func(c model.Check) bool { return c.What == "backend health" })]
	}
	if c := probe(); c.Result != model.CheckOK || !strings.Contains(c.Detail, "applicationGateways") {
		t.Errorf("allowed: %+v", c)
	}
	h.stub.Fail(armstub.Fault{Path: "/backendhealth", Status: 403})
	if c := probe(); c.Result != model.CheckWarning || !strings.Contains(c.Fix, "backend_health") {
		t.Errorf("refused: %+v", c)
	}
}
