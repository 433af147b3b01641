package azure_test

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/sources/azure"
	"github.com/watcherd/watcherd/test/armstub"
)

type lastPoll struct{ atomic.Int64 }

func (p *lastPoll) Checkpoints(_ context.Context, source string) ([]model.Checkpoint, error) {
	return []model.Checkpoint{{Source: source, Sequence: p.Load()}}, nil
}

func (p *lastPoll) SaveCheckpoint(_ context.Context, checkpoint model.Checkpoint) error {
	p.Store(checkpoint.Sequence)
	return nil
}

func TestPollingCoversADowntimeOfUpToADay(t *testing.T) {
	for downtime, want := range map[time.Duration][]string{
		5 * time.Hour:  {"3h0m0s", "5h20m0s"},
		90 * time.Hour: {"3h0m0s", "5h20m0s", "6h0m0s"},
	} {
		t.Run(downtime.String(), func(t *testing.T) {
			h, began, polled := newHarness(t), time.Now(), &lastPoll{}
			polled.Store(began.Add(-downtime).Unix())
			for _, age := range []time.Duration{3 * time.Hour, 320 * time.Minute, 6 * time.Hour, 25 * time.Hour} {
				h.stub.AddActivity(armstub.Activity{Time: began.Add(-age), Resource: balancer("lb").ID(), CorrelationID: age.String()})
			}
			options := h.options()
			options.PollActivity = true
			source, err := azure.New(options)
			if err != nil {
				t.Fatal(err)
			}
			source.ResumeFrom(polled)
			var running sync.WaitGroup
			running.Go(func() { _ = source.Run(t.Context(), h) })
			t.Cleanup(running.Wait)

			h.await("the checkpoint to move", func(*world) bool { return polled.Load() >= began.Unix() })
			h.see(func(w *world) {
				var got []string
				for _, change := range w.changes {
					got = append(got, change.CorrelationID)
				}
				if slices.Sort(got); !slices.Equal(got, want) {
					t.Errorf("got the records of %v ago, want %v", got, want)
				}
			})
		})
	}
}
