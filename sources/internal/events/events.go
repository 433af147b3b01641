// Package events translates timeline lines that tell what happened, and not what exists.
package events

import (
	"encoding/json"

	"github.com/watcherd/watcherd/model"
)

// Add puts what one line says into the next observation.
type Add func(next *model.Observation, object json.RawMessage, deleted bool) error

// NewTranslator returns a translator for the scope with that id.
func NewTranslator(scope string, add Add) model.Translator {
	return &translator{add: add, next: model.Observation{Scope: scope}}
}

type translator struct {
	add  Add
	next model.Observation
}

func (t *translator) Apply(object json.RawMessage, deleted bool) error {
	return t.add(&t.next, object, deleted)
}

// Events have no listing: none is ever gone.
func (*translator) StartListing()  {}
func (*translator) FinishListing() {}

func (t *translator) Flush() model.Observation {
	o := t.next
	t.next = model.Observation{Scope: o.Scope}
	return o
}
