package config

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/goccy/go-yaml/ast"

	"github.com/watcherd/watcherd/detectors"
	"github.com/watcherd/watcherd/model"
)

// patterns are the value of a matcher's key. One pattern, or a list, is short for {is: ...}.
type patterns struct {
	Is  oneOrMore `yaml:"is"`
	Not oneOrMore `yaml:"not"`
}

// oneOrMore is a list whose brackets may be left out around one item.
type oneOrMore []string

// matcherKeys are a [model.Matcher] as it is spelt in the file.
type matcherKeys struct {
	Incident      patterns            `yaml:"incident"`
	Detector      patterns            `yaml:"detector"`
	Severity      patterns            `yaml:"severity"`
	Cause         patterns            `yaml:"cause"`
	Resource      patterns            `yaml:"resource"`
	Cluster       patterns            `yaml:"cluster"`
	Namespace     patterns            `yaml:"namespace"`
	Subscription  patterns            `yaml:"subscription"`
	ResourceGroup patterns            `yaml:"resource_group"`
	Installation  patterns            `yaml:"installation"`
	Tags          map[string]patterns `yaml:"tags"`
}

const tagPrefix = "tag."

// criteriaOf returns what is given in a struct of [patterns] and tags.
func criteriaOf(keys reflect.Value) (criteria []model.Criterion) {
	add := func(key string, p patterns) {
		if len(p.Is)+len(p.Not) > 0 {
			criteria = append(criteria, model.Criterion{Key: key, Is: p.Is, Not: p.Not})
		}
	}
	for field, value := range keys.Fields() {
		if p, ok := reflect.TypeAssert[patterns](value); ok {
			add(field.Tag.Get("yaml"), p)
		} else if tags, ok := reflect.TypeAssert[map[string]patterns](value); ok {
			for _, name := range slices.Sorted(maps.Keys(tags)) {
				add(tagPrefix+name, tags[name])
			}
		}
	}
	return criteria
}

// keyOf returns a criterion's key in the file.
func keyOf(matcher string, c model.Criterion) string {
	if name, isTag := strings.CutPrefix(c.Key, tagPrefix); isTag {
		return matcher + ".tags." + name
	}
	return matcher + "." + c.Key
}

func (d *decoder) decodeMatcher(key string, node ast.Node, into reflect.Value) {
	// {} can only be written on purpose, and says "every finding".
	if section, ok := node.(*ast.MappingNode); ok && len(section.Values) == 0 {
		return
	}
	keys, before := reflect.New(reflect.TypeFor[matcherKeys]()).Elem(), len(d.mistakes)
	if d.decodeMapping(key, node, keys); len(d.mistakes) > before {
		return
	}
	m, err := model.NewMatcher(criteriaOf(keys)...)
	d.addError(key, err)
	into.Set(reflect.ValueOf(m))
}

func (d *decoder) decodePatterns(key string, node ast.Node, into reflect.Value) {
	if _, ok := node.(ast.MapNode); ok {
		d.decodeMapping(key, node, into)
	} else {
		d.decode(key, node, into.FieldByName("Is"))
	}
}

func (r *report) matcher(key string, m model.Matcher) {
	r.addError(key, m.Validate())
	for _, c := range m.Criteria() {
		for _, pattern := range slices.Concat(c.Is, c.Not) {
			fits := func(d detectors.Detector) bool { return model.Glob(pattern, d.Name) }
			if c.Key == "detector" && !slices.ContainsFunc(detectors.All(), fits) {
				r.add(keyOf(key, c), fmt.Sprintf("%q matches no detector; `watcherd explain` lists them", pattern))
			}
		}
	}
}
