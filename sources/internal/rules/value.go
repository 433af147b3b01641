package rules

import (
	"maps"
	"slices"
	"strconv"

	"sigs.k8s.io/json"
)

// Value is an object in JSON, or a part of one. What is absent, or of another
// type than was asked for, reads as empty, so no shape is an error.
type Value struct {
	data any
	// trace is nil unless reads are noted.
	trace *trace
}

// Parse reads an object. Whole numbers stay integers, as they do in Flux.
func Parse(data []byte) (Value, error) {
	var object map[string]any
	err := json.UnmarshalCaseSensitivePreserveInts(data, &object)
	return ValueOf(object), err
}

// ValueOf wraps a decoded object, which it never modifies.
func ValueOf(object map[string]any) Value { return Value{data: object} }

// Get follows a path of keys.
func (v Value) Get(path ...string) Value {
	for _, key := range path {
		object, _ := v.data.(map[string]any)
		if object[key] == nil {
			return Value{}
		}
		v = Value{object[key], v.trace.below(key)}
	}
	return v
}

// Keys lists an object's keys in order. That does not count as reading them.
func (v Value) Keys() []string {
	object, _ := v.data.(map[string]any)
	return slices.Sorted(maps.Keys(object))
}

// Items returns a list's items.
func (v Value) Items() []Value {
	list, _ := v.data.([]any)
	items := make([]Value, len(list))
	for i, item := range list {
		items[i] = Value{item, v.trace}
	}
	return items
}

// Exists reports whether the value is there and is not null.
func (v Value) Exists() bool {
	v.trace.use()
	return v.data != nil
}

// Text returns a string, or a boolean as "true" or "false".
func (v Value) Text() string {
	switch data := v.data.(type) {
	case string:
		v.trace.use()
		return data
	case bool:
		v.trace.use()
		return strconv.FormatBool(data)
	}
	return ""
}

// Int returns a whole number, even one that is written as a string.
func (v Value) Int() (n int64, ok bool) {
	switch data := v.data.(type) {
	case int64:
		n, ok = data, true
	case float64:
		n, ok = int64(data), true
	case string:
		if parsed, err := strconv.ParseInt(data, 10, 64); err == nil {
			n, ok = parsed, true
		}
	}
	if ok {
		v.trace.use()
	}
	return n, ok
}
