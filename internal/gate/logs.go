package gate

import (
	"context"
	"sync"
	"time"

	"github.com/watcherd/watcherd/internal/engine"
	"github.com/watcherd/watcherd/model"
)

const (
	maxWithLogs = 10
	logsTimeout = 3 * time.Second
)

// withLogs adds the failing containers' last lines to the first findings. It never changes the outcome.
func (v *verifier) withLogs(ctx context.Context, result Result) Result {
	if v.Logs == nil || result.Outcome == Passed {
		return result
	}
	ctx, cancel := context.WithTimeout(ctx, logsTimeout)
	defer cancel()
	var reading sync.WaitGroup
	var note sync.Once
	asked := 0
	for i, f := range result.Findings {
		request, ok := v.engine.LogRequest(f)
		if !ok || asked == maxWithLogs {
			continue
		}
		asked++
		reading.Go(func() {
			lines, err := v.Logs(ctx, request)
			if result.Findings[i].Logs = engine.CleanLogs(lines); err != nil {
				note.Do(func() {
					result.Notes = append(result.Notes, "a container's log could not be read: "+model.Printable(err.Error()))
				})
			}
		})
	}
	reading.Wait()
	return result
}
