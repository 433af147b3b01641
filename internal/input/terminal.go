package input

import (
	"bytes"
	"regexp"
	"unicode"
)

// prompts knows the prompts of shells, which come with text pasted from a terminal.
type prompts struct {
	// line is a prompt and any command after it. bare is one with nothing before its sign.
	line, bare *regexp.Regexp
}

func newPrompts() prompts {
	const (
		// Tools put the environment or the cluster first: (venv), (⎈|prod:shop).
		context = `(?:\([^)"]*\) ?)*`
		// The user, host and folder have none of the punctuation of JSON, YAML or CSV.
		place = `(?:[^"{,;|\t:]|:[^"{,;|\s])*?`
		sign  = `(?:[$%>❯»]|(?:^|[^ ]|[/~] )#)(?:\s|$)`
	)
	return prompts{
		line: regexp.MustCompile(`^(?:\^C\s*$|(?:\^C)?` + context + `(?:[➜λ] |` + place + sign + `))`),
		bare: regexp.MustCompile(`^[└╰─]*[$%#>❯➜λ](?:\s|$)`),
	}
}

// begin reports whether a line begins with a prompt.
func (p prompts) begin(line []byte) bool {
	// Most lines have no sign, and the expression is slow.
	maybeSign := func(r rune) bool {
		return r == '$' || r == '%' || r == '>' || r == '#' || r == '^' || r > unicode.MaxASCII
	}
	return bytes.ContainsFunc(line, maybeSign) && p.line.Match(line)
}

// gluedTo returns where a prompt begins that follows JSON on its line, as after
// curl, which prints no line end. It is -1 if there is none.
func (p prompts) gluedTo(line []byte) int {
	rest := bytes.TrimLeft(line[bytes.LastIndexByte(line, '}')+1:], "]")
	if len(rest) == len(line) || len(rest) == 0 || len(rest) > enoughOfALine || bytes.IndexByte([]byte(" \t\n,#"), rest[0]) >= 0 || !p.begin(rest) {
		return -1
	}
	return len(line) - len(rest)
}
