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

// Findings returns one page, newest first. A finding keeps its place however
// it changes, so following the cursors skips and repeats none. A cursor that
// no page gave is [model.ErrBadCursor], and an unknown installation [model.ErrInvalid].
func (s *Store) Findings(ctx context.Context, q model.Query) (model.Page, error) {
	limit := pageSize(q.Limit)
	var found []pageRow
	err := s.read(ctx, "list findings", func(t *txn) error {
		names, err := t.inView(q.Installation)
		if err != nil {
			return err
		}
		// Read a page from each installation's index, and keep the newest rows of them all.
		for _, name := range names {
			query, args, err := findingsQuery(t.as(name), q)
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
				found, q.Since = found[:limit+1], time.UnixMicro(found[limit].since)
			}
		}
		return nil
	})
	if err != nil {
		return model.Page{}, err
	}
	page := model.Page{Items: make([]model.Finding, min(len(found), limit))}
	if len(found) > limit {
		page.NextCursor = encodeCursor(found[limit-1].since, found[limit-1].id)
	}
	for i := range page.Items {
		if err := json.Unmarshal(found[i].body, &page.Items[i]); err != nil {
			return model.Page{}, fmt.Errorf("list findings: %w", err)
		}
	}
	return page, nil
}

// pageRow is a finding with the columns that pages are sorted by.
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

// Finding returns one finding with its history, its acknowledgements and the findings that it
// causes, or [model.ErrNotFound].
func (s *Store) Finding(ctx context.Context, id string) (model.FindingDetail, error) {
	return readOwned(ctx, s, "read finding", "findings", id, func(t *txn) (detail model.FindingDetail, err error) {
		if detail.Finding, err = findingByID(t, clean(id)); err != nil {
			return detail, err
		}
		detail.History, err = bodies[model.Transition](t,
			`SELECT body FROM history WHERE installation = $1 AND finding = $2 ORDER BY seq DESC LIMIT $3`, id, model.MaxLimit)
		if err != nil {
			return detail, err
		}
		slices.Reverse(detail.History)
		if detail.Acknowledgements, err = acknowledgementsOf(t, detail.Finding); err != nil {
			return detail, err
		}
		detail.Causes, err = bodies[model.Finding](t,
			`SELECT body FROM findings WHERE installation = $1 AND caused_by = $2 ORDER BY since, id LIMIT $3`, id, model.MaxLimit)
		return detail, err
	})
}
