// Package spool writes from a goroutine of its own, so that an output which
// nobody reads never blocks the caller.
package spool

import (
	"errors"
	"sync"
	"time"
)

// ErrUnread says that the output takes less than it is given.
var ErrUnread = errors.New("it is not being read, or too slowly")

// Options configure a [Spool]. The callbacks may add to any spool, this one too.
type Options[T any] struct {
	// Write may block for ever. An item that it fails on is skipped.
	Write func(T) error
	// Limit bounds the total Size of what waits. Past it items are skipped until
	// all that waits is written, so that the output has one gap and not many.
	Limit int
	Size  func(T) int
	// GapBegan is told why, at the first item that is skipped.
	GapBegan func(error)
	// GapEnded is told what was skipped, once the output works again or the spool is closed.
	GapEnded func(Gap[T])
}

// Gap is a run of items that were not written.
type Gap[T any] struct {
	Count       int
	First, Last T
}

// Spool is a bounded queue in front of an output. It is safe for concurrent use.
type Spool[T any] struct {
	options Options[T]
	// added and written are signalled for each item.
	added, written chan struct{}

	mu sync.Mutex
	// waiting begins with the item that is being written.
	waiting      []T
	size         int
	full, closed bool
	gap          Gap[T]
	skipped      int
}

// New starts a spool, which must be closed.
func New[T any](options Options[T]) *Spool[T] {
	s := &Spool[T]{options: options, added: make(chan struct{}, 1), written: make(chan struct{}, 1)}
	go func() {
		for range s.added {
			for item, ok := s.next(); ok; item, ok = s.next() {
				s.finish(item, options.Write(item))
			}
		}
	}()
	return s
}

// Add queues an item, or skips it. It never waits for the output.
func (s *Spool[T]) Add(item T) {
	s.mu.Lock()
	size := s.options.Size(item)
	s.full = s.full || len(s.waiting) > 0 && s.size+size > s.options.Limit
	began := false
	switch {
	case s.closed:
	case s.full:
		began = s.skip(item)
	default:
		s.waiting, s.size = append(s.waiting, item), s.size+size
		signal(s.added)
	}
	s.mu.Unlock()
	if began {
		s.options.GapBegan(ErrUnread)
	}
}

// Skipped counts the items that were never written.
func (s *Spool[T]) Skipped() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.skipped
}

// Close waits until nothing is left to write, and reports whether all was
// written. It gives up once the output has taken nothing for the timeout.
func (s *Spool[T]) Close(timeout time.Duration) bool {
	drained := s.drain(timeout)
	s.mu.Lock()
	gap := s.gap
	if left := len(s.waiting); left > 0 {
		// What waits is older than what a full spool has skipped.
		if gap.Count == 0 {
			gap.Last = s.waiting[left-1]
		}
		gap.First, gap.Count = s.waiting[0], gap.Count+left
	}
	s.waiting, s.closed = nil, true
	close(s.added)
	s.mu.Unlock()
	if gap.Count > 0 {
		s.options.GapEnded(gap)
	}
	return drained
}

func (s *Spool[T]) drain(timeout time.Duration) bool {
	for _, more := s.next(); more; _, more = s.next() {
		select {
		case <-s.written:
		case <-time.After(timeout):
			return false
		}
	}
	return true
}

func (s *Spool[T]) next() (item T, ok bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.waiting) == 0 {
		return item, false
	}
	return s.waiting[0], true
}

// finish takes the item that was being written out of the queue.
func (s *Spool[T]) finish(item T, err error) {
	defer signal(s.written)
	s.mu.Lock()
	if s.closed {
		s.mu.Unlock()
		return
	}
	clear(s.waiting[:1])
	s.waiting, s.size = s.waiting[1:], s.size-s.options.Size(item)
	if len(s.waiting) == 0 {
		s.waiting, s.full = nil, false
	}
	began := err != nil && s.skip(item)
	var ended Gap[T]
	if err == nil && !s.full {
		ended, s.gap = s.gap, Gap[T]{}
	}
	s.mu.Unlock()
	if began {
		s.options.GapBegan(err)
	} else if ended.Count > 0 {
		s.options.GapEnded(ended)
	}
}

// skip reports whether the item begins a gap.
func (s *Spool[T]) skip(item T) bool {
	if s.gap.Count == 0 {
		s.gap.First = item
	}
	s.gap.Last = item
	s.gap.Count++
	s.skipped++
	return s.gap.Count == 1
}

func signal(to chan<- struct{}) {
	select {
	case to <- struct{}{}:
	default:
	}
}
