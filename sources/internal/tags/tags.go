// Package tags gives a resource the labels or tags of what it is in.
package tags

import (
	"maps"
	"strings"
)

// Inherit returns own with the tags of above that it lacks. Names ignore case, as
// they do in a matcher. It modifies neither map, and may return one of them.
func Inherit(own, above map[string]string) map[string]string {
	if len(above) == 0 {
		return own
	} else if len(own) == 0 {
		return above
	}
	all, has := maps.Clone(own), make(map[string]bool, len(own))
	for name := range own {
		has[meaning(name)] = true
	}
	for name, value := range above {
		if !has[meaning(name)] {
			all[name] = value
		}
	}
	return all
}

// meaning is the same for names that say the same, as the two that name a destination or a runbook do.
func meaning(name string) string {
	if name = strings.ToLower(name); name == "watcherd-destination" || name == "watcherd-runbook" {
		return strings.Replace(name, "-", ".io/", 1)
	}
	return name
}
