package engine

import (
	"reflect"
	"time"

	"github.com/watcherd/watcherd/detectors"
)

// memory holds a [detectors.Memory] in an eighth of the room if it says only when its resource was first seen, as most do.
type memory struct {
	firstSeen, created time.Time
	inherited          bool
	// whole is nil if there is no more to it.
	whole *detectors.Memory
}

func (m *memory) get() detectors.Memory {
	if m.whole != nil {
		return *m.whole
	}
	return detectors.Memory{FirstSeen: m.firstSeen, Created: m.created, Inherited: m.inherited}
}

func (m *memory) set(next detectors.Memory) {
	m.firstSeen, m.created, m.inherited = next.FirstSeen, next.Created, next.Inherited
	rest := next
	rest.FirstSeen, rest.Created, rest.Inherited = time.Time{}, time.Time{}, false
	if reflect.ValueOf(&rest).Elem().IsZero() {
		m.whole = nil
		return
	}
	if m.whole == nil {
		m.whole = new(detectors.Memory)
	}
	*m.whole = next
}

// storedSubject is a subject as the store has it.
type storedSubject struct {
	*subject
	Memory detectors.Memory `json:"memory,omitzero"`
}
