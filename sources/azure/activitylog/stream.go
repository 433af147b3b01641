package activitylog

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"golang.org/x/text/unicode/norm"
)

// The limits of a saved log. The log itself may be of any length.
const (
	// maxRecord is many times the 1 MB that an Event Hubs message can hold.
	maxRecord = 16 << 20
	maxDepth  = 100
	// maxHeld is how many changes may wait for a date that shows the order of day and month.
	maxHeld = 10_000
	// window is how far ahead the data, or a table's header, is looked for.
	window = 64 << 10
)

// StreamOptions say how a saved log is read, and where what is in it goes.
type StreamOptions struct {
	// Name begins each error and note.
	Name string
	// Order settles dates such as 3/2/2026. Left out, another date in the log must.
	Order DateOrder
	// Zone is that of times that name none. Left out, it is UTC, unless a table's header says otherwise.
	Zone *time.Location
	// Change gets each change, in the log's order. Its error ends the reading.
	Change func(Record) error
	// Bad gets each record that cannot be read. The reading goes on.
	Bad func(error)
	// Note gets remarks on what the log lacks.
	Note func(string)
}

// Stream reads a saved log of any length in constant memory: JSON in any shape
// that [Decode] takes, or CSV from the portal or Log Analytics. The text must be
// UTF-8. It returns how many records of every category it saw. An error names
// the line, unless it is the reader's or the caller's own.
func Stream(text io.Reader, options StreamOptions) (records int, err error) {
	s := &stream{options: options, from: bufio.NewReaderSize(text, window), dates: newDates(options.Order, options.Zone)}
	head, err := s.from.Peek(window)
	if err != nil && !errors.Is(err, io.EOF) {
		return 0, err
	}
	start := trimLeft(head)
	switch header, isTable := findHeader(head); {
	case len(start) == 0 && len(head) < window:
		return 0, fmt.Errorf("%s: it holds no data", options.Name)
	case len(start) == 0 || start[0] == '{' || start[0] == '[':
		err = s.readJSON()
	case isTable:
		err = s.readCSV(header)
	default:
		err = s.at(1+bytes.Count(head[:len(head)-len(start)], []byte("\n")),
			errors.New("not an activity log: neither JSON, nor CSV with columns for the time and the operation name"))
	}
	if err == nil && len(s.held) > 0 {
		err = s.unsettled()
	}
	return s.records, err
}

type stream struct {
	options StreamOptions
	from    *bufio.Reader
	dates   *dates
	records int
	// held are the changes from the first with an ambiguous date on.
	held         []heldChange
	toldCategory bool
}

type heldChange struct {
	Record
	line    int
	reading reading
}

func (s *stream) at(line int, err error) error {
	return fmt.Errorf("%s:%d: %w", s.options.Name, line, err)
}

func (s *stream) reject(line int, err error) { s.options.Bad(s.at(line, err)) }

// take passes on the entry that begins at a line, if it is a change.
func (s *stream) take(line int, e *entry) error {
	s.records++
	operation := first(e.operationValue, e.operation)
	if operation == nil && (e.caller != nil || e.status != nil) && administrative(e.category) && administrative(e.eventCategory) {
		s.reject(line, errNoOperation)
		return nil
	}
	if !s.checkCategory(line, e) {
		return nil
	}
	e.titled = (e.titled || bytes.EqualFold(e.category, []byte("administrative"))) &&
		(bytes.IndexByte(operation, ' ') >= 0 || bytes.IndexByte(operation, '/') < 0)

	when, timeError := s.dates.read(first(e.time, e.submitted))
	if timeError == nil {
		e.time = when.monthFirst.AppendFormat(nil, time.RFC3339Nano)
	} else if e.time != nil || e.submitted != nil {
		e.time = []byte("unknown")
	}
	record, isChange, err := e.record()
	switch {
	case errors.Is(err, errNoTime) && timeError != nil:
		s.reject(line, timeError)
	case err != nil:
		s.reject(line, err)
	case isChange:
		if len(s.held) > 0 || when.ambiguous() {
			record.RequestBody = nil
		}
		s.held = append(s.held, heldChange{record, line, when})
	}
	return s.release()
}

// checkCategory reports a change whose category is unknown, so that it is not dropped
// silently. A table holds only activity, while JSON may hold any resource's logs.
func (s *stream) checkCategory(line int, e *entry) (readable bool) {
	if administrative(e.category) {
		return true
	}
	name := strings.ToLower(strings.Trim(strings.ReplaceAll(norm.NFKC.String(string(e.category)), " ", ""), "."))
	switch name {
	case "policy", "alert", "autoscale", "recommendation", "resourcehealth", "servicehealth", "security":
		return true
	}
	shown := oneLine(string(e.category), maxName)
	switch {
	case administrative([]byte(name)):
		e.category = []byte(name)
	case e.titled:
		s.reject(line, fmt.Errorf("the category %q is unknown; download the log with the portal in English", shown))
		return false
	case !s.toldCategory && changes(lowerCase(first(e.operationValue, e.operation))):
		s.toldCategory = true
		s.options.Note(s.at(line, fmt.Errorf("the category %q is not one of the activity log, so its records are passed over", shown)).Error())
	}
	return true
}

// release passes on the held changes once their dates can be read.
func (s *stream) release() error {
	if len(s.held) > 0 && s.dates.order == "" && s.held[0].reading.ambiguous() {
		if len(s.held) > maxHeld {
			return s.unsettled()
		}
		return nil
	}
	for _, change := range s.held {
		if s.dates.order == DayFirst {
			change.Time = change.reading.dayFirst
		}
		if err := s.options.Change(change.Record); err != nil {
			return err
		}
	}
	s.held = s.held[:0]
	return nil
}

func (s *stream) unsettled() error {
	return s.at(s.held[0].line, fmt.Errorf("%w: %q", ErrDateOrder, s.held[0].reading.text))
}
