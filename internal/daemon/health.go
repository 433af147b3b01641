package daemon

import (
	"log/slog"
	"slices"
	"sync"

	"github.com/watcherd/watcherd/model"
)

// mostRejectsRemembered bounds the memory that keeps a reject from being logged twice.
const mostRejectsRemembered = 10_000

// health follows what the sources say about themselves, for the log, the metrics and /readyz.
type health struct {
	logger  *slog.Logger
	metrics *metrics

	mu sync.Mutex
	// unheard are the scopes that have been neither listed nor found unreadable.
	unheard  []string
	readable map[string]bool
	rejected map[string]bool
}

func newHealth(scopes []string, logger *slog.Logger, m *metrics) *health {
	for _, scope := range scopes {
		m.sourceUp.WithLabelValues(scope).Set(0)
	}
	return &health{logger: logger, metrics: m, unheard: slices.Clone(scopes), readable: map[string]bool{}, rejected: map[string]bool{}}
}

// waitingFor returns the scopes that keep the daemon from being ready.
func (h *health) waitingFor() []string {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.Clone(h.unheard)
}

func (h *health) note(o model.Observation) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.metrics.changes.Add(float64(len(o.Changes)))
	for _, reject := range o.Rejects {
		h.noteReject(reject)
	}
	if !o.Synced && o.Unreadable == "" {
		return
	}
	h.unheard = slices.DeleteFunc(h.unheard, func(scope string) bool { return scope == o.Scope })
	readable := o.Unreadable == ""
	if was, heard := h.readable[o.Scope]; heard && was == readable {
		return
	}
	if h.readable[o.Scope] = readable; readable {
		h.metrics.sourceUp.WithLabelValues(o.Scope).Set(1)
		h.logger.Info("watching", "scope", o.Scope)
	} else {
		h.metrics.sourceUp.WithLabelValues(o.Scope).Set(0)
		h.logger.Warn("cannot read a source; its findings stay as they are", "scope", o.Scope, "error", o.Unreadable)
	}
}

func (h *health) noteReject(reject model.Reject) {
	if h.rejected[reject.Where] {
		return
	}
	if len(h.rejected) >= mostRejectsRemembered {
		clear(h.rejected)
	}
	h.rejected[reject.Where] = true
	h.metrics.rejects.Inc()
	h.logger.Warn("set aside malformed input", "where", reject.Where, "reason", reject.Reason)
}
