package gate

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strings"
	"time"

	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/sources/pipeline"
)

const (
	// maxKeptOutput bounds what is kept of each stream. Both fit in a deployment report.
	maxKeptOutput = 480 << 10
	maxKeptInput  = 64 << 20
	// orphanWait is how long a process that the command left behind may hold its output open.
	orphanWait = 2 * time.Second
)

// Command is a deploy command, with the streams that it is to have.
type Command struct {
	Args           []string
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	// Interactive gives the command Stdout itself, so that it finds a terminal there. That stream is then not read.
	Interactive bool
	// KeepInput keeps what it reads from Stdin.
	KeepInput bool
	// Origin has the actor, the link and the pipeline's name, for the report.
	Origin pipeline.Report
	Now    func() time.Time
}

// Tool is the name of the program that a command line runs.
func Tool(args []string) string {
	return model.Clip(strings.TrimSuffix(strings.TrimSuffix(filepath.Base(args[0]), ".exe"), ".cmd"), 60)
}

// Run passes signals on and waits for the command, however long it takes to act
// on them: a deploy tool that is killed may leave its state locked.
func (c Command) Run() (Run, error) {
	var stdout, stderr tail
	events := newEvents(&stdout)
	cmd := exec.Command(c.Args[0], c.Args[1:]...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = c.Stdin, io.MultiWriter(events, c.Stdout), io.MultiWriter(&stderr, c.Stderr), orphanWait
	if c.Interactive && !printsEvents(c.Args) {
		cmd.Stdout = c.Stdout
	}
	var input bytes.Buffer
	if c.KeepInput {
		cmd.Stdin = io.MultiReader(io.TeeReader(io.LimitReader(c.Stdin, maxKeptInput), &input), c.Stdin)
	}
	forward := prepareSignals(cmd)
	signals := make(chan os.Signal, 8)
	signal.Notify(signals, forwardedSignals()...)
	defer signal.Stop(signals)

	run := Run{Report: c.Origin}
	run.Tool, run.Outcome, run.StartedAt = Tool(c.Args), model.Succeeded, c.Now()
	if err := cmd.Start(); err != nil {
		return run, fmt.Errorf("cannot run the command: %w", err)
	}
	ended := make(chan error)
	go func() { ended <- cmd.Wait() }()
	for {
		select {
		case s := <-signals:
			forward(s)
		case err := <-ended:
			if cmd.ProcessState == nil {
				return run, errors.Join(errors.New("lost track of the command"), err)
			}
			if err := events.readLog(c.Args, run.StartedAt); err != nil {
				run.Note = "the event log was not read, so all that was written meanwhile counts: " + err.Error()
			}
			run.IDs = events.finish()
			run.FinishedAt, run.Output = c.Now(), stdout.String()+"\n"+stderr.String()
			// After an error the copying may not have ended.
			if err == nil && input.Len() < maxKeptInput {
				run.Input = input.Bytes()
			}
			if run.Status = exitStatus(cmd.ProcessState); run.Status != 0 {
				run.Outcome = model.Failed
			}
			return run, nil
		}
	}
}

// tail keeps the end of a stream, where a tool's errors are.
type tail struct{ data []byte }

func (t *tail) Write(p []byte) (int, error) {
	if t.data = append(t.data, p...); len(t.data) > 2*maxKeptOutput {
		t.data = t.data[:copy(t.data, t.data[len(t.data)-maxKeptOutput:])]
	}
	return len(p), nil
}

func (t *tail) String() string { return string(t.data[max(len(t.data)-maxKeptOutput, 0):]) }
