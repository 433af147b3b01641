package binary

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/watcherd/watcherd/model"
)

// Daemon is `watcherd run` in a folder of its own, which outlives restarts.
type Daemon struct {
	// Dir is the working directory. It holds watcherd.yaml and the store.
	Dir string
	// URL is where the API is, while the daemon runs.
	URL string

	t              testing.TB
	path           string
	args           []string
	cmd            *exec.Cmd
	exited         chan struct{}
	stdout, stderr buffer
}

type buffer struct {
	mu   sync.Mutex
	data bytes.Buffer
}

func (b *buffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.data.Write(p)
}

func (b *buffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.data.String()
}

// Run starts the binary at path on a free loopback port, and returns once it is ready.
func Run(t testing.TB, path, config string, args ...string) *Daemon {
	t.Helper()
	d := &Daemon{Dir: t.TempDir(), t: t, path: path}
	d.args = append([]string{"run", "--config", "watcherd.yaml", "--listen", "127.0.0.1:0", "-o", "json"}, args...)
	d.Configure(config)
	t.Cleanup(func() {
		d.Kill()
		if strings.Contains(d.Log(), "DATA RACE") {
			t.Error("the daemon has a data race")
		}
		if t.Failed() {
			t.Logf("the daemon's log:\n%s\nits output:\n%s", d.Log(), d.stdout.String())
		}
	})
	d.Start()
	return d
}

// Configure replaces the configuration file.
func (d *Daemon) Configure(config string) {
	d.t.Helper()
	if err := os.WriteFile(filepath.Join(d.Dir, "watcherd.yaml"), []byte(config), 0o600); err != nil {
		d.t.Fatal(err)
	}
}

// Start starts a daemon that was stopped, and returns once it is ready.
func (d *Daemon) Start() {
	d.t.Helper()
	logged := len(d.Log())
	d.Launch()
	d.WaitReady(logged)
}

// Launch starts a daemon that was stopped, and returns at once.
func (d *Daemon) Launch() {
	d.t.Helper()
	cmd, exited := exec.CommandContext(context.WithoutCancel(d.t.Context()), d.path, d.args...), make(chan struct{})
	// With no other environment it can find no account or cluster but the configured ones.
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = d.Dir, []string{"HOME=" + d.Dir, "GOGC=" + os.Getenv("GOGC")}, &d.stdout, &d.stderr
	if err := cmd.Start(); err != nil {
		d.t.Fatal(err)
	}
	d.cmd, d.exited = cmd, exited
	go func() {
		_ = cmd.Wait()
		close(exited)
	}()
}

// WaitReady waits for a start or a reload that is logged after the given length of the log.
func (d *Daemon) WaitReady(logged int) {
	d.t.Helper()
	listening := regexp.MustCompile(`msg=started .*listen=(\S+) `)
	d.Wait("the daemon to be ready", func() bool {
		match := listening.FindStringSubmatch(d.Log()[logged:])
		if match == nil {
			return false
		}
		d.URL = "http://" + match[1]
		status, _ := d.Request(http.MethodGet, "/readyz", "")
		return status == http.StatusOK
	})
}

// Stop ends the daemon as a service manager would, and expects status 0.
func (d *Daemon) Stop() {
	d.t.Helper()
	d.Signal(syscall.SIGTERM)
	select {
	case <-d.exited:
	case <-time.After(30 * time.Second):
		d.t.Fatal("the daemon did not stop")
	}
	if !d.cmd.ProcessState.Success() {
		d.t.Fatalf("the daemon ended with %s", d.cmd.ProcessState)
	}
}

// Signal sends the daemon a signal.
func (d *Daemon) Signal(signal os.Signal) {
	d.t.Helper()
	if err := d.cmd.Process.Signal(signal); err != nil {
		d.t.Fatal(err)
	}
}

// PID is the running daemon's process id.
func (d *Daemon) PID() int { return d.cmd.Process.Pid }

// Kill ends the daemon with no warning.
func (d *Daemon) Kill() {
	if d.cmd != nil {
		_ = d.cmd.Process.Kill()
		<-d.exited
	}
}

// Log is all that the daemon has written to standard error, over all its runs.
func (d *Daemon) Log() string { return d.stderr.String() }

// Told returns the transitions printed so far, over all the runs.
func (d *Daemon) Told() []model.Transition {
	d.t.Helper()
	return Transitions(d.t, d.stdout.String())
}

// Transitions decodes the output of `run` or `replay`, up to its last whole line.
func Transitions(t testing.TB, output string) (told []model.Transition) {
	t.Helper()
	for line := range strings.Lines(output[:strings.LastIndex(output, "\n")+1]) {
		var transition model.Transition
		if err := json.Unmarshal([]byte(line), &transition); err != nil {
			t.Fatalf("standard output has a line that is no transition: %s", line)
		}
		told = append(told, transition)
	}
	return told
}

// Request calls the API, and returns the status and the body.
func (d *Daemon) Request(method, path, body string) (int, string) {
	d.t.Helper()
	request, err := http.NewRequestWithContext(d.t.Context(), method, d.URL+path, strings.NewReader(body))
	if err != nil {
		d.t.Fatal(err)
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := (&http.Client{Timeout: time.Minute}).Do(request)
	if err != nil {
		d.t.Fatal(err)
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	if err != nil {
		d.t.Fatal(err)
	}
	return response.StatusCode, string(text)
}

// Findings returns one page of the API's findings.
func (d *Daemon) Findings(query string) []model.Finding {
	d.t.Helper()
	var page model.Page
	status, body := d.Request(http.MethodGet, "/api/v1/findings?"+query, "")
	if err := json.Unmarshal([]byte(body), &page); err != nil || status != http.StatusOK {
		d.t.Fatalf("findings?%s: %d %s", query, status, body)
	}
	return page.Items
}

// Metric returns the value of one series, such as `name{label="value"}`, or "" if there is none.
func (d *Daemon) Metric(series string) string {
	d.t.Helper()
	_, metrics := d.Request(http.MethodGet, "/metrics", "")
	_, after, _ := strings.Cut(metrics, "\n"+series+" ")
	value, _, _ := strings.Cut(after, "\n")
	return value
}

// Wait polls until done, and fails the test if that takes 90 s or the daemon ends.
func (d *Daemon) Wait(what string, done func() bool) {
	d.t.Helper()
	deadline := time.After(90 * time.Second)
	for !done() {
		select {
		case <-d.exited:
			d.t.Fatalf("the daemon ended with %s while waiting for %s", d.cmd.ProcessState, what)
		case <-deadline:
			d.t.Fatalf("gave up waiting for %s", what)
		case <-time.After(50 * time.Millisecond):
		}
	}
}
