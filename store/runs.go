package store

import (
	"context"
	"time"
)

// LastRun returns when a scheduled job last ran, or the zero time.
func (s *Store) LastRun(ctx context.Context, job string) (ran time.Time, err error) {
	err = s.readOne(ctx, "read last run", []any{(*timeColumn)(&ran)}, `SELECT ran_at FROM runs WHERE installation = $1 AND job = $2`, job)
	return ran, err
}

// SaveRun records that a scheduled job ran.
func (s *Store) SaveRun(ctx context.Context, job string, at time.Time) error {
	return s.writeOne(ctx, "save run", `
		INSERT INTO runs (installation, job, ran_at) VALUES ($1, $2, $3)
		ON CONFLICT (installation, job) DO UPDATE SET ran_at = excluded.ran_at`, job, at.UnixMicro())
}
