package bench

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/test/armstub"
	"github.com/watcherd/watcherd/test/binary"
	"github.com/watcherd/watcherd/test/hubstub"
)

const (
	resourcesPerSubscription = 500
	// leftFailed is how many of them failed long ago.
	leftFailed = 2
)

// fillSubscription puts 500 top-level resources in 25 groups. A third are of declared types.
func fillSubscription(arm *armstub.Server, subscription string) {
	count := 0
	times := func(n int, name string, put func(armstub.Meta)) {
		for i := range n {
			put(armstub.Meta{
				Subscription: subscription, Group: fmt.Sprintf("rg-team-%02d-prod", i%25), Name: fmt.Sprintf("%s-prod-%03d", name, i),
				Tags: map[string]string{"environment": "production", "owner": fmt.Sprint("team-", i%25), "cost-centre": "4711"},
			})
		}
		count += n
	}
	of := func(armType string, properties map[string]any) func(armstub.Meta) {
		return func(m armstub.Meta) { arm.Put(armstub.Any{Meta: m, Type: armType, Properties: properties}) }
	}
	below := func(parent armstub.Any, path, properties string) armstub.Raw {
		id := parent.ID() + "/" + path
		return armstub.Raw{Path: id, Body: fmt.Sprintf(`{"id": %q, "properties": {%s}}`, id, properties)}
	}
	named := func(n int, properties map[string]any) (items []map[string]any) {
		for i := range n {
			items = append(items, map[string]any{"name": fmt.Sprint("entry-", i), "properties": properties})
		}
		return items
	}
	now := time.Now().UTC()

	times(25, "release", func(m armstub.Meta) { arm.Put(armstub.ResourceGroup{Meta: m}, armstub.Deployment{Meta: m, Time: now}) })
	count = 0
	times(3, "aks", func(m armstub.Meta) {
		cluster := armstub.ManagedCluster{Meta: m, Pools: []armstub.AgentPool{{Name: "system", Count: 3}, {Name: "work", Count: 9}}}
		arm.Put(cluster, cluster.Pool(0), cluster.Pool(1))
	})
	times(30, "app", func(m armstub.Meta) {
		app := armstub.ContainerApp{Meta: m, Image: "registry.example.com/app:1", Latest: "first"}
		arm.Put(app, app.Revision())
	})
	times(2, "environment", of("Microsoft.App/managedEnvironments", nil))
	times(5, "job", func(m armstub.Meta) {
		job := armstub.Any{Meta: m, Type: "Microsoft.App/jobs"}
		arm.Put(job)
		for i := range 10 {
			started := now.Add(-time.Duration(i) * time.Hour).Format(time.RFC3339)
			arm.Put(below(job, fmt.Sprint("executions/run-", i), fmt.Sprintf(`"status": "Succeeded", "startTime": %q`, started)))
		}
	})
	times(20, "site", func(m armstub.Meta) {
		site := armstub.Any{Meta: m, Type: "Microsoft.Web/sites", Properties: map[string]any{"state": "Running", "enabled": true, "reserved": true}}
		arm.Put(site, below(site, "deployments/1", fmt.Sprintf(`"status": 4, "received_time": %q`, now.Format(time.RFC3339))),
			below(site, "deploymentStatus/1", `"status": "RuntimeSuccessful"`))
	})
	times(5, "vmss", of("Microsoft.Compute/virtualMachineScaleSets", map[string]any{"upgradePolicy": map[string]string{"mode": "Rolling"}}))
	times(10, "lb", func(m armstub.Meta) { arm.Put(armstub.LoadBalancer{Meta: m, Pools: balancer(0).Pools}) })
	times(3, "agw", func(m armstub.Meta) { arm.Put(armstub.ApplicationGateway{Meta: m, Pools: balancer(0).Pools}) })
	times(1, "afd", func(m armstub.Meta) {
		door := armstub.FrontDoor{Meta: m}
		arm.Put(door, door.OriginGroup("pages"), door.Origin("pages", "a", true), door.Endpoint(true), door.Route("all", "pages"))
	})
	var zones []armstub.PrivateDNSZone
	times(8, "zone", func(m armstub.Meta) {
		zone := armstub.PrivateDNSZone{Meta: m, Links: 1}
		zones = append(zones, zone)
		arm.Put(zone, armstub.NetworkLink{Zone: zone, Name: "hub"})
	})
	times(40, "pe", func(m armstub.Meta) {
		endpoint, zone := armstub.PrivateEndpoint{Meta: m}, zones[0]
		zones = append(zones[1:], zone)
		arm.Put(endpoint, endpoint.ZoneGroup(zone, m.Name, "10.0.0.4"),
			below(armstub.Any{Meta: zone.Meta, Type: "Microsoft.Network/privateDnsZones"}, "A/"+m.Name, `"aRecords": [{"ipv4Address": "10.0.0.4"}]`))
	})
	times(6, "vnet", of("Microsoft.Network/virtualNetworks", map[string]any{"subnets": named(5, map[string]any{"addressPrefix": "10.0.0.0/24"})}))
	times(20, "nsg", of("Microsoft.Network/networkSecurityGroups", map[string]any{"securityRules": named(5, map[string]any{"priority": 100})}))
	times(5, "rt", of("Microsoft.Network/routeTables", map[string]any{"routes": named(3, map[string]any{"addressPrefix": "0.0.0.0/0"})}))
	times(10, "kv", of("Microsoft.KeyVault/vaults", map[string]any{"enableRbacAuthorization": true}))
	times(leftFailed, "redis", func(m armstub.Meta) {
		m.State, m.ChangedAt = "Failed", now.AddDate(0, -1, 0)
		of("Microsoft.Cache/redis", nil)(m)
	})
	rest := []string{
		"Microsoft.Compute/virtualMachines", "Microsoft.Compute/disks", "Microsoft.Network/networkInterfaces",
		"Microsoft.Storage/storageAccounts", "Microsoft.Sql/servers", "Microsoft.Insights/components",
	}
	for i, armType := range rest {
		times((resourcesPerSubscription-count)/(len(rest)-i), "other", of(armType, nil))
	}
}

