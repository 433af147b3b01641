// Package store is the record of what watcherd has found, what it remembers,
// and what it has yet to deliver.
//
// A batch and the deliveries that it causes commit together or not at all, and
// any write that fails may be tried again. [Open] refuses a file that another
// daemon holds, that a newer version wrote or that is not a store, and leaves
// it as it was. Each method sees only its own installation's rows, but see
// [Store.Everywhere]. On PostgreSQL, [Store.Lead] chooses among replicas, and a
// call to a server that has stopped answering fails after 12 s.
//
// Only sqlite.go, backup.go, check.go, postgres.go, installations.go and the search of text know the database;
// the SQL elsewhere is what SQLite and PostgreSQL share.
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
	// Path is the SQLite file, made if absent, or a postgres:// URL, which only
	// [Describe] makes fit for a log. ":memory:" keeps nothing on disk.
	Path string
	// Installation names the rows that this store reads and writes. Default "default".
	Installation string
	// Destinations each get an outbox. One that is added later gets only what happens later.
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
	// term is set in a view from [Store.Lead].
	term *term
	// view is true if another Store owns the connections, and wide if it comes from [Store.Everywhere].
	view, wide bool
}

// Open opens the store and brings its schema up to date.
func Open(ctx context.Context, o Options) (*Store, error) {
	if err := CheckPath(o.Path); err != nil {
		return nil, fmt.Errorf("open store: %w", err)
	}
	if err := checkDestinations(o.Destinations); err != nil {
		return nil, fmt.Errorf("open store: %w", err)
	}
	if o.Now == nil {
		o.Now = time.Now
	}
	open := openSQLite
	if isPostgres(o.Path) {
		open = openPostgres
	}
	db, err := open(ctx, o.Path)
	if err != nil {
		return nil, fmt.Errorf("open store %s: %w", Describe(o.Path), err)
	}
	s := &Store{
		db:           db,
		installation: cmp.Or(o.Installation, "default"),
		destinations: slices.Clone(o.Destinations),
		now:          o.Now,
	}
	if err := s.registerAtStart(ctx); err != nil {
		return nil, errors.Join(fmt.Errorf("open store %s: %w", Describe(o.Path), err), db.close())
	}
	return s, nil
}

func checkDestinations(destinations []model.Destination) error {
	seen := map[string]bool{}
	for _, d := range destinations {
		switch {
		case d.Name == "":
			return errors.New("a destination has no name")
		case seen[d.Name]:
			return fmt.Errorf("two destinations are named %q", d.Name)
		case d.Audience != model.Machines && d.Audience != model.People && d.Audience != model.Rollouts:
			return fmt.Errorf("destination %q has the unknown audience %q", d.Name, d.Audience)
		}
		seen[d.Name] = true
	}
	return nil
}

// Close lets go of the store, so that another daemon can open it. On a view
// from [Store.Lead] it does nothing.
func (s *Store) Close() error {
	if s.view {
		return nil
	}
	return s.db.close()
}

// Shared reports whether other daemons can have the store open too, as on PostgreSQL.
func (s *Store) Shared() bool { return s.db.shared }

// write is the only way to change the store.
func (s *Store) write(ctx context.Context, what string, work func(*txn) error) error {
	return s.transact(ctx, s.db.writer, nil, what, func(t *txn) error {
		if err := t.lockInstallation(); err != nil {
			return err
		}
		if err := s.fence(t); err != nil {
			return err
		}
		return work(t)
	})
}

// writeOne is [Store.write] for a single statement.
func (s *Store) writeOne(ctx context.Context, what, statement string, args ...any) error {
	return s.write(ctx, what, func(t *txn) error {
		_, err := t.exec(statement, args...)
		return err
	})
}

// readOne is [Store.read] for a single row. If there is none, it leaves the columns as they are.
func (s *Store) readOne(ctx context.Context, what string, columns []any, query string, args ...any) error {
	err := s.read(ctx, what, func(t *txn) error { return t.row(query, args...).Scan(columns...) })
	if errors.Is(err, sql.ErrNoRows) {
		return nil
	}
	return err
}

// list is [Store.read] for a single query.
func list[T any](ctx context.Context, s *Store, what string, scan func(*sql.Rows, *T) error, query string, args ...any) (items []T, err error) {
	err = s.read(ctx, what, func(t *txn) error {
		items, err = collect(t, scan, query, args...)
		return err
	})
	return items, err
}

// read runs work on one consistent state. Unless the store is in memory, it does not block writes.
func (s *Store) read(ctx context.Context, what string, work func(*txn) error) error {
	var snapshot *sql.TxOptions
	if s.db.shared {
		snapshot = &sql.TxOptions{Isolation: sql.LevelRepeatableRead, ReadOnly: true}
	}
	return s.transact(ctx, s.db.readers, snapshot, what, work)
}

func (s *Store) transact(ctx context.Context, pool *sql.DB, options *sql.TxOptions, what string, work func(*txn) error) (err error) {
	var watch *watchdog
	defer func() {
		if err != nil {
			err = fmt.Errorf("%s: %w", what, watch.explain(err))
		}
	}()
	if err := ctx.Err(); err != nil {
		return err
	}
	if s.db.inMemory {
		// Cancelling a statement discards its connection, which here is the database.
		ctx = context.WithoutCancel(ctx)
	}
	if s.db.shared {
		ctx, watch = newWatchdog(ctx)
		defer watch.stop()
	}
	tx, err := pool.BeginTx(ctx, options)
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }()
	t := &txn{ctx: ctx, tx: tx, installation: s.installation, shared: s.db.shared, wide: s.wide, watch: watch, prepared: map[string]*sql.Stmt{}}
	if err := work(t); err != nil {
		return err
	}
	return tx.Commit()
}
