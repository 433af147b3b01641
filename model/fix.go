package model

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Fix is what to do about a fault: a command for a POSIX shell, or one sentence.
// Build a command with [NewCommand], and store its String in a field such as
// [Problem.Fix]. Whoever shows such a field reads it with [ParseFix].
type Fix struct {
	// Words are the command's, quoted as the shell must see them. A sentence has none.
	Words []string
	// Sentence begins with a capital letter. It is empty for a command.
	Sentence string
}

// NewCommand starts a command. Names come from clusters and clouds, so each word is quoted unless
// it is plainly safe. Control characters, which could act on a terminal when pasted, are replaced.
func NewCommand(words ...string) Fix { return Fix{}.With(words...) }

// With returns the command with more words at its end.
func (f Fix) With(words ...string) Fix {
	quoted := append(make([]string, 0, len(f.Words)+len(words)), f.Words...)
	for _, word := range words {
		quoted = append(quoted, shellQuote(word))
	}
	return Fix{Words: quoted}
}

// WithOutputOf returns the command with one more word, which is what another command prints.
func (f Fix) WithOutputOf(inner Fix) Fix {
	return Fix{Words: slices.Concat(f.Words, []string{`"$(` + inner.String() + `)"`})}
}

// Chain returns a command that runs each of these once the one before has succeeded.
func Chain(commands ...Fix) Fix {
	var words []string
	for i, command := range commands {
		if i > 0 {
			words = append(words, "&&")
		}
		words = append(words, command.Words...)
	}
	return Fix{Words: words}
}

// String is the fix as it is printed and stored.
func (f Fix) String() string { return f.Sentence + strings.Join(f.Words, " ") }

// ParseFix reads a stored fix. No program's name begins with a capital letter, so that marks a
// sentence. A command is split at every space, even in quotes, so its String is the same text.
func ParseFix(stored string) Fix {
	if first, _ := utf8.DecodeRuneInString(stored); stored == "" || unicode.IsUpper(first) {
		return Fix{Sentence: stored}
	}
	return Fix{Words: strings.Split(stored, " ")}
}
