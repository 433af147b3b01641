package main

import (
	"bytes"
	"context"
	"io"
	"log/slog"
	"os"
	"sync/atomic"
	"time"

	"github.com/watcherd/watcherd/internal/render"
	"github.com/watcherd/watcherd/internal/spool"
	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/sources/timeline"
)

// What may wait for each of the daemon's outputs.
const (
	mostUnprinted = 50_000 // transitions
	mostUnlogged  = 8 << 20
	mostUnwritten = 64 << 20
)

// outputTimeout is how long a stop waits for an output that takes nothing.
const outputTimeout = 3 * time.Second

// logSpool is a writer for the log. Each write is one line.
type logSpool struct{ *spool.Spool[[]byte] }

func (l logSpool) Write(line []byte) (int, error) {
	l.Add(bytes.Clone(line))
	return len(line), nil
}

// spoolLog calls resumed when the log is written again after a gap, since a log that is stuck can say nothing.
func spoolLog(out io.Writer, resumed func(skipped int)) logSpool {
	return logSpool{spool.New(spool.Options[[]byte]{
		Write:    func(line []byte) error { _, err := out.Write(line); return err },
		Limit:    mostUnlogged,
		Size:     func(line []byte) int { return len(line) },
		GapBegan: func(error) {},
		GapEnded: func(gap spool.Gap[[]byte]) { resumed(gap.Count) },
	})}
}

func spoolTransitions(printer *render.Printer, logger *slog.Logger) *spool.Spool[model.Transition] {
	return spool.New(spool.Options[model.Transition]{
		Write: printer.Transition,
		Limit: mostUnprinted,
		Size:  func(model.Transition) int { return 1 },
		GapBegan: func(err error) {
			logger.Error("cannot print to standard output; findings are still stored and sent", "error", err)
		},
		GapEnded: func(gap spool.Gap[model.Transition]) {
			logger.Warn("skipped printing transitions; the API has them", "skipped", gap.Count,
				"first", gap.First.ID, "last", gap.Last.ID, "from", gap.First.Time, "to", gap.Last.Time)
		},
	})
}

// recording is the file of --record. It ends at the first line that it skips,
// since a timeline with a hole would replay to other findings.
type recording struct {
	file     *os.File
	recorder *timeline.Recorder
	lines    *spool.Spool[model.Line]
	ended    atomic.Bool
	// seen is when the line that is being written was seen, however long it has waited.
	seen time.Time
}

func startRecording(ctx context.Context, path string, logger *slog.Logger) (*recording, error) {
	r, opened := &recording{}, make(chan error, 1)
	go func() {
		// A named pipe does not open until it has a reader.
		var err error
		r.file, err = os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
		opened <- err
	}()
	select {
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	case err := <-opened:
		if err != nil {
			return nil, err
		}
	}
	r.recorder = timeline.NewRecorder(r.file, func() time.Time { return r.seen }, logger)
	r.lines = spool.New(spool.Options[model.Line]{
		Write: func(line model.Line) error {
			r.seen = line.Time
			r.recorder.Record(line)
			return nil
		},
		Limit: mostUnwritten,
		Size:  func(line model.Line) int { return len(line.Object) + len(line.Error) + 200 },
		GapBegan: func(err error) {
			r.ended.Store(true)
			logger.Error("recording stopped", "error", err)
		},
		GapEnded: func(gap spool.Gap[model.Line]) {
			logger.Warn("the recording is cut short", "at", gap.First.Time)
		},
	})
	return r, nil
}

// Record implements [model.Recorder].
func (r *recording) Record(line model.Line) {
	if !r.ended.Load() {
		line.Time, line.Object = time.Now(), bytes.Clone(line.Object)
		r.lines.Add(line)
	}
}

func (r *recording) close() {
	// Closing a file that is stuck may wait too.
	if r.lines.Close(outputTimeout) {
		r.recorder.Close()
		r.file.Close()
	}
}
