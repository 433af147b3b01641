// Package kubelab runs a real Kubernetes control plane on loopback for a test:
// etcd, the API server with RBAC on, the controller manager and the scheduler.
// There is no kubelet; a player sets each pod's status from its image's tag, and a small server has the logs.
//
// The programs come from PATH. A missing one skips the test, or fails it when
// CI is set. Any other failure fails the test with the end of the program's
// log. Everything stops when the test that called [Start] ends.
package kubelab

import (
	"context"
	"crypto/rand"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"
)

// Context is the name of the only context in the lab's kubeconfig files.
const Context = "lab"

// patience is long because a busy machine can take minutes to start an API server.
const patience = 4 * time.Minute

// Lab is a running control plane. It has no Node until [Lab.AddNode].
type Lab struct {
	// Kubeconfig is the path of an administrator's kubeconfig.
	Kubeconfig string
	// Config and Client are the administrator's too.
	Config *rest.Config
	Client kubernetes.Interface

	dir           string
	apiServer     *process
	apiServerArgs []string
	stopPlayer    func()
	kubeletPort   int32
	// logs holds what [Lab.SetLog] was given, by image.
	logs sync.Map
}

// Start returns once the control plane accepts pods.
func Start(t testing.TB) *Lab {
	t.Helper()
	requirePrograms(t, "etcd", "kube-apiserver", "kube-controller-manager", "kube-scheduler")
	l := &Lab{dir: t.TempDir()}
	ports := freePorts(t, 3)
	l.writeCredentials(t, "https://127.0.0.1:"+ports[0])

	etcd, peer := "http://127.0.0.1:"+ports[1], "http://127.0.0.1:"+ports[2]
	t.Cleanup(startProcess(t, l.dir, "etcd", "--data-dir="+l.path("etcd"), "--logger=zap",
		"--listen-client-urls="+etcd, "--advertise-client-urls="+etcd,
		"--listen-peer-urls="+peer, "--initial-advertise-peer-urls="+peer, "--initial-cluster=default="+peer).stop)

	l.apiServerArgs = []string{
		"--bind-address=127.0.0.1", "--secure-port=" + ports[0], "--etcd-servers=" + etcd,
		"--tls-cert-file=" + l.path("tls.crt"), "--tls-private-key-file=" + l.path("tls.key"),
		// Endpoints may not hold a loopback address, so the API server publishes none.
		"--advertise-address=127.0.0.1", "--endpoint-reconciler-type=none",
		// Nothing may look up a made-up node's name, or leave loopback to reach a Service.
		"--kubelet-preferred-address-types=InternalIP", "--service-cluster-ip-range=127.96.0.0/16",
		"--authorization-mode=RBAC", "--token-auth-file=" + l.path("tokens.csv"),
		"--service-account-issuer=https://127.0.0.1",
		"--service-account-key-file=" + l.path("sa.key"), "--service-account-signing-key-file=" + l.path("sa.key"),
	}
	t.Cleanup(l.StopAPIServer)
	l.StartAPIServer(t)
	l.startControllers(t)
	l.startPlayer(t)
	l.startKubelet(t)
	return l
}

// StopAPIServer kills the API server. What etcd holds stays.
func (l *Lab) StopAPIServer() {
	if l.apiServer != nil {
		l.apiServer.stop()
	}
}

// StartAPIServer starts a stopped API server at its old address, and waits until it is ready.
func (l *Lab) StartAPIServer(t testing.TB) {
	t.Helper()
	l.apiServer = startProcess(t, l.dir, "kube-apiserver", l.apiServerArgs...)
	l.apiServer.await(t, l.answers("/readyz"))
}

// RestartAPIServer kills the API server and starts it again.
func (l *Lab) RestartAPIServer(t testing.TB) {
	t.Helper()
	l.StopAPIServer()
	l.StartAPIServer(t)
}

func (l *Lab) startControllers(t testing.TB) {
	t.Helper()
	shared := []string{"--kubeconfig=" + l.Kubeconfig, "--leader-elect=false", "--secure-port=0", "--kube-api-qps=200", "--kube-api-burst=400"}
	t.Cleanup(startProcess(t, l.dir, "kube-scheduler", shared...).stop)
	manager := startProcess(t, l.dir, "kube-controller-manager", append(shared,
		"--root-ca-file="+l.path("tls.crt"), "--service-account-private-key-file="+l.path("sa.key"),
		"--flex-volume-plugin-dir="+l.path("flexvolume"),
		// Made-up nodes send no heartbeat.
		"--node-monitor-grace-period=24h")...)
	t.Cleanup(manager.stop)
	// Pods are refused until the controller manager has made this account.
	manager.await(t, l.answers("/api/v1/namespaces/default/serviceaccounts/default"))
}

func (l *Lab) answers(path string) func(context.Context) error {
	return func(ctx context.Context) error {
		return l.Client.Discovery().RESTClient().Get().AbsPath(path).Timeout(10 * time.Second).Do(ctx).Error()
	}
}

func (l *Lab) writeCredentials(t testing.TB, server string) {
	t.Helper()
	certificate, key, err := cert.GenerateSelfSignedCertKey("127.0.0.1", nil, nil)
	check(t, err)
	signingKey, err := keyutil.MakeEllipticPrivateKeyPEM()
	check(t, err)
	token := rand.Text()
	for name, content := range map[string][]byte{
		"tls.crt": certificate, "tls.key": key, "sa.key": signingKey,
		"tokens.csv": fmt.Appendf(nil, "%s,admin,admin,system:masters\n", token),
	} {
		check(t, os.WriteFile(l.path(name), content, 0o600))
	}
	l.Config = &rest.Config{Host: server, BearerToken: token, QPS: -1, TLSClientConfig: rest.TLSClientConfig{CAData: certificate}}
	l.Client, err = kubernetes.NewForConfig(l.Config)
	check(t, err)
	l.Kubeconfig = l.KubeconfigWithToken(t, token)
}

func (l *Lab) path(name string) string { return filepath.Join(l.dir, name) }

func requirePrograms(t testing.TB, programs ...string) {
	t.Helper()
	for _, program := range programs {
		if _, err := exec.LookPath(program); err == nil {
			continue
		}
		const advice = "%s is not on PATH, so NOTHING WAS TESTED against Kubernetes: run `make test`, which installs it"
		if os.Getenv("CI") != "" {
			t.Fatalf(advice, program)
		}
		t.Skipf(advice, program)
	}
}

// freePorts picks from below the ephemeral range, so that no client's socket
// takes the API server's port while it restarts.
func freePorts(t testing.TB, count int) []string {
	t.Helper()
	const first, span = 20000, 12000
	var ports []string
	start := time.Now().Nanosecond()
	for i := 0; i < span && len(ports) < count; i++ {
		port := fmt.Sprint(first + (start+i)%span)
		if listener, err := net.Listen("tcp", "127.0.0.1:"+port); err == nil {
			check(t, listener.Close())
			ports = append(ports, port)
		}
	}
	if len(ports) < count {
		t.Fatal("kubelab: no free port on loopback")
	}
	return ports
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("kubelab: %v", err)
	}
}
