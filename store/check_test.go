package store_test

import (
	"bytes"
	"errors"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/watcherd/watcherd/store"
)

func failsCheck(t *testing.T, s *store.Store, words string) {
	t.Helper()
	if err := errors.Join(s.Check(t.Context()), s.CheckPages(t.Context())); err == nil || !strings.Contains(err.Error(), words) {
		t.Errorf("the checks say %v, want %q", err, words)
	}
}

func passesCheck(t *testing.T, s *store.Store) {
	t.Helper()
	must(t, errors.Join(s.Check(t.Context()), s.CheckPages(t.Context())))
}

func TestCheckFindsAnOutboxThatCannotBeRead(t *testing.T) {
	o := options(t)
	s := open(t, o)
	must(t, s.Commit(t.Context(), batch(finding("a", 1))))
	passesCheck(t, s)
	db := direct(t, o.Path)
	_, err := db.ExecContext(t.Context(), `UPDATE history SET body = '{' || body`)
	must(t, err)
	failsCheck(t, s, "read outbox")
	_, err = db.ExecContext(t.Context(), `UPDATE history SET body = substr(body, 2)`)
	must(t, err)
	passesCheck(t, s)
}

func TestCheckFindsAFileThatIsGoneOrReplaced(t *testing.T) {
	needSQLite(t)
	o := options(t)
	s := open(t, o)
	for _, suffix := range []string{"", "-wal", "-shm", ".lock"} {
		passesCheck(t, s)
		path := o.Path + suffix
		must(t, os.Rename(path, path+".away"))
		failsCheck(t, s, "watcherd.db"+suffix+" was deleted")
		if suffix == "" {
			must(t, os.WriteFile(path, nil, 0o600))
			failsCheck(t, s, "replaced")
		}
		must(t, os.Rename(path+".away", path))
	}
	passesCheck(t, s)
}

func TestCheckFindsALockedFile(t *testing.T) {
	needSQLite(t)
	t.Parallel()
	o := options(t)
	s := open(t, o)
	other, err := direct(t, o.Path).BeginTx(t.Context(), nil)
	must(t, err)
	_, err = other.ExecContext(t.Context(), `UPDATE counter SET latest = latest`)
	must(t, err)
	failsCheck(t, s, "locked")
	must(t, other.Rollback())
	passesCheck(t, s)
}

func TestCheckFindsADamagedPageOfAnyTable(t *testing.T) {
	needSQLite(t)
	o := options(t)
	s := open(t, o)
	must(t, s.Commit(t.Context(), batch(finding("a", 1))))
	db := direct(t, o.Path)
	_, err := db.ExecContext(t.Context(), `PRAGMA wal_checkpoint(TRUNCATE)`)
	must(t, err)
	file, err := os.OpenFile(o.Path, os.O_RDWR, 0)
	must(t, err)
	defer file.Close()
	const pageSize = 4096
	for _, root := range column(t, db, `SELECT rootpage FROM sqlite_schema WHERE name IN ('outbox', 'history', 'findings_by_time', 'memories')`) {
		page, err := strconv.ParseInt(root, 10, 64)
		must(t, err)
		offset, sound := (page-1)*pageSize, make([]byte, pageSize)
		_, err = file.ReadAt(sound, offset)
		must(t, err)
		// Nothing is written in between, so only the scan itself can drop what it has cached.
		must(t, s.CheckPages(t.Context()))
		_, err = file.WriteAt(bytes.Repeat([]byte{0xff}, pageSize), offset)
		must(t, err)
		if s.CheckPages(t.Context()) == nil {
			t.Errorf("page %d is damaged, and passes", page)
		}
		_, err = file.WriteAt(sound, offset)
		must(t, err)
	}
	passesCheck(t, s)
}
