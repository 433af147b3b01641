package store

import (
	"context"
	"database/sql"
	"errors"
	"time"
)

// LastRun returns when a scheduled job was last claimed, or the zero time.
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

// ClaimRun records a job's run, and reports whether it is the caller's to make:
// it is not if there has been another since last.
func (s *Store) ClaimRun(ctx context.Context, job string, last, now time.Time) (claimed bool, err error) {
	err = s.write(ctx, "claim run", func(t *txn) error {
		changed, err := t.exec(`
			INSERT INTO runs (installation, job, ran_at) VALUES ($1, $2, $3)
			ON CONFLICT (installation, job) DO UPDATE SET ran_at = excluded.ran_at WHERE runs.ran_at = $4`,
			job, now.UnixMicro(), last.UnixMicro())
		claimed = changed > 0
		return err
	})
	return claimed && err == nil, err
}
