package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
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
	return s.write(ctx, "save status", func(t *txn) error {
		_, err := t.exec(`
			INSERT INTO statuses (installation, saved_at, body) VALUES ($1, $2, $3)
			ON CONFLICT (installation) DO UPDATE SET saved_at = excluded.saved_at, body = excluded.body`,
			s.now().UnixMicro(), string(status))
		return err
	})
}

// Status returns the latest status and when it was saved, or nil and the zero time.
func (s *Store) Status(ctx context.Context) (json.RawMessage, time.Time, error) {
	var status []byte
	var saved int64
	err := s.read(ctx, "read status", func(t *txn) error {
		return t.row(`SELECT body, saved_at FROM statuses WHERE installation = $1`).Scan(&status, &saved)
	})
	switch {
	case errors.Is(err, sql.ErrNoRows):
		return nil, time.Time{}, nil
	case err != nil:
		return nil, time.Time{}, err
	}
	return status, time.UnixMicro(saved).UTC(), nil
}
