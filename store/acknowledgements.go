package store

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/watcherd/watcherd/model"
)

const (
	// longestName bounds the name of whoever acknowledges.
	longestName = 200
	// mostClaims bounds an incident's acknowledgements. Its findings keep the older ones.
	mostClaims = 20
)

// Acknowledge records who has taken on an open incident. It covers the findings that are not
// yet acknowledged. If there are none, it returns the existing acknowledgement. The error is
// [model.ErrNotFound], or [model.ErrInvalid] for an incident that has ended or a missing name.
func (s *Store) Acknowledge(ctx context.Context, incident, by string) (model.Acknowledgement, error) {
	taken := model.Acknowledgement{By: model.Clip(strings.TrimSpace(model.Printable(by)), longestName), Time: stored(s.now())}
	if taken.By == "" {
		return model.Acknowledgement{}, fmt.Errorf("%w: an acknowledgement needs a name", model.ErrInvalid)
	}
	incident = clean(incident)
	err := s.writeAcross(ctx, "acknowledge", func(t *txn) error {
		t, err := t.locate("incidents", incident)
		if err != nil {
			return err
		}
		alert, err := claimsOf(t, incident)
		if err != nil {
			return err
		}
		if !alert.Incident.ResolvedAt.IsZero() {
			return fmt.Errorf("%w: the incident has ended", model.ErrInvalid)
		}
		members, err := membersOf(t, incident)
		if err != nil {
			return err
		}
		alert.Flapping = flapping(members)
		if standing := alert.Acknowledging(alert.Incident.Telling(members)...); standing != nil && !alert.Claims[len(alert.Claims)-1].Recurred {
			taken = *standing
			return nil
		}
		// A claim from before a recurrence gives way to a new one.
		alert.Flapping = false
		for _, f := range members {
			if f.State != model.Resolved && alert.Acknowledging(f) == nil {
				if err := addAcknowledgement(t, f.ID, taken); err != nil {
					return err
				}
			}
		}
		claims := append(alert.Claims, model.Claim{Acknowledgement: taken, Coverage: model.CoverageOf(members)})
		if err := saveClaims(t, incident, claims[max(len(claims)-mostClaims, 0):]); err != nil {
			return err
		}
		return s.requeue(t, incident)
	})
	return taken, err
}

func flapping(members []model.Finding) bool {
	return slices.ContainsFunc(members, func(f model.Finding) bool { return f.State != model.Resolved && f.Outages > 0 })
}

// claimsOf returns an alert that has only its incident and claims, or [model.ErrNotFound].
func claimsOf(t *txn, incident string) (model.Alert, error) {
	alerts, err := collect(t, scanAlert, selectAlerts+`installation = $1 AND id = $2`, incident)
	if err != nil {
		return model.Alert{}, err
	}
	if len(alerts) == 0 {
		return model.Alert{}, model.ErrNotFound
	}
	return alerts[0], completeClaims(t, &alerts[0])
}

// completeClaims fills in the resources of a claim that an earlier version stored without them.
func completeClaims(t *txn, alert *model.Alert) error {
	if len(alert.Claims) == 0 || alert.Claims[0].Coverage.Resources != nil {
		return nil
	}
	taken, err := bodies[model.Finding](t,
		`SELECT body FROM findings WHERE installation = $1 AND incident = $2 AND acknowledgements IS NOT NULL`, alert.Incident.ID)
	alert.Claims[0].Coverage.Resources = model.CoverageOf(taken).Resources
	return err
}

func saveClaims(t *txn, incident string, claims []model.Claim) error {
	_, err := t.exec(`UPDATE incidents SET claims = $3 WHERE installation = $1 AND id = $2`, incident, asJSON(&claims))
	return err
}

// recordedAcknowledgements returns those that were made on a finding, or stood when it resolved.
func recordedAcknowledgements(t *txn, finding string) ([]model.Acknowledgement, error) {
	return oneBody[[]model.Acknowledgement](t, `SELECT acknowledgements FROM findings WHERE installation = $1 AND id = $2`, finding)
}

