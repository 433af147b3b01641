package store

import (
	"context"
	"encoding/json"

	"github.com/watcherd/watcherd/model"
)

// SaveStorm adds or replaces a storm. [Store.Prune] deletes it once it has ended.
func (s *Store) SaveStorm(ctx context.Context, destination string, storm model.Storm) error {
	return s.write(ctx, "save storm", func(t *txn) error {
		body, err := json.Marshal(storm)
		if err != nil {
			return err
		}
		_, err = t.exec(`
			INSERT INTO storms (installation, id, destination, began_at, ended_at, body) VALUES ($1, $2, $3, $4, $5, $6)
			ON CONFLICT (installation, id) DO UPDATE SET ended_at = excluded.ended_at, body = excluded.body`,
			storm.ID, destination, storm.Began.UnixMicro(), nullTime(storm.Ended), string(body))
		return err
	})
}

// Storms returns a destination's storms, oldest first.
func (s *Store) Storms(ctx context.Context, destination string) (storms []model.Storm, err error) {
	err = s.read(ctx, "list storms", func(t *txn) error {
		storms, err = bodies[model.Storm](t, `SELECT body FROM storms WHERE installation = $1 AND destination = $2 ORDER BY began_at, id`, destination)
		return err
	})
	return storms, err
}

// Storm returns one storm, or [model.ErrNotFound].
func (s *Store) Storm(ctx context.Context, id string) (storm model.Storm, err error) {
	err = s.readOwner(ctx, "read storm", "storms", id, func(t *txn) error {
		storm, err = oneBody[model.Storm](t, `SELECT body FROM storms WHERE installation = $1 AND id = $2`, clean(id))
		return err
	})
	return storm, err
}
