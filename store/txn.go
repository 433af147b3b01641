package store

import (
	"context"
	"database/sql"
	"errors"

	"github.com/watcherd/watcherd/model"
)

// txn is one transaction. In its statements $1 is always the installation,
// and the caller's arguments begin at $2.
type txn struct {
	ctx          context.Context
	tx           *sql.Tx
	installation string
	shared, wide bool
	watch        *watchdog
	// prepared saves parsing a statement again for each row of a batch.
	prepared map[string]*sql.Stmt
}

// bind puts the installation before a statement's arguments, and cleans their text.
func (t *txn) bind(args []any) []any {
	t.watch.allow(answerTimeout)
	args = append([]any{t.installation}, args...)
	for i, arg := range args {
		if text, ok := arg.(string); ok {
			args[i] = clean(text)
		}
	}
	return args
}

// exec returns how many rows the statement changed.
func (t *txn) exec(statement string, args ...any) (int64, error) {
	result, err := t.run(statement, t.bind(args))
	if err != nil {
		return 0, err
	}
	return result.RowsAffected()
}

func (t *txn) run(statement string, args []any) (sql.Result, error) {
	if t.shared {
		// This driver keeps statements prepared by itself.
		return t.tx.ExecContext(t.ctx, statement, args...)
	}
	stmt, ok := t.prepared[statement]
	if !ok {
		var err error
		if stmt, err = t.tx.PrepareContext(t.ctx, statement); err != nil {
			return nil, err
		}
		t.prepared[statement] = stmt
	}
	return stmt.ExecContext(t.ctx, args...)
}

func (t *txn) row(query string, args ...any) *sql.Row {
	return t.tx.QueryRowContext(t.ctx, query, t.bind(args)...)
}

// reserve takes count numbers from the counter, and returns the first.
func (t *txn) reserve(count int) (int64, error) {
	if count == 0 {
		// Other installations need not wait for this write.
		return 0, nil
	}
	var latest int64
	err := t.tx.QueryRowContext(t.ctx, `UPDATE counter SET latest = latest + $1 RETURNING latest`, count).Scan(&latest)
	return latest - int64(count) + 1, err
}

// collect reads each row into a T. The result is never nil, so it is a list in JSON.
func collect[T any](t *txn, scan func(*sql.Rows, *T) error, query string, args ...any) ([]T, error) {
	rows, err := t.tx.QueryContext(t.ctx, query, t.bind(args)...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	items := []T{}
	for rows.Next() {
		t.watch.allow(answerTimeout)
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
	return collect(t, scanJSON[T], query, args...)
}

func scanJSON[T any](rows *sql.Rows, item *T) error { return rows.Scan(asJSON(item)) }

// oneBody returns [model.ErrNotFound] if there is no row.
func oneBody[T any](t *txn, query string, args ...any) (item T, err error) {
	if err = t.row(query, args...).Scan(asJSON(&item)); errors.Is(err, sql.ErrNoRows) {
		err = model.ErrNotFound
	}
	return item, err
}

func findingByID(t *txn, id string) (model.Finding, error) {
	return oneBody[model.Finding](t, `SELECT body FROM findings WHERE installation = $1 AND id = $2`, id)
}
