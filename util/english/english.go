// Package english puts counts and lists into words.
package english

import (
	"fmt"
	"strings"
)

// Plural returns the form of a regular noun that goes with n: "pod", "pods", "addresses".
func Plural(n int, noun string) string {
	switch {
	case n == 1:
		return noun
	case strings.HasSuffix(noun, "s"):
		return noun + "es"
	case strings.HasSuffix(noun, "cy"):
		return strings.TrimSuffix(noun, "y") + "ies"
	}
	return noun + "s"
}

// Count returns a number with its noun: "1 pod", "3 pods".
func Count(n int, noun string) string { return fmt.Sprintf("%d %s", n, Plural(n, noun)) }

// List joins names as a sentence does: "a, b and c". It gives at most limit
// names, which must be at least 1, and counts the rest: "a, b and 5 more".
func List(names []string, limit int) string {
	last := len(names) - 1
	switch {
	case len(names) > limit:
		return fmt.Sprintf("%s and %d more", strings.Join(names[:limit], ", "), len(names)-limit)
	case len(names) > 1:
		return strings.Join(names[:last], ", ") + " and " + names[last]
	}
	return strings.Join(names, "")
}
