// Package polltest runs a polled source for a test.
package polltest

import (
	"context"
	"testing"
	"time"

	"github.com/watcherd/watcherd/model"
)

// Sink holds a source still from each observation until the test asks for the
// next, so that the test can change the provider between rounds.
type Sink struct {
	t            testing.TB
	observations chan model.Observation
	proceed      chan struct{}
}

// Start calls a source's Run, which makes its first round at the first [Sink.Next].
func Start(t testing.TB, run func(context.Context, model.Sink) error) *Sink {
	s := &Sink{t: t, observations: make(chan model.Observation, 1), proceed: make(chan struct{}, 1)}
	done := make(chan error)
	go func() {
		s.hold(t.Context())
		done <- run(t.Context(), s)
	}()
	t.Cleanup(func() {
		if err := <-done; err != nil {
			t.Errorf("Run: %v", err)
		}
	})
	return s
}

// Observe implements [model.Sink].
func (s *Sink) Observe(ctx context.Context, o model.Observation) error {
	s.observations <- o
	s.hold(ctx)
	return ctx.Err()
}

func (s *Sink) hold(ctx context.Context) {
	select {
	case <-s.proceed:
	case <-ctx.Done():
	}
}

// Next lets the source go on until it has something to say.
func (s *Sink) Next() model.Observation {
	s.t.Helper()
	s.proceed <- struct{}{}
	select {
	case o := <-s.observations:
		return o
	case <-time.After(time.Minute):
		s.t.Fatal("the source said nothing for a minute")
		return model.Observation{}
	}
}
