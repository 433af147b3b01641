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
			arm, hubs := armstub.Start(b), hubstub.Start(b, hubstub.Options{})
			hub := hubs.CreateHub("activity", partitions)
			arm.Export(armstub.Subscription, hubs.Address())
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
			d.Wait("the checkpoints to reach the end", func() bool {
				return count(`SELECT coalesce(sum(seq + 1), 0) FROM checkpoints WHERE partition_id <> 'poll'`) == messages
			})
			took, used := time.Since(began), usageOf(b, d.PID())
			if got, want := count(`SELECT count(*) FROM changes`), records/10/2; got != want {
				b.Fatalf("stored %d operations of %d", got, want)
			}
			expectNoFinding(b, d)
			report(b, map[string]float64{"s": took.Seconds(), "cpu-s": used.cpuSeconds, "peak-MiB": used.peakMiB})
		})
	}
}
