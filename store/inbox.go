package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/watcherd/watcherd/model"
)

const (
	maxReports    = 1000
	maxInboxBytes = 32 << 20
)

// ErrInboxFull says that no leader has read the reports for too long.
var ErrInboxFull = errors.New("too many reports are waiting for the leader")

// Report is a deployment report that waits for the leader.
type Report struct {
	ID   int64
	Body json.RawMessage
}

// PostReport leaves a report for the leader. Beyond 1,000 reports or 32 MiB the
// error is [ErrInboxFull]; what is not JSON is [model.ErrInvalid].
func (s *Store) PostReport(ctx context.Context, report json.RawMessage) error {
	if !json.Valid(report) {
		return fmt.Errorf("%w: a report must be JSON", model.ErrInvalid)
	}
	return s.write(ctx, "post report", func(t *txn) error {
		var count, size int
		if err := t.row(`SELECT count(*), coalesce(sum(size), 0) FROM inbox WHERE installation = $1`).Scan(&count, &size); err != nil {
			return err
		}
		if count >= maxReports || size+len(report) > maxInboxBytes {
			return ErrInboxFull
		}
		seq, err := t.reserve(1)
		if err != nil {
			return err
		}
		_, err = t.exec(`INSERT INTO inbox (installation, seq, size, body) VALUES ($1, $2, $3, $4)`, seq, len(report), string(report))
		return err
	})
}

// Reports returns up to limit waiting reports, oldest first. Each stays until [Store.ForgetReport].
func (s *Store) Reports(ctx context.Context, limit int) ([]Report, error) {
	return list(ctx, s, "list reports", func(rows *sql.Rows, r *Report) error { return rows.Scan(&r.ID, (*[]byte)(&r.Body)) },
		`SELECT seq, body FROM inbox WHERE installation = $1 ORDER BY seq LIMIT $2`, pageSize(limit))
}

// ForgetReport takes a report out of the inbox, if it is there. No id is used twice.
func (s *Store) ForgetReport(ctx context.Context, id int64) error {
	return s.writeOne(ctx, "forget report", `DELETE FROM inbox WHERE installation = $1 AND seq = $2`, id)
}
