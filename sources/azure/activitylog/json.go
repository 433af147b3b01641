package activitylog

import (
	"errors"
	"io"
	"strings"

	"github.com/go-faster/jx"
)

// The readers here skip a value of an unexpected type, since the same field is
// a string, a number, an object or null from one record to the next.

var errTrailing = errors.New("text after the last JSON value")

func atEnd(d *jx.Decoder) error {
	if errors.Is(d.Skip(), io.EOF) {
		return nil
	}
	return errTrailing
}

func members(d *jx.Decoder, read func(*jx.Decoder, []byte) error) error {
	if d.Next() != jx.Object {
		return d.Skip()
	}
	return d.ObjBytes(read)
}

func elements(d *jx.Decoder, read func(*jx.Decoder) error) error {
	if d.Next() != jx.Array {
		return d.Skip()
	}
	return d.Arr(read)
}

// text stores a string that is not empty. It may point into the input.
func text(d *jx.Decoder, into *[]byte) error {
	if d.Next() != jx.String {
		return d.Skip()
	}
	value, err := d.StrBytes()
	if len(value) > 0 {
		*into = value
	}
	return err
}

// member stores one string of an object.
func member(d *jx.Decoder, name string, into *[]byte) error {
	return members(d, func(d *jx.Decoder, key []byte) error {
		if strings.EqualFold(string(key), name) {
			return text(d, into)
		}
		return d.Skip()
	})
}

// localizable stores a string, or the value of {"value", "localizedValue"}.
func localizable(d *jx.Decoder, into *[]byte) error {
	if d.Next() == jx.Object {
		return member(d, "value", into)
	}
	return text(d, into)
}

// embedded is like members, and also looks into a string that holds the
// object. Azure cuts such strings short, so errors inside one do not count.
func embedded(d *jx.Decoder, read func(*jx.Decoder, []byte) error) error {
	if d.Next() != jx.String {
		return members(d, read)
	}
	inner, err := d.StrBytes()
	if err == nil {
		_ = members(jx.DecodeBytes(inner), read)
	}
	return err
}

// deferred stores a string or object undecoded, for [document] to open if it is needed.
func deferred(d *jx.Decoder, into *jx.Raw) (err error) {
	if kind := d.Next(); kind != jx.String && kind != jx.Object {
		return d.Skip()
	}
	*into, err = d.Raw()
	return err
}

// document returns a copy of a string's content, or of an object's JSON.
func document(raw jx.Raw) []byte {
	if len(raw) == 0 {
		return nil
	}
	content := make([]byte, 0, len(raw))
	if raw.Type() != jx.String {
		return append(content, raw...)
	}
	content, err := jx.DecodeBytes(raw).StrAppend(content)
	if err != nil || len(content) == 0 {
		return nil
	}
	return content
}

// folded has room for the longest name that is compared without regard to case.
type folded [32]byte

// lower returns name in lower case without allocating, or nil if it is too long to matter.
func (f *folded) lower(name []byte) []byte {
	if len(name) > len(f) {
		return nil
	}
	for i, c := range name {
		if 'A' <= c && c <= 'Z' {
			c += 'a' - 'A'
		}
		f[i] = c
	}
	return f[:len(name)]
}
