package web

import (
	"context"
	"slices"
	"time"

	"github.com/watcherd/watcherd/internal/render"
	"github.com/watcherd/watcherd/model"
)

const (
	mostRows = 100
	// symptomsInView are shown below a root. The rest are folded away.
	symptomsInView = 3
)

type faultsPage struct {
	frame
	Filter  filter
	Chart   chart
	Rows    []row
	Pending []row
	// Cut and PendingCut say that there are more than the page shows.
	Cut, PendingCut bool
	NextCursor      string
}

// row is a root with its symptoms.
type row struct {
	model.Finding
	Tone            string
	Shown, Folded   []model.Finding
	Unlisted        int
	Acknowledgement *model.Acknowledgement
	Silence         *model.Silence
}

// More counts the symptoms that are not in view.
func (r row) More() int { return len(r.Folded) + r.Unlisted }

// Lasted is how long a resolved fault went on.
func (r row) Lasted() time.Duration { return r.ResolvedAt.Sub(r.Since) }

func newRow(root model.Finding, symptoms []model.Finding) row {
	shown := min(len(symptoms), symptomsInView)
	return row{Finding: root, Tone: tone(root), Shown: symptoms[:shown], Folded: symptoms[shown:]}
}

func (s site) faults(v *request) (err error) {
	page := faultsPage{frame: v.frame, Filter: newFilter(v.URL)}
	page.Title, page.Section = "Faults", "faults"
	if err := page.Filter.check(); err != nil {
		return err
	}
	if page.Chart, err = s.chart(v.Context(), page.Filter.Get("range")); err != nil {
		return err
	}
	if page.Filter.Resolved() {
		err = s.listResolved(v.Context(), &page)
	} else if err = s.listOpen(v.Context(), &page); err == nil {
		err = s.listPending(v.Context(), &page)
	}
	if err == nil {
		show(s, v.w, v.status(), "faults.html", page)
	}
	return err
}

func (s site) listOpen(ctx context.Context, page *faultsPage) error {
	alerts, cut, err := s.openAlerts(ctx, page.Filter)
	page.Cut = cut || len(alerts) > mostRows
	for _, alert := range alerts[:min(len(alerts), mostRows)] {
		r := newRow(alert.Root, alert.Symptoms)
		r.Tone, r.Unlisted = string(alert.Incident.Severity), alert.SymptomCount-len(alert.Symptoms)
		r.Acknowledgement, r.Silence = alert.Acknowledgement, alert.Silence
		page.Rows = append(page.Rows, r)
	}
	return err
}

// openAlerts keeps a whole incident if any of its findings fits, so that a search
// for a symptom shows its cause. The severity is the incident's, as in the tally.
func (s site) openAlerts(ctx context.Context, f filter) (alerts []model.Alert, cut bool, err error) {
	if !f.Narrowed() {
		alerts, err = s.Store.OpenAlerts(ctx, mostRows+1)
		return alerts, false, err
	}
	if alerts, err = s.Store.OpenAlerts(ctx, model.MaxLimit); err != nil {
		return nil, false, err
	}
	cut = len(alerts) == model.MaxLimit
	query := f.query(model.Firing, model.MaxLimit)
	if query.Severity != "" {
		alerts = slices.DeleteFunc(alerts, func(a model.Alert) bool { return a.Incident.Severity != query.Severity })
	}
	if query.Severity = ""; !f.searches() {
		return alerts, cut, nil
	}
	matches, err := s.Store.Findings(ctx, query)
	fits := map[string]bool{}
	for _, finding := range matches.Items {
		fits[finding.Incident] = true
	}
	return slices.DeleteFunc(alerts, func(a model.Alert) bool { return !fits[a.Incident.ID] }), cut || matches.NextCursor != "", err
}

func (s site) listPending(ctx context.Context, page *faultsPage) error {
	pending, err := s.Store.Findings(ctx, page.Filter.query(model.Pending, mostRows))
	page.Pending, page.PendingCut = nest(pending.Items), pending.NextCursor != ""
	return err
}

func (s site) listResolved(ctx context.Context, page *faultsPage) error {
	query := page.Filter.query(model.Resolved, mostRows)
	query.Cursor = page.Filter.Get("cursor")
	resolved, err := s.Store.Findings(ctx, query)
	page.Rows, page.NextCursor = nest(resolved.Items), resolved.NextCursor
	return err
}

func nest(findings []model.Finding) (rows []row) {
	for _, family := range render.Nest(findings) {
		rows = append(rows, newRow(family.Root, family.Symptoms))
	}
	return rows
}
