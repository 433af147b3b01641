package bench

import (
	"database/sql"
	"fmt"
	"path/filepath"
	"testing"
	"time"

	"github.com/watcherd/watcherd/test/armstub"
	"github.com/watcherd/watcherd/test/binary"
	"github.com/watcherd/watcherd/test/hubstub"
)

func readingAzure(arm *armstub.Server, hub *hubstub.Hub, subscriptions string) string {
	return fmt.Sprintf(`sources: {azure: {subscriptions: [%s], credential: client_secret, tenant_id: %s, client_id: %s, client_secret: %s,
  arm_endpoint: %q, authority_host: %q, ca_file: %q, event_hub: {name: activity, connection_string: %q}}}
`, subscriptions, armstub.TenantID, armstub.ClientID, armstub.ClientSecret, arm.URL, arm.URL, arm.CAFile, hub.ConnectionString())
}

// BenchmarkCatchUp starts a daemon behind a backlog, and times it until its checkpoints are at the end.
func BenchmarkCatchUp(b *testing.B) {
	const partitions = 4
	program := binary.Build(b)
	for _, records := range sized([]int{250_000, 500_000, 1_000_000}, []int{2000}) {
		b.Run(fmt.Sprint("records=", records), func(b *testing.B) {
			arm, hub := armstub.Start(b), hubstub.Start(b, hubstub.Options{}).CreateHub("activity", partitions)
			arm.SetPageSize(100)
			for i := range balancers {
				arm.Put(balancer(i))
			}
			d := binary.Run(b, program, readingAzure(arm, hub, armstub.Subscription))
			d.Stop()
			messages, from := records/recordsPerMessage, time.Now().Add(-time.Hour)
			for n := range messages {
				hub.Send(n%partitions, hubMessage(n, from))
			}
			db, err := sql.Open("sqlite", "file:"+filepath.Join(d.Dir, "watcherd.db")+"?mode=ro&_pragma=busy_timeout(5000)")
			check(b, err)
			defer db.Close()
			count := func(query string) (n int) {
				check(b, db.QueryRowContext(b.Context(), query).Scan(&n))
				return n
			}

			began := time.Now()
			d.Start()
			d.Wait("the checkpoints to reach the end", func() bool { return count(`SELECT coalesce(sum(seq + 1), 0) FROM checkpoints`) == messages })
			took, used := time.Since(began), usageOf(b, d.PID())
			if got, want := count(`SELECT count(*) FROM changes`), records/10/2; got != want {
				b.Fatalf("stored %d operations of %d", got, want)
			}
			expectNoFinding(b, d)
			report(b, map[string]float64{"s": took.Seconds(), "cpu-s": used.cpuSeconds, "peak-MiB": used.peakMiB})
		})
	}
}

// estate puts 100 top-level resources in a subscription. Four in five have children, which cost a read of their own.
func estate(arm *armstub.Server, subscription string) {
	meta := func(kind string, i int) armstub.Meta {
		return armstub.Meta{Subscription: subscription, Group: "estate", Name: fmt.Sprintf("%s-%02d", kind, i)}
	}
	for i := range 10 {
		zone := armstub.PrivateDNSZone{Meta: meta("zone", i), Links: 1}
		arm.Put(zone, armstub.NetworkLink{Zone: zone, Name: "hub"})
		for j := range 3 {
			endpoint := armstub.PrivateEndpoint{Meta: meta("endpoint", 3*i+j)}
			arm.Put(endpoint, endpoint.ZoneGroup(zone, endpoint.Name, "10.0.0.4"))
		}
	}
	for i := range 40 {
		app := armstub.ContainerApp{Meta: meta("app", i), Image: "registry.example.com/app:1", Latest: "first"}
		arm.Put(app, app.Revision())
	}
	for i := range 20 {
		arm.Put(armstub.LoadBalancer{Meta: meta("balancer", i), Pools: balancer(i).Pools})
	}
}

// BenchmarkSweep counts the reads of a daemon with the default intervals, over
// one whole round of routine reads, and then those that a burst of records causes.
func BenchmarkSweep(b *testing.B) {
	// ARM refills 25 reads a second for each subscription and principal.
	const allowedPerMinute = 25 * 60
	program, count := binary.Build(b), sized(200, 2)
	arm, hub := armstub.Start(b), hubstub.Start(b, hubstub.Options{}).CreateHub("activity", 1)
	arm.SetPageSize(20)
	target := balancer(0)
	arm.Put(target)
	subscriptions := ""
	for i := range count {
		id := fmt.Sprintf("00000000-0000-4000-8000-%012d", i+1)
		estate(arm, id)
		subscriptions += id + ", "
	}
	began := time.Now()
	d := binary.Run(b, program, readingAzure(arm, hub, subscriptions))
	ready := time.Since(began)
	await(b, "every app's revisions to be read", time.Second, func() bool { return arm.Requests("/revisions") >= 40*count })
	<-time.After(sized(20*time.Second, 0))

	round, first, start := sized(5*time.Minute, time.Second), arm.Requests(""), usageOf(b, d.PID())
	<-time.After(round)
	perMinute, end := float64(arm.Requests("")-first)/float64(count)/round.Minutes(), usageOf(b, d.PID())
	expectNoFinding(b, d)

	before := arm.Requests(target.ID())
	pace := time.Tick(sized(10*time.Millisecond, time.Microsecond))
	for i := range 1000 {
		<-pace
		hub.Send(0, armstub.HubMessage(armstub.Activity{Resource: target.ID(), Actor: "deployer", CorrelationID: fmt.Sprint(i)}))
	}
	d.Wait("the burst to cause a read", func() bool { return arm.Requests(target.ID()) > before })
	<-time.After(sized(20*time.Second, 0))
	report(b, map[string]float64{
		"s-to-ready": ready.Seconds(), "peak-MiB": end.peakMiB, "%-core": 100 * (end.cpuSeconds - start.cpuSeconds) / round.Seconds(),
		"first-reads/subscription": float64(first) / float64(count), "reads/min/subscription": perMinute, "%-of-limit": 100 * perMinute / allowedPerMinute,
		"reads/burst": float64(arm.Requests(target.ID()) - before),
	})
}
