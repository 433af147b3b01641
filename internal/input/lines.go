package input

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"

	"golang.org/x/text/transform"

	"github.com/watcherd/watcherd/model"
)

const (
	// window is how far ahead the start of the data is looked for.
	window = 64 << 10
	// maxPreamble is how many lines of unknown text may come before the data.
	maxPreamble = 100
)

// lines blanks the lines that a command printed around its data.
type lines struct {
	file  *File
	from  *bufio.Reader
	noise noise
	// number is the line being read, and begun says that some of it has been.
	number int
	begun  bool
	// preamble counts the lines before the data. It is negative until they have been counted.
	preamble int
	ready    []byte
	err      error
}

func newLines(f *File, text io.Reader) *lines {
	if !f.options.Verbatim {
		plain := &plainText{}
		if f.options.Note != nil {
			plain.guessed = func(line int) { f.note(line, "the text is not UTF-8, so it is read as Windows-1252", false) }
		}
		text = transform.NewReader(text, plain)
	}
	return &lines{file: f, from: bufio.NewReaderSize(&sticky{from: text}, window), noise: newNoise(), number: 1, preamble: -1}
}

// sticky repeats its first error, which a look ahead would otherwise use up.
type sticky struct {
	from io.Reader
	err  error
}

func (s *sticky) Read(p []byte) (n int, err error) {
	if s.err == nil {
		n, s.err = s.from.Read(p)
	}
	return n, s.err
}

func (l *lines) Read(p []byte) (int, error) {
	n := 0
	for n < len(p) {
		if len(l.ready) == 0 {
			// What is at hand is given at once, since a pipe may pause.
			if l.err != nil || n > 0 && l.from.Buffered() == 0 {
				break
			}
			l.next()
		}
		copied := copy(p[n:], l.ready)
		l.ready, n = l.ready[copied:], n+copied
	}
	if n == 0 && len(p) > 0 {
		return 0, l.err
	}
	return n, nil
}

// next takes a line, or as much of a long one as fits the window.
func (l *lines) next() {
	if l.preamble < 0 {
		l.preamble = 0
		if options := l.file.options; options.Note != nil && !options.Verbatim {
			head, _ := l.from.Peek(window) // An error comes again when the reading gets that far.
			l.preamble = l.noise.preamble(head)
		}
	}
	text, err := l.from.ReadSlice('\n')
	long := errors.Is(err, bufio.ErrBufferFull)
	if !l.begun {
		// Files that were joined have a mark each.
		text = bytes.TrimPrefix(text, []byte(bom))
		if !long && !l.file.options.Verbatim && l.passOver(text) {
			text = text[len(bytes.TrimSuffix(text, []byte("\n"))):]
		}
	}
	l.ready, l.begun = text, long
	switch {
	case err == nil:
		l.number++
	case errors.Is(err, io.EOF):
		l.err = io.EOF
	case !long:
		l.err = fmt.Errorf("%s:%d: %w", l.file.name, l.number, err)
	}
}

func (l *lines) passOver(line []byte) bool {
	kind := l.noise.classify(line)
	if kind == data && (l.number > l.preamble || len(bytes.TrimSpace(line)) == 0) {
		return false
	}
	if kind != decoration && line[0] != '#' {
		shown := model.Clip(model.Printable(string(bytes.TrimSpace(l.noise.colour.ReplaceAll(line, nil)))), 160)
		l.file.note(l.number, "passed over a line that is not data: "+shown, kind == failure)
	}
	return true
}

type lineKind int

const (
	data lineKind = iota
	warning
	failure
	// decoration is not worth a note: a code fence, or the rest of a warning.
	decoration
)

// noise knows the messages of az, kubectl, helm, aws and PowerShell.
type noise struct {
	colour, warning, failure, python, decoration *regexp.Regexp
	// opening is how JSON or YAML begins, and fragment shows that a line is a piece of JSON or CSV.
	opening, fragment *regexp.Regexp
	// quotesSource is set after a Python warning, whose next line is the code that caused it.
	quotesSource bool
}

func newNoise() noise {
	const program = `^(?:[\w.]+ : )?` // Windows PowerShell names the program before its standard error.
	return noise{
		colour:     regexp.MustCompile(`\x1b\[[0-9;]*m`),
		warning:    regexp.MustCompile(program + `(?:(?:WARNING|Warning|warning|WARN|INFO|DEBUG|VERBOSE): |\[(?:WARNING|WARN|INFO)\]|[IWE]\d{4} \d\d:\d\d:\d\d|No resources found)`),
		failure:    regexp.MustCompile(program + `(?:(?:ERROR|Error|error): |Error from server|An error occurred \(|Unable to connect to the server|The connection to the server )`),
		python:     regexp.MustCompile(`^[^\s"{\[][^"]*\.pyc?:\d+: \w*Warning: `),
		decoration: regexp.MustCompile("^(?:```\\w*\\s*$|At line:\\d+ char:\\d+|\\+ )"),
		opening:    regexp.MustCompile(`^\s*(?:\{|\[\s*(?:$|[\[\]{"])|---|- |[\w.-]+:(?:\s|$))`),
		fragment:   regexp.MustCompile(`":|^\s*[\]}]|(?:[,;\t|][^ ].*){3}`),
	}
}

func (n *noise) classify(line []byte) lineKind {
	quoted := n.quotesSource
	n.quotesSource = false
	switch {
	case quoted && bytes.HasPrefix(line, []byte("  ")):
		return decoration
	case len(line) == 0 || bytes.IndexByte([]byte(" \t\n{}\""), line[0]) >= 0:
		return data
	}
	const enough = 400
	if line = line[:min(len(line), enough)]; line[0] == '\x1b' {
		line = n.colour.ReplaceAll(line, nil)
	}
	switch {
	case n.warning.Match(line):
		return warning
	case n.failure.Match(line):
		return failure
	case n.decoration.Match(line):
		return decoration
	case bytes.Contains(line, []byte("Warning: ")) && n.python.Match(line):
		n.quotesSource = true
		return warning
	}
	return data
}

// preamble counts the lines of any text before the place where JSON or YAML begins.
func (n noise) preamble(head []byte) int {
	count := 0
	for line := range bytes.Lines(head) {
		line = bytes.TrimPrefix(line, []byte(bom))
		switch {
		case count > maxPreamble:
			return 0
		case n.classify(line) != data:
		case n.opening.Match(line):
			return count
		case n.fragment.Match(line):
			return 0
		}
		count++
	}
	return 0
}
