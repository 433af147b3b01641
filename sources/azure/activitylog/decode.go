// Package activitylog reads Azure's activity log in any of its JSON shapes:
// Event Hubs messages, storage blobs, the REST API and the CLI, Log Analytics
// rows and tables, Event Grid events and alert webhooks. [Stream] reads saved
// logs of any length, and CSV too.
//
// It decides which records are changes: writes, deletes and actions. Policy,
// health, alert and resource logs are passed over without an error. A record
// that cannot be understood is reported by position and cause, never by
// content, and the records around it are kept.
package activitylog

import (
	"bytes"
	"errors"
	"fmt"
	"time"

	"github.com/go-faster/jx"

	"github.com/watcherd/watcherd/model"
)

// Record is one step of a write, delete or action.
type Record struct {
	// Time is when it happened, in UTC.
	Time time.Time
	// ResourceID and Operation are in lower case.
	ResourceID, Operation string
	Status                model.Status
	// Actor is the caller's user name, else its application id.
	Actor         string
	CorrelationID string
	// RequestBody is often absent, need not be valid JSON, and may hold secrets.
	RequestBody []byte
	// Error is why the operation failed, if the record says.
	Error *model.Cause
}

const (
	// maxNesting is how deep records and their fields are looked for. The
	// deepest real shape, a legacy alert in an array, needs five levels.
	maxNesting = 8
	// maxBad bounds the errors for one input. The rest are counted in one more.
	maxBad = 100
	// maxColumns is how many of a table's columns are read. Log Analytics allows 500.
	maxColumns = 10_000
)

var (
	errNotObject = errors.New("not a JSON object")
	errTooDeep   = errors.New("nested too deeply")
)

// Decode returns the changes in data, in order, and an error for each record
// that is malformed. The result shares no memory with data.
func Decode(data []byte) (records []Record, bad []error) {
	var b batch
	data = bytes.TrimPrefix(data, []byte("\ufeff"))
	if b.readAll(data) != nil {
		b = batch{}
		b.salvage(data)
	}
	if b.unlisted > 0 {
		b.bad = append(b.bad, fmt.Errorf("%d more records are malformed", b.unlisted))
	}
	return b.records, b.bad
}

// batch collects the outcome of one input. Its methods return an error only
// for invalid JSON.
type batch struct {
	records []Record
	bad     []error
	// seen counts records of every kind, to give a bad one its position.
	seen     int
	unlisted int
	// divert, if set, gets the entries unchecked.
	divert func(entry)
}

func (b *batch) reject(cause error) {
	b.seen++
	if len(b.bad) == maxBad {
		b.unlisted++
		return
	}
	b.bad = append(b.bad, fmt.Errorf("record %d: %w", b.seen, cause))
}

func (b *batch) add(e *entry) {
	if b.divert != nil {
		b.divert(*e)
		return
	}
	record, isChange, err := e.record()
	if err != nil {
		b.reject(err)
		return
	}
	b.seen++
	if isChange {
		b.records = append(b.records, record)
	}
}

// readAll reads one JSON value, or several as in JSON Lines.
func (b *batch) readAll(data []byte) error {
	d := jx.DecodeBytes(data)
	for d.Next() != jx.Invalid {
		if err := b.readValue(d, 0); err != nil {
			return err
		}
	}
	return atEnd(d)
}

// readValue reads a record, or an array or envelope of them.
func (b *batch) readValue(d *jx.Decoder, depth int) error {
	switch kind := d.Next(); {
	case depth > maxNesting:
		b.reject(errTooDeep)
		return d.Skip()
	case kind == jx.Array:
		return d.Arr(func(d *jx.Decoder) error { return b.readValue(d, depth+1) })
	case kind != jx.Object:
		b.reject(errNotObject)
		return d.Skip()
	}

	var e entry
	envelope := false
	err := d.ObjBytes(func(d *jx.Decoder, key []byte) error {
		switch string(key) {
		case "records", "value":
			if d.Next() == jx.Array {
				envelope = true
				return b.readValue(d, depth+1)
			}
		case "tables":
			if d.Next() == jx.Array {
				envelope = true
				return d.Arr(b.readTable)
			}
		}
		return e.readField(d, key, depth)
	})
	// A resource log may have a list called "value" of its own.
	if err == nil && (!envelope || e.operation != nil) {
		b.add(&e)
	}
	return err
}

// readTable reads one table of a Log Analytics query's answer.
func (b *batch) readTable(d *jx.Decoder) error {
	columns, rows, err := tableParts(d)
	if err != nil || rows == nil {
		return err
	}
	return elements(jx.DecodeBytes(rows), func(d *jx.Decoder) error { return b.readRow(d, columns) })
}

func tableParts(d *jx.Decoder) (columns [][]byte, rows jx.Raw, err error) {
	err = members(d, func(d *jx.Decoder, key []byte) (err error) {
		switch string(key) {
		case "columns":
			return elements(d, func(d *jx.Decoder) error {
				if len(columns) == maxColumns {
					return d.Skip()
				}
				var name []byte
				err := member(d, "name", &name)
				columns = append(columns, name)
				return err
			})
		case "rows":
			rows, err = d.Raw()
			return err
		}
		return d.Skip()
	})
	return columns, rows, err
}

func (b *batch) readRow(d *jx.Decoder, columns [][]byte) error {
	var e entry
	column := 0
	err := elements(d, func(d *jx.Decoder) error {
		if column++; column > len(columns) {
			return d.Skip()
		}
		return e.readField(d, columns[column-1], 0)
	})
	b.add(&e)
	return err
}
