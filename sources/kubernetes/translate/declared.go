package translate

import (
	"embed"
	"fmt"
	"io/fs"

	"go.yaml.in/yaml/v3"

	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/sources/internal/rules"
)

//go:embed rules/*.yaml
var ruleFiles embed.FS

// builtInRule is an entry of a file in rules/. With a Resource it puts its kind in the catalog.
type builtInRule struct {
	model.Rule  `yaml:",inline"`
	Resource    string `yaml:"resource"`
	ClusterWide bool   `yaml:"clusterWide"`
}

// builtInRules panics on a mistake in the files, which a test would have found.
func builtInRules() (all []builtInRule) {
	names, _ := fs.Glob(ruleFiles, "rules/*.yaml")
	for _, name := range names {
		var entries []builtInRule
		file, err := ruleFiles.Open(name)
		if err == nil {
			decoder := yaml.NewDecoder(file)
			decoder.KnownFields(true)
			err = decoder.Decode(&entries)
		}
		if err != nil {
			panic(fmt.Sprintf("%s: %v", name, err))
		}
		all = append(all, entries...)
	}
	return all
}

// catalog holds the kinds that one translator knows. It grows as objects of other custom kinds come.
type catalog struct {
	kinds         []*Kind
	byKey         map[string]*Kind
	user, builtIn *rules.Set
}

func newCatalog(user []model.Rule, entries []builtInRule) *catalog {
	var builtIn []model.Rule
	for _, entry := range entries {
		// An entry that only declares its kind leaves it to the rule for its group.
		if entry.Rule != (model.Rule{APIVersion: entry.APIVersion, Kind: entry.Kind}) {
			builtIn = append(builtIn, entry.Rule)
		}
	}
	c := &catalog{byKey: map[string]*Kind{}, user: rules.NewSet(user), builtIn: rules.NewSet(builtIn)}
	for _, k := range allKinds() {
		c.add(k)
	}
	for _, entry := range entries {
		if entry.Resource != "" && c.byKey[KindKey(entry.APIVersion, entry.Kind)] == nil {
			k := c.add(genericKind(entry.APIVersion, entry.Kind))
			k.Resource, k.ClusterWide = entry.Resource, entry.ClusterWide
		}
	}
	return c
}

func (c *catalog) add(k *Kind) *Kind {
	k.builtInRule = c.builtIn.ForKind(k.Group(), k.Name)
	if k.Custom {
		// Kubernetes' own kinds come trimmed to what their Go code reads, which is too little for a rule.
		k.userRule = c.user.ForKind(k.Group(), k.Name)
	}
	c.kinds = append(c.kinds, k)
	if c.byKey[k.Key()] == nil {
		c.byKey[k.Key()] = k
	}
	return k
}

// kindOf returns nil for a kind of Kubernetes' own that neither the catalog nor a rule names.
func (c *catalog) kindOf(apiVersion, name string) *Kind {
	group, known := apiGroup(apiVersion), c.byKey[KindKey(apiVersion, name)]
	switch {
	case name == "":
		return nil
	case known != nil && (apiVersion == "" || known.Group() == group):
		return known
	case known != nil:
		// Events are served by two groups.
		for _, k := range c.kinds {
			if k.Name == name && k.Group() == group {
				return k
			}
		}
		return nil
	}
	if rule := c.user.ForKind(group, name); ownGroup(group) && (rule == nil || rule.Kind == "") {
		return nil
	}
	return c.add(genericKind(apiVersion, name))
}
