package config

import (
	"fmt"
	"reflect"
	"slices"

	"github.com/watcherd/watcherd/model"
)

// Watch narrows what is judged.
type Watch struct {
	Include []Filter `yaml:"include"`
	Exclude []Filter `yaml:"exclude"`
}

// Filter matches a resource if all its keys do. Values are as in a matcher.
type Filter struct {
	Resource      patterns            `yaml:"resource"`
	Kind          patterns            `yaml:"kind"`
	Cluster       patterns            `yaml:"cluster"`
	Namespace     patterns            `yaml:"namespace"`
	Subscription  patterns            `yaml:"subscription"`
	ResourceGroup patterns            `yaml:"resource_group"`
	Tags          map[string]patterns `yaml:"tags"`
}

func (r *report) filters(key string, filters []Filter) {
	for i, filter := range filters {
		r.addError(fmt.Sprintf("%s[%d]", key, i), filter.selector().rest.Validate())
	}
}

func (f Filter) selector() selector { return newSelector(criteriaOf(reflect.ValueOf(f))) }

// covers returns the test of whether a resource is watched. An include filter that names a
// cluster, namespace, subscription or resource group applies only to resources that have one.
// So including one namespace does not drop Azure or the cluster's nodes.
func (w Watch) covers() func(*model.Resource) bool {
	var include, exclude []selector
	for _, f := range w.Include {
		include = append(include, f.selector().orMissing())
	}
	for _, f := range w.Exclude {
		exclude = append(exclude, f.selector())
	}
	return func(r *model.Resource) bool {
		if slices.ContainsFunc(exclude, func(s selector) bool { return s.matches(r) }) {
			return false
		}
		covered := true
		for _, s := range include {
			if s.appliesTo(r) {
				if s.matches(r) {
					return true
				}
				covered = false
			}
		}
		return covered
	}
}

// selector matches resources, where a [model.Matcher] matches findings.
type selector struct {
	criteria []model.Criterion
	// typed is the criterion of kinds as it was written, and kind has its other spellings too.
	typed, kind model.Criterion
	rest        model.Matcher
	places      []string
}

func newSelector(criteria []model.Criterion) selector {
	s := selector{criteria: criteria}
	var rest []model.Criterion
	for _, c := range criteria {
		switch c.Key {
		case "kind":
			s.typed, s.kind = c, model.Criterion{Key: c.Key, Is: withKeys(c.Is), Not: withKeys(c.Not)}
			continue
		case model.LabelCluster, model.LabelNamespace, model.LabelSubscription, model.LabelResourceGroup:
			s.places = append(s.places, c.Key)
		}
		rest = append(rest, c)
	}
	s.rest, _ = model.NewMatcher(rest...) // Decoding lets no key through that is unknown, repeated or empty.
	return s
}

func (s selector) orMissing() selector {
	s.rest = s.rest.OrMissing()
	return s
}

func (s selector) appliesTo(r *model.Resource) bool {
	return !slices.ContainsFunc(s.places, func(label string) bool { return r.Labels[label] == "" })
}

func (s selector) matches(r *model.Resource) bool {
	return s.kind.Fits(r.Kind) && s.rest.Matches(model.Finding{Resource: r.ID, Labels: r.Labels, Tags: r.Tags})
}
