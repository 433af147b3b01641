package detectors

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/watcherd/watcherd/model"
)

// mostNamed keeps a summary readable when a hundred members are missing.
const mostNamed = 6

func title(r *model.Resource) string {
	return strings.TrimSpace(r.Kind + " " + cmp.Or(r.Name, r.ID))
}

// list joins names as a sentence does: "a, b and c".
func list(names []string) string {
	if len(names) > mostNamed {
		names = append(slices.Clone(names[:mostNamed-1]), fmt.Sprintf("%d more", len(names)-mostNamed+1))
	}
	if len(names) < 2 {
		return strings.Join(names, "")
	}
	return strings.Join(names[:len(names)-1], ", ") + " and " + names[len(names)-1]
}

func plural(n int, noun string) string {
	switch {
	case n == 1:
		return noun
	case strings.HasSuffix(noun, "s"):
		return noun + "es"
	}
	return noun + "s"
}

func count(n int, noun string) string { return fmt.Sprintf("%d %s", n, plural(n, noun)) }

// listParts names parts by kind: "addresses a and b; rule c".
func listParts(parts []model.Part) string {
	var kinds []string
	names := map[string][]string{}
	for _, part := range parts {
		if names[part.Kind] == nil {
			kinds = append(kinds, part.Kind)
		}
		names[part.Kind] = append(names[part.Kind], part.Name)
	}
	phrases := make([]string, len(kinds))
	for i, kind := range kinds {
		phrases[i] = plural(len(names[kind]), kind) + " " + list(names[kind])
	}
	return strings.Join(phrases, "; ")
}
