package config

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/watcherd/watcherd/model"
)

// Route is a notify.Route as it is spelt in the file.
type Route struct {
	Match model.Matcher `yaml:"match"`
	To    []string      `yaml:"to"`
}

func (route Route) check(r *report, key string, destinations []string) {
	r.matcher(key+".match", route.Match)
	if len(route.To) == 0 {
		r.add(key+".to", "must list at least one destination")
	}
	for i, name := range route.To {
		if !slices.Contains(destinations, name) {
			r.add(fmt.Sprintf("%s.to[%d]", key, i), fmt.Sprintf("%q is no destination (there are: %s)", name, cmp.Or(strings.Join(destinations, ", "), "none")))
		}
	}
}
