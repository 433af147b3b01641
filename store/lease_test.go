package store_test

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/store"
)

func lead(t *testing.T, s *store.Store, ttl time.Duration) *store.Store {
	t.Helper()
	leader, err := s.Lead(t.Context(), "replica", ttl)
	must(t, err)
	return leader
}

func failsWith(t *testing.T, what string, got, want error) {
	t.Helper()
	if !errors.Is(got, want) {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

// succeedsWithin tries again and again.
func succeedsWithin(t *testing.T, limit time.Duration, try func(context.Context) error) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), limit)
	defer cancel()
	for err := try(ctx); err != nil; err = try(ctx) {
		select {
		case <-ctx.Done():
			t.Fatalf("after %s: %v", limit, err)
		case <-time.After(20 * time.Millisecond):
		}
	}
}

func TestFormerLeaderChangesNothing(t *testing.T) {
	o := options(t)
	s, ctx := open(t, o), t.Context()
	former := lead(t, s, time.Microsecond)
	must(t, former.Commit(ctx, batch(finding("a", 1))))
	delivery := waiting(t, s, bus())[0]
	present := lead(t, s, time.Hour)

	before := rowCounts(t, direct(t, o.Path))
	second := func(_ any, err error) error { return err }
	for what, err := range map[string]error{
		"commit":      former.Commit(ctx, batch(finding("b", 2))),
		"delivered":   former.Delivered(ctx, delivery),
		"receipt":     former.SaveReceipt(ctx, "chat", "i-a", []byte("{}")),
		"checkpoint":  former.SaveCheckpoint(ctx, model.Checkpoint{Source: "hub"}),
		"reset":       former.ResetCheckpoint(ctx, "hub", "0"),
		"storm":       former.SaveStorm(ctx, "chat", model.Storm{ID: "s"}),
		"status":      former.SaveStatus(ctx, []byte("{}")),
		"forget":      former.ForgetReport(ctx, 1),
		"prune":       former.Prune(ctx, at(50)),
		"run":         former.SaveRun(ctx, "digest", at(1)),
		"acknowledge": second(former.Everywhere().Acknowledge(ctx, "i-a", "on-call")),
		"renew":       former.Renew(ctx),
	} {
		failsWith(t, what, err, store.ErrNotLeader)
	}
	must(t, former.Resign(ctx))
	must(t, former.Close())
	same(t, "rows", rowCounts(t, direct(t, o.Path)), before)
	holds(t, former, "a")

	must(t, present.Renew(ctx))
	save(t, present, finding("c", 3))
	must(t, present.Resign(ctx))
	failsWith(t, "after resigning", present.Commit(ctx, batch(finding("d", 4))), store.ErrNotLeader)
	failsWith(t, "renewing after resigning", present.Renew(ctx), store.ErrNotLeader)
	must(t, s.PostReport(ctx, []byte("{}")))
	lead(t, s, time.Hour)
}

func TestLeaseIsFreeAfterAKillOnSQLite(t *testing.T) {
	needSQLite(t)
	o := options(t)
	s := open(t, o)
	lead(t, s, time.Hour)
	must(t, s.Close())
	lead(t, open(t, o), time.Hour)
}

func TestLeaseRunsByTheDatabasesClock(t *testing.T) {
	needPostgres(t)
	o := options(t)
	began := time.Now()
	leader := lead(t, open(t, o), time.Second)
	o.Now = func() time.Time { return time.Now().AddDate(10, 0, 0) }
	follower := open(t, o)
	succeedsWithin(t, 10*time.Second, func(ctx context.Context) error {
		_, err := follower.Lead(ctx, "follower", time.Hour)
		return err
	})
	if waited := time.Since(began); waited < time.Second {
		t.Errorf("a lease of 1s was taken after %s", waited)
	}
	failsWith(t, "renew", leader.Renew(t.Context()), store.ErrNotLeader)
	o.Installation = "other"
	lead(t, open(t, o), time.Hour)
}

func TestRenewRevivesALeaseThatNobodyTook(t *testing.T) {
	needPostgres(t)
	o := options(t)
	s := open(t, o)
	leader := lead(t, s, time.Hour)
	column(t, direct(t, o.Path), `UPDATE leases SET expires_at = 0`)
	must(t, leader.Renew(t.Context()))
	_, err := s.Lead(t.Context(), "follower", time.Hour)
	failsWith(t, "lead", err, store.ErrNotLeader)
}

func TestReplicasThatStartTogetherMigrateOnceAndElectOne(t *testing.T) {
	needPostgres(t)
	o := options(t)
	var leaders atomic.Int32
	var opened, done sync.WaitGroup
	opened.Add(6)
	for i := range 6 {
		done.Go(func() {
			s, err := store.Open(t.Context(), o)
			opened.Done()
			if err != nil {
				t.Error(err)
				return
			}
			defer s.Close()
			opened.Wait()
			if _, err := s.Lead(t.Context(), fmt.Sprint(i), time.Hour); err == nil {
				leaders.Add(1)
			} else {
				failsWith(t, "lead", err, store.ErrNotLeader)
			}
		})
	}
	done.Wait()
	same(t, "leaders", leaders.Load(), 1)
}

func TestLeaderFrozenInACommitHoldsNobodyUp(t *testing.T) {
	needPostgres(t)
	t.Parallel()
	o := options(t)
	successor, neighbour := open(t, o), open(t, store.Options{Path: o.Path, Installation: "other"})
	// A commit reads the clock once it holds every lock.
	frozen, thawed := make(chan struct{}), make(chan struct{})
	o.Now = func() time.Time {
		close(frozen)
		<-thawed
		return at(0)
	}
	leader, result := lead(t, open(t, o), time.Millisecond), make(chan error, 1)
	go func() { result <- leader.Commit(t.Context(), batch(finding("stale", 1))) }()
	<-frozen
	defer func() {
		close(thawed)
		if <-result == nil {
			t.Error("the thawed commit succeeded")
		}
		failsWith(t, "its retry", leader.Commit(t.Context(), batch(finding("stale", 1))), store.ErrNotLeader)
		holds(t, successor, "fresh")
	}()

	ctx, cancel := context.WithTimeout(t.Context(), 8*time.Second)
	defer cancel()
	must(t, leader.Renew(ctx))
	holds(t, successor)
	must(t, neighbour.Commit(ctx, batch(finding("theirs", 1))))
	next, err := successor.Lead(ctx, "successor", time.Hour)
	must(t, err)
	must(t, next.Commit(ctx, batch(finding("fresh", 2))))
}
