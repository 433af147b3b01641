package nats

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	natsgo "github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// streamAge bounds a stream that watcherd creates.
const streamAge = 30 * 24 * time.Hour

// recordOverhead is what a stream on disk adds to a message's size.
const recordOverhead = 34

func (s *Sender) streamName() string {
	if s.options.Rollouts {
		return cmp.Or(s.options.Stream, "WATCHERD_ROLLOUTS")
	}
	return cmp.Or(s.options.Stream, "WATCHERD")
}

// subjects is the filter for all that is published.
func (s *Sender) subjects() string { return s.options.SubjectPrefix + ".>" }

func (s *Sender) createStream(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	name := s.streamName()
	_, err := s.js().CreateStream(ctx, jetstream.StreamConfig{
		Name:        name,
		Description: "Events of watcherd",
		Subjects:    []string{s.subjects()},
		Storage:     jetstream.FileStorage,
		MaxAge:      max(streamAge, s.options.DuplicateWindow),
		MaxBytes:    s.options.MaxBytes,
		Duplicates:  s.options.DuplicateWindow,
	})
	switch {
	case err == nil, errors.Is(err, jetstream.ErrStreamNameAlreadyInUse):
		return nil
	case hasCode(err, maxBytesRequired, maxBytesExceeded, storageExceeded):
		return needsOperator(fmt.Errorf("create stream %s: %w; set max_bytes to a size that the account allows", name, err))
	}
	return fmt.Errorf("create stream %s: %w", name, err)
}

// exceedsStream reports whether a message is too large ever to fit. The server
// gives the same error for that as for a stream that is only full for now.
func (s *Sender) exceedsStream(ctx context.Context, message *natsgo.Msg) bool {
	name, err := s.js().StreamNameBySubject(ctx, message.Subject)
	if err != nil {
		return false
	}
	stream, err := s.js().Stream(ctx, name)
	if err != nil {
		return false
	}
	limit := stream.CachedInfo().Config.MaxBytes
	return limit > 0 && int64(message.Size()+recordOverhead) > limit
}

// streamIsMissing reports whether a publish failed for lack of a stream. If the subject
// has a plain subscriber, that shows only as a timeout, so after one it asks the server.
func (s *Sender) streamIsMissing(ctx context.Context, subject string, err error) bool {
	if !errors.Is(err, context.DeadlineExceeded) || s.denied.Load() != nil {
		return errors.Is(err, jetstream.ErrNoStreamResponse)
	}
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	_, err = s.js().StreamNameBySubject(ctx, subject)
	// An account that may publish need not be allowed to ask.
	s.denied.Store(nil)
	return errors.Is(err, jetstream.ErrStreamNotFound)
}
