package eventhub

import (
	"fmt"
	"sync"
	"time"
)

// progress compares what the readers have handled with what the hub holds.
type progress struct {
	mu         sync.Mutex
	partitions map[string]*position
}

type position struct {
	// handled and last are sequence numbers: the reader's and the hub's.
	handled, last int64
	// busy is set while a batch is being handled. A slow handler is no fault of the hub.
	busy bool
	// starvedSince is when a probe found the reader waiting though the hub had
	// events for it. It is zero if anything has arrived since.
	starvedSince time.Time
	// surveyed is what had been handled at the probe before.
	surveyed int64
}

func (p *progress) reset(partitions map[string]*position) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, at := range partitions {
		at.surveyed = at.handled
	}
	p.partitions = partitions
}

func (p *progress) received(partition string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if at := p.partitions[partition]; at != nil {
		at.busy, at.starvedSince = true, time.Time{}
	}
}

func (p *progress) handled(partition string, sequence int64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if at := p.partitions[partition]; at != nil {
		at.busy, at.handled = false, sequence
	}
}

// check takes in a survey. It reports whether every reader has what there is
// or is getting it, and fails once one has got nothing for longer than timeout.
func (p *progress) check(hub survey, now time.Time, timeout time.Duration) (keepingUp bool, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	keepingUp = true
	for _, partition := range hub.partitions {
		at := p.partitions[partition.PartitionID]
		// A reader may have passed this survey's end by now, but not before it began.
		if partition.LastEnqueuedSequenceNumber < at.surveyed {
			return false, fmt.Errorf("partition %s now ends before its checkpoint", partition.PartitionID)
		}
		moved := at.handled != at.surveyed
		at.last, at.surveyed = partition.LastEnqueuedSequenceNumber, at.handled
		switch {
		case at.busy || moved || at.handled >= at.last:
			at.starvedSince = time.Time{}
			continue
		case at.starvedSince.IsZero():
			at.starvedSince = now
		case now.Sub(at.starvedSince) >= timeout:
			return false, fmt.Errorf("partition %s has unread events but sent none for %s", partition.PartitionID, timeout)
		}
		keepingUp = false
	}
	return keepingUp, nil
}

func (p *progress) lag() map[string]int64 {
	p.mu.Lock()
	defer p.mu.Unlock()
	lag := make(map[string]int64, len(p.partitions))
	for partition, at := range p.partitions {
		lag[partition] = max(at.last-at.handled, 0)
	}
	return lag
}
