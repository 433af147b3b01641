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
		return nil, fmt.Errorf("%s: %w", file.Name, err)
	}
	r := &reader{name: file.Name, scanner: bufio.NewScanner(file.Content)}
	r.scanner.Buffer(nil, longestLine)
	return r, r.next()
}

func (r *reader) where() string { return fmt.Sprintf("%s:%d", r.name, r.number) }

func (r *reader) next() error {
	for r.scanner.Scan() {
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
	} else if err != nil {
		return fmt.Errorf("%s: %w", r.name, err)
	}
	return nil
}

func parseLine(text []byte, previous time.Time) (model.Line, error) {
	var line model.Line
	if err := json.Unmarshal(text, &line); err != nil {
		return line, fmt.Errorf("not a timeline line (one JSON object with time, source and object): %w", err)
	}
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
	case line.Object == nil && line.Error == "" && !line.Synced && !line.Readable:
		return line, errors.New(`the line has none of "object", "error", "synced" and "readable"`)
	}
	return line, nil
}
