package detectors

import (
	"cmp"
	"path"
	"strings"

	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/util/english"
)

// mostNamed keeps a summary readable when a hundred members are missing.
const mostNamed = 6

func title(r *model.Resource) string { return r.Title() }

// list joins names as a sentence does. In a long list, the count of the rest takes the last name's place.
func list(names []string) string {
	if len(names) > mostNamed {
		return english.List(names, mostNamed-1)
	}
	return english.List(names, mostNamed)
}

// listParts names parts by kind: "addresses a and b; rule c".
func listParts(parts []model.Part) string {
	var kinds []string
	names := map[string][]string{}
	for _, part := range parts {
		if names[part.Kind] == nil {
			kinds = append(kinds, part.Kind)
		}
		name := cmp.Or(part.Name, path.Base(part.Detail))
		if part.Of != "" {
			name += " of " + part.Of
		}
		names[part.Kind] = append(names[part.Kind], name)
	}
	phrases := make([]string, len(kinds))
	for i, kind := range kinds {
		phrases[i] = english.Plural(len(names[kind]), kind) + " " + list(names[kind])
	}
	return strings.Join(phrases, "; ")
}
