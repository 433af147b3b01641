package activitylog

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/go-faster/jx"
)

// salvageEffort is how many times over an input may be read in search of its records.
const salvageEffort = 16

// salvage reads the whole records out of input that is not valid JSON. Quotes
// and brackets cannot be trusted inside a broken record, so it does not look for
// that record's end, but tries each later place where a record could begin.
// It uses encoding/json, which says where an error is.
func (b *batch) salvage(data []byte) {
	budget := salvageEffort * len(data)
	// afterBroken is set while the objects found may be parts of a broken record.
	afterBroken, explained := false, false
	for at := nextRecord(data, 0); at < len(data); {
		if inside := envelopeOpening(data[at:]); inside > 0 {
			at = nextRecord(data, at+inside)
			continue
		}
		length, valid := measure(data[at:])
		if budget -= length; budget < 0 {
			b.reject(fmt.Errorf("too broken to read past byte %d", at))
			return
		}
		if !valid {
			b.reject(fmt.Errorf("invalid JSON at byte %d", at+length))
			afterBroken, explained = true, true
			at = nextRecord(data, at+1)
			continue
		}
		object := data[at : at+length]
		if !afterBroken || !fragment(object) {
			afterBroken = false
			if b.readValue(jx.DecodeBytes(object), 0) != nil {
				b.reject(errTooDeep)
			}
		}
		at = nextRecord(data, at+length)
	}
	if !explained {
		b.bad = append(b.bad, fmt.Errorf("invalid JSON at byte %d, outside any record", firstError(data)))
	}
}

// measure returns the length of the JSON value that data begins with, or how far it is valid.
func measure(data []byte) (length int, valid bool) {
	d := json.NewDecoder(bytes.NewReader(data))
	err := d.Decode(new(json.RawMessage))
	if err == nil {
		return int(d.InputOffset()), true
	}
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return int(syntax.Offset), false
	}
	return len(data), false
}

func firstError(data []byte) (at int) {
	for valid := true; valid; {
		var length int
		length, valid = measure(data[at:])
		at += length
	}
	return at
}

// fragment reports whether an object has none of a record's fields.
func fragment(object []byte) bool {
	var attempt batch
	_ = attempt.readValue(jx.DecodeBytes(object), 0)
	return len(attempt.records) == 0 && len(attempt.bad) > 0 && errors.Is(attempt.bad[0], errUnknownShape)
}

// envelopeOpening returns the length of a leading {"records":[ or {"value":[, or 0.
func envelopeOpening(data []byte) int {
	rest := trimLeft(data[1:])
	rest, found := bytes.CutPrefix(rest, []byte(`"records"`))
	if !found {
		rest, found = bytes.CutPrefix(rest, []byte(`"value"`))
	}
	rest, colon := bytes.CutPrefix(trimLeft(rest), []byte(":"))
	rest, bracket := bytes.CutPrefix(trimLeft(rest), []byte("["))
	if !found || !colon || !bracket {
		return 0
	}
	return len(data) - len(rest)
}

// nextRecord finds the next brace that may open a record: not a field's value,
// unless it starts a line, and not JSON inside a string, whose quotes are escaped.
func nextRecord(data []byte, from int) int {
	for at := from; at < len(data); at++ {
		if data[at] != '{' {
			continue
		}
		before, after := bytes.TrimRight(data[:at], space), trimLeft(data[at+1:])
		isValue := bytes.HasSuffix(before, []byte(":")) && data[at-1] != '\n'
		inString := bytes.HasSuffix(before, []byte(`"`)) && data[at-1] != '\n'
		if !isValue && !inString && len(after) > 0 && (after[0] == '"' || after[0] == '\'') {
			return at
		}
	}
	return len(data)
}

const space = " \t\r\n"

func trimLeft(data []byte) []byte { return bytes.TrimLeft(data, space) }
