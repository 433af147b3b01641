package eventhub

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/messaging/azeventhubs/v2"

	"github.com/watcherd/watcherd/model"
)

// session is one connection and one Processor, neither of which outlives a failure.
type session struct {
	*run
	client *azeventhubs.ConsumerClient
	// hub is how the hub stood when the session began.
	hub survey
	// starts holds the checkpoints that the session began from, by partition.
	starts map[string]model.Checkpoint
	tasks  sync.WaitGroup
	// fail ends the session.
	fail context.CancelCauseFunc
}

// runSession reads until something fails, and returns what did.
func (r *run) runSession(ctx context.Context) error {
	client, err := r.options.connect()
	if err != nil {
		return err
	}
	ctx, fail := context.WithCancelCause(ctx)
	s := &session{run: r, client: client, fail: fail}
	fail(s.read(ctx))
	// Closing comes first: it is all that frees a call to a hub that has gone silent.
	_ = client.Close(context.WithoutCancel(ctx))
	s.tasks.Wait()
	return context.Cause(ctx)
}

func (s *session) read(ctx context.Context) (err error) {
	if s.hub, err = s.survey(ctx); err != nil {
		return err
	}
	if err := s.loadCheckpoints(ctx); err != nil {
		return err
	}
	processor, err := azeventhubs.NewProcessor(s.client, processorStore{s, maps.Clone(s.starts)}, &azeventhubs.ProcessorOptions{
		// The default strategy takes one partition every ten seconds.
		LoadBalancingStrategy: azeventhubs.ProcessorStrategyGreedy,
		UpdateInterval:        s.options.Timeout / 3,
		StartPositions:        azeventhubs.StartPositions{Default: s.firstStart()},
		Prefetch:              batchSize,
	})
	if err != nil {
		return err
	}
	// The Processor closes the partition clients when it stops.
	s.tasks.Go(func() {
		if err := processor.Run(ctx); err != nil {
			s.fail(fmt.Errorf("starting to read: %w", err))
		}
	})
	if err := s.startReaders(ctx, processor); err != nil {
		return err
	}
	// After a failure, only a probe counts as proof. A fault that strikes once
	// reading has begun would otherwise look like a string of short outages.
	if s.failures == 0 {
		if err := s.working(ctx); err != nil {
			return err
		}
	}
	return s.watch(ctx)
}

func (s *session) firstStart() azeventhubs.StartPosition {
	return azeventhubs.StartPosition{EnqueuedTime: &s.from, Inclusive: true}
}

// startReaders returns once every partition has a reader.
func (s *session) startReaders(ctx context.Context, processor *azeventhubs.Processor) error {
	opening, cancel := context.WithTimeout(ctx, s.options.Timeout)
	defer cancel()
	for waiting := s.hub.ids(); len(waiting) > 0; {
		partition := processor.NextPartitionClient(opening)
		if partition == nil {
			return s.explainUnopened(ctx, waiting)
		}
		waiting = slices.DeleteFunc(waiting, func(id string) bool { return id == partition.PartitionID() })
		start, resumed := s.starts[partition.PartitionID()]
		reader := reader{session: s, partition: partition, previous: start.Sequence, resumed: resumed}
		s.tasks.Go(func() { s.fail(reader.readAll(ctx)) })
	}
	return nil
}

// watch probes the hub, because to a reader an outage looks like a quiet day.
func (s *session) watch(ctx context.Context) error {
	ticker := time.NewTicker(s.options.ProbeInterval)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-ticker.C:
		}
		hub, err := s.survey(ctx)
		if err != nil {
			return err
		}
		if !sameEpoch(hub.created, s.hub.created) || !slices.Equal(hub.ids(), s.hub.ids()) {
			return errors.New("the hub was created anew or has new partitions")
		}
		keepingUp, err := s.progress.check(hub, s.options.Now(), s.options.Timeout)
		if err == nil && keepingUp {
			err = s.working(ctx)
		}
		if err != nil {
			return err
		}
	}
}

// survey is the hub's own account of itself.
type survey struct {
	created    time.Time
	partitions []azeventhubs.PartitionProperties
}

func (h survey) ids() []string {
	ids := make([]string, len(h.partitions))
	for i, p := range h.partitions {
		ids[i] = p.PartitionID
	}
	slices.Sort(ids)
	return ids
}

func (s *session) survey(ctx context.Context) (survey, error) {
	hub, err := within(ctx, s, func(ctx context.Context) (azeventhubs.EventHubProperties, error) {
		return s.client.GetEventHubProperties(ctx, nil)
	})
	if err != nil {
		return survey{}, fmt.Errorf("reading the hub's properties: %w", err)
	}
	found := survey{created: hub.CreatedOn}
	for _, id := range hub.PartitionIDs {
		partition, err := within(ctx, s, func(ctx context.Context) (azeventhubs.PartitionProperties, error) {
			return s.client.GetPartitionProperties(ctx, id, nil)
		})
		if err != nil {
			return survey{}, fmt.Errorf("reading the properties of partition %s: %w", id, err)
		}
		found.partitions = append(found.partitions, partition)
	}
	return found, nil
}

// within times a call from outside, since the SDK's management calls ignore their context.
func within[T any](ctx context.Context, s *session, call func(context.Context) (T, error)) (T, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, s.options.Timeout, fmt.Errorf("no answer within %s", s.options.Timeout))
	defer cancel()
	var result, none T
	done := make(chan error, 1)
	s.tasks.Go(func() {
		var err error
		result, err = call(ctx)
		done <- err
	})
	select {
	case err := <-done:
		if err == nil || ctx.Err() == nil {
			return result, err
		}
	case <-ctx.Done():
	}
	return none, context.Cause(ctx)
}
