// Package timeline reads, plays and records timelines: JSON Lines that hold
// what each source saw, in its provider's own format.
//
// A line that is not a timeline line stops the play with an error that names
// the file and line. An object that its translator cannot understand is
// reported as a reject and passed over, as it would be live. So is half a line
// that a full disk or a kill left at the end of a run.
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

const (
	// longestLine is many times the largest object that a provider serves.
	longestLine = 64 << 20
	// maxLost is how many half lines of one file are named.
	maxLost = 100
)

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
	// line is the present line, until done, and text is how it was written.
	line model.Line
	text []byte
	done bool
	// joined holds the lines still to come that share the present one's number.
	joined [][]byte
	// lost names the half lines that were passed over.
	lost []model.Reject
	size SizeGuard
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
	for r.scan() {
		text := r.joined[0]
		r.joined = r.joined[1:]
		line, err := parseLine(text, r.line.Time)
		// An activity log holds any number of records, and is read one at a time.
		if err == nil && line.Source != "azure-activity" {
			err = r.size.Admit(text)
		}
		if err == nil {
			r.line, r.text = line, text
			return nil
		}
		where := r.where()
		if _, invalid := errors.AsType[*json.SyntaxError](err); !invalid {
			return fmt.Errorf("%s: %w", where, err)
		}
		if lines := splitJoined(text); len(lines) > 1 && len(r.joined) == 0 {
			r.joined = lines
			continue
		}
		// Half a line is explained only by a later run's line right after it, or by the end of the file.
		if !cutShort(text) || len(r.joined) == 0 && (r.line.Time.IsZero() || r.scan()) {
			return fmt.Errorf("%s: %w", where, err)
		}
		if len(r.lost) < maxLost {
			r.lost = append(r.lost, model.Reject{Where: where, Reason: "the line is cut short, as by a full disk or a kill; it is lost, with whatever else that run went on to see"})
		}
	}
	r.done = true
	err := r.scanner.Err()
	if errors.Is(err, bufio.ErrTooLong) {
		return fmt.Errorf("%s:%d: the line is longer than %d MiB", r.name, r.number+1, longestLine>>20)
	}
	return err
}

// scan reports whether there is a further line, which is then the first of joined.
func (r *reader) scan() bool {
	// After a failed read the scanner still gives the piece of a line that it has.
	for len(r.joined) == 0 && r.scanner.Scan() && r.scanner.Err() == nil {
		r.number++
		if text := bytes.TrimSpace(bytes.TrimPrefix(r.scanner.Bytes(), []byte("\ufeff"))); len(text) > 0 {
			r.joined = [][]byte{text}
		}
	}
	return len(r.joined) > 0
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
	case line.Object == nil && line.Error == "" && !line.Synced && !line.Readable && !line.Listing && line.Withheld == nil && line.Logs == nil:
		return line, errors.New(`the line has none of "object", "error", "listing", "synced", "readable" and "withheld"`)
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
