package store

import (
	"context"
	"errors"
	"time"
)

// watchdog cancels a transaction that has stopped getting answers. A deadline
// would not do: a large batch on a slow link would miss it at every attempt.
// A nil watchdog does nothing.
type watchdog struct {
	ctx    context.Context
	cancel context.CancelCauseFunc
	timer  *time.Timer
}

func newWatchdog(ctx context.Context) (context.Context, *watchdog) {
	ctx, cancel := context.WithCancelCause(ctx)
	return ctx, &watchdog{ctx: ctx, cancel: cancel, timer: time.AfterFunc(answerTimeout, func() { cancel(errNoAnswer) })}
}

// allow gives the next statement its time.
func (w *watchdog) allow(wait time.Duration) {
	if w != nil {
		w.timer.Reset(wait)
	}
}

// explain replaces the error if the watchdog caused it, so that the caller does not think that its own context ended.
func (w *watchdog) explain(err error) error {
	if w != nil && err != nil && errors.Is(context.Cause(w.ctx), errNoAnswer) {
		return errNoAnswer
	}
	return err
}

func (w *watchdog) stop() {
	w.timer.Stop()
	w.cancel(nil)
}
