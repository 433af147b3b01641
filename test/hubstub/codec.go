package hubstub

import (
	"encoding/binary"
	"errors"
	"fmt"
)

// This file holds as much of AMQP's type system as frames need. Messages use
// go-amqp's codec, which is public, unlike its codec for frames.

type (
	symbol string
	// fields is a list. Its accessors give the zero value for a field that is absent or of another type.
	fields []any
	// table is a map, less any entries whose keys are not text.
	table map[string]any
	// described is a value with a numeric descriptor, such as a frame's body.
	described struct {
		code  uint64
		value any
	}
)

func field[T any](f fields, i int) (value T) {
	if i < len(f) {
		value, _ = f[i].(T)
	}
	return value
}

func (f fields) has(i int) bool      { return i < len(f) && f[i] != nil }
func (f fields) number(i int) uint32 { return uint32(field[uint64](f, i)) }

// composite returns the fields of a described list.
func (f fields) composite(i int) fields {
	inner, _ := field[described](f, i).value.(fields)
	return inner
}

func encode(b []byte, value any) []byte {
	sized := func(code byte, content []byte) []byte {
		return append(binary.BigEndian.AppendUint32(append(b, code), uint32(len(content))), content...)
	}
	switch v := value.(type) {
	case nil:
		return append(b, 0x40)
	case bool:
		if v {
			return append(b, 0x41)
		}
		return append(b, 0x42)
	case uint8:
		return append(b, 0x50, v)
	case uint16:
		return binary.BigEndian.AppendUint16(append(b, 0x60), v)
	case uint32:
		return binary.BigEndian.AppendUint32(append(b, 0x70), v)
	case uint64:
		return binary.BigEndian.AppendUint64(append(b, 0x80), v)
	case []byte:
		return sized(0xb0, v)
	case string:
		return sized(0xb1, []byte(v))
	case symbol:
		return sized(0xb3, []byte(v))
	case described:
		return encode(append(b, 0x00, 0x53, byte(v.code)), v.value)
	case fields:
		content := binary.BigEndian.AppendUint32(nil, uint32(len(v)))
		for _, item := range v {
			content = encode(content, item)
		}
		return sized(0xd0, content)
	}
	panic(fmt.Sprintf("hubstub: no encoding for %T", value))
}

const maxNesting = 16

var errMalformed = errors.New("malformed AMQP value")

// decode returns the first value in b and what follows it. Unsigned numbers
// come out as uint64, longs as int64, and types that no frame needs as bytes.
func decode(b []byte, depth int) (value any, rest []byte, err error) {
	if len(b) == 0 || depth > maxNesting {
		return nil, nil, errMalformed
	}
	code := b[0]
	if code == 0x00 {
		return decodeDescribed(b[1:], depth+1)
	}
	content, rest, err := cut(code, b[1:])
	if err != nil {
		return nil, nil, err
	}
	switch code {
	case 0x40:
		value = nil
	case 0x41, 0x42:
		value = code == 0x41
	case 0x56:
		value = content[0] != 0
	case 0x43, 0x44, 0x50, 0x52, 0x53, 0x60, 0x70, 0x80:
		value = unsigned(content)
	case 0x55:
		value = int64(int8(content[0]))
	case 0x81:
		value = int64(unsigned(content))
	case 0xa1, 0xb1, 0xa3, 0xb3:
		value = string(content)
	case 0x45:
		value = fields{}
	case 0xc0, 0xd0:
		value, err = decodeItems(code, content, depth+1)
	case 0xc1, 0xd1:
		var items fields
		items, err = decodeItems(code, content, depth+1)
		value = pairUp(items)
	default:
		value = content
	}
	return value, rest, err
}

func decodeDescribed(b []byte, depth int) (any, []byte, error) {
	descriptor, b, err := decode(b, depth)
	if err != nil {
		return nil, nil, err
	}
	value, b, err := decode(b, depth)
	code, _ := descriptor.(uint64)
	return described{code, value}, b, err
}

// cut splits off a value's content. The high half of its code gives the content's width, or that of its length.
func cut(code byte, b []byte) (content, rest []byte, err error) {
	var size uint64
	switch class := code >> 4; {
	case class < 0x4:
		return nil, nil, errMalformed
	case class < 0xa:
		size = [...]uint64{0, 1, 2, 4, 8, 16}[class-0x4]
	case len(b) < lengthWidth(code):
		return nil, nil, errMalformed
	default:
		size, b = unsigned(b[:lengthWidth(code)]), b[lengthWidth(code):]
	}
	if size > uint64(len(b)) {
		return nil, nil, errMalformed
	}
	return b[:size], b[size:], nil
}

func lengthWidth(code byte) int {
	if code&0x10 == 0 {
		return 1
	}
	return 4
}

func decodeItems(code byte, content []byte, depth int) (fields, error) {
	width := lengthWidth(code)
	if len(content) < width {
		return nil, errMalformed
	}
	var items fields
	count, content := unsigned(content[:width]), content[width:]
	for range count {
		item, rest, err := decode(content, depth)
		if err != nil {
			return nil, err
		}
		items, content = append(items, item), rest
	}
	return items, nil
}

func pairUp(items fields) table {
	pairs := table{}
	for i := 0; i+1 < len(items); i += 2 {
		if key, ok := items[i].(string); ok {
			pairs[key] = items[i+1]
		}
	}
	return pairs
}

func unsigned(b []byte) (n uint64) {
	for _, c := range b {
		n = n<<8 | uint64(c)
	}
	return n
}
