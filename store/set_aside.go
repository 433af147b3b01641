package store

import (
	"context"
	"database/sql"

	"github.com/watcherd/watcherd/model"
)

// ListSetAside adds a message that a destination will never get to the [Store.Rejects], as destination://NAME/SUBJECT.
func (s *Store) ListSetAside(ctx context.Context, destination, subject, reason string) error {
	return s.write(ctx, "list a message that was set aside", func(t *txn) error {
		return s.listSetAside(t, destination, []string{subject}, reason)
	})
}

// SetAsideOldest takes up to count deliveries, at most [model.MaxLimit], out of an outbox,
// lists them as [Store.ListSetAside] does, and returns their subjects.
//
// From an outbox for people it takes only incidents that have ended, and first those
// with no message. So every open incident is still sent, and a message is seldom left looking open.
func (s *Store) SetAsideOldest(ctx context.Context, from model.Destination, count int, reason string) (subjects []string, err error) {
	const outbox = ` FROM outbox o WHERE installation = $1 AND destination = $2 AND audience = $3`
	oldest := `SELECT subject` + outbox + ` ORDER BY seq LIMIT $4`
	if from.Audience == model.People {
		oldest = `SELECT subject` + outbox + `
			AND NOT EXISTS (SELECT 1 FROM incidents i WHERE i.installation = $1 AND i.id = o.subject AND i.resolved_at IS NULL)
			ORDER BY EXISTS (SELECT 1 FROM receipts r WHERE r.installation = $1 AND r.incident = o.subject AND r.destination = $2), seq
			LIMIT $4`
	}
	err = s.write(ctx, "set aside the oldest messages", func(t *txn) error {
		subjects, err = collect(t, func(rows *sql.Rows, subject *string) error { return rows.Scan(subject) },
			oldest, from.Name, string(from.Audience), min(max(count, 0), model.MaxLimit))
		if err != nil {
			return err
		}
		for _, subject := range subjects {
			_, err := t.exec(`DELETE FROM outbox WHERE installation = $1 AND destination = $2 AND audience = $3 AND subject = $4`,
				from.Name, string(from.Audience), subject)
			if err != nil {
				return err
			}
		}
		return s.listSetAside(t, from.Name, subjects, reason)
	})
	if err != nil {
		return nil, err
	}
	return subjects, nil
}

func (s *Store) listSetAside(t *txn, destination string, subjects []string, reason string) error {
	rejects := make([]model.Reject, len(subjects))
	for i, subject := range subjects {
		rejects[i] = model.Reject{Where: "destination://" + destination + "/" + subject, Reason: reason}
	}
	c, err := s.newCommit(t, len(rejects))
	if err != nil {
		return err
	}
	return c.saveRejects(rejects)
}
