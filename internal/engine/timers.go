package engine

import (
	"container/heap"
	"time"
)

// timers is a heap of the subjects that have a deadline, the soonest first.
type timers []*subject

// set gives the subject its next deadline, or none for the zero time.
func (h *timers) set(s *subject, wake time.Time) {
	if s.wake.Equal(wake) {
		return
	}
	if !s.wake.IsZero() {
		heap.Remove(h, s.timerIndex)
	}
	if s.wake = wake; !wake.IsZero() {
		heap.Push(h, s)
	}
}

func (h timers) Len() int           { return len(h) }
func (h timers) Less(i, j int) bool { return h[i].wake.Before(h[j].wake) }

func (h timers) Swap(i, j int) {
	h[i], h[j] = h[j], h[i]
	h[i].timerIndex, h[j].timerIndex = i, j
}

func (h *timers) Push(item any) {
	s := item.(*subject)
	s.timerIndex = len(*h)
	*h = append(*h, s)
}

func (h *timers) Pop() any {
	last := len(*h) - 1
	s := (*h)[last]
	(*h)[last], *h = nil, (*h)[:last]
	return s
}
