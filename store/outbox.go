package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"time"

	"github.com/watcherd/watcherd/model"
)

// Deliveries returns up to limit of what waits for a destination, in order,
// beginning after the given [model.Delivery.Position].
func (s *Store) Deliveries(ctx context.Context, to model.Destination, after int64, limit int) ([]model.Delivery, error) {
	scan := func(rows *sql.Rows, d *model.Delivery) error {
		var body []byte
		d.Destination = to
		err := rows.Scan(&d.Subject, &d.Position, &d.Revision, (*timeColumn)(&d.Queued), &body)
		if err != nil || to.Audience == model.People {
			return err
		}
		if to.Audience == model.Rollouts {
			return json.Unmarshal(body, &d.Rollout)
		}
		return json.Unmarshal(body, &d.Transition)
	}
	return list(ctx, s, "read outbox", scan, `
		SELECT o.subject, o.seq, o.revision, o.queued_at, coalesce(o.body, h.body)
		FROM outbox o LEFT JOIN history h ON h.seq = o.seq
		WHERE o.installation = $1 AND o.destination = $2 AND o.audience = $3 AND o.seq > $4
		ORDER BY o.seq LIMIT $5`, to.Name, string(to.Audience), after, pageSize(limit))
}

// Delivered takes a delivery out of the outbox, unless its incident has changed since it was read.
func (s *Store) Delivered(ctx context.Context, d model.Delivery) error {
	const row = ` WHERE installation = $1 AND destination = $2 AND audience = $3 AND subject = $4`
	name, audience := d.Destination.Name, string(d.Destination.Audience)
	return s.write(ctx, "mark delivered", func(t *txn) error {
		removed, err := t.exec(`DELETE FROM outbox`+row+` AND revision = $5`, name, audience, d.Subject, d.Revision)
		if err != nil || removed > 0 {
			return err
		}
		// The incident changed, so its delivery stays. Reset its age, or a busy incident would look stuck.
		_, err = t.exec(`UPDATE outbox SET queued_at = $5`+row, name, audience, d.Subject, s.now().UnixMicro())
		return err
	})
}

// Backlogs returns the depth and age of each configured destination's outbox, empty ones too.
func (s *Store) Backlogs(ctx context.Context) (backlogs []model.Backlog, err error) {
	err = s.read(ctx, "measure outbox", func(t *txn) error {
		for _, d := range s.destinations {
			backlog := model.Backlog{Destination: d.Name}
			var oldest time.Time
			err := t.row(`SELECT count(*), min(queued_at) FROM outbox WHERE installation = $1 AND destination = $2 AND audience = $3`,
				d.Name, string(d.Audience)).Scan(&backlog.Depth, (*timeColumn)(&oldest))
			if err != nil {
				return err
			}
			if !oldest.IsZero() {
				backlog.Age = max(s.now().Sub(oldest), 0)
			}
			backlogs = append(backlogs, backlog)
		}
		return nil
	})
	return backlogs, err
}
