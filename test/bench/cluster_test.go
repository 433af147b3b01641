package bench

import (
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/watcherd/watcherd/test/binary"
	"github.com/watcherd/watcherd/test/kubelab"
)

// start is what one start of a watcher cost.
type start struct {
	usage
	readySeconds float64
}

// BenchmarkRealCluster starts watcherd on a real control plane, in turn with
// the kube-state-metrics that KUBE_STATE_METRICS names. It reports the medians.
func BenchmarkRealCluster(b *testing.B) {
	program, peer := binary.Build(b), os.Getenv("KUBE_STATE_METRICS")
	lab, apps := kubelab.Start(b), sized(1000, 2)
	populate(b, lab, apps)
	pods, err := lab.Client.CoreV1().Pods("").List(b.Context(), metav1.ListOptions{Limit: 1})
	check(b, err)
	pod, err := json.Marshal(pods.Items[0])
	check(b, err)

	var ours, theirs []start
	for range sized(3, 1) {
		ours = append(ours, startWatcherd(b, program, lab))
		if peer != "" {
			theirs = append(theirs, startKubeStateMetrics(b, peer, lab, apps*podsPerApp))
		}
	}
	figures := map[string]float64{"B/pod": float64(len(pod))}
	for unit, of := range map[string]func(start) float64{
		"s-to-ready":     func(s start) float64 { return s.readySeconds },
		"cpu-s-to-ready": func(s start) float64 { return s.cpuSeconds },
		"peak-MiB":       func(s start) float64 { return s.peakMiB },
	} {
		figures[unit] = median(ours, of)
		if peer != "" {
			figures["ksm-"+unit] = median(theirs, of)
			figures["x-ksm-"+unit] = figures[unit] / figures["ksm-"+unit]
		}
	}
	if peer == "" {
		b.Log("no peer was measured: set KUBE_STATE_METRICS to the path of its binary")
	}
	report(b, figures)
}

func median(starts []start, of func(start) float64) float64 {
	var values []float64
	for _, s := range starts {
		values = append(values, of(s))
	}
	return percentile(values, 50)
}

// populate has the real controllers make the pods, and then leaves the API server alone.
func populate(b *testing.B, lab *kubelab.Lab, apps int) {
	for i := range max(apps/10, 1) {
		lab.AddNode(b, nodeName(i), nil)
	}
	asked := func(m metav1.ObjectMeta) metav1.ObjectMeta {
		return metav1.ObjectMeta{Namespace: m.Namespace, Name: m.Name, Labels: m.Labels, Annotations: m.Annotations}
	}
	for a := range app(apps) {
		if a%appsPerNamespace == 0 {
			lab.AddNamespace(b, a.namespace())
		}
		d := a.deployment()
		lab.AddDeployment(b, &appsv1.Deployment{ObjectMeta: asked(d.ObjectMeta), Spec: d.Spec})
	}
	await(b, "every pod to be ready", sized(10*time.Second, time.Second), func() bool {
		deployments, err := lab.Client.AppsV1().Deployments("").List(b.Context(), metav1.ListOptions{})
		check(b, err)
		ready := 0
		for _, d := range deployments.Items {
			ready += int(d.Status.ReadyReplicas)
		}
		return ready == apps*podsPerApp
	})
	lab.StopPlayer()
	// Last, so that each slice is written once.
	for a := range app(apps) {
		s := a.service()
		s.ObjectMeta = asked(s.ObjectMeta)
		lab.AddService(b, s)
	}
	await(b, "every Service to have its slice", time.Second, func() bool {
		slices, err := lab.Client.DiscoveryV1().EndpointSlices("").List(b.Context(), metav1.ListOptions{})
		check(b, err)
		return len(slices.Items) >= apps
	})
}

// settling is how long after it is ready a watcher's peak memory is read.
func settling() time.Duration { return sized(10*time.Second, time.Second) }

func startWatcherd(b *testing.B, program string, lab *kubelab.Lab) start {
	began := time.Now()
	d := binary.Run(b, program, watching(lab.Kubeconfig))
	defer d.Stop()
	s := start{usageOf(b, d.PID()), time.Since(began).Seconds()}
	<-time.After(settling())
	s.peakMiB = usageOf(b, d.PID()).peakMiB
	expectNoFinding(b, d)
	return s
}

// startKubeStateMetrics calls it ready when it was last busy, since its /readyz does not
// wait for its listings. It is scraped only once all is measured, which spares it that cost.
func startKubeStateMetrics(b *testing.B, program string, lab *kubelab.Lab, pods int) start {
	port, telemetry := freePort(b), freePort(b)
	peer := exec.CommandContext(b.Context(), program, "--kubeconfig", lab.Kubeconfig,
		"--host", "127.0.0.1", "--port", port, "--telemetry-host", "127.0.0.1", "--telemetry-port", telemetry)
	peer.Env = []string{}
	began := time.Now()
	check(b, peer.Start())
	defer func() { _, _ = peer.Process.Kill(), peer.Wait() }()
	var s start
	var latest usage
	await(b, "kube-state-metrics to go quiet", 100*time.Millisecond, func() bool {
		before, now := latest, time.Since(began).Seconds()
		if latest = usageOf(b, peer.Process.Pid); latest.cpuSeconds-before.cpuSeconds >= 0.04 {
			s = start{latest, now}
		}
		return now-s.readySeconds > settling().Seconds()
	})
	s.peakMiB = latest.peakMiB
	if seen := strings.Count(scrape(b, port), "\nkube_pod_info{"); seen != pods {
		b.Fatalf("kube-state-metrics has %d pods of %d", seen, pods)
	}
	return s
}

func scrape(b *testing.B, port string) string {
	response, err := http.Get("http://127.0.0.1:" + port + "/metrics")
	check(b, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	check(b, err)
	return string(body)
}

func freePort(b *testing.B) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(b, err)
	defer listener.Close()
	return fmt.Sprint(listener.Addr().(*net.TCPAddr).Port)
}
