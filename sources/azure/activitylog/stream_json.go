package activitylog

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/go-faster/jx"
)

// splitter cuts JSON into records by its quotes and brackets. It never holds
// the lists that can be long: an outer array, "records", "value", "tables" and "rows".
type splitter struct {
	*stream
	line int
	// last is the byte before the next.
	last byte
}

// brokenError says that the brackets can no longer be trusted.
type brokenError string

func (e brokenError) Error() string { return "invalid JSON: " + string(e) }

const errCutShort = brokenError("the file ends in the middle of a value")

func (s *stream) readJSON() error {
	sp := &splitter{stream: s, line: 1}
	for {
		if _, err := sp.peek(); errors.Is(err, errCutShort) {
			return nil
		} else if err != nil {
			return err
		}
		began := sp.line
		err := sp.value(0)
		if broken, ok := errors.AsType[brokenError](err); ok {
			err = sp.resume(began, broken)
		}
		if err != nil {
			return err
		}
	}
}

// resume goes on at the next line that begins a value, as each does in JSON Lines.
func (sp *splitter) resume(began int, cause brokenError) error {
	at, through := sp.line, sp.line
	if sp.last == '\n' && at > began {
		at, through = at-1, at-1
	}
	for {
		c, err := sp.peek()
		if err != nil && !errors.Is(err, errCutShort) {
			return err
		}
		if err != nil || sp.last == '\n' && (c == '{' || c == '[') {
			break
		}
		through = sp.line
		sp.skip(c)
	}
	switch {
	case through > at:
		sp.reject(at, fmt.Errorf("%w; what follows is passed over, to line %d", cause, through))
	case began < at:
		sp.reject(at, fmt.Errorf("%w, in what begins at line %d", cause, began))
	default:
		sp.reject(at, cause)
	}
	return nil
}

// ahead returns the bytes at hand, of which there is at least one.
func (sp *splitter) ahead() ([]byte, error) {
	if _, err := sp.from.Peek(1); errors.Is(err, io.EOF) {
		return nil, errCutShort
	} else if err != nil {
		return nil, err
	}
	return sp.from.Peek(sp.from.Buffered())
}

// peek passes over white space, and returns the byte after it.
func (sp *splitter) peek() (byte, error) {
	for {
		ahead, err := sp.ahead()
		if err != nil {
			return 0, err
		}
		rest := trimLeft(ahead)
		sp.consume(ahead[:len(ahead)-len(rest)])
		if len(rest) > 0 {
			return rest[0], nil
		}
	}
}

func (sp *splitter) consume(text []byte) {
	if len(text) > 0 {
		sp.line, sp.last = sp.line+bytes.Count(text, []byte("\n")), text[len(text)-1]
		_, _ = sp.from.Discard(len(text)) // They are in the buffer.
	}
}

func (sp *splitter) skip(c byte) { sp.consume([]byte{c}) }

// value reads a record, or an array or envelope of them.
func (sp *splitter) value(depth int) error {
	c, err := sp.peek()
	switch {
	case err != nil:
		return err
	case depth > maxNesting:
		return sp.at(sp.line, fmt.Errorf("lists of records are nested more than %d deep, the limit", maxNesting))
	case c == '[':
		return sp.list(func() error { return sp.value(depth + 1) })
	case c != '{':
		return brokenError("a record must begin with {")
	}
	return sp.decode(func(before []byte) func() error {
		switch {
		case endsInKey(before, `"records"`), endsInKey(before, `"value"`):
			return func() error { return sp.value(depth + 1) }
		case endsInKey(before, `"tables"`):
			return sp.table
		}
		return nil
	}, func(b *batch, d *jx.Decoder) error { return b.readValue(d, 0) })
}

// table streams the rows if the columns come first, as they do from Azure.
func (sp *splitter) table() error {
	return sp.decode(func(before []byte) func() error {
		if !endsInKey(before, `"rows"`) {
			return nil
		}
		columns, _, err := tableParts(jx.DecodeBytes(append(bytes.Clone(before), "[]}"...)))
		if err != nil || columns == nil {
			return nil
		}
		return func() error {
			return sp.decode(nil, func(b *batch, d *jx.Decoder) error { return b.readRow(d, columns) })
		}
	}, (*batch).readTable)
}

func endsInKey(text []byte, key string) bool {
	text, colon := bytes.CutSuffix(bytes.TrimRight(text, space), []byte(":"))
	return colon && bytes.HasSuffix(bytes.TrimRight(text, space), []byte(key))
}

// list reads an array, one element at a time. A comma after the last does no harm.
func (sp *splitter) list(element func() error) error {
	sp.skip('[')
	for separated := true; ; {
		switch c, err := sp.peek(); {
		case err != nil:
			return err
		case c == ']':
			sp.skip(c)
			return nil
		case c == ',' && !separated:
			sp.skip(c)
			separated = true
		case !separated:
			return brokenError("a comma or ] is missing")
		default:
			if err := element(); err != nil {
				return err
			}
			separated = false
		}
	}
}

