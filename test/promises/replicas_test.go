//go:build unix

package promises

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/test/binary"
	"github.com/watcherd/watcherd/test/pgtest"
)

// leaderOf waits for one of the replicas to lead, and returns it and the others.
func leaderOf(replicas []*binary.Daemon) (leader *binary.Daemon, others []*binary.Daemon) {
	i := -1
	replicas[0].Wait("a leader", func() bool {
		i = slices.IndexFunc(replicas, func(d *binary.Daemon) bool { return d.Metric("watcherd_leader") == "1" })
		return i >= 0
	})
	return replicas[i], slices.Delete(slices.Clone(replicas), i, i+1)
}

// It runs with the default lease, since the 30 s are promised for that.
func TestEachFaultIsOneAlertWithOneReplicaKilledAndOneFrozen(t *testing.T) {
	e := newEstate(t)
	store := "store: " + pgtest.Start(t).Database(t)
	first, rest := leaderOf([]*binary.Daemon{e.run(store), e.run(store), e.run(store)})
	e.reject("first")
	e.slack.WaitPost("first")
	for _, follower := range rest {
		follower.Wait("a follower to serve the finding and the leader's health", func() bool {
			_, health := follower.Request(http.MethodGet, "/api/v1/health", "")
			return len(follower.Findings("state=firing")) == 1 && strings.Contains(health, "eventhub://")
		})
	}
	for _, replica := range []*binary.Daemon{first, rest[0]} {
		// The id is as the portal spells it.
		status, why := replica.Request(http.MethodGet, "/api/v1/why?resource="+endpoint("first", "").ID(), "")
		if status != http.StatusOK || !strings.Contains(why, `"verdict":"firing"`) || !strings.Contains(why, `"destinations":["slack","nats"]`) {
			t.Errorf("why: %d %s", status, why)
		}
		status, why = replica.Request(http.MethodGet, "/api/v1/why?resource=privateEndpoints/frist", "")
		if status != http.StatusNotFound || !strings.Contains(why, idOf("first")) {
			t.Errorf("why, misspelt: %d %s", status, why)
		}
	}
	waitUntilAllIsSent(first)

	first.Kill()
	killed := time.Now()
	e.reject("second")
	e.record(0, "second", "writer")
	second, rest := leaderOf(rest)
	third := rest[0]
	third.Wait("the hub to be read again", func() bool { return heardOf(third, "second", "writer") })
	e.published(model.EventFiring, idOf("second"))
	e.expectInTime(killed, 30*time.Second)
	e.slack.WaitPost("second")
	waitUntilAllIsSent(second)

	// The leader freezes with a fault in sight, and wakes after another has told it.
	e.reject("third")
	second.Signal(syscall.SIGSTOP)
	e.approve("first")
	e.published(model.EventFiring, idOf("third"))
	e.published(model.EventResolved, idOf("first"))
	second.Signal(syscall.SIGCONT)
	second.Wait("the frozen leader to stand down", func() bool { return second.Metric("watcherd_leader") == "0" })

	// A follower takes a report, and the leader acts on it.
	now := time.Now().Format(time.RFC3339)
	report := fmt.Sprintf(`{"tool": "terraform", "outcome": "failed", "started_at": %q, "finished_at": %q, "output": "Error: creating Private Endpoint \"%s\": timed out"}`,
		now, now, endpoint("first", "").ID())
	if status, body := second.Request(http.MethodPost, "/api/v1/deployments", report); status != http.StatusAccepted {
		t.Fatalf("the follower answered %d %s", status, body)
	}
	third.Wait("the report to take effect", func() bool { return len(third.Findings("detector=false-failure")) == 1 })

	waitUntilAllIsSent(third)
	e.expectNATSToHaveTheHistory(third)
	for name, resolutions := range map[string]int{"first": 1, "second": 0, "third": 0} {
		e.expectOnce(name, resolutions)
		if threads := e.threads(name); len(threads) != 1 {
			t.Errorf("%s has %d threads", name, len(threads))
		}
	}
	if third.Metric("watcherd_leader") != "1" {
		t.Error("the frozen leader took the lease back")
	}
}
