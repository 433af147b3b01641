package nats

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/watcherd/watcherd/model"
)

// streamAge bounds a stream that watcherd creates.
const streamAge = 30 * 24 * time.Hour

func (s *Sender) createStream(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	name := cmp.Or(s.options.Stream, "WATCHERD")
	_, err := s.js.CreateStream(ctx, jetstream.StreamConfig{
		Name:        name,
		Description: "Findings of watcherd",
		Subjects:    []string{s.options.SubjectPrefix + ".>"},
		Storage:     jetstream.FileStorage,
		MaxAge:      max(streamAge, s.options.DuplicateWindow),
		Duplicates:  s.options.DuplicateWindow,
	})
	if err != nil && !errors.Is(err, jetstream.ErrStreamNameAlreadyInUse) {
		return fmt.Errorf("create stream %s: %w", name, err)
	}
	return nil
}

// streamIsMissing explains a failed publish. A plain subscriber on the subject
// makes a missing stream look like a slow one, so a timeout is looked into.
func (s *Sender) streamIsMissing(ctx context.Context, t model.Transition, err error) bool {
	if !errors.Is(err, context.DeadlineExceeded) || s.denied.Load() != nil {
		return errors.Is(err, jetstream.ErrNoStreamResponse)
	}
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	_, err = s.js.StreamNameBySubject(ctx, s.subject(t))
	// An account that may publish need not be allowed to ask.
	s.denied.Store(nil)
	return errors.Is(err, jetstream.ErrStreamNotFound)
}
