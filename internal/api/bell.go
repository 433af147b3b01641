package api

import "sync"

// Bell wakes everyone who waits on it. Its zero value is ready for use.
type Bell struct {
	mu   sync.Mutex
	rung chan struct{}
}

// Ring never blocks.
func (b *Bell) Ring() {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.rung != nil {
		close(b.rung)
		b.rung = nil
	}
}

// next returns a channel that the next ring closes.
func (b *Bell) next() <-chan struct{} {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.rung == nil {
		b.rung = make(chan struct{})
	}
	return b.rung
}
