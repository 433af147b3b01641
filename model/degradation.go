package model

import "time"

// Degradation is the facet of a workload with instances that fail. It counts only once the
// resource's [Rollout], if it has one, has finished: until then they are the rollout's fault.
type Degradation struct {
	// Serving counts the instances that are ready, and Desired those that are wanted.
	Serving, Desired int
	// Pooled is set if a pool in front of it has a finding of its own when none serves.
	Pooled bool
	// Problem says why an instance is not ready. It is nil if all are.
	Problem *Problem
	// Progress has that instance as its goal, so that each one is timed and not the shortfall.
	Progress Progress
	// StalledSince is when that instance last got further, if that is known.
	StalledSince time.Time
	// Crashes describes an instance that keeps failing, though it is ready in between.
	// It is definite until CrashesUntil, by when the instance has stayed up long enough.
	Crashes      *Problem
	CrashesUntil time.Time
	// Unsure is set if too few of those failures are known, as after a restart. They then only keep a fault open.
	Unsure bool
}
