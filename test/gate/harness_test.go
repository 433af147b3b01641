//go:build unix

// Package gate_test runs verify, check and doctor as a user would: the built
// binary, with the real helm and kubectl on a real control plane, and against stand-ins for the rest.
package gate_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/test/armstub"
)

// shell runs programs with no environment but its own, so that they find no account or cluster but the test's.
type shell struct {
	t        *testing.T
	watcherd string
	dir      string
	env      []string
}

func newShell(t *testing.T, watcherd string, env ...string) *shell {
	dir := t.TempDir()
	return &shell{t: t, watcherd: watcherd, dir: dir, env: append(env, "HOME="+dir, "PATH="+os.Getenv("PATH"))}
}

func (s *shell) with(env ...string) *shell {
	return &shell{t: s.t, watcherd: s.watcherd, dir: s.dir, env: slices.Concat(s.env, env)}
}

func (s *shell) write(name, content string) string {
	s.t.Helper()
	path := filepath.Join(s.dir, name)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		s.t.Fatal(err)
	}
	return path
}

func (s *shell) read(name string) string {
	s.t.Helper()
	data, err := os.ReadFile(filepath.Join(s.dir, name))
	if err != nil {
		s.t.Fatal(err)
	}
	return string(data)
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

type process struct {
	t              *testing.T
	cmd            *exec.Cmd
	stdin          io.WriteCloser
	stdout, stderr buffer
}

func (s *shell) spawn(program string, args ...string) *process {
	s.t.Helper()
	p := &process{t: s.t, cmd: exec.CommandContext(s.t.Context(), program, args...)}
	p.cmd.Dir, p.cmd.Env, p.cmd.Stdout, p.cmd.Stderr, p.cmd.WaitDelay = s.dir, s.env, &p.stdout, &p.stderr, 5*time.Second
	var err error
	if p.stdin, err = p.cmd.StdinPipe(); err == nil {
		err = p.cmd.Start()
	}
	if err != nil {
		s.t.Fatal(err)
	}
	return p
}

// start runs watcherd with the words of line, and then more.
func (s *shell) start(line string, more ...string) *process {
	s.t.Helper()
	return s.spawn(s.watcherd, append(strings.Fields(line), more...)...)
}

// must runs another program, which must succeed.
func (s *shell) must(line string, more ...string) {
	s.t.Helper()
	words := append(strings.Fields(line), more...)
	s.spawn(words[0], words[1:]...).exits(0)
}

// deploy runs the gate around a command that waits while the test makes its change, prints output and exits with status.
func (s *shell) deploy(line string, change func(), output string, status int) *process {
	s.t.Helper()
	p := s.start(line, "--", "sh", "-c", `echo deploying >&2; read -r go; printf '%s\n' "$1"; exit "$2"`, "sh", output, fmt.Sprint(status))
	p.awaits("deploying")
	change()
	if _, err := io.WriteString(p.stdin, "go\n"); err != nil {
		s.t.Fatal(err)
	}
	return p
}

func (p *process) output() string { return p.stderr.String() + p.stdout.String() }

func (p *process) awaits(text string) {
	p.t.Helper()
	p.awaitsThat(text, func() bool { return strings.Contains(p.output(), text) })
}

func (p *process) awaitsThat(text string, came func() bool) {
	p.t.Helper()
	deadline := time.After(90 * time.Second)
	for !came() {
		select {
		case <-deadline:
			p.t.Fatalf("%q never came:\n%s", text, p.output())
		case <-time.After(20 * time.Millisecond):
		}
	}
}

// exits waits for the status, and checks that the output has each text.
func (p *process) exits(status int, texts ...string) *process {
	p.t.Helper()
	if err := p.cmd.Wait(); err != nil && !errors.As(err, new(*exec.ExitError)) {
		p.t.Fatal(err)
	}
	if got := p.cmd.ProcessState.ExitCode(); got != status {
		p.t.Fatalf("%s: exit status %d, want %d:\n%s", p.cmd.Args[1:], got, status, p.output())
	}
	p.t.Logf("%s\n%s", p.cmd.Args[1:], p.output())
	contains(p.t, p.output(), texts...)
	return p
}

func contains(t *testing.T, got string, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if !strings.Contains(got, text) {
			t.Errorf("%q is missing from:\n%s", text, got)
		}
	}
}

func (p *process) lacks(text string) {
	p.t.Helper()
	if strings.Contains(p.output(), text) {
		p.t.Errorf("%q should not be in:\n%s", text, p.output())
	}
}

// lines decodes standard output, which must hold JSON Lines and nothing else.
func lines[T model.Finding | model.Check](p *process) []T {
	p.t.Helper()
	var values []T
	for line := range strings.Lines(p.stdout.String()) {
		var value T
		if err := json.Unmarshal([]byte(line), &value); err != nil {
			p.t.Fatalf("standard output has a line that is not JSON: %s", line)
		}
		values = append(values, value)
	}
	return values
}

// finds checks for exactly these findings, each as "STATE DETECTOR NAME CODE".
func (p *process) finds(want ...string) {
	p.t.Helper()
	var got []string
	for _, f := range lines[model.Finding](p) {
		got = append(got, fmt.Sprint(f.State, " ", f.Detector, " ", filepath.Base(f.Resource), " ", f.Cause.Code))
	}
	if slices.Sort(got); !slices.Equal(got, want) {
		p.t.Errorf("found %q, want %q", got, want)
	}
}

func azureConfig(arm *armstub.Server) string {
	return fmt.Sprintf(`sources:
  azure:
    subscriptions: [%s]
    credential: client_secret
    tenant_id: %s
    client_id: %s
    client_secret: %s
    arm_endpoint: %s
    authority_host: %[5]s
    ca_file: %s
`, armstub.Subscription, armstub.TenantID, armstub.ClientID, armstub.ClientSecret, arm.URL, arm.CAFile)
}

// together runs tests at once, however few cores there are: they mostly wait.
func together(t *testing.T, tests map[string]func(*testing.T)) {
	var running sync.WaitGroup
	slots := make(chan struct{}, 5)
	for name, test := range tests {
		running.Go(func() {
			slots <- struct{}{}
			defer func() { <-slots }()
			t.Run(name, test)
		})
	}
	running.Wait()
}
