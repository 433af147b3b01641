package daemon

import (
	"context"
	"time"

	"github.com/robfig/cron/v3"
)

// runOnSchedule runs a job at each of its times, in UTC unless the schedule
// names a zone. A run that is still going skips the times that it covers.
func runOnSchedule(ctx context.Context, schedule cron.Schedule, now func() time.Time, job func()) {
	for {
		moment := now().UTC()
		select {
		case <-ctx.Done():
			return
		case <-time.After(schedule.Next(moment).Sub(moment)):
			job()
		}
	}
}

// every runs a job now and then after each pause, until ctx ends.
func every(ctx context.Context, interval time.Duration, job func()) {
	for job(); pause(ctx, interval); {
		job()
	}
}

// pause reports whether ctx outlasted the wait.
func pause(ctx context.Context, wait time.Duration) bool {
	select {
	case <-time.After(wait):
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}
