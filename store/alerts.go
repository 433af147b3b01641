package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"time"

	"github.com/watcherd/watcherd/model"
)

// maxSymptoms is more than a message has room for.
const maxSymptoms = 20

const selectAlerts = `SELECT installation, alerted, claims, body FROM incidents WHERE `

// Alert returns an incident's present state, or [model.ErrNotFound].
func (s *Store) Alert(ctx context.Context, incident string) (model.Alert, error) {
	alerts, err := s.alerts(ctx, `id = $2`, clean(incident))
	if err != nil {
		return model.Alert{}, err
	}
	if len(alerts) == 0 {
		return model.Alert{}, fmt.Errorf("read alert: %w", model.ErrNotFound)
	}
	return alerts[0], nil
}

// OpenAlerts returns up to limit open incidents, info ones too: the worst first, then the newest.
func (s *Store) OpenAlerts(ctx context.Context, limit int) ([]model.Alert, error) {
	return s.alerts(ctx, `resolved_at IS NULL ORDER BY severity DESC, opened_at DESC, id LIMIT $2`, pageSize(limit))
}

// EndedAlerts returns up to limit incidents that resolved or were merged after a moment, the latest first.
func (s *Store) EndedAlerts(ctx context.Context, after time.Time, limit int) ([]model.Alert, error) {
	return s.alerts(ctx, `resolved_at > $2 ORDER BY resolved_at DESC, id LIMIT $3`, after.UnixMicro(), pageSize(limit))
}

// Members returns all of an incident's findings, oldest first.
func (s *Store) Members(ctx context.Context, incident string) ([]model.Finding, error) {
	return readOwned(ctx, s, "read incident", "incidents", incident, func(t *txn) ([]model.Finding, error) { return membersOf(t, incident) })
}

func membersOf(t *txn, incident string) ([]model.Finding, error) {
	return bodies[model.Finding](t, `SELECT body FROM findings WHERE installation = $1 AND incident = $2 AND incident <> '' ORDER BY since, id`, incident)
}

func (s *Store) alerts(ctx context.Context, where string, args ...any) (alerts []model.Alert, err error) {
	err = s.read(ctx, "read alerts", func(t *txn) error {
		if alerts, err = collect(t, scanAlert, selectAlerts+scope(t.wide)+` AND `+where, args...); err != nil {
			return err
		}
		silences := map[string][]model.Silence{}
		for i := range alerts {
			owner := t.as(alerts[i].Root.Installation)
			if silences[owner.installation] == nil {
				if silences[owner.installation], err = activeSilences(owner, s.now()); err != nil {
					return err
				}
			}
			if err := fillAlert(owner, &alerts[i], silences[owner.installation]); err != nil {
				return err
			}
		}
		return nil
	})
	return alerts, err
}

func scanAlert(rows *sql.Rows, alert *model.Alert) error {
	return rows.Scan(&alert.Root.Installation, &alert.Alerted, asJSON(&alert.Claims), asJSON(&alert.Incident))
}

func fillAlert(t *txn, alert *model.Alert, silences []model.Silence) (err error) {
	// An incident without its root is still returned.
	if alert.Root, err = findingByID(t, alert.Incident.Root); err != nil && !errors.Is(err, model.ErrNotFound) {
		return err
	}
	if alert.Incident.MergedInto != "" {
		return readMergedRoot(t, alert)
	}
	open := alert.Incident.ResolvedAt.IsZero()
	if len(silences) > 0 && open || len(alert.Claims) > 0 {
		members, err := membersOf(t, alert.Incident.ID)
		if err != nil {
			return err
		}
		if err := completeClaims(t, alert); err != nil {
			return err
		}
		alert.Flapping, members = flapping(members), alert.Incident.Telling(members)
		if alert.Acknowledgement = alert.Acknowledging(members...); open {
			alert.Silence = model.SilencingAll(silences, members)
		}
	}
	return readSymptoms(t, alert)
}

func readMergedRoot(t *txn, alert *model.Alert) error {
	roots, err := bodies[model.Finding](t, `
		SELECT body FROM findings WHERE installation = $1
		AND id = (SELECT root FROM incidents WHERE installation = $1 AND id = $2)`, alert.Incident.MergedInto)
	if len(roots) > 0 {
		alert.MergedRoot = &roots[0]
	}
	return err
}

func readSymptoms(t *txn, alert *model.Alert) error {
	const symptoms = ` FROM findings WHERE installation = $1 AND incident = $2 AND id <> $3`
	id, root := alert.Incident.ID, alert.Incident.Root
	err := t.row(`SELECT count(*), count(*) - count(resolved_at)`+symptoms, id, root).Scan(&alert.SymptomCount, &alert.OpenSymptoms)
	if alert.Symptoms = []model.Finding{}; err != nil || alert.SymptomCount == 0 {
		return err
	}
	alert.Symptoms, err = bodies[model.Finding](t,
		`SELECT body`+symptoms+` ORDER BY resolved_at IS NOT NULL, severity DESC, since, id LIMIT $4`, id, root, maxSymptoms)
	return err
}

// Receipt returns what a destination was last told about an incident, or nil.
func (s *Store) Receipt(ctx context.Context, destination, incident string) (receipt model.Receipt, err error) {
	err = s.readOne(ctx, "read receipt", []any{(*[]byte)(&receipt)},
		`SELECT body FROM receipts WHERE installation = $1 AND incident = $2 AND destination = $3`, incident, destination)
	return receipt, err
}

// SaveReceipt replaces a receipt. It is kept for as long as its incident.
func (s *Store) SaveReceipt(ctx context.Context, destination, incident string, receipt model.Receipt) error {
	return s.writeOne(ctx, "save receipt", `
		INSERT INTO receipts (installation, incident, destination, body, told_at) VALUES ($1, $2, $3, $4, $5)
		ON CONFLICT (installation, incident, destination) DO UPDATE SET body = excluded.body`,
		incident, destination, string(receipt), s.now().UnixMicro())
}

// Told returns the open incidents that a destination has a receipt for.
func (s *Store) Told(ctx context.Context, destination string) ([]model.Told, error) {
	return list(ctx, s, "list receipts", func(rows *sql.Rows, item *model.Told) error {
		var first, raised int64
		err := rows.Scan(&item.Incident, &first, &raised, (*[]byte)(&item.Receipt))
		item.Since = time.UnixMicro(max(first, raised)).UTC()
		return err
	}, `SELECT i.id, r.told_at, i.raised_at, r.body FROM incidents i
		JOIN receipts r ON r.installation = i.installation AND r.incident = i.id AND r.destination = $2
		WHERE i.installation = $1 AND i.resolved_at IS NULL ORDER BY i.id`, destination)
}