// BenchmarkEstate runs a daemon with the default intervals until it has read everything, and has another
// take over from it. The stand-in enforces Azure's limits, and counts the worst span of the whole run.
func BenchmarkEstate(b *testing.B) {
	program := binary.Build(b)
	for _, count := range sized([]int{20, 200}, []int{1}) {
		b.Run(fmt.Sprint("subscriptions=", count), func(b *testing.B) { runEstate(b, program, count) })
	}
}

func runEstate(b *testing.B, program string, count int) {
	arm, hubs := armstub.Start(b), hubstub.Start(b, hubstub.Options{})
	hub := hubs.CreateHub("activity", 1)
	arm.SetPageSize(100)
	arm.Enforce(armstub.DocumentedLimits()...)
	var subscriptions []string
	for i := range count {
		subscriptions = append(subscriptions, fmt.Sprintf("00000000-0000-4000-8000-%012d", i+1))
		fillSubscription(arm, subscriptions[i])
		arm.Export(subscriptions[i], hubs.Address())
	}
	target := balancer(0)
	arm.Put(target)
	d := binary.Run(b, program, readingAzure(arm, hub, "00000000-0000-4000-8000-999999999999"))
	d.Stop()
	d.Configure(readingAzure(arm, hub, strings.Join(subscriptions, ", ")))
	// This waits longer than Start would, so that a busy machine gives a figure too.
	launch := func() {
		logged := len(d.Log())
		d.Launch()
		await(b, "every subscription to be judged", 200*time.Millisecond, func() bool {
			return strings.Count(d.Log()[logged:], "msg=watching scope=/subscriptions/") >= count
		})
		d.WaitReady(logged)
	}

	began := time.Now()
	launch()
	// App Service comes last of the types with children.
	await(b, "every child to be read", time.Second, func() bool { return arm.Requests("/deploymentStatus/1") >= sized(20*count, 0) })
	figures := map[string]float64{"s-to-read-all": time.Since(began).Seconds()}

	// This spans a sweep.
	span, before, start := sized(65*time.Second, time.Millisecond), arm.Requests(""), usageOf(b, d.PID())
	reads, pace := arm.Requests(target.ID()), time.Tick(sized(10*time.Millisecond, time.Microsecond))
	over := time.After(span)
	for i := range 1000 {
		<-pace
		hub.Send(0, armstub.HubMessage(armstub.Activity{Resource: target.ID(), Actor: "deployer", CorrelationID: fmt.Sprint(i)}))
	}
	d.Wait("the burst to cause a read", func() bool { return arm.Requests(target.ID()) > reads })
	<-over
	end := usageOf(b, d.PID())
	figures["reads/burst"] = float64(arm.Requests(target.ID()) - reads)
	figures["reads/min/subscription"] = float64(arm.Requests("")-before) / float64(count) / span.Minutes()
	figures["%-core"] = 100 * (end.cpuSeconds - start.cpuSeconds) / span.Seconds()
	if found := d.Findings("severity=warning"); len(found) > 0 {
		b.Fatalf("a healthy estate has a finding: %+v", found[0])
	}
	d.Stop()

	last := armstub.Meta{Subscription: subscriptions[count-1], Group: "late", Name: "broken", State: "Failed"}
	broken := armstub.Any{Meta: last, Type: "Microsoft.Sql/servers"}
	arm.Put(broken)
	began = time.Now()
	launch()
	d.Wait("the takeover to find what broke meanwhile", func() bool {
		return slices.ContainsFunc(d.Findings("severity=warning"), func(f model.Finding) bool { return strings.EqualFold(f.Resource, broken.ID()) })
	})
	takeover := usageOf(b, d.PID())
	figures["s-to-take-over"], figures["cpu-s-to-take-over"] = time.Since(began).Seconds(), takeover.cpuSeconds
	figures["peak-MiB"], figures["takeover-MiB"] = end.peakMiB, takeover.peakMiB
	for limit, share := range arm.Usage() {
		figures["%-"+limit] = 100 * share
	}
	report(b, figures)
}
