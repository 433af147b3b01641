// Package store is the record of what watcherd has found, what it remembers,
// and what it has yet to say.
//
// A batch and the deliveries that it causes commit together or not at all, and
// any write that fails may be tried again. [Open] refuses a file that another
// daemon holds, that a newer version wrote or that is not a store, and leaves
// it as it was. Each method sees only its own installation's rows.
//
// Only sqlite.go knows the database; the SQL elsewhere is what SQLite and
// PostgreSQL share.
package store

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/watcherd/watcherd/model"
)

var (
	// ErrInUse says that another daemon has the store open.
	ErrInUse = errors.New("another watcherd is using it")
	// ErrNewer says that the store's schema is one that this version does not know.
	ErrNewer = errors.New("it was written by a newer watcherd")
)

// Options configure a [Store].
type Options struct {
	// Path is the SQLite file, made if absent. ":memory:" keeps nothing on disk.
	Path string
	// Installation names the rows that this store reads and writes. Default "default".
	Installation string
	// Destinations each get an outbox. One that is added later hears only what happens later.
	Destinations []model.Destination
	// Now stamps deliveries and rejects. Default [time.Now].
	Now func() time.Time
}

// Store is safe for concurrent use.
type Store struct {
	db           *database
	installation string
	destinations []model.Destination
	now          func() time.Time
}

// Open opens the store and brings its schema up to date.
func Open(ctx context.Context, o Options) (*Store, error) {
	if o.Path == "" {
		return nil, errors.New("open store: no path given")
	}
	if err := checkDestinations(o.Destinations); err != nil {
		return nil, fmt.Errorf("open store: %w", err)
	}
	if o.Now == nil {
		o.Now = time.Now
	}
	db, err := openSQLite(ctx, o.Path)
	if err != nil {
		return nil, fmt.Errorf("open store %s: %w", o.Path, err)
	}
	return &Store{
		db:           db,
		installation: cmp.Or(o.Installation, "default"),
		destinations: slices.Clone(o.Destinations),
		now:          o.Now,
	}, nil
}

func checkDestinations(destinations []model.Destination) error {
	seen := map[string]bool{}
	for _, d := range destinations {
		switch {
		case d.Name == "":
			return errors.New("a destination has no name")
		case seen[d.Name]:
			return fmt.Errorf("two destinations are named %q", d.Name)
		case d.Audience != model.Machines && d.Audience != model.People:
			return fmt.Errorf("destination %q has the unknown audience %q", d.Name, d.Audience)
		}
		seen[d.Name] = true
	}
	return nil
}

// Close lets go of the store, so that another daemon can open it.
func (s *Store) Close() error { return s.db.close() }

// write is the only way to change the store.
func (s *Store) write(ctx context.Context, what string, work func(*txn) error) error {
	return s.transact(ctx, s.db.writer, what, work)
}

// read shows work one consistent state, and on disk does not hold up writes.
func (s *Store) read(ctx context.Context, what string, work func(*txn) error) error {
	return s.transact(ctx, s.db.readers, what, work)
}

func (s *Store) transact(ctx context.Context, pool *sql.DB, what string, work func(*txn) error) (err error) {
	defer func() {
		if err != nil {
			err = fmt.Errorf("%s: %w", what, err)
		}
	}()
	if err := ctx.Err(); err != nil {
		return err
	}
	if s.db.inMemory {
		// Cancelling a statement discards its connection, which here is the database.
		ctx = context.WithoutCancel(ctx)
	}
	tx, err := pool.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }()
	if err := work(&txn{ctx: ctx, tx: tx, installation: s.installation, prepared: map[string]*sql.Stmt{}}); err != nil {
		return err
	}
	return tx.Commit()
}
