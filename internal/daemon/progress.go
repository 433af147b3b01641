package daemon

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/watcherd/watcherd/internal/api"
)

// An idle engine takes a step once in each lease's length, so these count missed steps.
const (
	// stalledLeases makes the replica unready.
	stalledLeases = 4
	// hungLeases gives up the lease and asks for a restart. It is far longer than any honest step.
	hungLeases = 20
)

// progress tells an engine that has stopped from one with nothing to do.
type progress struct {
	lease time.Duration
	now   func() time.Time

	mu sync.Mutex
	// steppedAt is when the engine last finished a step, or another replica was last seen to lead.
	steppedAt time.Time
	// termBegan is zero between terms.
	termBegan time.Time
}

func newProgress(lease time.Duration, now func() time.Time) *progress {
	return &progress{lease: lease, now: now, steppedAt: now()}
}

func (p *progress) stepped() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.steppedAt = p.now()
}

func (p *progress) setLeading(leading bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.termBegan = (time.Time{}); leading {
		p.termBegan = p.now()
	}
}

// ledSince is how long the present term has lasted after a moment. It is zero between terms.
func (p *progress) ledSince(moment time.Time) time.Duration {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.termBegan.IsZero() {
		return 0
	}
	return min(p.now().Sub(p.termBegan), p.now().Sub(moment))
}

func (p *progress) lastStep() time.Time {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.steppedAt
}

// stalled says why nothing is being judged, or is empty. Terms that keep failing count too.
func (p *progress) stalled() string {
	if idle := p.now().Sub(p.lastStep()); idle > stalledLeases*p.lease {
		return fmt.Sprintf("the engine has finished no step for %s, so nothing is being judged", idle.Round(time.Second))
	}
	return ""
}

// hung says why the process needs a restart, or is empty: the engine has stalled, and its term does not end.
func (p *progress) hung() string {
	if p.ledSince(p.lastStep()) > hungLeases*p.lease {
		return p.stalled()
	}
	return ""
}

func (p *progress) report() api.PartHealth {
	if problem := p.stalled(); problem != "" {
		return api.PartHealth{State: api.Failing, Error: problem}
	}
	return api.PartHealth{State: api.OK}
}

// watchEngine says once that the engine has stopped, and once that it is back.
func (d *daemon) watchEngine(ctx context.Context) {
	was := ""
	every(ctx, d.Config.Lease/renewals, func() {
		problem := d.progress.stalled()
		if problem != "" && was == "" {
			d.Logger.Error("the engine has stopped", "error", problem)
		} else if problem == "" && was != "" {
			d.Logger.Info("the engine runs again")
		}
		was = problem
	})
}

// unready leaves the store's error to the health route, which needs a token.
func (d *daemon) unready() string {
	if !d.storeHealth.up() {
		return "the store is failing; the log says why"
	}
	return d.progress.stalled()
}
