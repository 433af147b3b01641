package input

import (
	"bytes"
	"regexp"
)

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
	prompts           prompts
	// quotesSource is set after a Python warning, whose next line is the code that caused it.
	quotesSource bool
}

func newNoise() noise {
	const program = `^(?:[\w.]+ : )?` // Windows PowerShell names the program before its standard error.
	return noise{
		prompts:    newPrompts(),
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
	line = n.plain(line)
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

// plain returns the start of a line, without its colours.
func (n *noise) plain(line []byte) []byte {
	if line = line[:min(len(line), enoughOfALine)]; bytes.IndexByte(line, '\x1b') >= 0 {
		return n.colour.ReplaceAll(line, nil)
	}
	return line
}

// mayBePrompt is false for a line that looks like JSON, YAML or CSV.
func (n *noise) mayBePrompt(line []byte) bool {
	if len(line) == 0 || bytes.IndexByte([]byte(" \t\n{}]\"-#"), line[0]) >= 0 {
		return false
	}
	line = n.plain(line)
	// Each row of a table comes here, so the quick tests come first.
	if bytes.ContainsAny(line, ",;|\t\"") && !n.prompts.begin(line) {
		return false
	}
	return !n.opening.Match(line)
}

// preamble counts the lines of any text before the place where JSON or YAML begins.
func (n noise) preamble(head []byte) int {
	count := 0
	for line := range bytes.Lines(head) {
		line = bytes.TrimPrefix(line, []byte(bom))
		switch {
		case count > maxPreamble:
			return 0
		case n.classify(line) != data, n.mayBePrompt(line) && n.prompts.begin(n.plain(line)):
		case n.opening.Match(line):
			return count
		case n.fragment.Match(line):
			return 0
		}
		count++
	}
	return 0
}
