package config

import (
	"fmt"
	"slices"
	"strings"

	"github.com/watcherd/watcherd/internal/catalog"
	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/sources/kubernetes/translate"
	"github.com/watcherd/watcherd/util/nearest"
)

// checkKinds adds a warning for each kind in skip or watch that the catalog lacks.
// It takes such a kind out of skip, since a source would refuse it.
func (c *Config) checkKinds() {
	warn := func(key, problem string) {
		c.Warnings = append(c.Warnings, Unmatched{model.Printable(c.positions.where(key) + key), problem})
	}
	for i, cluster := range c.Sources.Kubernetes {
		var known []string
		for j, resource := range cluster.Skip {
			if problem := skipProblem(resource); problem != "" {
				warn(fmt.Sprintf("sources.kubernetes[%d].skip[%d]", i, j), problem)
			} else {
				known = append(known, resource)
			}
		}
		c.Sources.Kubernetes[i].Skip = known
	}
	checkFilters := func(key string, filters []Filter) {
		for i, filter := range filters {
			for _, problem := range kindProblems(filter.selector().kind) {
				warn(fmt.Sprintf("%s[%d].kind", key, i), problem)
			}
		}
	}
	checkFilters("watch.include", c.Watch.Include)
	checkFilters("watch.exclude", c.Watch.Exclude)
}

func skipProblem(resource string) string {
	var valid []string
	for _, k := range translate.Kinds() {
		switch {
		case !k.Helm:
			valid = append(valid, k.Resource)
		case k.Resource == resource:
			return fmt.Sprintf("%q skips nothing; write helm: false", resource)
		}
	}
	if slices.Contains(valid, resource) {
		return ""
	}
	return fmt.Sprintf("%q is no kind that watcherd reads, and skips nothing; the nearest is %q", resource, nearest.Name(resource, valid))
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
	switch {
	case slices.ContainsFunc(names, func(name string) bool { return model.Glob(pattern, name) }):
		return ""
	case meant.Name != "":
		return fmt.Sprintf("%q fits no resource; write its name, %q", pattern, meant.Name)
	case meant.Type != "":
		return fmt.Sprintf("%q fits no resource, since that kind is read only as evidence; see `watcherd kinds`", pattern)
	}
	return fmt.Sprintf("%q is no kind that watcherd judges; the nearest is %q", pattern, nearest.Name(strings.Trim(pattern, "*"), names))
}
