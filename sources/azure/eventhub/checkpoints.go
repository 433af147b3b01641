package eventhub

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/messaging/azeventhubs/v2"

	"github.com/watcherd/watcherd/model"
)

// beforeOldest is the offset that reads a partition from its oldest event.
const beforeOldest = "-1"

// loadCheckpoints reads the stored checkpoints and mends those that the hub
// cannot continue from. The Processor would retry such a one for ever, in silence.
func (s *session) loadCheckpoints(ctx context.Context) error {
	stored, err := s.options.Checkpoints.Checkpoints(ctx, s.source)
	if err != nil {
		return fmt.Errorf("loading checkpoints: %w", err)
	}
	s.starts = map[string]model.Checkpoint{}
	for _, checkpoint := range stored {
		s.starts[checkpoint.Partition] = checkpoint
	}
	positions := map[string]*position{}
	for _, p := range s.hub.partitions {
		if err := s.mend(ctx, p); err != nil {
			return err
		}
		at := &position{handled: oldest(p) - 1, last: p.LastEnqueuedSequenceNumber}
		if start, ok := s.starts[p.PartitionID]; ok {
			at.handled = start.Sequence
		}
		positions[p.PartitionID] = at
	}
	s.progress.reset(positions)
	return nil
}

func (s *session) mend(ctx context.Context, p azeventhubs.PartitionProperties) error {
	checkpoint, known := s.starts[p.PartitionID]
	switch {
	case !known && p.IsEmpty:
		// A quiet partition gets a checkpoint too, or a long stop would skip its first events.
		return s.startAt(ctx, p.PartitionID, beforeOldest, p.LastEnqueuedSequenceNumber)
	case !known && p.LastEnqueuedOn.Before(s.from):
		return s.startAt(ctx, p.PartitionID, p.LastEnqueuedOffset, p.LastEnqueuedSequenceNumber)
	case !known:
		return nil
	case !sameEpoch(checkpoint.Epoch, s.hub.created):
		return s.startOver(ctx, p, "the hub was created anew")
	case checkpoint.Sequence > p.LastEnqueuedSequenceNumber:
		return s.startOver(ctx, p, "the checkpoint is beyond the partition's end")
	case checkpoint.Sequence+1 < oldest(p):
		if err := s.deliver(ctx, nil, []model.Reject{s.lost(p.PartitionID, checkpoint.Sequence+1, oldest(p)-1)}); err != nil {
			return err
		}
		return s.startAt(ctx, p.PartitionID, beforeOldest, oldest(p)-1)
	case checkpoint.Sequence < oldest(p):
		// Nothing is lost, but the hub may refuse the offset of an expired event.
		checkpoint.Offset = beforeOldest
		s.starts[p.PartitionID] = checkpoint
	}
	return nil
}

// oldest is the sequence number of the first event that can still be read.
func oldest(p azeventhubs.PartitionProperties) int64 {
	if p.IsEmpty {
		return p.LastEnqueuedSequenceNumber + 1
	}
	return max(p.BeginningSequenceNumber, 0)
}

// sameEpoch compares whole seconds, which every store keeps.
func sameEpoch(a, b time.Time) bool { return a.Unix() == b.Unix() }

// startOver drops a partition's checkpoint, to read it from its oldest event.
func (s *session) startOver(ctx context.Context, p azeventhubs.PartitionProperties, why string) error {
	old := s.starts[p.PartitionID]
	s.options.Logger.Warn("events may be lost; reading from the oldest", "partition", p.PartitionID, "reason", why)
	reject := model.Reject{
		Where:  s.where(p.PartitionID, old.Epoch, fmt.Sprintf("%d-", old.Sequence+1)),
		Reason: why + ", so any events after the checkpoint are lost",
	}
	if err := s.deliver(ctx, nil, []model.Reject{reject}); err != nil {
		return err
	}
	if err := s.options.Checkpoints.ResetCheckpoint(ctx, s.source, p.PartitionID); err != nil {
		return fmt.Errorf("resetting the checkpoint of partition %s: %w", p.PartitionID, err)
	}
	return s.startAt(ctx, p.PartitionID, beforeOldest, oldest(p)-1)
}

func (s *session) startAt(ctx context.Context, partition, offset string, sequence int64) error {
	s.starts[partition] = s.checkpoint(partition, offset, sequence)
	return s.save(ctx, s.starts[partition])
}

func (s *session) checkpoint(partition, offset string, sequence int64) model.Checkpoint {
	return model.Checkpoint{Source: s.source, Partition: partition, Offset: offset, Sequence: sequence, Epoch: s.hub.created}
}

// save outlasts the session, so that a clean stop repeats nothing that was handled.
func (s *session) save(ctx context.Context, checkpoint model.Checkpoint) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), s.options.Timeout)
	defer cancel()
	if err := s.options.Checkpoints.SaveCheckpoint(ctx, checkpoint); err != nil {
		return fmt.Errorf("saving the checkpoint of partition %s: %w", checkpoint.Partition, err)
	}
	return nil
}

var invalidOffset = regexp.MustCompile(`(?i)supplied offset .* is invalid`)

// explainUnopened opens partitions by hand to learn why the Processor could
// not, which it does not tell, and drops each checkpoint that the hub refuses.
func (s *session) explainUnopened(ctx context.Context, waiting []string) error {
	reason := fmt.Errorf("partition %s did not open within %s", waiting[0], s.options.Timeout)
	for _, p := range s.hub.partitions {
		if !slices.Contains(waiting, p.PartitionID) || ctx.Err() != nil {
			continue
		}
		start := s.firstStart()
		if checkpoint, ok := s.starts[p.PartitionID]; ok {
			start = azeventhubs.StartPosition{Offset: &checkpoint.Offset}
		}
		_, err := within(ctx, s, func(ctx context.Context) (struct{}, error) {
			return struct{}{}, s.tryOpen(ctx, p.PartitionID, start)
		})
		if err == nil {
			continue
		}
		reason = fmt.Errorf("opening partition %s: %w", p.PartitionID, err)
		if !invalidOffset.MatchString(err.Error()) {
			break
		}
		if err := s.startOver(ctx, p, "the hub refuses the checkpoint's offset"); err != nil {
			return err
		}
	}
	return reason
}

func (s *session) tryOpen(ctx context.Context, partition string, start azeventhubs.StartPosition) error {
	client, err := s.client.NewPartitionClient(partition, &azeventhubs.PartitionClientOptions{
		StartPosition: start, OwnerLevel: new(int64), Prefetch: 1,
	})
	if err != nil {
		return err
	}
	defer client.Close(ctx)
	receiving, cancel := context.WithTimeout(ctx, s.options.Timeout/2)
	defer cancel()
	if _, err := client.ReceiveEvents(receiving, 1, nil); !errors.Is(err, context.DeadlineExceeded) {
		return err
	}
	return nil
}
