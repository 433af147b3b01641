package store

import (
	"context"
	"database/sql"
	"time"

	"github.com/watcherd/watcherd/model"
)

// Checkpoints returns how far each of a source's partitions has been read.
func (s *Store) Checkpoints(ctx context.Context, source string) ([]model.Checkpoint, error) {
	return list(ctx, s, "list checkpoints", func(rows *sql.Rows, c *model.Checkpoint) error {
		var epoch []byte
		if err := rows.Scan(&c.Source, &c.Partition, &c.Offset, &c.Sequence, &epoch); err != nil {
			return err
		}
		return c.Epoch.UnmarshalText(epoch)
	}, `SELECT source, partition_id, stream_offset, seq, epoch FROM checkpoints
		WHERE installation = $1 AND source = $2 ORDER BY partition_id`, source)
}

// SaveCheckpoint moves a checkpoint forward. One with a lower Sequence is
// ignored, whatever its epoch, since a reader that has lost its partition may
// still be writing. To go back, use [Store.ResetCheckpoint].
func (s *Store) SaveCheckpoint(ctx context.Context, c model.Checkpoint) error {
	return s.writeOne(ctx, "save checkpoint", `
		INSERT INTO checkpoints (installation, source, partition_id, stream_offset, seq, epoch)
		VALUES ($1, $2, $3, $4, $5, $6)
		ON CONFLICT (installation, source, partition_id) DO UPDATE SET
			stream_offset = excluded.stream_offset, seq = excluded.seq, epoch = excluded.epoch
		WHERE excluded.seq >= checkpoints.seq`,
		c.Source, c.Partition, c.Offset, c.Sequence, c.Epoch.UTC().Format(time.RFC3339Nano))
}

// ResetCheckpoint forgets a partition's checkpoint.
func (s *Store) ResetCheckpoint(ctx context.Context, source, partition string) error {
	return s.writeOne(ctx, "reset checkpoint", `DELETE FROM checkpoints WHERE installation = $1 AND source = $2 AND partition_id = $3`, source, partition)
}