// longList is asked at each list directly in an object, with the text before
// it. It returns the reader of the list's elements, or nil to have the list kept.
type longList func(before []byte) func() error

// maxWaitingEntries bounds the entries that are held, at 600 bytes each. A text with more is read twice.
const maxWaitingEntries = 1000

// decode cuts out the next object or array, and takes the entries that read finds in it.
func (sp *splitter) decode(long longList, read func(*batch, *jx.Decoder) error) error {
	line := sp.line
	text, err := sp.cut(long)
	if err != nil {
		return err
	}
	// Nothing is taken from invalid JSON, so the entries wait for its end.
	var entries []*entry
	b := batch{divert: func(e entry) {
		if len(entries) <= maxWaitingEntries {
			entries = append(entries, new(e))
		}
	}}
	if read(&b, jx.DecodeBytes(text)) != nil {
		valid, _ := measure(text)
		sp.reject(line+bytes.Count(text[:max(valid-1, 0)], []byte("\n")), errors.New("invalid JSON; its record is passed over"))
		return nil
	}
	for _, bad := range b.bad {
		sp.reject(line, bad)
	}
	if len(entries) > maxWaitingEntries {
		again := batch{divert: func(e entry) {
			if err == nil {
				err = sp.take(line, &e)
			}
		}}
		_ = read(&again, jx.DecodeBytes(text)) // It was valid the first time.
		return err
	}
	for _, e := range entries {
		if err := sp.take(line, e); err != nil {
			return err
		}
	}
	return nil
}

// cut returns the next object or array, with its long lists read and left empty.
func (sp *splitter) cut(long longList) ([]byte, error) {
	if c, err := sp.peek(); err != nil {
		return nil, err
	} else if c != '{' && c != '[' {
		return nil, brokenError("an object or a list is missing")
	}
	var text []byte
	var n nesting
	for line := sp.line; ; {
		ahead, err := sp.ahead()
		if err != nil {
			return nil, err
		}
		length, stop := n.scan(ahead)
		if len(text)+length > maxRecord {
			return nil, sp.at(line, errRecordTooLarge)
		}
		text = append(text, ahead[:length]...)
		sp.consume(ahead[:length])
		switch stop {
		case closed:
			return text, nil
		case tooDeep:
			return nil, sp.at(sp.line, fmt.Errorf("it is nested more than %d deep, the limit", maxDepth))
		case openString:
			return nil, brokenError("a string is not closed on its line")
		case misplaced:
			return nil, brokenError("a bracket is missing or out of place")
		case atList:
			if long == nil {
				continue
			}
			if element := long(text); element != nil {
				if err := sp.list(element); err != nil {
					return nil, err
				}
				text, n.asked, n.previous = append(text, "[]"...), false, ']'
			}
		}
	}
}

var errRecordTooLarge = fmt.Errorf("the record is larger than %d MiB, the limit", maxRecord>>20)

// nesting follows quotes and brackets. It leaves the rest of JSON's rules to the decoder.
type nesting struct {
	// closers holds the bracket that each open value waits for.
	closers           []byte
	inString, escaped bool
	// previous is the last byte outside strings that is not white space.
	previous byte
	// asked is set once the scan has stopped at the list that comes next.
	asked bool
}

type stop int

const (
	needsMore stop = iota
	closed
	atList
	tooDeep
	openString
	misplaced
)

// scan returns how much of text belongs to the value, and why it stopped there.
func (n *nesting) scan(text []byte) (int, stop) {
	for i, c := range text {
		if n.inString {
			switch {
			case c == '\n':
				return i, openString
			case n.escaped:
				n.escaped = false
			case c == '\\':
				n.escaped = true
			case c == '"':
				n.inString = false
			}
			continue
		}
		depth := len(n.closers)
		switch c {
		case ' ', '\t', '\r', '\n':
			continue
		case '"':
			n.inString = true
		case '{', '[':
			switch inList := depth > 0 && n.closers[depth-1] == ']'; {
			case depth > 0 && n.previous != ':' && (!inList || n.previous != ',' && n.previous != '['):
				return i, misplaced
			case depth == maxDepth:
				return i, tooDeep
			case c == '[' && depth == 1 && !inList && !n.asked:
				n.asked = true
				return i, atList
			}
			n.closers, n.asked = append(n.closers, c+('}'-'{')), false
		case '}', ']':
			if n.closers[depth-1] != c {
				return i, misplaced
			}
			if n.closers = n.closers[:depth-1]; depth == 1 {
				return i + 1, closed
			}
		}
		n.previous = c
	}
	return len(text), needsMore
}
