package model

import (
	"slices"
	"strings"
)

// Glob ignores case, and takes * for any text. It differs from path.Match in
// that * crosses slashes, which ids are full of.
func Glob(pattern, text string) bool {
	if !strings.Contains(pattern, "*") {
		return strings.EqualFold(pattern, text)
	}
	piece, pattern, _ := strings.Cut(strings.ToLower(pattern), "*")
	text, ok := strings.CutPrefix(strings.ToLower(text), piece)
	for ok {
		var more bool
		if piece, pattern, more = strings.Cut(pattern, "*"); !more {
			return strings.HasSuffix(text, piece)
		}
		_, text, ok = strings.Cut(text, piece)
	}
	return false
}

func globAny(patterns []string, text string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool { return Glob(pattern, text) })
}
