package notify

import (
	"log/slog"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/watcherd/watcherd/model"
)

// The annotation and the cloud tag by which a team names its destination.
const (
	destinationAnnotation = "watcherd.io/destination"
	destinationTag        = "watcherd-destination"
)

// mostUnknown bounds the wrong names that are logged and remembered, since anyone can write a tag.
const mostUnknown = 100

// Route sends the findings that match to destinations. Every route that matches applies.
type Route struct {
	Match model.Matcher
	To    []string
	// Mention holds the ids of the people or groups to mention, at these destinations, in bad news of these findings.
	Mention []string
}

// router is shared by the lanes.
type router struct {
	destinations []Destination
	routes       []Route
	log          *slog.Logger

	mu      sync.Mutex
	unknown map[string]bool
}

// Reached returns the names of the destinations that a finding is routed to.
func Reached(destinations []Destination, routes []Route, f model.Finding) []string {
	r := router{destinations: destinations, routes: routes, log: slog.New(slog.DiscardHandler), unknown: map[string]bool{}}
	names := []string{}
	for _, to := range destinations {
		if r.reaches(to, f) {
			names = append(names, to.Name)
		}
	}
	return names
}

func (r *router) reaches(to Destination, f model.Finding) bool {
	named := r.named(f)
	isNamed := func(d Destination) bool {
		return slices.ContainsFunc(named, func(name string) bool { return strings.EqualFold(name, d.Name) })
	}
	if isNamed(to) || to.OnlyRouted {
		return isNamed(to)
	}
	// Only the name of a configured destination diverts a finding, so a typo loses no alert.
	return !slices.ContainsFunc(r.destinations, func(d Destination) bool { return d.Kind == to.Kind && isNamed(d) })
}

func (r *router) mentions(to Destination, f model.Finding) (ids []string) {
	for _, route := range r.routes {
		if len(route.Mention) > 0 && slices.Contains(route.To, to.Name) && route.Match.Matches(f) {
			ids = append(ids, route.Mention...)
		}
	}
	return ids
}

func (r *router) named(f model.Finding) []string {
	var names []string
	for _, route := range r.routes {
		if route.Match.Matches(f) {
			names = append(names, route.To...)
		}
	}
	for key, value := range f.Tags {
		if strings.EqualFold(key, destinationAnnotation) || strings.EqualFold(key, destinationTag) {
			for name := range strings.FieldsFuncSeq(value, func(r rune) bool { return r == ',' || unicode.IsSpace(r) }) {
				r.warnIfUnknown(name, f)
				names = append(names, name)
			}
		}
	}
	return names
}

func (r *router) warnIfUnknown(name string, f model.Finding) {
	if slices.ContainsFunc(r.destinations, func(d Destination) bool { return strings.EqualFold(name, d.Name) }) {
		return
	}
	name = model.Clip(name, 100)
	r.mu.Lock()
	defer r.mu.Unlock()
	if !r.unknown[name] && len(r.unknown) < mostUnknown {
		r.unknown[name] = true
		r.log.Warn("a tag or annotation names a destination that is not configured, and is ignored", "name", name, "resource", f.Resource)
	}
}
