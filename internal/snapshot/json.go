package snapshot

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/go-faster/jx"
)

const space = " \t\n"

// value is valid JSON, and the line of the file where it begins.
type value struct {
	text []byte
	line int
}

func newlines(text []byte) int { return bytes.Count(text, []byte("\n")) }

// jsonValues reads one value, or several in a row as in JSON Lines.
func jsonValues(text []byte) ([]value, error) {
	var values []value
	places := cursor{text: text, line: 1}
	for d := jx.DecodeBytes(text); len(bytes.TrimLeft(places.text, space)) > 0; {
		raw, err := d.Raw()
		if err != nil {
			return nil, syntaxError(places)
		}
		values = append(values, places.find(raw))
	}
	return values, nil
}

// syntaxError asks encoding/json, which says where an error is.
func syntaxError(from cursor) error {
	err := json.NewDecoder(bytes.NewReader(from.text)).Decode(new(json.RawMessage))
	end := len(bytes.TrimRight(from.text, space))
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		end = min(end, max(int(syntax.Offset)-1, 0))
	}
	switch {
	case errors.Is(err, io.ErrUnexpectedEOF):
		err = errors.New("invalid JSON: the file ends in the middle of a value")
	case err == nil || bytes.HasSuffix([]byte(err.Error()), []byte("exceeded max depth")):
		err = errTooDeep
	default:
		err = fmt.Errorf("invalid JSON: %w", err)
	}
	return &lineError{from.line + newlines(from.text[:end]), err}
}

// cursor gives the lines of the parts of a text, in order.
type cursor struct {
	text []byte
	line int
}

// find takes a slice of the text, and moves past it.
func (c *cursor) find(part []byte) value {
	part = bytes.TrimLeft(part, space)
	// Two slices of one array end at the same place, so their capacities give the offset.
	offset := cap(c.text) - cap(part)
	found := value{part, c.line + newlines(c.text[:offset])}
	c.text, c.line = c.text[offset+len(part):], found.line+newlines(part)
	return found
}

func (v value) is(kind jx.Type) bool { return jx.Raw(v.text).Type() == kind }

// str is empty for a value that is no string.
func (v value) str() string {
	text, _ := jx.DecodeBytes(v.text).Str()
	return text
}

func (v value) eachElement(visit func(value) error) error {
	var failure error
	places := cursor(v)
	_ = jx.DecodeBytes(v.text).Arr(func(d *jx.Decoder) error { // The JSON is valid.
		raw, _ := d.Raw()
		failure = visit(places.find(raw))
		return failure
	})
	return failure
}

// maxMembers is far more than any provider's object or page has at its top.
const maxMembers = 1000

// members returns an object's, by their [plainKey]. It leaves out those that are null.
func (v value) members() map[string]value {
	members := map[string]value{}
	places := cursor(v)
	_ = jx.DecodeBytes(v.text).Obj(func(d *jx.Decoder, key string) error { // What is no object has none.
		raw, err := d.Raw()
		if err == nil && raw.Type() != jx.Null && len(members) < maxMembers {
			members[plainKey(key)] = places.find(raw)
		}
		return err
	})
	return members
}
