package store

import (
	"context"

	"github.com/watcherd/watcherd/model"
)

// Tally counts what is open.
func (s *Store) Tally(ctx context.Context) (tally model.Tally, err error) {
	err = s.readOne(ctx, "count what is open", []any{&tally.Critical, &tally.Warning, &tally.Info, &tally.Pending}, `
		SELECT count(*) FILTER (WHERE severity = $2), count(*) FILTER (WHERE severity = $3), count(*) FILTER (WHERE severity = $4),
			(SELECT count(*) FROM findings WHERE `+scope(s.wide)+` AND state = $5)
		FROM incidents WHERE `+scope(s.wide)+` AND resolved_at IS NULL`,
		model.Critical.Rank(), model.Warning.Rank(), model.Info.Rank(), string(model.Pending))
	return tally, err
}

// Firing counts the firing findings of each severity.
func (s *Store) Firing(ctx context.Context) (map[model.Severity]int, error) {
	var critical, warning, info int
	err := s.readOne(ctx, "count firing findings", []any{&critical, &warning, &info}, `
		SELECT count(*) FILTER (WHERE severity = $2), count(*) FILTER (WHERE severity = $3), count(*) FILTER (WHERE severity = $4)
		FROM findings WHERE `+scope(s.wide)+` AND state = $5`,
		model.Critical.Rank(), model.Warning.Rank(), model.Info.Rank(), string(model.Firing))
	if err != nil {
		return nil, err
	}
	return map[model.Severity]int{model.Critical: critical, model.Warning: warning, model.Info: info}, nil
}
