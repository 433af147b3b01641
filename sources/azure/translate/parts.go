package translate

import (
	"cmp"
	"slices"
	"strings"

	"github.com/watcherd/watcherd/model"
)

// askedParts holds what a request body states, by the id of the resource that should have it.
type askedParts map[string][]model.Part

func (a askedParts) add(id ID, parts []model.Part) {
	if len(parts) > 0 {
		a[id.Key()] = sortedParts(a[id.Key()], parts)
	}
}

// sortedParts joins lists of parts in a steady order, each once.
func sortedParts(lists ...[]model.Part) []model.Part {
	parts := slices.Concat(lists...)
	slices.SortFunc(parts, func(a, b model.Part) int {
		return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Of, b.Of), cmp.Compare(a.Name, b.Name))
	})
	return slices.CompactFunc(parts, func(a, b model.Part) bool { return a.Bare() == b.Bare() })
}

func sortedSet(values []string) []string {
	slices.Sort(values)
	return slices.CompactFunc(values, strings.EqualFold)
}

// redeployAdvice is the fix for parts whose settings went with them.
func redeployAdvice([]model.Part) string {
	return "Run the deployment that made them again, then declare them in the template that erased them, or make it ignore them."
}
