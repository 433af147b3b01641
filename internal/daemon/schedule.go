package daemon

import (
	"context"
	"time"

	"github.com/robfig/cron/v3"
	"golang.org/x/sync/errgroup"
)

// runAll starts jobs that cannot fail, and that return when ctx ends.
func runAll(ctx context.Context, group *errgroup.Group, jobs ...func(context.Context)) {
	for _, job := range jobs {
		group.Go(func() error { job(ctx); return nil })
	}
}

// onSchedule makes a job run at each of its times, in UTC unless the schedule
// names a zone. A run that is still going skips the times that it covers.
func onSchedule(schedule cron.Schedule, now func() time.Time, job func()) func(context.Context) {
	return func(ctx context.Context) {
		for moment := now().UTC(); pause(ctx, schedule.Next(moment).Sub(moment)); moment = now().UTC() {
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
