package daemon

import (
	"context"
	"strings"
	"sync"
	"time"

	"github.com/watcherd/watcherd/internal/engine"
	"github.com/watcherd/watcherd/model"
)

const (
	logReaders = 4
	// mostWaitingLogs bounds the queue. The engine asks again later for what did not fit.
	mostWaitingLogs = 256
	logsTimeout     = 5 * time.Second
)

// logFetcher answers the engine's requests for logs, a few at a time. No alert waits for it.
type logFetcher struct {
	Options
	read     func(context.Context, model.LogRequest) ([]string, error)
	sink     model.Sink
	requests chan model.LogRequest
	// warned holds the scopes whose last read failed, and was logged.
	warned sync.Map
}

// ask never blocks.
func (f *logFetcher) ask(requests []model.LogRequest) {
	for _, request := range requests {
		select {
		case f.requests <- request:
		default:
			return
		}
	}
}

func (f *logFetcher) run(ctx context.Context) {
	var readers sync.WaitGroup
	for range logReaders {
		readers.Go(func() {
			for {
				select {
				case <-ctx.Done():
					return
				case request := <-f.requests:
					f.fetch(ctx, request)
				}
			}
		})
	}
	readers.Wait()
}

// fetch makes no blind spot of a failure: the fault is still seen and told.
func (f *logFetcher) fetch(ctx context.Context, request model.LogRequest) {
	reading, cancel := context.WithTimeout(ctx, logsTimeout)
	defer cancel()
	lines, err := f.read(reading, request)
	if err == nil {
		f.warned.Delete(request.Scope)
	} else if _, warned := f.warned.LoadOrStore(request.Scope, true); !warned && ctx.Err() == nil {
		f.Logger.Warn("cannot read a container's log; findings go without", "scope", request.Scope, "container", request.Container, "error", err)
	}
	if err != nil && len(lines) == 0 {
		return
	}
	logs := model.Logs{LogRequest: request, Lines: engine.CleanLogs(lines)}
	if f.Recorder != nil {
		f.Recorder.Record(model.Line{Source: "kubernetes", Scope: strings.TrimPrefix(request.Scope, "k8s://"), Logs: &logs})
	}
	_ = f.sink.Observe(ctx, model.Observation{Logs: []model.Logs{logs}}) // It fails only when the term ends.
}
