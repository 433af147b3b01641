package store

import (
	"context"
	"database/sql"
	"encoding/json"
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

// enrol makes the installation known to the others. A follower may have another
// configuration than the leader, so only a leader replaces the destinations.
func (s *Store) enrol(t *txn, leads bool) error {
	destinations, err := json.Marshal(s.destinations)
	if err != nil {
		return err
	}
	_, err = t.exec(`
		INSERT INTO installations (installation, destinations) VALUES ($1, $2)
		ON CONFLICT (installation) DO UPDATE SET destinations = excluded.destinations WHERE $3`, string(destinations), leads)
	return err
}

// join enrols without waiting for a turn, which a busy leader could make long.
func (s *Store) join(ctx context.Context) error {
	if !s.Shared() {
		return nil
	}
	return s.transact(ctx, s.db.writer, nil, "enrol", func(t *txn) error { return s.enrol(t, false) })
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
func (t *txn) scope() string {
	if !t.wide {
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

// locate returns the transaction as the installation in view that has a record, or else unchanged.
func (t *txn) locate(table, id string) (*txn, error) {
	if !t.wide {
		return t, nil
	}
	var owner string
	err := t.row(`SELECT installation FROM `+table+` WHERE `+t.scope()+` AND id = $2 ORDER BY installation <> $1, installation LIMIT 1`, id).Scan(&owner)
	if errors.Is(err, sql.ErrNoRows) {
		return t, nil
	}
	return t.as(owner), err
}

// readOwner is [Store.read] as the installation that has a record.
func (s *Store) readOwner(ctx context.Context, what, table, id string, work func(*txn) error) error {
	return s.read(ctx, what, func(t *txn) error {
		t, err := t.locate(table, id)
		if err != nil {
			return err
		}
		return work(t)
	})
}

// writeAcross is [Store.write] for work that may touch another installation's
// incidents, or the silences that hold for all. Whoever else changes those holds the counter too.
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

// signed returns a finding that names its installation.
func (c *commit) signed(f model.Finding) model.Finding {
	f.Installation = c.installation
	return f
}
