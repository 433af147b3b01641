// Package bench measures what docs/performance.md reports. Run `make bench`.
//
// Each benchmark is one run of a fixed workload, and fails if the work was not
// done. None fails for being slow. With -short the workloads are tiny, and the
// figures mean nothing.
package bench

import (
	"slices"
	"testing"
	"time"

	"github.com/prometheus/procfs"
)

const mib = 1 << 20

func sized[T any](full, short T) T {
	if testing.Short() {
		return short
	}
	return full
}

func check(b *testing.B, err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}

// usage is what a process has cost so far.
type usage struct{ cpuSeconds, peakMiB float64 }

func usageOf(b *testing.B, pid int) usage {
	b.Helper()
	process, err := procfs.NewProc(pid)
	if err != nil {
		b.Skipf("measuring a process needs Linux: %v", err)
	}
	stat, err := process.Stat()
	check(b, err)
	status, err := process.NewStatus()
	check(b, err)
	return usage{stat.CPUTime(), float64(status.VmHWM) / mib}
}

// report replaces the time per operation, which would be mostly set-up.
func report(b *testing.B, figures map[string]float64) {
	b.ReportMetric(0, "ns/op")
	for unit, figure := range figures {
		b.ReportMetric(figure, unit)
	}
}

func percentile[T time.Duration | float64](values []T, percent int) T {
	return slices.Sorted(slices.Values(values))[(len(values)*percent+99)/100-1]
}

func milliseconds(d time.Duration) float64 { return d.Seconds() * 1000 }

// await polls for longer than a test would, since these workloads take minutes.
func await(b *testing.B, what string, every time.Duration, done func() bool) {
	b.Helper()
	for deadline := time.Now().Add(30 * time.Minute); !done(); <-time.After(every) {
		if time.Now().After(deadline) {
			b.Fatalf("gave up waiting for %s", what)
		}
	}
}
