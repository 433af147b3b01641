package store

import (
	"context"

	"github.com/watcherd/watcherd/model"
)

// Tally counts what is open.
func (s *Store) Tally(ctx context.Context) (tally model.Tally, err error) {
	err = s.read(ctx, "count what is open", func(t *txn) error {
		return t.row(`
			SELECT count(*) FILTER (WHERE severity = $2), count(*) FILTER (WHERE severity = $3), count(*) FILTER (WHERE severity = $4),
				(SELECT count(*) FROM findings WHERE `+t.scope()+` AND state = $5)
			FROM incidents WHERE `+t.scope()+` AND resolved_at IS NULL`,
			model.Critical.Rank(), model.Warning.Rank(), model.Info.Rank(), string(model.Pending),
		).Scan(&tally.Critical, &tally.Warning, &tally.Info, &tally.Pending)
	})
	return tally, err
}
