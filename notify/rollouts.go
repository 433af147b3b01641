package notify

import (
	"context"
	"slices"
	"time"

	"github.com/watcherd/watcherd/model"
)

// RolloutSender tells of rollouts.
type RolloutSender interface {
	// SendRollouts makes one attempt. The records are in the order that they got their outcomes.
	SendRollouts(ctx context.Context, rollouts []model.RolloutRecord) error
}

// Rollouts says what a destination is told of rollouts.
type Rollouts struct {
	Sender RolloutSender
	// WorkedAndMatching, unless it is empty, keeps only the rollouts that worked and that one
	// of these matches. A tool's own record of a release is then left out, since its workloads have theirs.
	WorkedAndMatching []model.Matcher
	// Batch is the most in one attempt, and Pace the least time between two.
	Batch int
	Pace  time.Duration
}

func (r Rollouts) wants(record model.RolloutRecord) bool {
	asFinding := model.Finding{Resource: record.Resource, Labels: record.Labels, Tags: record.Tags, Installation: record.Installation}
	return len(r.WorkedAndMatching) == 0 || record.Outcome == model.OutcomeWorked && !record.Release &&
		slices.ContainsFunc(r.WorkedAndMatching, func(m model.Matcher) bool { return m.Matches(asFinding) })
}

// sendRollouts sends the next batch, and reports whether there may be more.
func (l *lane) sendRollouts(ctx context.Context, q *queue) bool {
	to := l.to.Rollouts
	var deliveries []model.Delivery
	var records []model.RolloutRecord
	for d := range q.all(ctx) {
		if !to.wants(d.Rollout) {
			q.finish(d)
		} else if deliveries, records = append(deliveries, d), append(records, d.Rollout); len(records) >= to.Batch {
			break
		}
	}
	if len(records) == 0 {
		return false
	}
	outcome := l.requests.do(ctx, deliveries[0].Subject, func(ctx context.Context) error { return to.Sender.SendRollouts(ctx, records) })
	if outcome == Retry {
		l.requests.pause(l.requests.outage.NextBackOff())
	} else if outcome.final() {
		l.requests.pause(to.Pace)
		for _, d := range deliveries {
			q.finish(d)
		}
	}
	return true
}
