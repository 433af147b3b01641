package store

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/watcherd/watcherd/model"
)

// Uncover takes findings out of those of an incident's own silences and
// acknowledgements that from chooses, if they joined or got worse since, and has people told.
func (s *Store) Uncover(ctx context.Context, incident string, findings []model.Finding, from func(model.Coverage) bool) error {
	return s.writeAcross(ctx, "uncover findings", func(t *txn) error {
		if err := uncover(t, incident, findings, from, s.now().UnixMicro()); err != nil {
			return err
		}
		return s.requeue(t, incident)
	})
}

// uncoverMerged uncovers all that have joined an incident, among them the findings of one that was merged into it.
func (c *commit) uncoverMerged(into string) error {
	if c.uncovered[into] {
		return nil
	}
	c.uncovered[into] = true
	members, err := membersOf(c.txn, into)
	if err != nil {
		return err
	}
	members = slices.DeleteFunc(members, func(f model.Finding) bool { return f.State == model.Resolved })
	return uncover(c.txn, into, members, func(model.Coverage) bool { return true }, c.now)
}

func uncover(t *txn, incident string, findings []model.Finding, from func(model.Coverage) bool, now int64) error {
	alert, err := claimsOf(t, incident)
	if err != nil && !errors.Is(err, model.ErrNotFound) {
		return err
	}
	if len(alert.Claims) > 0 {
		for i, claim := range alert.Claims {
			if from(claim.Coverage) {
				alert.Claims[i].Coverage = without(claim.Coverage, findings)
			}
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
			if !ok || !from(coverage) {
				continue
			}
			silence.Coverage[incident] = without(coverage, findings)
			body, err := json.Marshal(silence)
			if err != nil {
				return err
			}
			if _, err := owner.exec(`UPDATE silences SET body = $3 WHERE installation = $1 AND id = $2`, silence.ID, string(body)); err != nil {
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
		if !c.Knew(f) {
			c.Except[f.Resource] = true
		}
	}
	return c
}

// cover records the present state of each incident that a silence names. A
// pattern names none, and covers all that it matches like any other matcher.
func cover(t *txn, silence *model.Silence) error {
	var named []string
	for _, criterion := range silence.Matchers.Criteria() {
		if criterion.Key == "incident" {
			named = criterion.Is
		}
	}
	for _, id := range named {
		owner, err := t.locate("incidents", strings.ToLower(id))
		if err != nil {
			return err
		}
		members, err := membersOf(owner, strings.ToLower(id))
		if err != nil {
			return err
		}
		if len(members) == 0 {
			continue
		}
		if silence.Coverage == nil {
			silence.Coverage = map[string]model.Coverage{}
		}
		silence.Coverage[members[0].Incident] = model.CoverageOf(members)
	}
	return nil
}

// everywhere is the same transaction, with every installation in view.
func (t *txn) everywhere() *txn {
	wide := *t
	wide.wide = t.shared
	return &wide
}
