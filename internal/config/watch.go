package config

import (
	"slices"

	"github.com/watcherd/watcherd/model"
)

// Watch narrows what is judged.
type Watch struct {
	Include []Filter `yaml:"include"`
	Exclude []Filter `yaml:"exclude"`
}

// Filter matches a resource if all its keys do. Values ignore case, and * stands for any text.
type Filter struct {
	Resource      string            `yaml:"resource"`
	Kind          string            `yaml:"kind"`
	Cluster       string            `yaml:"cluster"`
	Namespace     string            `yaml:"namespace"`
	Subscription  string            `yaml:"subscription"`
	ResourceGroup string            `yaml:"resource_group"`
	Tags          map[string]string `yaml:"tags"`
}

// covers lets an include filter speak only of resources that have the places
// it names, so that including one namespace does not drop Azure or the cluster's nodes.
func (w Watch) covers(r *model.Resource) bool {
	if slices.ContainsFunc(w.Exclude, func(f Filter) bool { return f.appliesTo(r) && f.matches(r) }) {
		return false
	}
	covered := true
	for _, f := range w.Include {
		if f.appliesTo(r) {
			if f.matches(r) {
				return true
			}
			covered = false
		}
	}
	return covered
}

type place struct{ label, pattern string }

func (f Filter) places() []place {
	return slices.DeleteFunc([]place{
		{model.LabelCluster, f.Cluster}, {model.LabelNamespace, f.Namespace},
		{model.LabelSubscription, f.Subscription}, {model.LabelResourceGroup, f.ResourceGroup},
	}, func(p place) bool { return p.pattern == "" })
}

func (f Filter) empty() bool {
	return f.Resource == "" && f.Kind == "" && len(f.places()) == 0 && len(f.Tags) == 0
}

func (f Filter) appliesTo(r *model.Resource) bool {
	return !slices.ContainsFunc(f.places(), func(p place) bool { return r.Labels[p.label] == "" })
}

func (f Filter) matches(r *model.Resource) bool {
	return model.HasTags(r.Tags, f.Tags) &&
		(f.Resource == "" || model.Glob(f.Resource, r.ID)) && (f.Kind == "" || model.Glob(f.Kind, r.Kind)) &&
		!slices.ContainsFunc(f.places(), func(p place) bool { return !model.Glob(p.pattern, r.Labels[p.label]) })
}
