package store

import (
	"context"
	"database/sql"
	"errors"
	"time"
)

// LastRun returns when a scheduled job last ran, or the zero time.
func (s *Store) LastRun(ctx context.Context, job string) (time.Time, error) {
	var ran int64
	err := s.read(ctx, "read last run", func(t *txn) error {
		return t.row(`SELECT ran_at FROM runs WHERE installation = $1 AND job = $2`, job).Scan(&ran)
	})
	if errors.Is(err, sql.ErrNoRows) {
		return time.Time{}, nil
	}
	return time.UnixMicro(ran).UTC(), err
}

// SaveRun records that a scheduled job ran.
func (s *Store) SaveRun(ctx context.Context, job string, at time.Time) error {
	return s.write(ctx, "save run", func(t *txn) error {
		_, err := t.exec(`
			INSERT INTO runs (installation, job, ran_at) VALUES ($1, $2, $3)
			ON CONFLICT (installation, job) DO UPDATE SET ran_at = excluded.ran_at`, job, at.UnixMicro())
		return err
	})
}
