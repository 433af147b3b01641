package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"strings"
	"time"

	"github.com/watcherd/watcherd/model"
)

// txn is one transaction. In its statements $1 is always the installation,
// and the caller's arguments begin at $2.
type txn struct {
	ctx          context.Context
	tx           *sql.Tx
	installation string
	// prepared saves parsing a statement again for each row of a batch.
	prepared map[string]*sql.Stmt
}

// exec returns how many rows the statement changed.
func (t *txn) exec(statement string, args ...any) (int64, error) {
	stmt, ok := t.prepared[statement]
	if !ok {
		var err error
		if stmt, err = t.tx.PrepareContext(t.ctx, statement); err != nil {
			return 0, err
		}
		t.prepared[statement] = stmt
	}
	result, err := stmt.ExecContext(t.ctx, append([]any{t.installation}, args...)...)
	if err != nil {
		return 0, err
	}
	return result.RowsAffected()
}

func (t *txn) row(query string, args ...any) *sql.Row {
	return t.tx.QueryRowContext(t.ctx, query, append([]any{t.installation}, args...)...)
}

// reserve takes count numbers from the counter, and returns the first.
func (t *txn) reserve(count int) (int64, error) {
	var latest int64
	err := t.tx.QueryRowContext(t.ctx, `UPDATE counter SET latest = latest + $1 RETURNING latest`, count).Scan(&latest)
	return latest - int64(count) + 1, err
}

// collect reads each row into a T. The result is never nil, so it is a list in JSON.
func collect[T any](t *txn, scan func(*sql.Rows, *T) error, query string, args ...any) ([]T, error) {
	rows, err := t.tx.QueryContext(t.ctx, query, append([]any{t.installation}, args...)...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	items := []T{}
	for rows.Next() {
		var item T
		if err := scan(rows, &item); err != nil {
			return nil, err
		}
		items = append(items, item)
	}
	return items, rows.Err()
}

// bodies decodes the single column of each row.
func bodies[T any](t *txn, query string, args ...any) ([]T, error) {
	return collect(t, func(rows *sql.Rows, item *T) error {
		var body []byte
		if err := rows.Scan(&body); err != nil {
			return err
		}
		return json.Unmarshal(body, item)
	}, query, args...)
}

// oneBody returns [model.ErrNotFound] if there is no row.
func oneBody[T any](t *txn, query string, args ...any) (item T, err error) {
	found, err := bodies[T](t, query, args...)
	if err != nil {
		return item, err
	}
	if len(found) == 0 {
		return item, model.ErrNotFound
	}
	return found[0], nil
}

func findingByID(t *txn, id string) (model.Finding, error) {
	return oneBody[model.Finding](t, `SELECT body FROM findings WHERE installation = $1 AND id = $2`, id)
}

// clean makes outside text fit for a column: NUL ends a string in SQLite, and
// PostgreSQL refuses it and invalid UTF-8.
func clean(text string) string {
	return strings.ReplaceAll(strings.ToValidUTF8(text, "\uFFFD"), "\x00", "\uFFFD")
}

// fold is for columns that are searched without regard to case.
func fold(text string) string { return strings.ToLower(clean(text)) }

func nullTime(t time.Time) sql.NullInt64 {
	return sql.NullInt64{Int64: t.UnixMicro(), Valid: !t.IsZero()}
}
