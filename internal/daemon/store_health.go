package daemon

import (
	"cmp"
	"context"
	"log/slog"
	"sync"
	"time"
)

// The wait after a scan of the store's file, as a multiple of the time that it took.
const (
	restAfterScan       = 200
	restAfterFailedScan = 5
)

// storeTest is one way in which the store is tried. Each fails and mends by
// itself: a small write may fit on a disk that has no room for a commit.
type storeTest int

const (
	storeCommit storeTest = iota
	storeLease
	storeCheck
	storePages
	storeTests
)

// storeHealth holds the last result of each test. It cannot be a finding, which would have to be stored.
type storeHealth struct {
	logger *slog.Logger

	mu       sync.Mutex
	failures [storeTests]error
}

// note says once that writes fail, once that a check does, and once that all is well again.
func (s *storeHealth) note(test storeTest, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	was := s.failures
	s.failures[test] = err
	switch {
	case err == nil:
		if was[test] != nil && cmp.Or(s.failures[:]...) == nil {
			s.logger.Info("the store works again")
		}
	case test == storeCommit || test == storeLease:
		if was[storeCommit] == nil && was[storeLease] == nil {
			s.logger.Error("cannot write to the store; watching is paused until it works again", "error", err)
		}
	case was[test] == nil:
		s.logger.Error("the store fails its check", "error", err)
	}
}

// problem says why the store fails, or is empty.
func (s *storeHealth) problem() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := cmp.Or(s.failures[:]...); err != nil {
		return err.Error()
	}
	return ""
}

func (s *storeHealth) up() bool { return s.problem() == "" }

// noteStore takes the result of a commit.
func (d *daemon) noteStore(err error) {
	if err != nil {
		d.commitFailedAt.Store(new(d.Now()))
	}
	d.storeHealth.note(storeCommit, err)
}

// checkStore finds a failing store while nothing is being committed, and one that has been mended.
func (d *daemon) checkStore(ctx context.Context) {
	every(ctx, d.Config.Lease/renewals, func() {
		attempt, cancel := context.WithTimeout(ctx, stalledLeases*d.Config.Lease)
		defer cancel()
		err := d.store.Check(attempt)
		if ctx.Err() != nil {
			return
		}
		d.storeHealth.note(storeCheck, err)
		// A term that follows a failed commit may have nothing to commit, and so never show that one would work.
		failedAt := d.commitFailedAt.Load()
		if err == nil && failedAt != nil && d.progress.ledSince(*failedAt) > d.Config.Lease {
			d.noteStore(nil)
		}
	})
}

// scanStore looks for damaged pages, less often as the file grows.
func (d *daemon) scanStore(ctx context.Context) {
	interval := d.Config.Lease / renewals
	for wait := interval; pause(ctx, wait); {
		began := d.Now()
		err := d.store.CheckPages(ctx)
		if ctx.Err() == nil {
			d.storeHealth.note(storePages, err)
		}
		rest := time.Duration(restAfterScan)
		if err != nil {
			rest = restAfterFailedScan
		}
		wait = min(max(interval, rest*d.Now().Sub(began)), time.Hour)
	}
}
