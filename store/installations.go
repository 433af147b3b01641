package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/watcherd/watcherd/model"
)

// everyone stands in place of an installation's name, in a silence that holds for all.
const everyone = ""

// Everywhere returns a view for people, which covers all the installations in
// the database. Through it, findings, incidents, history, changes and counts
// are everyone's, any incident can be acknowledged, and a new silence holds for
// all. The rest stays apart. On SQLite, where only one installation can be
// running, it covers that one.
//
// The view shares s's connections and its fence. Closing it does nothing.
func (s *Store) Everywhere() *Store {
	view := *s
	view.view, view.wide = true, s.Shared()
	return &view
}

// register makes the installation known to the others. A follower may have another
// configuration than the leader, so only a leader replaces the destinations.
func (s *Store) register(t *txn, leads bool) error {
	_, err := t.exec(`
		INSERT INTO installations (installation, destinations) VALUES ($1, $2)
		ON CONFLICT (installation) DO UPDATE SET destinations = excluded.destinations WHERE $3`, asJSON(&s.destinations), leads)
	return err
}

// registerAtStart does not take the installation's lock, which a busy leader could hold for long.
func (s *Store) registerAtStart(ctx context.Context) error {
	if !s.Shared() {
		return nil
	}
	return s.transact(ctx, s.db.writer, nil, "enrol", func(t *txn) error { return s.register(t, false) })
}

func (s *Store) destinationsOf(t *txn) ([]model.Destination, error) {
	if t.installation == s.installation {
		return s.destinations, nil
	}
	return oneBody[[]model.Destination](t, `SELECT destinations FROM installations WHERE installation = $1`)
}

// as is the same transaction, on another installation's rows.
func (t *txn) as(installation string) *txn {
	other := *t
	other.installation = installation
	return &other
}

// scope is the condition for the rows in view. It names each installation, so that the indexes, which all begin with it, apply.
func scope(wide bool) string {
	if !wide {
		return `installation = $1`
	}
	return `installation = ANY (array_append(ARRAY(SELECT installation FROM installations WHERE installation <> $1), $1))`
}

// installations lists t's own first, and then all others.
func (t *txn) installations() ([]string, error) {
	others, err := collect(t, func(rows *sql.Rows, name *string) error { return rows.Scan(name) },
		`SELECT installation FROM installations WHERE installation <> $1 ORDER BY installation`)
	return append([]string{t.installation}, others...), err
}

// inView lists the installations that a query covers. An unknown name is
// refused, since a typo must not read as "all is well".
func (t *txn) inView(only string) (names []string, err error) {
	if names = []string{t.installation}; t.wide {
		names, err = t.installations()
	}
	switch {
	case err != nil || only == "":
		return names, err
	case slices.Contains(names, only):
		return []string{only}, nil
	}
	return nil, fmt.Errorf("%w: no installation is called %q; there are %s", model.ErrInvalid, model.Clip(only, 64), strings.Join(names, ", "))
}

// locate returns the transaction for the installation that owns a row. If none in view does, it returns t.
func (t *txn) locate(table, id string) (*txn, error) {
	if !t.wide {
		return t, nil
	}
	var owner string
	err := t.row(`SELECT installation FROM `+table+` WHERE `+scope(t.wide)+` AND id = $2 ORDER BY installation <> $1, installation LIMIT 1`, id).Scan(&owner)
	if errors.Is(err, sql.ErrNoRows) {
		return t, nil
	}
	return t.as(owner), err
}

// readOwned is [Store.read] for the installation that owns a row.
func readOwned[T any](ctx context.Context, s *Store, what, table, id string, work func(*txn) (T, error)) (result T, err error) {
	err = s.read(ctx, what, func(t *txn) error {
		if t, err = t.locate(table, id); err == nil {
			result, err = work(t)
		}
		return err
	})
	return result, err
}

// writeAcross is [Store.write] for work that may touch another installation's
// incidents, or the silences that hold for all. It locks the counter, as all who change those do.
func (s *Store) writeAcross(ctx context.Context, what string, work func(*txn) error) error {
	return s.write(ctx, what, func(t *txn) error {
		if t.shared {
			if _, err := t.reserve(1); err != nil {
				return err
			}
		}
		return work(t)
	})
}
