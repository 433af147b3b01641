package store

import (
	"context"

	"github.com/watcherd/watcherd/model"
)

// SaveStorm adds or replaces a storm. [Store.Prune] deletes it once it has ended.
func (s *Store) SaveStorm(ctx context.Context, destination string, storm model.Storm) error {
	return s.writeOne(ctx, "save storm", `
		INSERT INTO storms (installation, id, destination, began_at, ended_at, body) VALUES ($1, $2, $3, $4, $5, $6)
		ON CONFLICT (installation, id) DO UPDATE SET ended_at = excluded.ended_at, body = excluded.body`,
		storm.ID, destination, storm.Began.UnixMicro(), nullTime(storm.Ended), asJSON(&storm))
}

// Storms returns a destination's storms, oldest first.
func (s *Store) Storms(ctx context.Context, destination string) ([]model.Storm, error) {
	return list(ctx, s, "list storms", scanJSON[model.Storm], `SELECT body FROM storms WHERE installation = $1 AND destination = $2 ORDER BY began_at, id`, destination)
}

// Storm returns one storm, or [model.ErrNotFound].
func (s *Store) Storm(ctx context.Context, id string) (model.Storm, error) {
	return readOwned(ctx, s, "read storm", "storms", id, func(t *txn) (model.Storm, error) {
		return oneBody[model.Storm](t, `SELECT body FROM storms WHERE installation = $1 AND id = $2`, id)
	})
}
