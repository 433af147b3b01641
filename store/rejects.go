package store

import (
	"context"
	"database/sql"

	"github.com/watcherd/watcherd/model"
)

const (
	maxRejects    = 1000
	maxRejectText = 1000
)

func (c *commit) saveRejects(rejects []model.Reject) error {
	if len(rejects) == 0 {
		return nil
	}
	for _, r := range rejects {
		_, err := c.exec(`
			INSERT INTO rejects (installation, place, seq, reason, seen_at) VALUES ($1, $2, $3, $4, $5)
			ON CONFLICT (installation, place) DO NOTHING`,
			key(model.Clip(r.Where, maxRejectText)), c.number(), model.Clip(clean(r.Reason), maxRejectText), c.now)
		if err != nil {
			return err
		}
	}
	_, err := c.exec(`
		DELETE FROM rejects WHERE installation = $1 AND seq <=
			(SELECT seq FROM rejects WHERE installation = $1 ORDER BY seq DESC LIMIT 1 OFFSET $2)`, maxRejects)
	return err
}

// Rejects returns the latest inputs and messages that were set aside, newest first. The store keeps 1,000.
func (s *Store) Rejects(ctx context.Context, limit int) ([]model.StoredReject, error) {
	return list(ctx, s, "list rejects", func(rows *sql.Rows, r *model.StoredReject) error {
		return rows.Scan(&r.Where, &r.Reason, (*timeColumn)(&r.Time))
	}, `SELECT place, reason, seen_at FROM rejects WHERE installation = $1 ORDER BY seq DESC LIMIT $2`, pageSize(limit))
}
