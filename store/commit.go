package store

import (
	"context"
	"database/sql"
	"strconv"

	"github.com/watcherd/watcherd/model"
)

// Commit stores a batch and queues its deliveries, in one transaction. After an
// error the same batch may be committed again: no transition is queued twice.
func (s *Store) Commit(ctx context.Context, b model.Batch) error {
	if b.Empty() {
		return nil
	}
	return s.write(ctx, "commit", func(t *txn) error {
		c, err := s.newCommit(t, len(b.Transitions)+len(b.Incidents)+len(b.Rejects)+len(b.Outcomes))
		if err != nil {
			return err
		}
		for _, step := range []func() error{
			each(b.Findings, c.saveFinding),
			each(b.Withdrawn, c.withdraw),
			each(b.Transitions, c.saveTransition),
			each(b.Incidents, c.saveIncident),
			each(b.Changes, c.saveChange),
			each(b.Rollouts, c.saveRollout),
			each(b.Outcomes, c.queueOutcome),
			each(b.Memories, c.saveMemory),
			func() error { return c.saveRejects(b.Rejects) },
		} {
			if err := step(); err != nil {
				return err
			}
		}
		return nil
	})
}

func each[T any](items []T, save func(T) error) func() error {
	return func() error {
		for _, item := range items {
			if err := save(item); err != nil {
				return err
			}
		}
		return nil
	}
}

// commit writes one batch.
type commit struct {
	*txn
	destinations []model.Destination
	now          int64
	// next is the first reserved number that is still unused.
	next int64
	// uncovered are the incidents that others have been merged into.
	uncovered map[string]bool
}

// newCommit reserves count numbers for the rows that will need one.
func (s *Store) newCommit(t *txn, count int) (*commit, error) {
	first, err := t.reserve(count)
	return &commit{txn: t, destinations: s.destinations, now: s.now().UnixMicro(), next: first, uncovered: map[string]bool{}}, err
}

func (c *commit) number() int64 {
	c.next++
	return c.next - 1
}

func (c *commit) saveFinding(f model.Finding) error {
	f.Installation = c.installation
	if f.State == model.Resolved {
		if err := keepAcknowledgement(c.txn, f); err != nil {
			return err
		}
	}
	resolvedAt := nullTime(f.ResolvedAt)
	resolvedAt.Valid = resolvedAt.Valid && f.State == model.Resolved
	_, err := c.exec(`
		INSERT INTO findings (installation, id, since, incident, caused_by, detector, state, severity,
			resolved_at, resource, actor, words, body, fired_at)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14)
		ON CONFLICT (installation, id) DO UPDATE SET
			incident = excluded.incident, caused_by = excluded.caused_by, detector = excluded.detector,
			state = excluded.state, severity = excluded.severity, resolved_at = excluded.resolved_at,
			resource = excluded.resource, actor = excluded.actor, words = excluded.words, body = excluded.body,
			fired_at = excluded.fired_at`,
		f.ID, f.Since.UnixMicro(), f.Incident, f.CausedBy, f.Detector, string(f.State), f.Severity.Rank(),
		resolvedAt, key(fold(f.Resource)), key(fold(actorOf(f.Change))), f.SearchText(), asJSON(&f), nullTime(f.FiredAt))
	return err
}

func actorOf(change *model.Attribution) string {
	if change == nil {
		return ""
	}
	return change.Actor
}

func (c *commit) withdraw(id string) error {
	_, err := c.exec(`DELETE FROM findings WHERE installation = $1 AND id = $2 AND state = $3`, id, string(model.Pending))
	return err
}

func (c *commit) saveTransition(t model.Transition) error {
	t.Finding.Installation = c.installation
	seq := c.number()
	added, err := c.exec(`
		INSERT INTO history (installation, id, seq, finding, body) VALUES ($1, $2, $3, $4, $5)
		ON CONFLICT (installation, id) DO NOTHING`, t.ID, seq, t.Finding.ID, asJSON(&t))
	if err != nil || added == 0 {
		return err
	}
	return c.enqueue(model.Machines, t.ID, seq, sql.NullString{})
}

func (c *commit) saveIncident(i model.Incident) error {
	if err := c.limitClaims(i); err != nil {
		return err
	}
	const raised = `excluded.resolved_at IS NULL AND (incidents.resolved_at IS NOT NULL OR excluded.severity > incidents.peak)`
	_, err := c.exec(`
		INSERT INTO incidents (installation, id, root, alerted, resolved_at, body, severity, peak, opened_at, raised_at)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $7, $8, $9)
		ON CONFLICT (installation, id) DO UPDATE SET
			root = excluded.root, alerted = incidents.alerted OR excluded.alerted,
			peak = CASE WHEN `+raised+` THEN excluded.peak ELSE incidents.peak END,
			raised_at = CASE WHEN `+raised+` THEN excluded.raised_at ELSE incidents.raised_at END,
			severity = excluded.severity, resolved_at = excluded.resolved_at, body = excluded.body`,
		i.ID, i.Root, i.Severity.Rank() > model.Info.Rank(), nullTime(i.ResolvedAt), asJSON(&i), i.Severity.Rank(), i.OpenedAt.UnixMicro(), c.now)
	if err != nil {
		return err
	}
	return c.enqueue(model.People, i.ID, c.number(), sql.NullString{})
}

// enqueue adds a delivery for each destination of an audience. A subject that is already queued keeps its place.
func (c *commit) enqueue(audience model.Audience, subject string, seq int64, body sql.NullString) error {
	for _, d := range c.destinations {
		if d.Audience != audience {
			continue
		}
		_, err := c.exec(`
			INSERT INTO outbox (installation, destination, audience, subject, seq, revision, queued_at, body)
			VALUES ($1, $2, $3, $4, $5, $5, $6, $7)
			ON CONFLICT (installation, audience, subject, destination) DO UPDATE SET revision = excluded.revision`,
			d.Name, string(audience), subject, seq, c.now, body)
		if err != nil {
			return err
		}
	}
	return nil
}

func (c *commit) saveChange(change model.Change) error {
	_, err := c.exec(`
		INSERT INTO changes (installation, id, owner, resource, happened_at, body) VALUES ($1, $2, $3, $4, $5, $6)
		ON CONFLICT (installation, id) DO UPDATE SET
			owner = excluded.owner, happened_at = excluded.happened_at, body = excluded.body`,
		key(change.Key()), key(fold(change.Owner)), key(fold(change.Resource)), change.Time.UnixMicro(), asJSON(&change))
	return err
}

func (c *commit) saveMemory(m model.Memory) error {
	id := key(m.Key)
	if m.Value == nil {
		_, err := c.exec(`DELETE FROM memories WHERE installation = $1 AND id = $2`, id)
		return err
	}
	_, err := c.exec(`
		INSERT INTO memories (installation, id, quoted, body) VALUES ($1, $2, $3, $4)
		ON CONFLICT (installation, id) DO UPDATE SET body = excluded.body`,
		id, sql.NullString{String: strconv.Quote(m.Key), Valid: id != m.Key}, string(m.Value))
	return err
}
