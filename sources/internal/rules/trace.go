package rules

import (
	"reflect"

	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"
)

// trace notes which parts of an object were read. A list's items share one.
type trace struct {
	// used is set if the value was read, and whole if all within it was.
	used, whole bool
	keys        map[string]*trace
}

// Traced returns the value with a fresh record of what is read of it.
func (v Value) Traced() Value { return Value{v.data, &trace{}} }

// Read returns what has been read of a traced object. Whatever read it gives the same answer for the result.
func (v Value) Read() map[string]any {
	object, _ := v.trace.keep(v.data).(map[string]any)
	return object
}

func (t *trace) below(key string) *trace {
	if t == nil {
		return nil
	}
	if t.keys == nil {
		t.keys = map[string]*trace{}
	}
	if t.keys[key] == nil {
		t.keys[key] = &trace{}
	}
	return t.keys[key]
}

func (t *trace) use() {
	if t != nil {
		t.used = true
	}
}

func (t *trace) wanted() bool {
	if t == nil {
		return false
	}
	for _, below := range t.keys {
		if below.wanted() {
			return true
		}
	}
	return t.used
}

// keep copies the parts of the data that were read.
func (t *trace) keep(data any) any {
	switch data := data.(type) {
	case map[string]any:
		kept := map[string]any{}
		for key, value := range data {
			if t.whole {
				kept[key] = t.keep(value)
			} else if t.keys[key].wanted() {
				kept[key] = t.keys[key].keep(value)
			}
		}
		return kept
	case []any:
		kept := make([]any, len(data))
		for i, item := range data {
			kept[i] = t.keep(item)
		}
		return kept
	}
	if !t.used {
		return nil
	}
	return data
}

// cel returns the value as an expression sees it.
func (v Value) cel() ref.Val {
	v.trace.use()
	plain := types.DefaultTypeAdapter.NativeToValue(v.data)
	if v.trace == nil {
		return plain
	}
	switch v.data.(type) {
	case map[string]any:
		return &tracedMap{plain.(traits.Mapper), v}
	case []any:
		var items []ref.Val
		for _, item := range v.Items() {
			items = append(items, item.cel())
		}
		return types.NewRefValList(types.DefaultTypeAdapter, items)
	}
	return plain
}

// tracedMap is a CEL map that notes what an expression reads of it.
type tracedMap struct {
	traits.Mapper
	of Value
}

func (m *tracedMap) Find(key ref.Val) (ref.Val, bool) {
	value, found := m.Mapper.Find(key)
	if name, ok := key.(types.String); ok && found {
		value = Value{m.of.data.(map[string]any)[string(name)], m.of.trace.below(string(name))}.cel()
	}
	return value, found
}

func (m *tracedMap) Get(key ref.Val) ref.Val {
	if value, found := m.Find(key); found {
		return value
	}
	return m.Mapper.Get(key)
}

func (m *tracedMap) Contains(key ref.Val) ref.Val {
	_, found := m.Find(key)
	return types.Bool(found)
}

func (m *tracedMap) Size() ref.Val               { return m.all().Size() }
func (m *tracedMap) Iterator() traits.Iterator   { return m.all().Iterator() }
func (m *tracedMap) Equal(other ref.Val) ref.Val { return m.all().Equal(other) }
func (m *tracedMap) IsZeroValue() bool           { return m.Size() == types.IntZero }

func (m *tracedMap) ConvertToNative(to reflect.Type) (any, error) {
	return m.all().ConvertToNative(to)
}

func (m *tracedMap) all() traits.Mapper {
	m.of.trace.whole = true
	return m.Mapper
}
