package kubelab

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"
	"time"
)

type process struct {
	cmd    *exec.Cmd
	log    string
	exited chan struct{}
}

func startProcess(t testing.TB, dir, program string, args ...string) *process {
	t.Helper()
	p := &process{cmd: exec.Command(program, args...), log: filepath.Join(dir, program+".log"), exited: make(chan struct{})}
	log, err := os.Create(p.log)
	check(t, err)
	defer log.Close()
	p.cmd.Stdout, p.cmd.Stderr = log, log
	p.cmd.SysProcAttr = dieWithParent()

	started := make(chan error)
	go func() {
		// The parent whose death kills the child is this thread, so it must outlive the child.
		runtime.LockOSThread()
		defer close(p.exited)
		err := p.cmd.Start()
		started <- err
		if err == nil {
			_ = p.cmd.Wait() // It only ever ends by being killed or by failing, which await reports.
		}
	}()
	check(t, <-started)
	return p
}

// stop kills, because an API server with open watches takes a minute to end politely.
func (p *process) stop() {
	_ = p.cmd.Process.Kill() // It may have ended already.
	<-p.exited
}

// await fails the test unless ready succeeds while the process runs.
func (p *process) await(t testing.TB, ready func(context.Context) error) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	for err := ready(ctx); err != nil; err = ready(ctx) {
		select {
		case <-time.After(100 * time.Millisecond):
			continue
		case <-p.exited:
		case <-ctx.Done():
		}
		log, _ := os.ReadFile(p.log) // Without it there is still the error to show.
		t.Fatalf("kubelab: %s did not become ready: %v\n%s", p.cmd.Args[0], err, log[max(len(log)-3000, 0):])
	}
}
