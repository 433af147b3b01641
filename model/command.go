package model

import (
	"strings"
	"unicode"
)

// Command is [NewCommand] as text, for a command to which nothing will be added.
func Command(words ...string) string { return NewCommand(words...).String() }

func shellQuote(word string) string {
	if word != "" && word[0] != '=' && !strings.ContainsFunc(word, specialToShell) {
		return word
	}
	return "'" + strings.ReplaceAll(Printable(word), "'", `'\''`) + "'"
}

func specialToShell(r rune) bool {
	alphanumeric := r >= 'a' && r <= 'z' || r >= 'A' && r <= 'Z' || r >= '0' && r <= '9'
	return !alphanumeric && !strings.ContainsRune("_@%+=:,./-", r)
}

// Printable makes outside text safe to show on one line: white space becomes a
// space, and other control and direction-changing characters a replacement mark.
func Printable(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case ' ' <= r && r <= '~': // nearly all, and the tests below are slow
		case unicode.IsSpace(r):
			return ' '
		case unicode.IsControl(r), unicode.Is(unicode.Bidi_Control, r):
			return unicode.ReplacementChar
		}
		return r
	}, text)
}

// Clip cuts text to at most limit characters, and marks the cut.
func Clip(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	runes := []rune(text)
	if len(runes) <= limit {
		return text
	}
	return string(runes[:max(limit-1, 0)]) + "…"
}
