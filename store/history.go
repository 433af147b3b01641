package store

import (
	"context"
	"database/sql"
	"path"
	"strings"
	"time"

	"github.com/watcherd/watcherd/model"
)

// Transitions returns up to limit transitions after a position, oldest first.
// Positions only grow, with gaps, and 0 is before them all.
func (s *Store) Transitions(ctx context.Context, after int64, limit int) ([]model.HistoryEntry, error) {
	return list(ctx, s, "read history", func(rows *sql.Rows, e *model.HistoryEntry) error {
		return rows.Scan(&e.Position, asJSON(&e.Transition))
	}, `SELECT seq, body FROM history WHERE `+scope(s.wide)+` AND seq > $2 ORDER BY seq LIMIT $3`, after, pageSize(limit))
}

// Position is where history now ends: all later transitions come after it.
func (s *Store) Position(ctx context.Context) (position int64, err error) {
	err = s.read(ctx, "read position", func(t *txn) error {
		return t.tx.QueryRowContext(t.ctx, `SELECT latest FROM counter`).Scan(&position)
	})
	return position, err
}

// Earlier returns a finding's latest [model.MaxLimit] transitions before a position, newest first.
func (s *Store) Earlier(ctx context.Context, finding string, position int64) ([]model.Transition, error) {
	return readOwned(ctx, s, "read history", "findings", finding, func(t *txn) ([]model.Transition, error) {
		return bodies[model.Transition](t, `
			SELECT body FROM history WHERE installation = $1 AND finding = $2 AND seq < $3
			ORDER BY seq DESC LIMIT $4`, finding, position, model.MaxLimit)
	})
}

// Changes returns up to limit changes, newest first, to a resource, to its
// parts, and to what it is a part of, as a pool is of its balancer. Case is ignored.
func (s *Store) Changes(ctx context.Context, resource string, limit int) ([]model.Change, error) {
	resource = fold(resource)
	whole := resource
	if strings.HasPrefix(resource, "/") {
		// A part's id is its parent's id, followed by a type and a name.
		whole = path.Dir(path.Dir(resource))
	}
	// Installations that read the same activity log each have the change.
	return list(ctx, s, "list changes", scanJSON[model.Change], `
		SELECT max(body) FROM (
			SELECT id, happened_at, body FROM changes WHERE `+scope(s.wide)+` AND owner = $2
			UNION ALL SELECT id, happened_at, body FROM changes WHERE `+scope(s.wide)+` AND resource IN ($2, $3)) AS found
		GROUP BY id ORDER BY max(happened_at) DESC, id LIMIT $4`, key(resource), key(whole), pageSize(limit))
}

// Fired counts the findings that fired in each step from since on, by their
// latest severity, oldest first. A step with none is left out.
func (s *Store) Fired(ctx context.Context, since time.Time, step time.Duration) ([]model.FiredCount, error) {
	return list(ctx, s, "count findings", func(rows *sql.Rows, c *model.FiredCount) error {
		var steps int64
		err := rows.Scan(&steps, &c.Critical, &c.Warning, &c.Info)
		c.Start = since.Add(time.Duration(steps) * step)
		return err
	}, `SELECT (fired_at - $2) / $6, count(*) FILTER (WHERE severity = $3),
			count(*) FILTER (WHERE severity = $4), count(*) FILTER (WHERE severity = $5)
		FROM findings WHERE `+scope(s.wide)+` AND fired_at >= $2 GROUP BY 1 ORDER BY 1`,
		since.UnixMicro(), model.Critical.Rank(), model.Warning.Rank(), model.Info.Rank(), max(step.Microseconds(), 1))
}
