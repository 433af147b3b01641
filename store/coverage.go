package store

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/watcherd/watcherd/model"
)

// Uncover takes findings out of an incident's acknowledgements and of the silences that name it,
// and queues the incident for people. leftOut is called with each coverage, and returns the findings to take out.
func (s *Store) Uncover(ctx context.Context, incident string, leftOut func(c model.Coverage, silence bool) []model.Finding) error {
	return s.writeAcross(ctx, "uncover findings", func(t *txn) error {
		if err := uncover(t, incident, leftOut, s.now().UnixMicro()); err != nil {
			return err
		}
		return s.requeue(t, incident)
	})
}

// uncoverMerged keeps an incident's silences and acknowledgements from covering the findings that were just merged into it.
func (c *commit) uncoverMerged(into string) error {
	if c.uncovered[into] {
		return nil
	}
	c.uncovered[into] = true
	members, err := membersOf(c.txn, into)
	if err != nil {
		return err
	}
	return uncover(c.txn, into, func(coverage model.Coverage, _ bool) []model.Finding {
		return slices.DeleteFunc(slices.Clone(members), func(f model.Finding) bool { return f.State == model.Resolved || coverage.Knew(f) })
	}, c.now)
}

func uncover(t *txn, incident string, leftOut func(model.Coverage, bool) []model.Finding, now int64) error {
	alert, err := claimsOf(t, incident)
	if err != nil && !errors.Is(err, model.ErrNotFound) {
		return err
	}
	if len(alert.Claims) > 0 {
		for i, claim := range alert.Claims {
			alert.Claims[i].Coverage = without(claim.Coverage, leftOut(claim.Coverage, false))
		}
		if err := saveClaims(t, incident, alert.Claims); err != nil {
			return err
		}
	}
	for _, owner := range []*txn{t, t.as(everyone)} {
		silences, err := bodies[model.Silence](owner, `SELECT body FROM silences WHERE installation = $1 AND expires_at > $2`, now)
		if err != nil {
			return err
		}
		for _, silence := range silences {
			coverage, ok := silence.Coverage[incident]
			if !ok {
				continue
			}
			silence.Coverage[incident] = without(coverage, leftOut(coverage, true))
			if _, err := owner.exec(`UPDATE silences SET body = $3 WHERE installation = $1 AND id = $2`, silence.ID, asJSON(&silence)); err != nil {
				return err
			}
		}
	}
	return nil
}

func without(c model.Coverage, findings []model.Finding) model.Coverage {
	if c.Except == nil {
		c.Except = map[string]bool{}
	}
	for _, f := range findings {
		c.Except[f.Resource] = true
	}
	return c
}

// recordCoverage notes in a silence the present findings of the incident that it names.
// A pattern names no single incident, so it gets no coverage.
func recordCoverage(t *txn, silence *model.Silence) error {
	incident := strings.ToLower(silence.Matchers.Incident)
	owner, err := t.locate("incidents", incident)
	if err != nil {
		return err
	}
	members, err := membersOf(owner, incident)
	if len(members) > 0 {
		silence.Coverage = map[string]model.Coverage{incident: model.CoverageOf(members)}
	}
	return err
}
