package api

import "sync"

// Broadcast wakes every goroutine that waits on it. Its zero value is ready for use.
type Broadcast struct {
	mu      sync.Mutex
	waiting chan struct{}
}

// Notify never blocks.
func (b *Broadcast) Notify() {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.waiting != nil {
		close(b.waiting)
		b.waiting = nil
	}
}

// next returns a channel that the next Notify closes.
func (b *Broadcast) next() <-chan struct{} {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.waiting == nil {
		b.waiting = make(chan struct{})
	}
	return b.waiting
}
