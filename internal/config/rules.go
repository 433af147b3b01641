package config

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/token"

	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/sources"
	"github.com/watcherd/watcherd/sources/kubernetes/translate"
)

func (c Config) checkRules(r *report) {
	first := map[string]int{}
	for i, rule := range c.Rules {
		key := fmt.Sprintf("rules[%d]", i)
		r.rule(key, rule)
		group, _, _ := strings.Cut(rule.APIVersion, "/")
		subject := group + " " + rule.Kind + strings.ToLower(rule.Type)
		if earlier, ok := first[subject]; ok {
			r.add(key, fmt.Sprintf("would never apply: rules[%d] is for the same objects, whatever their version", earlier))
		} else {
			first[subject] = i
		}
	}
}

func (r *report) rule(key string, rule model.Rule) {
	switch {
	case rule.Type == "" && rule.APIVersion == "":
		r.add(key, "needs apiVersion, for a Kubernetes kind, or type, for an ARM type")
	case rule.Type != "" && rule.APIVersion+rule.Kind+rule.DependsOn != "":
		r.add(key, "is for an ARM type, so it cannot have apiVersion, kind or dependsOn; ARM's version is api_version")
	case rule.Type != "":
		r.match(key+".type", rule.Type, `\w+(\.\w+)+(/\w+)+`, "an ARM type such as Microsoft.Cache/redis")
	case rule.ARMVersion != "":
		r.add(key+".api_version", "is for an ARM type; a Kubernetes kind has only apiVersion")
	default:
		r.match(key+".apiVersion", rule.APIVersion, `v1|(\*\.)?[a-z0-9.-]+/\w+`, "a group and version such as example.com/v1")
	}
	if rule.Current == "" {
		r.add(key, "needs current, an expression that holds when the object works")
	}
	r.oneOf(key+".severity", string(rule.Severity), string(model.Critical), string(model.Warning), string(model.Info))
	err := sources.CheckRule(rule)
	if mistake, ok := errors.AsType[*model.RuleError](err); ok && r.written[key+"."+mistake.Key].start != nil {
		line, column := r.written[key+"."+mistake.Key].locate(r.text, mistake)
		r.mistakes = append(r.mistakes, errors.New(model.Printable(fmt.Sprintf("%s:%d:%d: %s.%s", r.file, line, column, key, mistake))))
	} else {
		r.addError(key, err)
	}
}

// unusedRules warns of those that can never apply. They are no mistake, since Flux takes them.
func (c *Config) unusedRules() {
	if len(c.Rules) == 0 {
		return
	}
	kinds := translate.Kinds()
	for i, rule := range c.Rules {
		if slices.ContainsFunc(kinds, func(k *translate.Kind) bool {
			return !k.Custom && k.Key() == translate.KindKey(rule.APIVersion, rule.Kind)
		}) {
			key := fmt.Sprintf("rules[%d]", i)
			c.Warnings = append(c.Warnings, Unmatched{model.Printable(c.positions.where(key) + key),
				"is not used: watcherd reads " + rule.Kind + " objects with code of its own"})
		}
	}
}

// writtenValue is a string, and where the file has it.
type writtenValue struct {
	text  string
	start *token.Position
}

func writtenAt(node ast.Node, text string) writtenValue {
	start := *node.GetToken().Position
	switch node.GetToken().Type {
	case token.LiteralType, token.FoldedType:
		start.Line, start.Column = start.Line+1, 1
	case token.SingleQuoteType, token.DoubleQuoteType:
		start.Column++
	}
	return writtenValue{text, &start}
}

// locate finds a place in the value within the file. YAML folds and indents, so it
// counts the characters that are not space. Each escape puts it out by one.
func (v writtenValue) locate(file string, at *model.RuleError) (line, column int) {
	before := 0
	for place := range visible(v.text) {
		if place[0] < at.Line || place[0] == at.Line && place[1] < at.Column {
			before++
		}
	}
	// The end of the expression is told as its last character.
	before = min(before, len(slices.Collect(visible(v.text)))-1)
	for place := range visible(file) {
		if place[0] > v.start.Line || place[0] == v.start.Line && place[1] >= v.start.Column {
			if before--; before < 0 {
				return place[0], place[1]
			}
		}
	}
	return v.start.Line, v.start.Column
}

// visible yields the line and column of each character that is not space.
func visible(text string) func(yield func([2]int) bool) {
	return func(yield func([2]int) bool) {
		for i, line := range strings.Split(text, "\n") {
			for j, r := range []rune(line) {
				if !unicode.IsSpace(r) && !yield([2]int{i + 1, j + 1}) {
					return
				}
			}
		}
	}
}
