package bench

import (
	"bytes"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/watcherd/watcherd/test/binary"
)

// axis is one way in which an input can be large.
type axis struct {
	name, command string
	size          int
	// write makes the input of size n, and returns the fewest findings that it must give.
	write func(in *input, n int) (findings int)
	// cause is in the output only if the whole input was judged.
	cause string
}

func axes() []axis {
	return []axis{
		{"reports", "replay", 500, reportsWhileAppsAreBroken, "CrashLoopBackOff"},
		{"leftovers-and-apps", "check", 500, leftoversBesideApps, "CrashLoopBackOff"},
		{"crashed-apps", "check", 1000, crashedApps, "CrashLoopBackOff"},
		{"nodes", "replay", 500, nodesGoDown(""), "NodesNotReady"},
		{"leftovers-and-updates", "replay", 500, leftoversWhilePodsChange, "NoMatchingPods"},
		{"events", "replay", 2500, eventsAbout(false), "ProbeFailed"},
		{"pods", "replay", 500, podsCrash("Deployment", 0), "CrashLoopBackOff"},
		{"storm", "replay", 2000, stormOfOneImage, "CrashLoopBackOff"},

		{"nodes-with-deployment", "replay", 500, nodesGoDown("Deployment"), "NodesNotReady"},
		{"nodes-with-daemonset", "replay", 500, nodesGoDown("DaemonSet"), "NodesNotReady"},
		{"leftovers-and-new-apps", "replay", 500, leftoversWhileAppsCome, "NoMatchingPods"},
		{"events-of-siblings", "replay", 2500, eventsAbout(true), "ProbeFailed"},
		{"pods-with-slices", "replay", 500, podsCrash("Deployment", 100), "empty-backend-pool"},
		{"pods-of-statefulset", "replay", 500, podsCrash("StatefulSet", 1), "empty-backend-pool"},
		{"pods-of-daemonset", "replay", 500, podsCrash("DaemonSet", 0), "CrashLoopBackOff"},
	}
}

// BenchmarkGrowth gives the binary each axis at one and at ten times its size, and compares the CPU time.
func BenchmarkGrowth(b *testing.B) {
	program := binary.Build(b)
	for _, a := range axes() {
		b.Run(a.name, func(b *testing.B) {
			n := sized(a.size, 10)
			small, large := a.cpuSeconds(b, program, n), a.cpuSeconds(b, program, 10*n)
			report(b, map[string]float64{
				"cpu-s-at-1x": small, "cpu-s-at-10x": large, "ratio": large / small,
				"ratio-of-n-log-n": 10 * math.Log(float64(10*n)) / math.Log(float64(n)),
			})
		})
	}
}

// cpuSeconds is the least of a few runs, since a busy machine only ever adds to it.
func (a axis) cpuSeconds(b *testing.B, program string, n int) float64 {
	in := &input{command: a.command}
	in.node(0, true)
	findings := a.write(in, n)
	path := filepath.Join(b.TempDir(), "input.json")
	check(b, os.WriteFile(path, in.Bytes(), 0o600))
	least := math.Inf(1)
	for range sized(3, 1) {
		var log bytes.Buffer
		cmd := exec.CommandContext(b.Context(), program, a.command, "-o", "json", path)
		cmd.Stderr = &log
		// check exits with 1 for a fault, so the output is what tells.
		output, err := cmd.Output()
		if lines := bytes.Count(output, []byte("\n")); lines < findings || !bytes.Contains(output, []byte(a.cause)) {
			b.Fatalf("%d lines, and want %d findings and %s: %v\n%s", lines, findings, a.cause, err, &log)
		}
		least = min(least, (cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()).Seconds())
	}
	return least
}

func crashedApps(in *input, n int) int {
	for i := range n {
		in.app(deployment(i, 1), crashing)
	}
	return 2 * n
}

func reportsWhileAppsAreBroken(in *input, n int) int {
	findings := crashedApps(in, n/10)
	for i := range n {
		in.second += 5
		in.report(i)
	}
	return findings
}

// stormOfOneImage crashes every app at once, with evidence that makes them one incident.
func stormOfOneImage(in *input, n int) int {
	each := func(do func(workload)) {
		for i := range n {
			w := deployment(i, 1)
			w.image = "common"
			do(w)
		}
	}
	each(func(w workload) { in.app(w, serving) })
	in.second = 60
	each(func(w workload) {
		in.pod(w, 0, crashing)
		in.sliceOfOne(w, 0, crashing)
	})
	return 2 * n
}

func leftoversBesideApps(in *input, n int) int {
	in.leftovers(n / 5)
	for i := range n {
		in.app(deployment(i, 1), serving)
	}
	in.app(deployment(n, 1), crashing)
	return 2
}

func leftoversWhilePodsChange(in *input, n int) int {
	in.leftovers(n / 10)
	for i := range n / 10 {
		in.app(deployment(i, 5), serving)
	}
	for i := range n / 2 {
		for _, health := range []podHealth{unready, serving} {
			in.second++
			in.pod(deployment(i/5, 5), i%5, health)
		}
	}
	return n / 10
}

func leftoversWhileAppsCome(in *input, n int) int {
	in.leftovers(n / 10)
	for i := range n {
		in.second++
		in.app(deployment(i, 1), serving)
	}
	return n / 10
}

// nodesGoDown takes one down each second. With a kind, each node has a pod of one such workload.
func nodesGoDown(kind string) func(*input, int) int {
	return func(in *input, n int) int {
		for i := range n {
			in.node(i, true)
		}
		in.app(deployment(0, 1), serving)
		w := workload{kind: kind, name: "agent", image: "agent", replicas: n, spread: true}
		if kind != "" {
			in.workload(w, serving)
			in.service(w.name)
		}
		for i := range n {
			in.second++
			if in.node(i, false); kind != "" {
				in.pod(w, i, unready)
			}
		}
		return 1
	}
}

// eventsAbout writes ten Events a second, about one unready pod or about a pod for each ten.
func eventsAbout(siblings bool) func(*input, int) int {
	return func(in *input, n int) int {
		w := deployment(0, 1)
		if siblings {
			w.replicas = n / 10
		}
		in.app(w, unready)
		for i := range n {
			in.second = 1 + i/10
			in.failedProbe(i, w.podName(i%w.replicas))
		}
		return 1
	}
}

// podsCrash crashes one pod each second. With perSlice, a Service lists them in slices of that size.
func podsCrash(kind string, perSlice int) func(*input, int) int {
	return func(in *input, n int) int {
		w := workload{kind: kind, name: "api", image: "api", replicas: n}
		in.workload(w, serving)
		perSlice := min(perSlice, n)
		if perSlice > 0 {
			in.service(w.name)
			for number := range n / perSlice {
				in.slice(w.name, number, perSlice, 0)
			}
		}
		for i := range n {
			in.second++
			if in.pod(w, i, crashing); perSlice > 0 {
				down := i%perSlice + 1
				in.slice(w.name, i/perSlice, perSlice-down, down)
			}
		}
		return 1
	}
}
