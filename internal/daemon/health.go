package daemon

import (
	"log/slog"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/watcherd/watcherd/internal/api"
	"github.com/watcherd/watcherd/model"
)

// mostRejectsRemembered bounds the memory that keeps a reject from being logged twice.
const mostRejectsRemembered = 10_000

// health follows what the sources say about themselves, for the log, the metrics and the API.
type health struct {
	logger  *slog.Logger
	metrics *metrics
	now     func() time.Time

	wasReady atomic.Bool

	mu      sync.Mutex
	sources []api.SourceHealth
	// partOf maps each partial scope to the scope that it is part of. It is no source by itself.
	partOf map[string]string
	// failingParts holds the error of each partial scope that has one.
	failingParts map[string]string
	rejected     map[string]bool
}

func newHealth(logger *slog.Logger, m *metrics, now func() time.Time) *health {
	return &health{logger: logger, metrics: m, now: now, rejected: map[string]bool{}}
}

// begin starts a term with these scopes, or with none leaves them to another replica.
func (h *health) begin(scopes []string, partOf map[string]string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.sources, h.partOf, h.failingParts = nil, partOf, map[string]string{}
	for _, scope := range scopes {
		h.sources = append(h.sources, api.SourceHealth{Scope: scope, State: api.Unknown, Since: h.now().UTC()})
	}
}

// report has an entry for each source. One that is read only in part is OK, with the error of that part.
func (h *health) report() []api.SourceHealth {
	h.mu.Lock()
	defer h.mu.Unlock()
	sources := append([]api.SourceHealth{}, h.sources...)
	for part, failure := range h.failingParts {
		if i := indexOfScope(sources, h.partOf[part]); i >= 0 && sources[i].State == api.OK {
			sources[i].Error = failure
		}
	}
	return sources
}

func indexOfScope(sources []api.SourceHealth, scope string) int {
	return slices.IndexFunc(sources, func(s api.SourceHealth) bool { return s.Scope == scope })
}

// failingPartialScopes returns the partial scopes that are unreadable.
func (h *health) failingPartialScopes() []string {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.Collect(maps.Keys(h.failingParts))
}

// waitingFor returns the scopes that have been neither listed nor found unreadable.
// A replica that was ready stays so while it takes over, since it goes on serving the API.
func (h *health) waitingFor() (scopes []string) {
	if h.wasReady.Load() {
		return nil
	}
	defer func() { h.wasReady.Store(len(scopes) == 0) }()
	for _, source := range h.report() {
		if source.State == api.Unknown {
			scopes = append(scopes, source.Scope)
		}
	}
	return scopes
}

func (h *health) note(o model.Observation) {
	if o.Destination {
		return
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	h.metrics.changes.Add(float64(len(o.Changes)))
	for _, reject := range o.Rejects {
		h.noteReject(reject)
	}
	if h.partOf[o.Scope] != "" {
		// The source has logged which part it cannot read.
		if o.Unreadable != "" {
			h.failingParts[o.Scope] = o.Unreadable
		} else if o.Synced {
			delete(h.failingParts, o.Scope)
		}
		return
	}
	i := indexOfScope(h.sources, o.Scope)
	// A deployment report has no scope.
	if i < 0 && o.Scope != "" && (o.Synced || o.Unreadable != "") {
		i, h.sources = len(h.sources), append(h.sources, api.SourceHealth{Scope: o.Scope})
	}
	if i >= 0 {
		h.noteSource(&h.sources[i], o)
	}
}

func (h *health) noteSource(source *api.SourceHealth, o model.Observation) {
	now, was := h.now().UTC(), source.State
	switch {
	case o.Unreadable != "":
		source.State, source.Error = api.Failing, o.Unreadable
	case o.Synced:
		source.State, source.Error, source.Unlisted, source.LastHeard = api.OK, "", o.Unlisted, now
	default:
		source.LastHeard = now
	}
	if source.State == was {
		return
	}
	if source.Since = now; source.State == api.OK {
		h.logger.Info("watching", "scope", o.Scope)
	} else {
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
