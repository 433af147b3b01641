//go:build unix

package promises

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/watcherd/watcherd/model"
)

// fullPipe returns the name and the writing end of a pipe that is open for reading, and takes no more.
func fullPipe(t *testing.T) (string, *os.File) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "pipe")
	must(t, syscall.Mkfifo(path, 0o600))
	filler, err := syscall.Open(path, syscall.O_RDWR|syscall.O_NONBLOCK|syscall.O_CLOEXEC, 0)
	must(t, err)
	t.Cleanup(func() { _ = syscall.Close(filler) })
	for err == nil {
		_, err = syscall.Write(filler, make([]byte, 512))
	}
	writer, err := os.OpenFile(path, os.O_WRONLY, 0)
	must(t, err)
	t.Cleanup(func() { writer.Close() })
	return path, writer
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// watchTwoFaults runs the daemon, as connect has set it up, until it has told NATS of two faults in turn. Then it stops it.
func (e *estate) watchTwoFaults(connect func(*exec.Cmd)) {
	e.t.Helper()
	dir := e.t.TempDir()
	must(e.t, os.WriteFile(filepath.Join(dir, "watcherd.yaml"), []byte(e.config("listen: 127.0.0.1:0", "")), 0o600))
	cmd := exec.CommandContext(e.t.Context(), e.program, "run", "--config", "watcherd.yaml")
	cmd.Dir, cmd.Env = dir, []string{"HOME=" + dir}
	connect(cmd)
	must(e.t, cmd.Start())
	for i := range 2 {
		e.reject(fmt.Sprint("fault", i))
		e.published(model.EventFiring, idOf(fmt.Sprint("fault", i)))
	}
	must(e.t, cmd.Process.Signal(syscall.SIGTERM))
	defer time.AfterFunc(30*time.Second, func() { _ = cmd.Process.Kill() }).Stop()
	must(e.t, cmd.Wait())
}

func TestOutputsThatAreUnreadStopNeitherTheWatchingNorTheStop(t *testing.T) {
	e := newEstate(t)
	record, pipe := fullPipe(t)
	e.watchTwoFaults(func(cmd *exec.Cmd) {
		cmd.Args, cmd.Stdout, cmd.Stderr = append(cmd.Args, "--record", record), pipe, pipe
	})
}

func TestOutputsThatAreClosedAreLoggedOnce(t *testing.T) {
	e := newEstate(t)
	reader, writer, err := os.Pipe()
	must(t, err)
	defer writer.Close()
	must(t, reader.Close())
	var log bytes.Buffer
	e.watchTwoFaults(func(cmd *exec.Cmd) { cmd.Stdout, cmd.Stderr = writer, &log })
	if strings.Count(log.String(), "broken pipe") != 1 || !strings.Contains(log.String(), "skipped=2") {
		t.Errorf("the log is:\n%s", &log)
	}
}