func withAcknowledgement(all []model.Acknowledgement, one model.Acknowledgement) []model.Acknowledgement {
	if slices.ContainsFunc(all, func(a model.Acknowledgement) bool { return a.By == one.By && a.Time.Equal(one.Time) }) {
		return all
	}
	all = append(all, one)
	slices.SortStableFunc(all, func(a, b model.Acknowledgement) int { return a.Time.Compare(b.Time) })
	return all
}

func addAcknowledgement(t *txn, finding string, taken model.Acknowledgement) error {
	all, err := recordedAcknowledgements(t, finding)
	if err != nil {
		return err
	}
	all = withAcknowledgement(all, taken)
	_, err = t.exec(`UPDATE findings SET acknowledgements = $3 WHERE installation = $1 AND id = $2`, finding, asJSON(&all))
	return err
}

// standingAcknowledgement returns the one that covers a firing finding, or nil.
func standingAcknowledgement(t *txn, f model.Finding) (*model.Acknowledgement, error) {
	alert, err := claimsOf(t, f.Incident)
	if errors.Is(err, model.ErrNotFound) {
		return nil, nil
	}
	if err != nil || len(alert.Claims) == 0 {
		return nil, err
	}
	if alert.Flapping = f.Outages > 0; !alert.Flapping && alert.Claims[0].Recurred && alert.Acknowledging(f) == nil {
		members, err := membersOf(t, f.Incident)
		if err != nil {
			return nil, err
		}
		alert.Flapping = flapping(members)
	}
	return alert.Acknowledging(f), nil
}

// acknowledgementsOf returns a finding's recorded acknowledgements, and any that was made before it joined and covers it.
func acknowledgementsOf(t *txn, f model.Finding) ([]model.Acknowledgement, error) {
	all, err := recordedAcknowledgements(t, f.ID)
	if err != nil || f.State != model.Firing {
		return all, err
	}
	standing, err := standingAcknowledgement(t, f)
	if standing != nil {
		all = withAcknowledgement(all, *standing)
	}
	return all, err
}

// keepAcknowledgement is called before a finding is saved as resolved. If an acknowledgement of
// its incident covers it, that is copied to the finding, since the incident's may change later.
func keepAcknowledgement(t *txn, f model.Finding) error {
	var claimed int
	err := t.row(`SELECT count(*) FROM findings f JOIN incidents i ON i.installation = f.installation AND i.id = f.incident
		WHERE f.installation = $1 AND f.id = $2 AND f.resolved_at IS NULL AND f.acknowledgements IS NULL AND i.claims IS NOT NULL`, f.ID).Scan(&claimed)
	if err != nil || claimed == 0 {
		return err
	}
	standing, err := standingAcknowledgement(t, f)
	if standing == nil {
		return err
	}
	return addAcknowledgement(t, f.ID, *standing)
}

// limitClaims is called before an incident is saved. It keeps an acknowledgement
// from covering a recurrence, or the findings of an incident that is merged in.
func (c *commit) limitClaims(i model.Incident) error {
	if i.MergedInto != "" {
		return c.uncoverMerged(i.MergedInto)
	}
	if !i.ResolvedAt.IsZero() {
		return nil
	}
	// This update changes nothing, and only counts rows. It is prepared once; a query would be parsed for each incident.
	recurred, err := c.exec(`UPDATE incidents SET resolved_at = resolved_at
		WHERE installation = $1 AND id = $2 AND resolved_at IS NOT NULL AND claims IS NOT NULL`, i.ID)
	if err != nil || recurred == 0 {
		return err
	}
	alert, err := claimsOf(c.txn, i.ID)
	if err != nil {
		return err
	}
	for n := range alert.Claims {
		alert.Claims[n].Recurred = true
	}
	return saveClaims(c.txn, i.ID, alert.Claims)
}
