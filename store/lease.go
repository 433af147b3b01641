package store

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"time"
)

// ErrNotLeader says that another replica holds the lease, or has held it since.
var ErrNotLeader = errors.New("this replica is not the leader")

// term is one period of leadership.
type term struct {
	// token is random, so that not even a restored database gives it out again.
	token string
	ttl   time.Duration
}

// Lead takes the installation's lease if it is free, resigned, or expired by
// the database's clock, and otherwise returns [ErrNotLeader]. On SQLite, which
// only one daemon has open, it always takes it.
//
// The result is a view that shares s's connections. Each write through it fails
// with [ErrNotLeader], and changes nothing, once it has resigned or another has
// led. Writes through s are not fenced.
func (s *Store) Lead(ctx context.Context, holder string, ttl time.Duration) (*Store, error) {
	if ttl <= 0 {
		return nil, errors.New("take lease: its length must be positive")
	}
	// Check with a read first: followers ask often, and should not queue behind the leader's writes.
	if err := s.read(ctx, "take lease", s.checkVacant); err != nil {
		return nil, err
	}
	view := *s
	view.view, view.term = true, &term{token: rand.Text(), ttl: ttl}
	// Writes are serialized, so the last leader has none under way.
	err := s.write(ctx, "take lease", func(t *txn) error {
		taken, err := t.exec(`
			INSERT INTO leases (installation, holder, token, expires_at) VALUES ($1, $2, $3, `+s.db.clock()+` + $4)
			ON CONFLICT (installation) DO UPDATE SET holder = excluded.holder, token = excluded.token, expires_at = excluded.expires_at
			WHERE NOT (`+s.leaseHolds()+`)`, holder, view.term.token, ttl.Microseconds())
		if err := leading(taken, err); err != nil {
			return err
		}
		return s.register(t, true)
	})
	if err != nil {
		return nil, err
	}
	return &view, nil
}

func (s *Store) leaseHolds() string {
	if !s.Shared() {
		return "FALSE"
	}
	return "leases.expires_at > " + s.db.clock()
}

func (s *Store) checkVacant(t *txn) error {
	var holder string
	err := t.row(`SELECT holder FROM leases WHERE installation = $1 AND ` + s.leaseHolds()).Scan(&holder)
	switch {
	case errors.Is(err, sql.ErrNoRows):
		return nil
	case err != nil:
		return err
	}
	return fmt.Errorf("%w: %q is", ErrNotLeader, holder)
}

// Renew makes the lease of a view from [Store.Lead] last its full length from
// now. It revives an expired lease that nobody has taken. Only [ErrNotLeader]
// means that the lease is lost.
func (s *Store) Renew(ctx context.Context) error {
	if s.term == nil {
		return fmt.Errorf("renew lease: %w", ErrNotLeader)
	}
	// It skips the installation's lock, so that a long commit cannot make the lease expire.
	return s.transact(ctx, s.db.renewer(), nil, "renew lease", func(t *txn) error {
		return leading(t.exec(`UPDATE leases SET expires_at = `+s.db.clock()+` + $3 WHERE installation = $1 AND token = $2`,
			s.term.token, s.term.ttl.Microseconds()))
	})
}

// Resign frees the lease of a view from [Store.Lead]. If it is lost already, there is nothing to do.
func (s *Store) Resign(ctx context.Context) error {
	if s.term == nil {
		return nil
	}
	err := s.writeOne(ctx, "resign", `DELETE FROM leases WHERE installation = $1`)
	if errors.Is(err, ErrNotLeader) {
		return nil
	}
	return err
}

// fence lets a write go on unless it is a former leader's.
func (s *Store) fence(t *txn) error {
	if s.term == nil {
		return nil
	}
	var held int64
	err := t.row(`SELECT count(*) FROM leases WHERE installation = $1 AND token = $2`, s.term.token).Scan(&held)
	return leading(held, err)
}

func leading(rows int64, err error) error {
	if err == nil && rows == 0 {
		return ErrNotLeader
	}
	return err
}
