package timeline

import (
	"encoding/json"
	"io"
	"log/slog"
	"sync"
	"time"

	"github.com/watcherd/watcherd/model"
)

// Recorder writes a timeline. If a write fails it says so once and stops, since
// a recording with a hole would replay to other findings; the daemon goes on.
type Recorder struct {
	now    func() time.Time
	logger *slog.Logger

	mu      sync.Mutex
	encoder *json.Encoder
	last    time.Time
	failed  bool
}

// NewRecorder returns a recorder that writes each line to w at once.
func NewRecorder(w io.Writer, now func() time.Time, logger *slog.Logger) *Recorder {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	return &Recorder{now: now, logger: logger, encoder: encoder}
}

// Record implements [model.Recorder].
func (r *Recorder) Record(line model.Line) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.failed {
		return
	}
	// A stepped wall clock must not put the lines out of order.
	if now := r.now().UTC(); now.After(r.last) {
		r.last = now
	}
	line.Time = r.last
	if err := r.encoder.Encode(line); err != nil {
		r.failed = true
		r.logger.Error("recording stopped", "error", err)
	}
}
