package alertmanager_test

import (
	"cmp"
	"encoding/json"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"
)

// server is the real Alertmanager, on loopback and with no cluster.
type server struct {
	t                     *testing.T
	program, address, dir string
	process               *exec.Cmd
}

type held struct {
	Labels, Annotations map[string]string
	EndsAt              time.Time
	GeneratorURL        string
}

func startServer(t *testing.T) *server {
	upstream, _ := exec.LookPath("alertmanager")
	debian, _ := exec.LookPath("prometheus-alertmanager")
	s := &server{t: t, program: cmp.Or(upstream, debian), dir: t.TempDir()}
	if s.program == "" {
		const missing = "Alertmanager is not on PATH: run `make test`, or install Debian's prometheus-alertmanager"
		if os.Getenv("CI") != "" {
			t.Fatal(missing)
		}
		t.Skip("SKIPPING: " + missing)
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	s.address = listener.Addr().String()
	must(t, listener.Close())
	must(t, os.WriteFile(filepath.Join(s.dir, "config.yaml"), []byte("route: {receiver: nobody}\nreceivers: [{name: nobody}]\n"), 0o600))
	s.start()
	t.Cleanup(s.stop)
	return s
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (s *server) start() {
	s.process = exec.Command(s.program, "--config.file="+filepath.Join(s.dir, "config.yaml"), "--storage.path="+s.dir,
		"--web.listen-address="+s.address, "--cluster.listen-address=", "--log.level=error")
	s.process.Stderr = s.t.Output()
	must(s.t, s.process.Start())
}

func (s *server) stop() {
	_ = s.process.Process.Kill()
	_ = s.process.Wait()
}

func (s *server) alerts() (alerts []held, err error) {
	response, err := http.Get("http://" + s.address + "/api/v2/alerts")
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	err = json.NewDecoder(response.Body).Decode(&alerts)
	return alerts, err
}

// wait returns the alerts once there are so many, and all pass the check.
func (s *server) wait(count int, check func(held) bool) []held {
	s.t.Helper()
	deadline := time.After(30 * time.Second)
	for {
		alerts, err := s.alerts()
		good := err == nil && len(alerts) == count
		for _, a := range alerts {
			good = good && check(a)
		}
		if good {
			return alerts
		}
		select {
		case <-time.After(20 * time.Millisecond):
		case <-deadline:
			s.t.Fatalf("want %d alerts, and Alertmanager has %+v (%v)", count, alerts, err)
		}
	}
}
