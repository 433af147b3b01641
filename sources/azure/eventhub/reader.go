package eventhub

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/messaging/azeventhubs/v2"

	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/sources/azure/activitylog"
)

const (
	// batchSize is also the prefetch, which counts events of up to 1 MB and not bytes.
	batchSize = 32
	// batchWait is how long a first event waits for others.
	batchWait = 10 * time.Millisecond
)

// reader reads one partition.
type reader struct {
	*session
	partition *azeventhubs.ProcessorPartitionClient
	// previous is the last sequence number read. It is known only if resumed is set.
	previous int64
	resumed  bool
}

func (r *reader) readAll(ctx context.Context) error {
	for {
		// The SDK waits until it has as many events as were asked for.
		events, err := r.partition.ReceiveEvents(ctx, 1, nil)
		if err != nil {
			return r.receiveError(err)
		}
		soon, cancel := context.WithTimeout(ctx, batchWait)
		more, receiveErr := r.partition.ReceiveEvents(soon, batchSize-1, nil)
		cancel()
		if receiveErr != nil && !errors.Is(receiveErr, context.DeadlineExceeded) {
			return r.receiveError(receiveErr)
		}
		if err := r.process(ctx, append(events, more...)); err != nil {
			return err
		}
	}
}

func (r *reader) receiveError(err error) error {
	if failure, ok := errors.AsType[*azeventhubs.Error](err); ok && failure.Code == azeventhubs.ErrorCodeOwnershipLost {
		return fmt.Errorf("another reader took partition %s: watcherd needs consumer group %s to itself", r.partition.PartitionID(), r.options.ConsumerGroup)
	}
	return fmt.Errorf("reading partition %s: %w", r.partition.PartitionID(), err)
}

func (r *reader) process(ctx context.Context, events []*azeventhubs.ReceivedEventData) error {
	id := r.partition.PartitionID()
	r.progress.received(id)
	var records []activitylog.Record
	var rejects []model.Reject
	for _, event := range events {
		if r.resumed && event.SequenceNumber > r.previous+1 {
			rejects = append(rejects, r.lost(id, r.previous+1, event.SequenceNumber-1))
		}
		r.previous, r.resumed = event.SequenceNumber, true
		good, reason := decode(event)
		records = append(records, good...)
		if reason != "" {
			rejects = append(rejects, model.Reject{Where: r.where(id, r.hub.created, strconv.FormatInt(event.SequenceNumber, 10)), Reason: reason})
		}
	}
	if err := r.deliver(ctx, records, rejects); err != nil {
		return err
	}
	if err := r.partition.UpdateCheckpoint(ctx, events[len(events)-1], nil); err != nil {
		return err
	}
	r.progress.handled(id, r.previous)
	return nil
}

// decode returns a message's changes, and what is wrong with the rest of it, if anything.
func decode(event *azeventhubs.ReceivedEventData) (records []activitylog.Record, reason string) {
	body := event.Body
	if body == nil && event.RawAMQPMessage != nil {
		// The SDK fills in Body only for a message of exactly one data section.
		body = bytes.Join(event.RawAMQPMessage.Body.Data, nil)
	}
	if len(body) == 0 {
		return nil, "the message has no data"
	}
	records, bad := activitylog.Decode(body)
	switch len(bad) {
	case 0:
		return records, ""
	case 1:
		return records, bad[0].Error()
	}
	return records, fmt.Sprintf("%v, and %d more", bad[0], len(bad)-1)
}

// where names events. Sequence numbers begin again in a hub made anew, hence the epoch.
func (s *session) where(partition string, epoch time.Time, sequence string) string {
	return fmt.Sprintf("%s partition %s sequence %s (hub created %s)", s.Scope(), partition, sequence, epoch.UTC().Format(time.RFC3339))
}

// lost logs and describes events that the hub dropped before they were read.
func (s *session) lost(partition string, first, last int64) model.Reject {
	s.options.Logger.Warn("events expired before they were read", "partition", partition, "count", last-first+1)
	return model.Reject{
		Where:  s.where(partition, s.hub.created, fmt.Sprintf("%d-%d", first, last)),
		Reason: fmt.Sprintf("events lost: %d expired before they were read", last-first+1),
	}
}
