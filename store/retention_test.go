package store_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/store"
)

func TestRetentionBoundsEveryTable(t *testing.T) {
	const day, retention = 24 * 60, 3
	o, minute := options(t), 0
	o.Now = func() time.Time { return at(minute) }
	s, db := open(t, o), direct(t, o.Path)
	var level map[string]int
	for today := range 4 * retention {
		minute = today * day
		leader := lead(t, s, time.Hour)
		churn(t, leader, minute)
		must(t, leader.Prune(t.Context(), at(minute-retention*day)))
		counts := rowCounts(t, db)
		// The text index merges its pages when it likes.
		delete(counts, "findings_text_data")
		delete(counts, "findings_text_idx")
		if today == 2*retention {
			level = counts
		} else if level != nil {
			same(t, fmt.Sprint("rows on day ", today), counts, level)
		}
		must(t, leader.Resign(t.Context()))
	}
	for table, rows := range level {
		if rows == 0 {
			t.Errorf("churn does not write to %s, so nothing shows that it is bounded", table)
		}
	}
}

// churn is one day's work, in every table.
func churn(t *testing.T, s *store.Store, minute int) {
	ctx, id := t.Context(), fmt.Sprint(minute)
	deliverAll(t, s, bus())
	deliverAll(t, s, chat())
	reports, err := s.Reports(ctx, 0)
	must(t, err)
	for _, r := range reports {
		must(t, s.ForgetReport(ctx, r.ID))
	}
	_, err = s.AdvanceSilences(ctx)
	must(t, err)

	f := finding(id, minute)
	b := batch(f)
	b.Changes, b.Rejects = []model.Change{{CorrelationID: id, Time: at(minute)}}, []model.Reject{{Where: id}}
	b.Memories = []model.Memory{{Key: "always", Value: []byte(id)}, {Key: id, Value: []byte("1")}}
	b.Rollouts = []model.RolloutRecord{rollout(id, "shop", "", model.OutcomeWorked, minute)}
	must(t, s.Commit(ctx, b))
	_, err = s.Ask(ctx, store.Question{Text: id})
	must(t, err)
	must(t, s.SaveReceipt(ctx, "chat", f.Incident, []byte("{}")))
	for _, view := range []*store.Store{s, s.Everywhere()} {
		_, err = view.AddSilence(ctx, model.Silence{Matchers: model.Matcher{Incident: f.Incident}, Author: "on-call", Reason: "known", Expires: at(minute + 60)})
		must(t, err)
	}
	b = batch(resolve(f, minute+5))
	b.Memories = []model.Memory{{Key: id}}
	must(t, s.Commit(ctx, b))
	must(t, s.SaveStorm(ctx, "chat", model.Storm{ID: id, Began: at(minute), Ended: at(minute + 5)}))
	must(t, s.SaveCheckpoint(ctx, model.Checkpoint{Source: "hub", Partition: "0", Sequence: int64(minute)}))
	must(t, s.SaveStatus(ctx, []byte(id)))
	must(t, s.PostReport(ctx, []byte(id)))
	must(t, s.SaveRun(ctx, "digest", at(minute)))
}
