package bench

import (
	"cmp"
	"fmt"
	"testing"
	"time"

	"github.com/watcherd/watcherd/test/binary"
)

// BenchmarkScale starts on Kubernetes' largest cluster, and on a tenth of it.
func BenchmarkScale(b *testing.B) {
	program := binary.Build(b)
	var tenth usage
	for _, pods := range sized([]int{15_000, 150_000}, []int{150, 1500}) {
		b.Run(fmt.Sprint("pods=", pods), func(b *testing.B) {
			g := startGenerator(b, pods)
			began := time.Now()
			d := binary.Run(b, program, watching(g.kubeconfig))
			ready, start := time.Since(began), usageOf(b, d.PID())
			expectNoFinding(b, d)

			// Long enough for every watch to be renewed and for Go to collect once.
			idle := sized(130*time.Second, time.Second)
			<-time.After(idle)
			end := usageOf(b, d.PID())
			figures := map[string]float64{
				"s-to-ready": ready.Seconds(), "cpu-s-to-ready": start.cpuSeconds, "peak-MiB": end.peakMiB,
				"%-core-idle": 100 * (end.cpuSeconds - start.cpuSeconds) / idle.Seconds(),
			}
			if tenth.peakMiB > 0 {
				figures["x-cpu-of-a-tenth"], figures["x-memory-of-a-tenth"] = start.cpuSeconds/tenth.cpuSeconds, end.peakMiB/tenth.peakMiB
			}
			tenth = usage{start.cpuSeconds, end.peakMiB}
			report(b, figures)
		})
	}
}

func expectNoFinding(b *testing.B, d *binary.Daemon) {
	b.Helper()
	if found := d.Findings(""); len(found) > 0 {
		b.Fatalf("a healthy world has a finding: %+v", found[0])
	}
}

// BenchmarkUpdate has pods turn unready and ready again. Updates of one
// Deployment that arrive together are judged once, so the two worlds are compared
// on the same Deployments. Spread over all Deployments, no two are judged together.
func BenchmarkUpdate(b *testing.B) {
	program := binary.Build(b)
	small, large, updates := sized(1500, 50), sized(150_000, 500), sized(120_000, 2000)
	var smallCost float64
	few, all := small/podsPerApp, large/podsPerApp
	for _, c := range []struct {
		pods, apps int
		gogc       string
	}{{small, few, ""}, {large, few, ""}, {large, all, ""}, {large, few, "200"}, {large, all, "200"}} {
		b.Run(fmt.Sprintf("pods=%d/deployments=%d/GOGC=%s", c.pods, c.apps, cmp.Or(c.gogc, "default")), func(b *testing.B) {
			g := startGenerator(b, c.pods)
			var round []event
			for _, health := range []podHealth{unready, serving} {
				for a := range app(c.apps) {
					round = append(round, g.modified("pods", a.pod(0, health)))
				}
			}
			b.Setenv("GOGC", c.gogc)
			d := binary.Run(b, program, watching(g.kubeconfig))
			before := usageOf(b, d.PID())
			for range updates / len(round) {
				g.send(round)
			}
			// Its finding shows that all before it has been judged and stored.
			g.send(g.crash(0))
			d.Wait("the last update to be judged", func() bool { return len(d.Findings("detector=failed-rollout")) > 0 })
			after := usageOf(b, d.PID())
			cost := (after.cpuSeconds - before.cpuSeconds) / float64(updates)
			figures := map[string]float64{"cpu-µs/update": cost * 1e6, "updates/cpu-s": 1 / cost, "peak-MiB": after.peakMiB}
			if c.pods == small {
				smallCost = cost
			} else if smallCost > 0 && c.apps == few && c.gogc == "" {
				figures["x-cost-in-small-world"] = cost / smallCost
			}
			report(b, figures)
		})
	}
}
