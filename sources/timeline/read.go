// Package timeline reads, plays and records timelines: JSON Lines that hold
// what each source saw, in its provider's own format.
//
// A line that is not a timeline line stops the play with an error that names
// the file and line. An object that its translator cannot understand is
// reported as a reject and passed over, as it would be live.
package timeline

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/watcherd/watcherd/model"
)

// longestLine is many times the largest object that a provider serves.
const longestLine = 64 << 20

// File is one timeline. It is read twice: first for its listings, then to play it.
// The errors of its Content must name it.
type File struct {
	Name    string
	Content io.ReadSeeker
}

// reader gives a file's lines one at a time.
type reader struct {
	name    string
	scanner *bufio.Scanner
	number  int
	// line is the present line, until done.
	line model.Line
	done bool
}

func newReader(file File) (*reader, error) {
	if _, err := file.Content.Seek(0, io.SeekStart); err != nil {
		return nil, err
	}
	r := &reader{name: file.Name, scanner: bufio.NewScanner(file.Content)}
	r.scanner.Buffer(nil, longestLine)
	return r, r.next()
}

func (r *reader) where() string { return fmt.Sprintf("%s:%d", r.name, r.number) }

func (r *reader) next() error {
	// After a failed read the scanner still gives the piece of a line that it has.
	for r.scanner.Scan() && r.scanner.Err() == nil {
		r.number++
		text := bytes.TrimSpace(bytes.TrimPrefix(r.scanner.Bytes(), []byte("\ufeff")))
		if len(text) == 0 {
			continue
		}
		line, err := parseLine(text, r.line.Time)
		if err != nil {
			return fmt.Errorf("%s: %w", r.where(), err)
		}
		r.line = line
		return nil
	}
	r.done = true
	err := r.scanner.Err()
	if errors.Is(err, bufio.ErrTooLong) {
		return fmt.Errorf("%s:%d: the line is longer than %d MiB", r.name, r.number+1, longestLine>>20)
	}
	return err
}

func parseLine(text []byte, previous time.Time) (model.Line, error) {
	var written struct {
		model.Line
		Time moment `json:"time"`
	}
	if err := json.Unmarshal(text, &written); err != nil {
		return model.Line{}, fmt.Errorf("not a timeline line (one JSON object with time, source and object): %w", err)
	}
	line := written.Line
	line.Time = time.Time(written.Time)
	if string(line.Object) == "null" {
		line.Object = nil
	}
	switch {
	case line.Time.IsZero():
		return line, errors.New(`the line has no "time"`)
	case line.Source == "":
		return line, errors.New(`the line has no "source"`)
	case line.Time.Before(previous):
		return line, fmt.Errorf("its time is before that of the line above, %s: a timeline is in time order", previous.Format(time.RFC3339Nano))
	case line.Object == nil && line.Error == "" && !line.Synced && !line.Readable && line.Withheld == nil:
		return line, errors.New(`the line has none of "object", "error", "synced", "readable" and "withheld"`)
	}
	return line, nil
}

// moment is a time as RFC 3339 has it, or as Python and strftime write that.
type moment time.Time

func (m *moment) UnmarshalText(text []byte) error {
	for _, layout := range [...]string{time.RFC3339, "2006-01-02T15:04:05Z0700"} {
		if t, err := time.Parse(layout, string(bytes.Replace(text, []byte(" "), []byte("T"), 1))); err == nil {
			*m = moment(t)
			return nil
		}
	}
	return fmt.Errorf("its time, %q, is not like 2026-03-02T10:00:00Z", model.Clip(string(text), 40))
}
