package store_test

import (
	"bytes"
	"context"
	"database/sql"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/store"
)

func execute(t *testing.T, path, statement string) {
	t.Helper()
	db, err := sql.Open("sqlite", path)
	must(t, err)
	_, err = db.ExecContext(t.Context(), statement)
	must(t, errors.Join(err, db.Close()))
}

func TestFilesArePrivateAndSurviveARestart(t *testing.T) {
	needSQLite(t)
	o := options(t)
	o.Path = filepath.Join(t.TempDir(), "odd #name 100%.db")
	s := open(t, o)
	must(t, s.Commit(t.Context(), batch(finding("a", 1))))
	for _, suffix := range []string{"", "-wal", "-shm", ".lock"} {
		info, err := os.Stat(o.Path + suffix)
		must(t, err)
		if runtime.GOOS != "windows" && info.Mode().Perm() != 0o600 {
			t.Errorf("%s has mode %v", info.Name(), info.Mode())
		}
	}
	must(t, s.Close())
	s = open(t, o)
	holds(t, s, "a")
	same(t, "outbox", len(waiting(t, s, bus())), 1)
}

func TestSecondDaemonIsRefused(t *testing.T) {
	needSQLite(t)
	o := options(t)
	alias := o
	alias.Path += ".alias"
	must(t, os.Symlink(o.Path, alias.Path))
	for range 2 {
		first := open(t, o)
		for _, second := range []store.Options{o, alias} {
			if _, err := store.Open(t.Context(), second); !errors.Is(err, store.ErrInUse) {
				t.Fatalf("opening %s: %v", second.Path, err)
			}
		}
		save(t, first, finding("a", 1))
		must(t, first.Close())
	}
}

func TestRefusedFileIsUntouched(t *testing.T) {
	needSQLite(t)
	for want, prepare := range map[string]func(store.Options){
		store.ErrNewer.Error(): func(o store.Options) {
			must(t, open(t, o).Close())
			execute(t, o.Path, `INSERT INTO watcherd_migrations (version_id, is_applied) VALUES (9999, 1)`)
		},
		"another program's": func(o store.Options) { execute(t, o.Path, `CREATE TABLE songs (title TEXT)`) },
		"not a database":    func(o store.Options) { must(t, os.WriteFile(o.Path, []byte("listen: 127.0.0.1:8080\n"), 0o600)) },
	} {
		o := options(t)
		prepare(o)
		before, err := os.ReadFile(o.Path)
		must(t, err)
		if _, err := store.Open(t.Context(), o); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
		after, err := os.ReadFile(o.Path)
		must(t, err)
		if !bytes.Equal(before, after) {
			t.Errorf("%s: the file changed", want)
		}
	}
}

func TestBadOptions(t *testing.T) {
	for want, o := range map[string]store.Options{
		"no path":          {},
		"directory":        {Path: t.TempDir()},
		"missing":          {Path: filepath.Join(t.TempDir(), "missing", "w.db")},
		"two destinations": {Path: ":memory:", Destinations: []model.Destination{bus(), bus()}},
		"audience":         {Path: ":memory:", Destinations: []model.Destination{{Name: "x"}}},
	} {
		if _, err := store.Open(t.Context(), o); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestCancelledCallsLeaveTheStoreWhole(t *testing.T) {
	for _, o := range []store.Options{{Path: ":memory:"}, options(t)} {
		s := open(t, o)
		save(t, s, finding("a", 1))
		for i := range 200 {
			ctx, cancel := context.WithTimeout(t.Context(), time.Duration(i)*5*time.Microsecond)
			_, _ = s.Findings(ctx, model.Query{})
			_ = s.Commit(ctx, batch(finding("a", 1)))
			cancel()
		}
		save(t, s, finding("b", 2))
		holds(t, s, "b", "a")
	}
}

func TestInstallationsAreApart(t *testing.T) {
	o := options(t)
	s := open(t, o)
	b := batch(resolve(finding("a", 1), 2))
	b.Memories = []model.Memory{{Key: "k", Value: []byte("1")}}
	must(t, s.Commit(t.Context(), b))
	must(t, s.Close())

	other := open(t, store.Options{Path: o.Path, Installation: "other"})
	holds(t, other)
	snapshot, err := other.Snapshot(t.Context(), time.Time{})
	must(t, err)
	same(t, "snapshot", snapshot, model.Snapshot{})
	must(t, other.Prune(t.Context(), at(50)))
	must(t, other.Close())

	s = open(t, o)
	holds(t, s, "a")
	same(t, "outbox", len(waiting(t, s, bus())), 1)
}
