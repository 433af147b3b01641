package engine

import "github.com/watcherd/watcherd/model"

// Policy is what the owner of some resources wants done about their faults.
type Policy struct {
	// Match sees a finding with the severity that its detector gave it.
	Match model.Matcher
	// Ignore takes a matching fault for no fault.
	Ignore bool
	// MaxSeverity caps the severity, unless it is empty.
	MaxSeverity model.Severity
	// Graces replace the engine's, where they are not zero. Together and Event are the engine's alone.
	Graces Graces
}
