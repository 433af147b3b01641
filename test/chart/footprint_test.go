package chart

import (
	"fmt"
	"os"
	"regexp"
	"strconv"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/watcherd/watcherd/test/binary"
	"github.com/watcherd/watcherd/test/kubelab"
)

// TestFootprint prints the figures behind the chart's resource requests.
func TestFootprint(t *testing.T) {
	if os.Getenv("MEASURE") == "" {
		t.Skip("this takes minutes: set MEASURE=1")
	}
	const nodes, deployments, replicas, rolled = 5, 100, 5, 20
	program, lab := binary.Build(t), kubelab.Start(t)
	for i := range nodes {
		lab.AddNode(t, fmt.Sprint("node-", i), nil)
	}
	for i := range deployments {
		lab.AddDeployment(t, kubelab.Deployment("default", fmt.Sprint("app-", i), "app:1", replicas))
		lab.AddService(t, kubelab.Service("default", fmt.Sprint("app-", i)))
	}
	settle := func() {
		for i := range deployments {
			eventually(t, "the rollouts", func() bool {
				d, err := lab.Client.AppsV1().Deployments("default").Get(t.Context(), fmt.Sprint("app-", i), metav1.GetOptions{})
				must(t, err)
				s := d.Status
				return s.ObservedGeneration == d.Generation && s.Replicas == replicas && s.UpdatedReplicas == replicas && s.AvailableReplicas == replicas
			})
		}
	}
	settle()

	var p *process
	var cpuBefore float64
	phase := func(name string, work func()) {
		began := time.Now()
		work()
		took := time.Since(began).Seconds()
		_, metrics := p.get(p.ops+"/metrics", "")
		metric := func(name string) float64 {
			value, err := strconv.ParseFloat(regexp.MustCompile(`(?m)^` + name + ` (.*)`).FindStringSubmatch(metrics)[1], 64)
			must(t, err)
			return value
		}
		cpu := metric("process_cpu_seconds_total") - cpuBefore
		cpuBefore += cpu
		t.Logf("%s: %.0f s, %.2f s of CPU (%.0fm), %.0f MiB resident", name, took, cpu, 1000*cpu/took, metric("process_resident_memory_bytes")/(1<<20))
	}
	m := render(t)
	phase("start", func() { p = startPod(t, program, lab.Kubeconfig, m, nil) })
	phase("quiet", func() { <-time.After(2 * time.Minute) })
	phase("rollouts", func() {
		for i := range rolled {
			lab.SetImage(t, "default", fmt.Sprint("app-", i), "app:2")
		}
		settle()
	})
}
