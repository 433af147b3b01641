package model

import "time"

// Checkpoint is how far one partition of a stream has been read and stored.
type Checkpoint struct {
	Source    string
	Partition string
	// Offset is the stream's own opaque position.
	Offset   string
	Sequence int64
	// Epoch is when the hub was created. A position means nothing in a hub of another epoch.
	Epoch time.Time
}
