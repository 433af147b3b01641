package store

import (
	"crypto/sha256"
	"database/sql"
	"database/sql/driver"
	"encoding/json"
	"fmt"
	"strings"
	"time"
)

// jsonColumn writes a value as JSON text, or reads it back. NULL leaves the value as it is.
type jsonColumn[T any] struct{ value *T }

func asJSON[T any](value *T) jsonColumn[T] { return jsonColumn[T]{value} }

func (c jsonColumn[T]) Value() (driver.Value, error) {
	body, err := json.Marshal(c.value)
	return clean(string(body)), err
}

func (c jsonColumn[T]) Scan(column any) error {
	var body sql.Null[[]byte]
	if err := body.Scan(column); err != nil || !body.Valid {
		return err
	}
	return json.Unmarshal(body.V, c.value)
}

// timeColumn reads microseconds since 1970. NULL is the zero time.
type timeColumn time.Time

func (c *timeColumn) Scan(column any) error {
	var micro sql.NullInt64
	err := micro.Scan(column)
	if *c = (timeColumn{}); micro.Valid {
		*c = timeColumn(time.UnixMicro(micro.Int64).UTC())
	}
	return err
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
