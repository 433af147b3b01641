package store

import (
	"context"
	"database/sql"
	"slices"
	"time"

	"github.com/watcherd/watcherd/model"
)

// pruneStep is how many records go in one transaction, so that commits never wait long.
const pruneStep = 500

// Prune deletes what ended before the given time: incidents, findings with
// their history, rollouts, changes, silences, storms, rejects, and deliveries to destinations that are no
// longer configured. It keeps whatever is open, the root of each incident that
// it keeps, the cause of each open finding, and all that an undelivered message needs.
func (s *Store) Prune(ctx context.Context, before time.Time) error {
	cutoff := before.UnixMicro()
	if err := s.write(ctx, "prune outbox", func(t *txn) error { return s.pruneOutbox(t, cutoff) }); err != nil {
		return err
	}
	for _, kind := range []expiry{
		{
			find: `SELECT id FROM incidents i WHERE installation = $1 AND resolved_at < $2
				AND NOT EXISTS (SELECT 1 FROM outbox o WHERE o.installation = $1 AND o.audience = 'people' AND o.subject = i.id)`,
			deletes: []string{
				`DELETE FROM receipts WHERE installation = $1 AND incident = $2`,
				`DELETE FROM incidents WHERE installation = $1 AND id = $2`,
			},
		},
		{
			find: `SELECT id FROM findings f WHERE installation = $1 AND resolved_at < $2
				AND NOT EXISTS (SELECT 1 FROM outbox o WHERE o.installation = $1 AND o.audience = 'people' AND o.subject = f.incident)
				AND NOT EXISTS (SELECT 1 FROM findings s WHERE s.installation = $1 AND s.caused_by = f.id AND s.resolved_at IS NULL)
				AND NOT EXISTS (SELECT 1 FROM incidents i WHERE i.installation = $1 AND i.root = f.id)
				AND NOT EXISTS (SELECT 1 FROM history h WHERE h.installation = $1 AND h.finding = f.id AND EXISTS
					(SELECT 1 FROM outbox o WHERE o.installation = $1 AND o.audience = 'machines' AND o.subject = h.id))`,
			deletes: []string{
				`DELETE FROM history WHERE installation = $1 AND finding = $2`,
				`DELETE FROM findings WHERE installation = $1 AND id = $2`,
			},
		},
		{
			find:    `SELECT id FROM changes WHERE installation = $1 AND happened_at < $2`,
			deletes: []string{`DELETE FROM changes WHERE installation = $1 AND id = $2`},
		},
		{
			find:    `SELECT id FROM silences WHERE installation = $1 AND expires_at < $2 AND due_at IS NULL`,
			deletes: []string{`DELETE FROM silences WHERE installation = $1 AND id = $2`},
		},
		{
			// In one order, since every installation's leader may be deleting these.
			find:    `SELECT id FROM silences WHERE installation = '' AND $1 <> '' AND expires_at < $2 AND due_at IS NULL ORDER BY id`,
			deletes: []string{`DELETE FROM silences WHERE installation = '' AND $1 <> '' AND id = $2`},
		},
		{
			find:    `SELECT id FROM rollouts WHERE installation = $1 AND finished_at < $2`,
			deletes: []string{`DELETE FROM rollouts WHERE installation = $1 AND id = $2`},
		},
		{
			find:    `SELECT id FROM storms WHERE installation = $1 AND ended_at < $2`,
			deletes: []string{`DELETE FROM storms WHERE installation = $1 AND id = $2`},
		},
		{
			find:    `SELECT place FROM rejects WHERE installation = $1 AND seen_at < $2`,
			deletes: []string{`DELETE FROM rejects WHERE installation = $1 AND place = $2`},
		},
	} {
		for more := true; more; {
			err := s.write(ctx, "prune", func(t *txn) (err error) {
				more, err = kind.prune(t, cutoff)
				return err
			})
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// expiry finds the ids of one kind of old record, and deletes what belongs to each.
type expiry struct {
	find    string
	deletes []string
}

func (e expiry) prune(t *txn, cutoff int64) (more bool, err error) {
	ids, err := collect(t, func(rows *sql.Rows, id *string) error { return rows.Scan(id) }, e.find+` LIMIT $3`, cutoff, pruneStep)
	if err != nil {
		return false, err
	}
	for _, id := range ids {
		for _, statement := range e.deletes {
			if _, err := t.exec(statement, id); err != nil {
				return false, err
			}
		}
	}
	return len(ids) == pruneStep, nil
}

// pruneOutbox spares a removed destination's recent deliveries, in case it was removed by mistake.
func (s *Store) pruneOutbox(t *txn, cutoff int64) error {
	queued, err := collect(t, func(rows *sql.Rows, d *model.Destination) error { return rows.Scan(&d.Name, &d.Audience) },
		`SELECT DISTINCT destination, audience FROM outbox WHERE installation = $1`)
	if err != nil {
		return err
	}
	for _, d := range queued {
		if slices.Contains(s.destinations, d) {
			continue
		}
		_, err := t.exec(`DELETE FROM outbox WHERE installation = $1 AND destination = $2 AND audience = $3 AND queued_at < $4`,
			d.Name, string(d.Audience), cutoff)
		if err != nil {
			return err
		}
	}
	return nil
}
