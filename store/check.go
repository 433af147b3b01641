package store

import (
	"context"
	"fmt"
	"os"

	"github.com/watcherd/watcherd/model"
)

// checkedDeliveries is the dispatcher's page size. One unreadable delivery blocks its whole page.
const checkedDeliveries = 100

// Check cheaply finds what an idle daemon would not notice: an outbox that cannot
// be read, and a SQLite file that takes no write or is no longer at its path.
// On PostgreSQL it writes nothing, as renewing the lease does that.
func (s *Store) Check(ctx context.Context) error {
	if !s.Shared() {
		// The write comes first, since SQLite keeps its log only while a connection is in use.
		err := s.SaveRun(ctx, "check", s.now())
		if missing := s.db.checkFiles(); missing != nil {
			return missing
		} else if err != nil {
			return err
		}
	}
	for _, to := range s.destinations {
		if _, err := s.Deliveries(ctx, to, 0, checkedDeliveries); err != nil {
			return err
		}
	}
	return nil
}

// CheckPages reads the whole of a SQLite file, to find a damaged page. On PostgreSQL it does nothing.
func (s *Store) CheckPages(ctx context.Context) error {
	if s.Shared() {
		return nil
	}
	return s.read(ctx, "check the file", func(t *txn) error {
		// Pages that the connection has cached would hide what is on the disk.
		if _, err := t.tx.ExecContext(t.ctx, `PRAGMA shrink_memory`); err != nil {
			return err
		}
		var result string
		if err := t.tx.QueryRowContext(t.ctx, `PRAGMA quick_check(1)`).Scan(&result); err != nil || result == "ok" {
			return err
		}
		return fmt.Errorf("it is damaged: %s", model.Printable(result))
	})
}

// rememberFiles notes which files are open, so that others of the same names are not taken for them.
func (db *database) rememberFiles(path string) error {
	// SQLite may make its log anew, so that need only exist.
	db.files = []storeFile{{path: path}, {path: path + ".lock"}, {path: path + "-wal"}, {path: path + "-shm"}}
	for i := range db.files[:2] {
		var err error
		if db.files[i].opened, err = os.Stat(db.files[i].path); err != nil {
			return err
		}
	}
	return nil
}

// storeFile is one of a SQLite store's files.
type storeFile struct {
	path string
	// opened is nil if any file of that name will do.
	opened os.FileInfo
}

// checkFiles is needed because writes to a deleted file succeed, and are lost when it is closed.
func (db *database) checkFiles() error {
	for _, file := range db.files {
		if now, err := os.Stat(file.path); err != nil || file.opened != nil && !os.SameFile(file.opened, now) {
			return fmt.Errorf("%s was deleted, moved or replaced while in use: put it back, or restart watcherd", file.path)
		}
	}
	return nil
}
