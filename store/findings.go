package store

import (
	"context"
	"slices"

	"github.com/watcherd/watcherd/model"
)

// Findings returns one page, newest first. A finding keeps its place however
// it changes, so following the cursors skips and repeats none. A cursor that
// no page gave is [model.ErrBadCursor], and an unknown installation [model.ErrInvalid].
func (s *Store) Findings(ctx context.Context, q model.Query) (page model.Page, err error) {
	if q.Namespace != "" {
		// This lets the index of text find a rare one.
		q.Text += " /" + q.Namespace + "/"
	}
	page.Items, page.NextCursor, err = readPage[model.Finding](ctx, s, findingsTable, q)
	return page, err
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
