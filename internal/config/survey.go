package config

import (
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/watcherd/watcherd/model"
)

// Survey finds the matchers and filters that fit none of the resources that it
// is shown, as misspelt ones do. It is not safe for concurrent use.
type Survey struct {
	where   func(key string) string
	watched func(*model.Resource) bool
	targets []*target
	// values holds what the resources have for each key that a target names.
	values map[string]map[string]bool
}

// target is a matcher or a filter, less the keys that only a finding has.
type target struct {
	key string
	selector
	// isFilter is set if it also sees what is not watched.
	isFilter bool
	fitted   bool
}

// Unmatched is a matcher or filter, or one of its patterns, that fits nothing.
type Unmatched struct {
	// Where is the file, line and key.
	Where   string
	Problem string
}

func (u Unmatched) String() string { return u.Where + ": " + u.Problem }

// NewSurvey returns a survey that has seen no resource.
func (c Config) NewSurvey() *Survey {
	s := &Survey{where: c.positions.where, watched: c.Watch.covers(), targets: c.targets(), values: map[string]map[string]bool{}}
	for _, t := range s.targets {
		for _, criterion := range t.criteria {
			s.values[criterion.Key] = map[string]bool{}
		}
	}
	for _, d := range c.Notify.All() {
		s.SeeScope("destination://" + d.Name)
	}
	return s
}

func (c Config) targets() (targets []*target) {
	add := func(format string, i int, s selector, isFilter bool) {
		// Loading has already warned of a misspelt kind.
		if len(s.criteria) > 0 && len(kindProblems(s.kind)) == 0 {
			targets = append(targets, &target{key: fmt.Sprintf(format, i), selector: s, isFilter: isFilter})
		}
	}
	ofResources := func(m model.Matcher) selector {
		return newSelector(slices.DeleteFunc(m.Criteria(), func(c model.Criterion) bool {
			return slices.Contains([]string{"incident", "detector", "severity", "cause", "installation"}, c.Key)
		}))
	}
	for i, f := range c.Watch.Include {
		add("watch.include[%d]", i, f.selector().orMissing(), true)
	}
	for i, f := range c.Watch.Exclude {
		add("watch.exclude[%d]", i, f.selector(), true)
	}
	for i, p := range c.Policies {
		add("policies[%d].match", i, ofResources(p.Match), false)
	}
	for i, route := range c.Notify.Routes {
		add("notify.routes[%d].match", i, ofResources(route.Match).orMissing(), false)
	}
	for i, w := range c.Notify.Maintenance {
		add("notify.maintenance[%d].match", i, ofResources(w.Match), false)
	}
	return targets
}

// Needed reports whether the configuration has anything to compare with resources.
func (s *Survey) Needed() bool { return len(s.targets) > 0 }

// See takes a resource that a source has listed, watched or not.
func (s *Survey) See(r *model.Resource) {
	s.see(r, s.Needed() && !r.Ignored && s.watched(r))
}

// SeeAll takes an observation's scope and resources.
func (s *Survey) SeeAll(o model.Observation) {
	s.SeeScope(o.Scope)
	for i := range o.Resources {
		s.See(&o.Resources[i])
	}
}

// SeeScope takes the id of a source or destination, which a blind-spot has for its resource.
func (s *Survey) SeeScope(id string) { s.see(&model.Resource{ID: id}, true) }

func (s *Survey) see(r *model.Resource, watched bool) {
	for _, t := range s.targets {
		t.fitted = t.fitted || (watched || t.isFilter) && t.matches(r)
	}
	for key, values := range s.values {
		if value := valueOf(r, key); value != "" {
			values[value] = true
		}
	}
}

func valueOf(r *model.Resource, key string) string {
	switch key {
	case "resource":
		return r.ID
	case "kind":
		return r.Kind
	}
	name, isTag := strings.CutPrefix(key, tagPrefix)
	if !isTag {
		return r.Labels[key]
	}
	for tag, value := range r.Tags {
		if strings.EqualFold(tag, name) {
			return value
		}
	}
	return ""
}

// Unmatched returns what fits nothing.
func (s *Survey) Unmatched() (all []Unmatched) {
	add := func(key, problem string) {
		all = append(all, Unmatched{model.Printable(s.where(key) + key), model.Printable(problem)})
	}
	for _, t := range s.targets {
		before := len(all)
		for _, c := range t.criteria {
			// An excluded * asks for those that lack the key, so none need have it.
			for _, pattern := range slices.Concat(c.Is, slices.DeleteFunc(slices.Clone(c.Not), func(p string) bool { return p == "*" })) {
				if problem := s.misfit(c.Key, pattern); problem != "" {
					add(keyOf(t.key, c), problem)
				}
			}
		}
		if len(all) == before && !t.fitted {
			add(t.key, "no watched resource fits all its keys")
		}
	}
	return all
}

// misfit says why a pattern fits no value of its key, if it does not.
func (s *Survey) misfit(key, pattern string) string {
	values := s.values[key]
	for value := range values {
		if model.Glob(pattern, value) {
			return ""
		}
	}
	problem := fmt.Sprintf("%q fits no resource", pattern)
	switch {
	case len(values) == 0:
		return problem + "; none has this key"
	case strings.HasPrefix(pattern, "!"):
		return problem + "; to negate it, write {not: PATTERN}"
	case strings.ContainsAny(pattern, ",|"):
		return problem + "; for several values, write a list such as [a, b]"
	case strings.Contains(pattern, ".*"):
		return problem + "; write * for any text, since this is no regular expression"
	}
	if near := nearestValue(pattern, values); near != "" {
		return fmt.Sprintf("%s; the nearest is %q", problem, near)
	}
	return problem
}

// nearestValue returns the value that the pattern may be a misspelling of, if any.
func nearestValue(pattern string, values map[string]bool) (nearest string) {
	text := strings.ToLower(strings.Trim(pattern, "*"))
	best := min(len(text)/2, 3) + 1
	for value := range values {
		part := strings.ToLower(value)
		if len(part) > len(text) && strings.HasSuffix(pattern, "*") {
			part = part[:len(text)]
		} else if len(part) > len(text) && strings.HasPrefix(pattern, "*") {
			part = part[len(part)-len(text):]
		}
		if max(len(part)-len(text), len(text)-len(part)) > best {
			continue
		}
		if edits := levenshtein.ComputeDistance(text, part); edits < best || edits == best && value < nearest {
			nearest, best = value, edits
		}
	}
	return nearest
}
