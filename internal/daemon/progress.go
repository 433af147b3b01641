package daemon

import (
	"context"
	"fmt"
	"sync/atomic"
	"time"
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

	// steppedAt is when the engine last finished a step, or another replica was last seen to lead.
	steppedAt atomic.Pointer[time.Time]
	// termBegan is nil between terms.
	termBegan atomic.Pointer[time.Time]
}

func newProgress(lease time.Duration, now func() time.Time) *progress {
	p := &progress{lease: lease, now: now}
	p.stepped()
	return p
}

func (p *progress) stepped() { p.steppedAt.Store(new(p.now())) }

// ledSince is how long the present term has lasted after a moment. It is zero between terms.
func (p *progress) ledSince(moment time.Time) time.Duration {
	began := p.termBegan.Load()
	if began == nil {
		return 0
	}
	return min(p.now().Sub(*began), p.now().Sub(moment))
}

// stalled says why nothing is being judged, or is empty. Terms that keep failing count too.
func (p *progress) stalled() string {
	if idle := p.now().Sub(*p.steppedAt.Load()); idle > stalledLeases*p.lease {
		return fmt.Sprintf("the engine has finished no step for %s, so nothing is being judged", idle.Round(time.Second))
	}
	return ""
}

// hung says why the process needs a restart, or is empty: the engine has stalled, and its term does not end.
func (p *progress) hung() string {
	if p.ledSince(*p.steppedAt.Load()) > hungLeases*p.lease {
		return p.stalled()
	}
	return ""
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
