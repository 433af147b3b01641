package notify_test

import (
	"context"
	"errors"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/notify"
	"github.com/watcherd/watcherd/store"
)

// rolloutLog fails its first attempt.
type rolloutLog struct {
	failed  bool
	batches []string
}

func (l *rolloutLog) SendRollouts(_ context.Context, rollouts []model.RolloutRecord) error {
	if !l.failed {
		l.failed = true
		return errors.New("down")
	}
	ids := ""
	for _, r := range rollouts {
		ids += r.ID
	}
	l.batches = append(l.batches, ids)
	return nil
}

func TestPeopleHearOnlyOfMatchingRolloutsThatWorked(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		log := &rolloutLog{}
		to := []notify.Destination{{Name: "chat", Rollouts: &notify.Rollouts{Sender: log, WorkedAndMatching: []model.Matcher{{Namespace: "shop"}}, Batch: 2, Pace: time.Second}}}
		db, err := store.Open(t.Context(), store.Options{Path: ":memory:", Destinations: notify.Outboxes(to)})
		if err != nil {
			t.Fatal(err)
		}
		defer db.Close()
		record := func(id, namespace string, outcome model.Outcome) model.RolloutRecord {
			return model.RolloutRecord{ID: id, Outcome: outcome, Release: id == "r", Labels: map[string]string{model.LabelNamespace: namespace}}
		}
		outcomes := []model.RolloutRecord{
			record("a", "shop", model.OutcomeInProgress), record("a", "shop", model.OutcomeWorked), record("x", "bank", model.OutcomeWorked),
			record("r", "shop", model.OutcomeWorked), record("y", "shop", model.OutcomeFailed), record("b", "shop", model.OutcomeWorked), record("c", "shop", model.OutcomeWorked),
		}
		d, err := notify.New(notify.Options{Store: db, Destinations: to})
		if err = errors.Join(err, db.Commit(t.Context(), model.Batch{Rollouts: outcomes, Outcomes: outcomes})); err != nil {
			t.Fatal(err)
		}
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		d.Run(ctx)
		if !slices.Equal(log.batches, []string{"ab", "c"}) {
			t.Errorf("batches %q", log.batches)
		}
	})
}
