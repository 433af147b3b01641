package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"slices"
	"time"

	"github.com/watcherd/watcherd/model"
)

// Rollouts returns one page, newest first. Its cursors and errors are as those of [Store.Findings].
func (s *Store) Rollouts(ctx context.Context, q model.RolloutQuery) (page model.RolloutPage, err error) {
	query := model.Query{
		Resource: q.Resource, Namespace: q.Namespace, Actor: q.Actor, Since: q.Since, Installation: q.Installation, Limit: q.Limit, Cursor: q.Cursor,
	}
	if q.Outcome != "" {
		query.States = []model.State{model.State(q.Outcome)}
	}
	page.Items, page.NextCursor, err = readPage[model.RolloutRecord](ctx, s, rolloutsTable, query)
	return page, err
}

// RolloutStats sums up the rollouts that started at or after since. The time
// to restore is of the latest [model.MaxLimit] failures.
func (s *Store) RolloutStats(ctx context.Context, since time.Time) (stats model.RolloutStats, err error) {
	counted := scope(s.wide) + ` AND state IN ($3, $4) AND since >= $2 AND NOT is_release`
	failures := []any{since.UnixMicro(), string(model.OutcomeFailed), string(model.OutcomeRolledBack)}
	err = s.read(ctx, "sum up rollouts", func(t *txn) error {
		const count = `SELECT count(*) FROM rollouts WHERE `
		if err := t.row(count+counted, since.UnixMicro(), string(model.OutcomeWorked), "").Scan(&stats.Worked); err != nil {
			return err
		}
		if err := t.row(count+counted, failures...).Scan(&stats.Failed); err != nil {
			return err
		}
		// An incident that was merged has ended, but nothing was restored by that.
		spans, err := collect(t, func(rows *sql.Rows, span *int64) error { return rows.Scan(span) }, `
			SELECT i.resolved_at - r.since
			FROM (SELECT installation, incident, since FROM rollouts WHERE `+counted+` ORDER BY since DESC LIMIT $5) r
			JOIN incidents i ON i.installation = r.installation AND i.id = r.incident
			WHERE i.resolved_at > r.since AND i.body NOT LIKE '%"merged_into":%'`, append(failures, model.MaxLimit)...)
		if slices.Sort(spans); len(spans) > 0 {
			stats.Restored, stats.TimeToRestore = len(spans), time.Duration(spans[len(spans)/2])*time.Microsecond
		}
		return err
	})
	return stats, err
}

func (c *commit) saveRollout(r model.RolloutRecord) error {
	r.Installation = c.installation
	_, err := c.exec(`
		INSERT INTO rollouts (installation, id, since, state, finished_at, incident, is_release, resource, actor, body)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10)
		ON CONFLICT (installation, id) DO UPDATE SET
			state = excluded.state, finished_at = excluded.finished_at, incident = excluded.incident, actor = excluded.actor, body = excluded.body`,
		r.ID, r.StartedAt.UnixMicro(), string(r.Outcome), nullTime(r.FinishedAt), r.Incident, r.Release,
		key(fold(r.Resource)), key(fold(actorOf(r.Change))), asJSON(&r))
	return err
}

func (c *commit) queueOutcome(r model.RolloutRecord) error {
	r.Installation = c.installation
	body, err := json.Marshal(r)
	if err != nil {
		return err
	}
	return c.enqueue(model.Rollouts, r.ID+"-"+string(r.Outcome), c.number(), sql.NullString{String: clean(string(body)), Valid: true})
}
