package api

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"github.com/watcherd/watcherd/model"
)

// describeMatcher gives each key of a matcher's schema the forms that its JSON
// has. The model cannot, since it imports no library.
func describeMatcher(schemas huma.Registry) {
	// Empty values are left to the matcher, whose refusal names the cause.
	pattern := &huma.Schema{Type: huma.TypeString, Description: "Not empty. Case is ignored, and * stands for any text."}
	list := &huma.Schema{Type: huma.TypeArray, Items: pattern, Description: "Any of them. Not empty."}
	patterns := &huma.Schema{OneOf: []*huma.Schema{pattern, list}}
	negation := &huma.Schema{
		Type: huma.TypeObject, Properties: map[string]*huma.Schema{"is": patterns, "not": patterns}, AdditionalProperties: false,
		Description: "What fits `is`, if that is given, and does not fit `not`. A finding that lacks the key fits only {\"not\": \"*\"}.",
	}
	value := &huma.Schema{OneOf: []*huma.Schema{pattern, list, negation}}
	value.PrecomputeMessages()

	matcher := schemas.Schema(reflect.TypeFor[model.Matcher](), false, "")
	for key, property := range matcher.Properties {
		if key == "tags" {
			property.AdditionalProperties = value
		} else if key != "incident" {
			matcher.Properties[key] = value
		}
	}
}

// checkPatterns refuses a pattern that fits no finding, because it is misspelt or in another syntax.
func checkPatterns(m model.Matcher) error {
	for _, c := range m.Criteria() {
		for _, pattern := range slices.Concat(c.Is, c.Not) {
			if foreignSyntax(c.Key, pattern) {
				return fmt.Errorf(`%w: no %s can be %q; write * for any text, a list for several values, and != or {"not": ...} to negate`,
					model.ErrInvalid, c.Key, model.Clip(pattern, 60))
			}
			if c.Key != "detector" {
				continue
			}
			if err := checkDetector(pattern); err != nil {
				return err
			}
		}
	}
	return nil
}

func foreignSyntax(key, pattern string) bool {
	const signs = ` ,|"'=!~^$\[]{}`
	switch {
	case strings.HasPrefix(key, "tag."), strings.TrimSpace(pattern) == "":
		return false
	case key == "resource", key == "cause":
		// Providers choose these, so only the start is sure.
		return strings.IndexAny(pattern, signs) == 0
	case key == model.LabelNamespace, key == model.LabelSubscription:
		return strings.ContainsAny(pattern, signs+".+?()")
	}
	return strings.ContainsAny(pattern, signs)
}
