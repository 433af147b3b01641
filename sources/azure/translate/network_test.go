package translate_test

import (
	"strings"
	"testing"

	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/sources/azure/translate"
	"github.com/watcherd/watcherd/test/armstub"
)

func expectFix(t *testing.T, fix, has, lacks string) {
	t.Helper()
	if !strings.Contains(fix, has) || lacks != "" && strings.Contains(fix, lacks) {
		t.Errorf("want a fix with %q and without %q, got: %s", has, lacks, fix)
	}
}

func TestFixSuitsTheKindOfPool(t *testing.T) {
	lb := func(pool armstub.Pool) armstub.LoadBalancer {
		pool.Name, pool.Rules = "web", []string{"https"}
		return armstub.LoadBalancer{Meta: in("lb"), Pools: []armstub.Pool{pool}}
	}
	empty := lb(armstub.Pool{})
	id := empty.PoolID("web")
	expectFix(t, describe(t, id, lb(armstub.Pool{Interfaces: []string{"nic-a"}}), empty).Pool.Refill, "nic-a", "--ip-address")
	expectFix(t, describe(t, id, edited(empty, "Regional", "Global")).Pool.Refill, "cross-region-lb", "--ip-address")

	own := describe(t, id, edited(empty, `"backendIPConfigurations"`, `"virtualNetwork":{"id":"vnet"},"backendIPConfigurations"`))
	expectFix(t, own.Pool.Refill, "--ip-address", "--vnet")
	expectFix(t, own.Parts.Restore([]model.Part{{Name: "10.0.0.1"}, {Name: "10.0.0.2"}}), "--backend-addresses", "--vnet")

	profile := armstub.TrafficManager{Meta: in("tm")}
	for method, flag := range map[string]string{"Performance": "--endpoint-location", "Geographic": "--geo-mapping"} {
		body := armstub.Raw{Body: `{"id":"` + profile.ID() + `","properties":{"trafficRoutingMethod":"` + method + `"}}`}
		expectFix(t, describe(t, profile.ID(), body).Pool.Refill, flag, "")
	}
}

func TestApprovalIsForThisEndpointOnly(t *testing.T) {
	endpoint := armstub.PrivateEndpoint{Meta: in("db"), Status: "Pending", Manual: true}
	expectFix(t, describe(t, endpoint.ID(), endpoint).Endpoint.Problem.Fix, "'"+endpoint.ID()+"'", "ends_with")
	endpoint.Target = armstub.ManagedCluster{Meta: in("prod")}.ID()
	expectFix(t, describe(t, endpoint.ID(), endpoint).Endpoint.Problem.Fix, "Ask the owner", "az ")
}

func TestEveryLostZoneIsRestored(t *testing.T) {
	endpoint, zones := armstub.PrivateEndpoint{Meta: in("db")}, []model.Part{{Name: "a.net", Detail: "A"}, {Name: "b.net", Detail: "B"}}
	fix := describe(t, endpoint.ID(), endpoint).Parts.Restore(zones)
	expectFix(t, fix, "--private-dns-zone A && az network private-endpoint dns-zone-group add", "")
	expectFix(t, fix, "dns-zone-group create", "")
	group := endpoint.ZoneGroup(armstub.PrivateDNSZone{Meta: in("c.net")}, "db", "10.0.0.1")
	expectFix(t, describe(t, endpoint.ID(), endpoint, group).Parts.Restore(zones), "--private-dns-zone B", "create")
}

func TestVaultZoneAnswersForThePublicName(t *testing.T) {
	zone := armstub.PrivateDNSZone{Meta: in("privatelink.vaultcore.azure.net")}
	resolver := describe(t, zone.ID(), zone, armstub.Raw{Body: `{"id":"` + zone.ID() + `/A/Keys","aRecords":[{"ipv4Address":"10.0.0.4"}]}`}).Resolver
	if len(resolver.Records["keys.vault.azure.net"]) != 1 {
		t.Errorf("records: %v", resolver.Records)
	}
	expectFix(t, resolver.Fixes.Point("keys.vault.azure.net", []string{"10.0.0.4"}, []string{"10.0.0.5"}), "-n keys -a 10.0.0.5 && ", "")
}

func TestSavedFilesMayLackSomeOfAZonesChildren(t *testing.T) {
	zone := armstub.PrivateDNSZone{Meta: in("privatelink.example.com"), Links: 2}
	translator := translate.New(armstub.Subscription, translate.Options{})
	translator.StartSnapshot(model.SnapshotOptions{})
	apply(t, translator, zone, armstub.NetworkLink{Zone: zone, Name: "one"})
	if resolver := find(t, translator.FinishSnapshot().Observation, zone.ID()).Resolver; resolver.AllNetworks || resolver.AllRecords {
		t.Errorf("got %+v", resolver)
	}
}

func TestProbesOfFormerMembersProveNothing(t *testing.T) {
	gateway := armstub.ApplicationGateway{Meta: in("gw"), Pools: []armstub.Pool{{Name: "web", Addresses: []string{"10.0.0.1"}, Rules: []string{"https"}}}}
	health := armstub.Raw{Body: `{"id":"` + gateway.ID() + `/backendhealth","backendAddressPools":[{"backendAddressPool":{"id":"` + gateway.PoolID("WEB") +
		`"},"backendHttpSettingsCollection":[{"servers":[{"address":"10.0.0.1","health":"Down"}]}]}]}`}
	cases{
		"its member fails": {resources{gateway, health}, "needed 0/1, stalled ProbesFailing"},
		"another member":   {resources{gateway, edited(health, "10.0.0.1", "10.0.0.9")}, "needed 1/1"},
		"draining":         {resources{gateway, edited(health, "Down", "Draining")}, "needed 1/1"},
	}.run(t, gateway.PoolID("web"))
}
