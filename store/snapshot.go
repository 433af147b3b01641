package store

import (
	"context"
	"database/sql"
	"strconv"
	"time"

	"github.com/watcherd/watcherd/model"
)

// Snapshot returns all memories, and the changes at or after since, oldest first.
func (s *Store) Snapshot(ctx context.Context, since time.Time) (snapshot model.Snapshot, err error) {
	err = s.read(ctx, "read snapshot", func(t *txn) error {
		snapshot.Memories, err = collect(t, func(rows *sql.Rows, m *model.Memory) error {
			var quoted sql.NullString
			err := rows.Scan(&m.Key, &quoted, (*[]byte)(&m.Value))
			if err == nil && quoted.Valid {
				m.Key, err = strconv.Unquote(quoted.String)
			}
			return err
		}, `SELECT id, quoted, body FROM memories WHERE installation = $1 ORDER BY id`)
		if err != nil {
			return err
		}
		snapshot.Changes, err = bodies[model.Change](t,
			`SELECT body FROM changes WHERE installation = $1 AND happened_at >= $2 ORDER BY happened_at, id`, since.UnixMicro())
		return err
	})
	return snapshot, err
}
