package notify

import (
	"slices"
	"strings"

	"github.com/watcherd/watcherd/model"
)

// The annotation and the cloud tag by which a team names its destination.
const (
	destinationAnnotation = "watcherd.io/destination"
	destinationTag        = "watcherd-destination"
)

// Route sends the findings that match to destinations. Every route that matches applies.
type Route struct {
	Match model.Matcher
	To    []string
}

type router struct {
	destinations []Destination
	routes       []Route
}

func (r router) reaches(to Destination, f model.Finding) bool {
	named := r.named(f)
	isNamed := func(d Destination) bool {
		return slices.ContainsFunc(named, func(name string) bool { return strings.EqualFold(name, d.Name) })
	}
	if isNamed(to) || to.OnlyRouted {
		return isNamed(to)
	}
	// A name that is nobody's takes nothing away, so a typo loses no alert.
	return !slices.ContainsFunc(r.destinations, func(d Destination) bool { return d.Kind == to.Kind && isNamed(d) })
}

func (r router) named(f model.Finding) []string {
	var names []string
	for _, route := range r.routes {
		if route.Match.Matches(f) {
			names = append(names, route.To...)
		}
	}
	for key, value := range f.Tags {
		if strings.EqualFold(key, destinationAnnotation) || strings.EqualFold(key, destinationTag) {
			names = append(names, strings.FieldsFunc(value, func(r rune) bool { return r == ',' || r == ' ' })...)
		}
	}
	return names
}
