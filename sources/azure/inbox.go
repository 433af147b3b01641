package azure

import (
	"sync"

	"github.com/watcherd/watcherd/sources/azure/translate"
)

// maxHints bounds the inbox. What a dropped hint named is found by the next
// sweep or the next routine read.
const maxHints = 10_000

// hint is a reason to read a resource soon.
type hint struct {
	id translate.ID
	// written says that it should exist, and deleted that it should not.
	written, deleted bool
	// named says that a deployment or a finding is about it, and listed that a listing decides when to read it.
	named, listed bool
}

// inbox carries requests to a subscription's watcher without ever blocking.
// Requests for the same thing become one.
type inbox struct {
	wake chan struct{}

	mu    sync.Mutex
	sweep bool
	hints map[string]hint
	// sampled holds the keys of the sampled resources that the watcher follows.
	sampled map[string]bool
}

func newInbox() *inbox {
	return &inbox{wake: make(chan struct{}, 1), hints: map[string]hint{}, sampled: map[string]bool{}}
}

func (in *inbox) setFollowed(key string, followed bool) {
	in.mu.Lock()
	defer in.mu.Unlock()
	if delete(in.sampled, key); followed {
		in.sampled[key] = true
	}
}

func (in *inbox) follows(key string) bool {
	in.mu.Lock()
	defer in.mu.Unlock()
	return in.sampled[key]
}

func (in *inbox) askForSweep() {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.sweep = true
	in.signal()
}

func (in *inbox) add(h hint) {
	in.mu.Lock()
	defer in.mu.Unlock()
	key := h.id.Key()
	earlier, known := in.hints[key]
	if !known && len(in.hints) >= maxHints {
		return
	}
	if !h.written && !h.deleted {
		h.written, h.deleted = earlier.written, earlier.deleted
	}
	h.named = h.named || earlier.named
	in.hints[key] = h
	in.signal()
}

func (in *inbox) signal() {
	select {
	case in.wake <- struct{}{}:
	default:
	}
}

func (in *inbox) take() (sweep bool, hints map[string]hint) {
	in.mu.Lock()
	defer in.mu.Unlock()
	sweep, hints = in.sweep, in.hints
	in.sweep, in.hints = false, map[string]hint{}
	return sweep, hints
}
