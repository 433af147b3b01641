// Package nearest finds the name that a misspelt one was meant to be.
package nearest

import (
	"slices"
	"strings"
)

// Name returns the valid name nearest to the typed one, ignoring case. The first
// wins a tie. It returns "" only if there are no valid names.
func Name(typed string, valid []string) string {
	if len(valid) == 0 {
		return ""
	}
	typed = strings.ToLower(typed)
	cost := func(name string) int {
		name = strings.ToLower(name)
		// A name that was cut short or padded is nearer than its edits suggest.
		if strings.Contains(name, typed) || strings.Contains(typed, name) {
			return distance(typed, name)
		}
		return 3 * distance(typed, name)
	}
	return slices.MinFunc(valid, func(a, b string) int { return cost(a) - cost(b) })
}

// distance is the Levenshtein distance between two strings, in bytes.
func distance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0]++
		for j := range len(b) {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
