package store_test

import (
	"fmt"
	"os"
	"syscall"
	"testing"

	"github.com/watcherd/watcherd/model"
)

// The limit is the whole process's, so the test is not parallel.
func TestFullDiskFailsACommitWholeAndHeals(t *testing.T) {
	needSQLite(t)
	o := options(t)
	s := open(t, o)
	must(t, s.Commit(t.Context(), batch(finding("before", 1))))
	var large model.Batch
	for i := range 500 {
		b := batch(finding(fmt.Sprint(i), 2))
		large.Findings, large.Transitions = append(large.Findings, b.Findings...), append(large.Transitions, b.Transitions...)
	}
	log, err := os.Stat(o.Path + "-wal")
	must(t, err)
	var roomy syscall.Rlimit
	must(t, syscall.Getrlimit(syscall.RLIMIT_FSIZE, &roomy))
	makeRoom := func() { must(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &roomy)) }
	defer makeRoom()

	// There is room for the start of the batch.
	must(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: uint64(log.Size()) + 50000, Max: roomy.Max}))
	for range 2 {
		if s.Commit(t.Context(), large) == nil {
			t.Fatal("a commit succeeded on a full disk")
		}
		holds(t, s, "before")
		same(t, "outbox", len(waiting(t, s, bus())), 1)
	}
	makeRoom()
	must(t, s.Commit(t.Context(), large))
	same(t, "outbox", len(waiting(t, s, bus())), 501)
	same(t, "integrity", column(t, direct(t, o.Path), `PRAGMA integrity_check`), []string{"ok"})
}
