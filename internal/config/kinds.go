package config

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/watcherd/watcherd/internal/catalog"
	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/sources/kubernetes/translate"
	"github.com/watcherd/watcherd/util/nearest"
)

// checkKinds adds a warning for each kind in skip or watch that the catalog lacks.
// A name with its group is taken on trust, as that of a custom kind.
func (c *Config) checkKinds() {
	warn := func(key, problem string) {
		c.Warnings = append(c.Warnings, Unmatched{model.Printable(c.positions.where(key) + key), problem})
	}
	for i, cluster := range c.Sources.Kubernetes {
		for j, resource := range cluster.Skip {
			if problem := skipProblem(resource); problem != "" {
				warn(fmt.Sprintf("sources.kubernetes[%d].skip[%d]", i, j), problem)
			}
		}
	}
	checkFilters := func(key string, filters []Filter) {
		for i, filter := range filters {
			for _, problem := range kindProblems(filter.selector().typed) {
				warn(fmt.Sprintf("%s[%d].kind", key, i), problem)
			}
		}
	}
	checkFilters("watch.include", c.Watch.Include)
	checkFilters("watch.exclude", c.Watch.Exclude)
}

func skipProblem(name string) string {
	var valid []string
	for _, k := range translate.Kinds() {
		switch {
		case !k.Called(name):
			valid = append(valid, k.Resource)
		case k.Helm:
			return fmt.Sprintf("%q skips nothing; write helm: false", name)
		default:
			return ""
		}
	}
	if strings.ContainsAny(name, "./") {
		return ""
	}
	return fmt.Sprintf("%q is no kind that watcherd reads, unless it is a custom one; the nearest is %q", name, nearest.Name(name, valid))
}

// withKeys adds to a filter's patterns the keys of the Kubernetes kinds that they name in other ways.
func withKeys(patterns []string) []string {
	all := slices.Clone(patterns)
	for _, pattern := range patterns {
		own := false
		for _, k := range translate.Kinds() {
			if k.Called(pattern) {
				all, own = append(all, k.Key()), own || !k.Custom
			}
		}
		if !own {
			all = append(all, customKeys(pattern)...)
		}
	}
	return all
}

// customKeys returns patterns for the key that "Widget", "widgets.example.com" or "example.com/v1/Widget" may mean.
func customKeys(pattern string) []string {
	name, group, _ := strings.Cut(strings.ToLower(pattern), ".")
	if parts := strings.Split(strings.ToLower(pattern), "/"); len(parts) > 1 {
		name, group = parts[len(parts)-1], parts[0]
	}
	group = "." + cmp.Or(group, "*")
	keys := []string{name + group}
	for _, ending := range [][2]string{{"s", ""}, {"es", ""}, {"ies", "y"}} {
		if stem, ok := strings.CutSuffix(name, ending[0]); ok && !strings.Contains(name, "*") {
			keys = append(keys, stem+ending[1]+group)
		}
	}
	return keys
}

// kindProblems says which of a filter's patterns no resource can ever fit.
func kindProblems(criterion model.Criterion) (problems []string) {
	for _, pattern := range slices.Concat(criterion.Is, criterion.Not) {
		if problem := kindProblem(pattern); problem != "" {
			problems = append(problems, problem)
		}
	}
	return problems
}

func kindProblem(pattern string) string {
	var names []string
	var meant model.Kind
	for _, k := range catalog.All() {
		if k.Name != "" {
			names = append(names, k.Name)
		}
		if strings.EqualFold(k.Type, pattern) || k.Provider == "kubernetes" && model.Glob(pattern+".*", k.Type) {
			meant = k
		}
	}
	fitsAName := func(spelling string) bool {
		return slices.ContainsFunc(names, func(name string) bool { return model.Glob(spelling, name) })
	}
	isCustom := strings.Contains(pattern, ".") && !strings.HasPrefix(strings.ToLower(pattern), "microsoft.") && meant.Type == ""
	switch {
	case isCustom, slices.ContainsFunc(withKeys([]string{pattern}), fitsAName):
		return ""
	case meant.Name != "":
		return fmt.Sprintf("%q fits no resource; write its name, %q", pattern, meant.Name)
	case meant.Type != "":
		return fmt.Sprintf("%q fits no resource, since that kind is read only as evidence; see `watcherd kinds`", pattern)
	}
	return fmt.Sprintf("%q is no kind that watcherd judges, unless it is a custom one; the nearest is %q", pattern, nearest.Name(strings.Trim(pattern, "*"), names))
}
