package daemon

import (
	"context"
	"log/slog"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/watcherd/watcherd/model"
)

func TestAStormAsksForFewLogsAtOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var begun atomic.Int64
		f := &logFetcher{
			Options: Options{Logger: slog.New(slog.DiscardHandler)}, requests: make(chan model.LogRequest, mostWaitingLogs),
			read: func(ctx context.Context, _ model.LogRequest) ([]string, error) {
				begun.Add(1)
				<-ctx.Done()
				return nil, ctx.Err()
			},
		}
		f.ask(make([]model.LogRequest, 5000))
		ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
		defer cancel()
		go f.run(ctx)
		if synctest.Wait(); begun.Load() != logReaders {
			t.Errorf("%d requests are open at once", begun.Load())
		}
		if <-ctx.Done(); begun.Load() != mostWaitingLogs {
			t.Errorf("%d requests were made of kubelets that never answer", begun.Load())
		}
	})
}
