package store

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"encoding/json"
	"fmt"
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
	shared, wide bool
	watch        *watchdog
	// prepared saves parsing a statement again for each row of a batch.
	prepared map[string]*sql.Stmt
}

// bind readies a statement's arguments. No text reaches the database unclean.
func (t *txn) bind(args []any) []any {
	t.watch.allow(patience)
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
		t.watch.allow(patience)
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

// key makes outside text fit for an index, whose rows PostgreSQL limits to
// 2,704 bytes. Long texts stay distinct, and can be found by how they begin.
func key(text string) string {
	const longest = 1000
	if text = clean(text); len(text) <= longest {
		return text
	}
	return fmt.Sprintf("%s#%x", strings.ToValidUTF8(text[:longest], ""), sha256.Sum256([]byte(text)))
}

// fold is for columns that are searched without regard to case.
func fold(text string) string { return strings.ToLower(clean(text)) }

func nullTime(t time.Time) sql.NullInt64 {
	return sql.NullInt64{Int64: t.UnixMicro(), Valid: !t.IsZero()}
}
