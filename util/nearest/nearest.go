// Package nearest finds the name that a misspelt one was meant to be.
package nearest

import (
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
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
			return levenshtein.ComputeDistance(typed, name)
		}
		return 3 * levenshtein.ComputeDistance(typed, name)
	}
	return slices.MinFunc(valid, func(a, b string) int { return cost(a) - cost(b) })
}
