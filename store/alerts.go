package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"

	"github.com/watcherd/watcherd/model"
)

// maxSymptoms is more than a message has room for.
const maxSymptoms = 20

// Alert returns an incident's present state, or [model.ErrNotFound].
func (s *Store) Alert(ctx context.Context, incident string) (alert model.Alert, err error) {
	err = s.read(ctx, "read alert", func(t *txn) error {
		var body []byte
		err := t.row(`SELECT alerted, body FROM incidents WHERE installation = $1 AND id = $2`, incident).Scan(&alert.Alerted, &body)
		if errors.Is(err, sql.ErrNoRows) {
			return model.ErrNotFound
		}
		if err != nil {
			return err
		}
		if err := json.Unmarshal(body, &alert.Incident); err != nil {
			return err
		}
		// An incident without its root is still worth telling.
		if alert.Root, err = findingByID(t, alert.Incident.Root); err != nil && !errors.Is(err, model.ErrNotFound) {
			return err
		}
		if alert.Incident.MergedInto != "" {
			return readMergedRoot(t, &alert)
		}
		return readSymptoms(t, &alert)
	})
	return alert, err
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
	if err != nil {
		return err
	}
	alert.Symptoms, err = bodies[model.Finding](t,
		`SELECT body`+symptoms+` ORDER BY resolved_at IS NOT NULL, severity DESC, since, id LIMIT $4`, id, root, maxSymptoms)
	return err
}

// Receipt returns what a destination was last told about an incident, or nil.
func (s *Store) Receipt(ctx context.Context, destination, incident string) (model.Receipt, error) {
	var receipt []byte
	err := s.read(ctx, "read receipt", func(t *txn) error {
		return t.row(`SELECT body FROM receipts WHERE installation = $1 AND incident = $2 AND destination = $3`,
			incident, destination).Scan(&receipt)
	})
	if errors.Is(err, sql.ErrNoRows) {
		return nil, nil
	}
	return receipt, err
}

// SaveReceipt replaces a receipt. It is kept for as long as its incident.
func (s *Store) SaveReceipt(ctx context.Context, destination, incident string, receipt model.Receipt) error {
	return s.write(ctx, "save receipt", func(t *txn) error {
		_, err := t.exec(`
			INSERT INTO receipts (installation, incident, destination, body) VALUES ($1, $2, $3, $4)
			ON CONFLICT (installation, incident, destination) DO UPDATE SET body = excluded.body`,
			incident, destination, string(receipt))
		return err
	})
}
