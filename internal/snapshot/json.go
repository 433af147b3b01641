package snapshot

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/go-faster/jx"
)

const space = " \t\n"

// value is valid JSON, and the line of the file where it begins.
type value struct {
	text []byte
	line int
}

func newlines(text []byte) int { return bytes.Count(text, []byte("\n")) }

// eachJSONValue reads one value, or several in a row as in JSON Lines.
func eachJSONValue(text []byte, visit func(value) error) error {
	places := cursor{text: text, line: 1}
	for d := jx.DecodeBytes(text); len(bytes.TrimLeft(places.text, space)) > 0; {
		raw, err := d.Raw()
		if err != nil {
			return syntaxError(places)
		}
		if err := visit(places.find(raw)); err != nil {
			return err
		}
	}
	return nil
}

var errCutShort = errors.New("invalid JSON: the file ends in the middle of a value")

// syntaxError finds the line of an error. It parses again with encoding/json, which gives the offset.
func syntaxError(from cursor) error {
	text := bytes.TrimRight(from.text, space)
	err := json.Unmarshal(text, new(struct{}))
	end := len(text)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		end = min(end, max(int(syntax.Offset)-1, 0))
	}
	switch {
	case err == nil || strings.HasSuffix(err.Error(), "exceeded max depth"):
		err = errTooDeep
	// It reads a space after the end, to finish a number or a word.
	case strings.HasPrefix(err.Error(), "unexpected end"), strings.HasPrefix(err.Error(), "invalid character ' '") && end+1 == len(text):
		err = errCutShort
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

// find returns a slice of the text with its line, and moves past it.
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

// members returns an object's members, by their [plainKey]. It leaves out those that are null.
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
