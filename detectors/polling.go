package detectors

import "time"

// Polling says how often a resource is read, and so how long before a read the
// write behind it may have ended. The zero value stands for the defaults.
type Polling struct {
	// Interval is the longest time between two reads of the resource.
	Interval time.Duration
	// Children is the same for what belongs to it and is fetched separately.
	Children time.Duration
}

const (
	// The default intervals are also the least that count, since a provider's reads lag its writes.
	defaultInterval         = time.Minute
	defaultChildrenInterval = 5 * time.Minute
	// readMargin allows for a read that is slow, or a little out of date.
	readMargin = time.Minute
	// breakDelay is how long a write may take to break something that it left running.
	breakDelay = 13 * time.Minute
)

// readLag is how long after a write its effect may first be read.
func (in Input) readLag() time.Duration {
	return max(in.Polling.Interval, defaultInterval) + readMargin
}

// childReadLag is the same for a write to one of the resource's children.
func (in Input) childReadLag() time.Duration {
	return max(in.Polling.Interval, in.Polling.Children, defaultChildrenInterval) + readMargin
}

// effectLag is the same for a write that breaks instances or machines only after it has settled.
func (in Input) effectLag() time.Duration { return breakDelay + in.readLag() }
