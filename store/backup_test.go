package store_test

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/store"
)

func filesIn(t *testing.T, dir string) (names []string) {
	t.Helper()
	entries, err := os.ReadDir(dir)
	must(t, err)
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names
}

func TestBackupOfABusyStoreIsConsistent(t *testing.T) {
	needSQLite(t)
	o := options(t)
	s := open(t, o)
	ctx, stop := context.WithCancel(t.Context())
	committed := make(chan int, model.MaxLimit)
	go func() {
		defer close(committed)
		for n := 1; n < model.MaxLimit && s.Commit(ctx, batch(finding(fmt.Sprint(n), n))) == nil; n++ {
			committed <- n
		}
	}()
	defer func() {
		stop()
		for range committed {
		}
	}()
	for range 3 {
		atLeast := <-committed + len(committed)
		to := filepath.Join(t.TempDir(), "it's 100%.db")
		must(t, store.Backup(ctx, o.Path, to))
		same(t, "files", filesIn(t, filepath.Dir(to)), []string{filepath.Base(to)})
		info, err := os.Stat(to)
		must(t, err)
		if runtime.GOOS != "windows" {
			same(t, "mode", info.Mode().Perm(), 0o600)
		}
		restored := open(t, store.Options{Path: to})
		ids, _ := list(t, restored, model.Query{Limit: model.MaxLimit})
		same(t, "deliveries", len(waiting(t, restored, bus())), len(ids))
		if len(ids) == 0 || len(ids) < atLeast {
			t.Errorf("the copy has %d findings of at least %d", len(ids), atLeast)
		}
	}
}

func TestFailedBackupChangesNothing(t *testing.T) {
	needSQLite(t)
	o, dir := options(t), t.TempDir()
	s := open(t, o)
	for i := range 50 {
		save(t, s, finding(fmt.Sprint(i), i))
	}
	must(t, s.Close())
	taken, free := filepath.Join(dir, "taken"), filepath.Join(dir, "free")
	must(t, os.WriteFile(taken, []byte("precious"), 0o600))
	failsWith(t, "over a file", store.Backup(t.Context(), o.Path, taken), fs.ErrExist)
	failsWith(t, "from nothing", store.Backup(t.Context(), filepath.Join(dir, "absent"), free), fs.ErrNotExist)

	whole, err := os.ReadFile(o.Path)
	must(t, err)
	clear(whole[4096*3 : 4096*12])
	must(t, os.WriteFile(o.Path, whole, 0o600))
	if store.Backup(t.Context(), o.Path, free) == nil {
		t.Error("a damaged store was copied")
	}
	same(t, "files", filesIn(t, dir), []string{"taken"})
	kept, err := os.ReadFile(taken)
	must(t, err)
	same(t, "the file in the way", string(kept), "precious")
}
