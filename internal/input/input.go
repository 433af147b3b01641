// Package input opens the files that people bring, and standard input, and
// gives their content as UTF-8 with LF line ends.
//
// It alone deals with gzip, byte-order marks, UTF-16, line ends, and what a
// command printed around its data. A line that it passes over is left blank, so
// line numbers are the file's own. Whatever it passes over or guesses is told
// in a [Note]. Its errors begin with the file's name, and the line if there is one.
package input

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
)

// Options say how a file is read.
type Options struct {
	// Stdin is what the name "-" reads. If it is nil, that is a name like any other.
	Stdin io.Reader
	// Limit bounds the file, and its text once unpacked, in bytes. A file is
	// measured before any of it is given. Zero is for callers that stream.
	Limit int64
	// Rewind lets a pipe be read again, by holding it in memory.
	Rewind bool
	// Verbatim keeps every line and byte of the text, as a secret needs.
	Verbatim bool
	// Note hears of what was passed over or guessed. If it is nil, nothing is guessed.
	Note func(Note)
}

// Note is a remark on one line of a file.
type Note struct {
	File string
	Line int
	Text string
	// Failure is set when the line is a command's error, so that data may be missing.
	Failure bool
}

func (n Note) String() string { return fmt.Sprintf("%s:%d: %s", n.File, n.Line, n.Text) }

// File is the text of an open file.
type File struct {
	name    string
	options Options
	raw     io.Reader
	opened  *os.File
	text    io.Reader
	size    int64
	// noted keeps a second reading from repeating the notes of the first.
	noted map[Note]bool
}

// Open opens a file, or standard input.
func Open(name string, options Options) (*File, error) {
	if name == "-" && options.Stdin != nil {
		// Standard input may be a file that has been read in part, so it is never sought.
		return New("standard input", struct{ io.Reader }{options.Stdin}, options)
	}
	opened, err := os.Open(name)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, withoutPath(err))
	}
	f, err := fromFile(name, opened, options)
	if err != nil {
		opened.Close()
		return nil, err
	}
	f.opened = opened
	return f, nil
}

func fromFile(name string, opened *os.File, options Options) (*File, error) {
	switch info, err := opened.Stat(); {
	case err != nil:
		return nil, fmt.Errorf("%s: %w", name, withoutPath(err))
	case info.IsDir():
		return nil, fmt.Errorf("%s: it is a folder; name the files in it", name)
	case !info.Mode().IsRegular():
		return New(name, struct{ io.Reader }{opened}, options)
	case options.Limit > 0 && info.Size() > options.Limit:
		return nil, fmt.Errorf("%s: %w", name, tooLarge(options.Limit))
	}
	return New(name, opened, options)
}

// New reads from raw, and calls it name.
func New(name string, raw io.Reader, options Options) (*File, error) {
	if _, seeks := raw.(io.Seeker); !seeks && (options.Rewind || options.Limit > 0) {
		raw = &heldPipe{from: raw, limit: cmp.Or(options.Limit, largestPiped)}
	}
	f := &File{name: name, options: options, raw: raw, noted: map[Note]bool{}}
	if options.Limit > 0 {
		return f, f.measure()
	}
	return f, f.start()
}

// measure unpacks the file once and keeps nothing, so that one past its limit costs no memory.
func (f *File) measure() error {
	text, err := decode(f.raw, f.options.Limit)
	if err == nil {
		f.size, err = io.Copy(io.Discard, text)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", f.name, err)
	}
	_, err = f.Seek(0, io.SeekStart)
	return err
}

// ReadFile returns a file's whole text. Set [Options.Limit].
func ReadFile(name string, options Options) ([]byte, error) {
	f, err := Open(name, options)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return io.ReadAll(f)
}

func (f *File) start() error {
	text, err := decode(f.raw, f.options.Limit)
	if err != nil {
		return fmt.Errorf("%s: %w", f.name, err)
	}
	f.text = newLines(f, text)
	return nil
}

// Name is what messages call the file.
func (f *File) Name() string { return f.name }

// Size is about how long the text is. It is zero without [Options.Limit].
func (f *File) Size() int { return int(f.size) }

func (f *File) Read(p []byte) (int, error) { return f.text.Read(p) }

// Seek goes back to the start, and nowhere else.
func (f *File) Seek(offset int64, whence int) (int64, error) {
	seeker, seeks := f.raw.(io.Seeker)
	if !seeks || offset != 0 || whence != io.SeekStart {
		return 0, fmt.Errorf("%s: %w", f.name, errors.ErrUnsupported)
	}
	if _, err := seeker.Seek(0, io.SeekStart); err != nil {
		return 0, fmt.Errorf("%s: %w", f.name, withoutPath(err))
	}
	return 0, f.start()
}

// Close leaves standard input open.
func (f *File) Close() error {
	if f.opened == nil {
		return nil
	}
	return f.opened.Close()
}

// maxNotes bounds the notes on one file. One more is let through if it is a failure.
const maxNotes = 20

func (f *File) note(line int, text string, failure bool) {
	n := Note{File: f.name, Line: line, Text: text, Failure: failure}
	if f.options.Note == nil || f.noted[n] || len(f.noted) > maxNotes || len(f.noted) == maxNotes && !failure {
		return
	}
	f.noted[n] = true
	f.options.Note(n)
}

func withoutPath(err error) error {
	if pathError, ok := errors.AsType[*fs.PathError](err); ok {
		return pathError.Err
	}
	return err
}

func tooLarge(limit int64) error { return fmt.Errorf("it is larger than %d MiB, the limit", limit>>20) }
