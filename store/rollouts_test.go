package store_test

import (
	"testing"
	"time"

	"github.com/watcherd/watcherd/model"
)

func rollout(id, namespace, actor string, outcome model.Outcome, minute int) model.RolloutRecord {
	r := model.RolloutRecord{
		ID: id, Resource: "k8s://prod/" + namespace + "/deployment/" + id, To: "2", Outcome: outcome,
		StartedAt: at(minute), Change: &model.Attribution{Actor: actor}, Installation: "default",
	}
	if outcome != model.OutcomeInProgress {
		r.FinishedAt = at(minute + 1)
	}
	return r
}

func TestRolloutsAreFilteredPagedAndPruned(t *testing.T) {
	s := open(t, options(t))
	all := []model.RolloutRecord{
		rollout("d", "shop", "Bob", model.OutcomeFailed, 30), rollout("c", "bank", "ann", model.OutcomeWorked, 20),
		rollout("b", "shop", "ann", model.OutcomeWorked, 10), rollout("a", "shop", "ann", model.OutcomeInProgress, 1),
	}
	must(t, s.Commit(t.Context(), model.Batch{Rollouts: []model.RolloutRecord{rollout("d", "shop", "", model.OutcomeInProgress, 30)}}))
	must(t, s.Commit(t.Context(), model.Batch{Rollouts: all}))
	find := func(q model.RolloutQuery) (ids string) {
		for q.Limit = 1; ; {
			page, err := s.Rollouts(t.Context(), q)
			must(t, err)
			for _, r := range page.Items {
				ids += r.ID
			}
			if q.Cursor = page.NextCursor; q.Cursor == "" {
				return ids
			}
		}
	}
	for want, q := range map[string]model.RolloutQuery{
		"dcba": {}, "dba": {Resource: "k8s://prod/SHOP/"}, "d": {Actor: "bob"}, "cb": {Outcome: model.OutcomeWorked},
		"dc": {Since: at(20)}, "b": {Resource: "k8s://prod/shop/", Outcome: model.OutcomeWorked},
	} {
		same(t, "rollouts", find(q), want)
	}
	page, err := s.Rollouts(t.Context(), model.RolloutQuery{})
	must(t, err)
	same(t, "records", page.Items, all)

	must(t, s.Prune(t.Context(), at(25)))
	same(t, "after pruning", find(model.RolloutQuery{}), "da")
}

func TestRolloutStats(t *testing.T) {
	s := open(t, options(t))
	restored, release := rollout("restored", "shop", "", model.OutcomeFailed, 10), rollout("release", "shop", "", model.OutcomeFailed, 10)
	restored.Incident, release.Release = "i-restored", true
	b := batch(resolve(finding("restored", 11), 22))
	b.Rollouts = []model.RolloutRecord{
		restored, release, rollout("undone", "shop", "", model.OutcomeRolledBack, 10), rollout("early", "shop", "", model.OutcomeWorked, 1),
		rollout("good", "shop", "", model.OutcomeWorked, 10), rollout("open", "shop", "", model.OutcomeInProgress, 10),
	}
	must(t, s.Commit(t.Context(), b))
	stats, err := s.RolloutStats(t.Context(), at(5))
	must(t, err)
	same(t, "stats", stats, model.RolloutStats{Worked: 1, Failed: 2, Restored: 1, TimeToRestore: 12 * time.Minute})
}
