package eventhub

import (
	"context"

	"github.com/Azure/azure-sdk-for-go/sdk/messaging/azeventhubs/v2"

	"github.com/watcherd/watcherd/model"
)

// processorStore is the Processor's view of the store. Only the leading daemon
// reads, so there are no leases to share out or to wait for after a crash.
type processorStore struct {
	session *session
	starts  map[string]model.Checkpoint
}

func (processorStore) ListOwnership(context.Context, string, string, string, *azeventhubs.ListOwnershipOptions) ([]azeventhubs.Ownership, error) {
	return nil, nil
}

func (processorStore) ClaimOwnership(_ context.Context, claims []azeventhubs.Ownership, _ *azeventhubs.ClaimOwnershipOptions) ([]azeventhubs.Ownership, error) {
	return claims, nil
}

// ListCheckpoints answers from memory and must never fail: after one error
// here, the Processor goes on running but never opens the partitions.
func (p processorStore) ListCheckpoints(context.Context, string, string, string, *azeventhubs.ListCheckpointsOptions) ([]azeventhubs.Checkpoint, error) {
	var checkpoints []azeventhubs.Checkpoint
	for partition, start := range p.starts {
		checkpoints = append(checkpoints, azeventhubs.Checkpoint{PartitionID: partition, Offset: &start.Offset, SequenceNumber: &start.Sequence})
	}
	return checkpoints, nil
}

func (p processorStore) SetCheckpoint(ctx context.Context, c azeventhubs.Checkpoint, _ *azeventhubs.SetCheckpointOptions) error {
	return p.session.save(ctx, p.session.checkpoint(c.PartitionID, *c.Offset, *c.SequenceNumber))
}
