package store

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/watcherd/watcherd/model"
)

// The tables that are read by page.
const (
	findingsTable = "findings"
	rolloutsTable = "rollouts"
)

// readPage returns the bodies of one page, newest first, and the cursor of the next if there is one.
func readPage[T any](ctx context.Context, s *Store, table string, q model.Query) (items []T, next string, err error) {
	limit := pageSize(q.Limit)
	var found []pageRow
	err = s.read(ctx, "list "+table, func(t *txn) error {
		names, err := t.inView(q.Installation)
		if err != nil {
			return err
		}
		// Read a page from each installation's index, and keep the newest rows of them all.
		for _, name := range names {
			query, args, err := pageQuery(t.as(name), table, q)
			if err != nil {
				return err
			}
			more, err := collect(t.as(name), func(rows *sql.Rows, p *pageRow) error { return rows.Scan(&p.since, &p.id, &p.body) }, query, args...)
			if err != nil {
				return err
			}
			found = append(found, more...)
			slices.SortFunc(found, func(a, b pageRow) int { return cmp.Or(cmp.Compare(b.since, a.since), cmp.Compare(b.id, a.id)) })
			if len(found) > limit {
				if found = found[:limit+1]; !q.ByResolution {
					q.Since = time.UnixMicro(found[limit].since)
				}
			}
		}
		return nil
	})
	if err != nil {
		return nil, "", err
	}
	items = make([]T, min(len(found), limit))
	if len(found) > limit {
		next = encodeCursor(found[limit-1].since, found[limit-1].id)
	}
	for i := range items {
		if err := json.Unmarshal(found[i].body, &items[i]); err != nil {
			return nil, "", fmt.Errorf("list %s: %w", table, err)
		}
	}
	return items, next, nil
}

// pageRow is a body with the columns that pages are sorted by.
type pageRow struct {
	since int64
	id    string
	body  []byte
}

func pageSize(limit int) int {
	if limit <= 0 {
		return model.DefaultLimit
	}
	return min(limit, model.MaxLimit)
}

func encodeCursor(since int64, id string) string {
	return base64.RawURLEncoding.EncodeToString([]byte(strconv.FormatInt(since, 10) + " " + id + "."))
}

// decodeCursor refuses a cursor that lacks the final full stop, since it was cut short.
func decodeCursor(cursor string) (since int64, id string, err error) {
	text, err := base64.RawURLEncoding.DecodeString(cursor)
	if err != nil {
		return 0, "", model.ErrBadCursor
	}
	number, rest, _ := strings.Cut(string(text), " ")
	id, whole := strings.CutSuffix(rest, ".")
	if since, err = strconv.ParseInt(number, 10, 64); err != nil || !whole {
		return 0, "", model.ErrBadCursor
	}
	return since, clean(id), nil
}
