package store

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/watcherd/watcherd/model"
)

const maxStatusBytes = 1 << 20

// SaveStatus replaces what the leader has to say of its health, for the other
// replicas to show. Anything but JSON of up to 1 MiB is [model.ErrInvalid].
func (s *Store) SaveStatus(ctx context.Context, status json.RawMessage) error {
	if len(status) > maxStatusBytes || !json.Valid(status) {
		return fmt.Errorf("%w: a status must be JSON of at most 1 MiB", model.ErrInvalid)
	}
	return s.writeOne(ctx, "save status", `
		INSERT INTO statuses (installation, saved_at, body) VALUES ($1, $2, $3)
		ON CONFLICT (installation) DO UPDATE SET saved_at = excluded.saved_at, body = excluded.body`,
		s.now().UnixMicro(), string(status))
}

// Status returns the latest status and when it was saved, or nil and the zero time.
func (s *Store) Status(ctx context.Context) (status json.RawMessage, saved time.Time, err error) {
	err = s.readOne(ctx, "read status", []any{(*[]byte)(&status), (*timeColumn)(&saved)}, `SELECT body, saved_at FROM statuses WHERE installation = $1`)
	return status, saved, err
}
