package timeline

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"sync"
	"time"

	"github.com/watcherd/watcherd/model"
)

// maxWaiting bounds the lines that wait for room on the disk, in bytes.
const maxWaiting = 16 << 20

// Recorder writes a timeline. Lines that cannot be written wait in memory, and
// are tried again with the next. If too many wait it says so and stops, since a
// recording with a hole would replay to other findings; the daemon goes on.
type Recorder struct {
	now    func() time.Time
	logger *slog.Logger

	mu      sync.Mutex
	out     io.Writer
	last    time.Time
	waiting bytes.Buffer
	// failing is set while writes fail, and stopped once none is tried any more.
	failing, stopped bool
}

// NewRecorder returns a recorder that writes each line to w at once. If w is a
// regular file, the recorder leaves no half line in it, and removes one that an earlier run left.
func NewRecorder(w io.Writer, now func() time.Time, logger *slog.Logger) *Recorder {
	r := &Recorder{now: now, logger: logger, out: w}
	if file, ok := w.(*os.File); ok {
		if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
			r.out = wholeLines{file}
			r.mendEnd(file, info.Size())
		}
	}
	return r
}

// mendEnd sees to it that the first line to be recorded begins a line of the file.
func (r *Recorder) mendEnd(file *os.File, size int64) {
	rest, err := unendedLine(file.Name(), size)
	half := halfRecorded(rest)
	if half > 0 && truncate(file, size-int64(half)) == nil {
		r.logger.Warn("the recording ended in half a line, which is lost", "file", file.Name(), "bytes", half)
		rest = rest[:len(rest)-half]
	}
	// What is left is a whole line or somebody's own text, and stays.
	if err != nil || len(rest) > 0 {
		r.waiting.WriteByte('\n')
	}
}

// Record implements [model.Recorder].
func (r *Recorder) Record(line model.Line) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.stopped {
		return
	}
	// A stepped wall clock must not put the lines out of order.
	if now := r.now().UTC(); now.After(r.last) {
		r.last = now
	}
	line.Time = r.last
	encoder := json.NewEncoder(&r.waiting)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(line); err != nil {
		r.stop(err)
		return
	}
	switch err := r.writeWaiting(); {
	case err == nil:
	case errors.Is(err, errHalfWritten), r.waiting.Len() > maxWaiting:
		r.stop(err)
	case !r.failing:
		r.failing = true
		r.logger.Error("cannot write the recording; its lines wait in memory, and are lost if watcherd stops first", "since", r.last, "error", err)
	}
}

// Close tries once more to write the lines that wait, and logs what is lost. It leaves the writer open.
func (r *Recorder) Close() {
	r.mu.Lock()
	defer r.mu.Unlock()
	if err := r.writeWaiting(); err != nil {
		r.stop(err)
	}
	r.stopped = true
}

var errHalfWritten = errors.New("half a line was written")

func (r *Recorder) writeWaiting() error {
	for line := range bytes.Lines(r.waiting.Bytes()) {
		if n, err := r.out.Write(line); err != nil && n > 0 {
			return fmt.Errorf("%w: %w", errHalfWritten, err)
		} else if err != nil {
			return err
		}
		r.waiting.Next(len(line))
	}
	if r.failing {
		r.failing, r.waiting = false, bytes.Buffer{}
		r.logger.Info("the recording is being written again, and has lost nothing")
	}
	return nil
}

func (r *Recorder) stop(cause error) {
	r.logger.Error("recording stopped; it lacks the lines that waited, and all from now on", "lost_lines", bytes.Count(r.waiting.Bytes(), []byte("\n")), "error", cause)
	r.stopped, r.failing, r.waiting = true, false, bytes.Buffer{}
}
