package model

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

const (
	longestPattern = 1000
	mostTags       = 20
	tagPrefix      = "tag."
)

// Matcher selects the findings that fit all its keys. Each value is a [Glob]
// pattern, and one that is left out fits all.
type Matcher struct {
	Incident      string `json:"incident,omitempty" yaml:"incident"`
	Detector      string `json:"detector,omitempty" yaml:"detector"`
	Severity      string `json:"severity,omitempty" yaml:"severity"`
	Resource      string `json:"resource,omitempty" yaml:"resource"`
	Cluster       string `json:"cluster,omitempty" yaml:"cluster"`
	Namespace     string `json:"namespace,omitempty" yaml:"namespace"`
	Subscription  string `json:"subscription,omitempty" yaml:"subscription"`
	ResourceGroup string `json:"resource_group,omitempty" yaml:"resource_group"`
	Installation  string `json:"installation,omitempty" yaml:"installation"`
	// Tags are Kubernetes labels or cloud tags.
	Tags map[string]string `json:"tags,omitempty" yaml:"tags"`
}

// criterion is one of a matcher's fixed keys, with what a finding has for it.
type criterion struct {
	key     string
	pattern *string
	value   string
}

func (m *Matcher) criteria(f Finding) [9]criterion {
	return [...]criterion{
		{"incident", &m.Incident, f.Incident},
		{"detector", &m.Detector, f.Detector},
		{"severity", &m.Severity, string(f.Severity)},
		{"resource", &m.Resource, f.Resource},
		{LabelCluster, &m.Cluster, f.Labels[LabelCluster]},
		{LabelNamespace, &m.Namespace, f.Labels[LabelNamespace]},
		{LabelSubscription, &m.Subscription, f.Labels[LabelSubscription]},
		{LabelResourceGroup, &m.ResourceGroup, f.Labels[LabelResourceGroup]},
		{"installation", &m.Installation, f.Installation},
	}
}

// Matches is false for a finding that lacks a key, so namespace=* leaves Azure out.
func (m Matcher) Matches(f Finding) bool {
	for _, c := range m.criteria(f) {
		if *c.pattern != "" && (c.value == "" || !Glob(*c.pattern, c.value)) {
			return false
		}
	}
	return HasTags(f.Tags, m.Tags)
}

// Words returns the matcher as [ParseMatcher] takes it. It is empty if all findings match.
func (m Matcher) Words() []string {
	var words []string
	for _, c := range m.criteria(Finding{}) {
		if *c.pattern != "" {
			words = append(words, c.key+"="+*c.pattern)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(m.Tags)) {
		words = append(words, tagPrefix+name+"="+m.Tags[name])
	}
	return words
}

func (m Matcher) String() string { return strings.Join(m.Words(), " ") }

// Validate refuses what no finding could match. An empty matcher is valid.
func (m Matcher) Validate() error {
	if len(m.Tags) > mostTags {
		return fmt.Errorf("a matcher has at most %d tags", mostTags)
	}
	if _, unnamed := m.Tags[""]; unnamed {
		return errors.New("a tag has no name")
	}
	for _, word := range m.Words() {
		if len(word) > longestPattern || word != Printable(word) {
			return fmt.Errorf("%q must be one line of at most %d bytes", Clip(word, 40), longestPattern)
		}
	}
	fits := func(s Severity) bool { return Glob(m.Severity, string(s)) }
	if m.Severity != "" && !slices.ContainsFunc([]Severity{Critical, Warning, Info}, fits) {
		return fmt.Errorf("the severity %q is not critical, warning or info", m.Severity)
	}
	return nil
}

// ParseMatcher reads words such as namespace=shop-* and tag.team=payments, and
// validates the result. label.NAME is the same as tag.NAME.
func ParseMatcher(words []string) (Matcher, error) {
	var m Matcher
	for _, word := range words {
		key, pattern, _ := strings.Cut(word, "=")
		if key == "" || pattern == "" {
			return Matcher{}, fmt.Errorf("%q is not of the form key=value", word)
		}
		if err := m.set(key, pattern); err != nil {
			return Matcher{}, err
		}
	}
	return m, m.Validate()
}

func (m *Matcher) set(key, pattern string) error {
	twice := fmt.Errorf("%q is given twice", key)
	if kind, name, ok := strings.Cut(key, "."); ok && (kind == "tag" || kind == "label") {
		if m.Tags[name] != "" {
			return twice
		}
		if m.Tags == nil {
			m.Tags = map[string]string{}
		}
		m.Tags[name] = pattern
		return nil
	}
	var keys []string
	for _, c := range m.criteria(Finding{}) {
		if keys = append(keys, c.key); c.key != strings.ReplaceAll(key, "-", "_") {
			continue
		}
		if *c.pattern != "" {
			return twice
		}
		*c.pattern = pattern
		return nil
	}
	return fmt.Errorf("unknown key %q; use %s or %sNAME", key, strings.Join(keys, ", "), tagPrefix)
}

// HasTags reports whether each pattern fits the tag of its name. Names ignore case.
func HasTags(tags, patterns map[string]string) bool {
	for name, pattern := range patterns {
		if !hasTag(tags, name, pattern) {
			return false
		}
	}
	return true
}

func hasTag(tags map[string]string, name, pattern string) bool {
	for key, value := range tags {
		if strings.EqualFold(key, name) && Glob(pattern, value) {
			return true
		}
	}
	return false
}

// Glob ignores case, and takes * for any text. It differs from path.Match in
// that * crosses slashes, which ids are full of.
func Glob(pattern, text string) bool {
	pieces := strings.Split(strings.ToLower(pattern), "*")
	rest, ok := strings.CutPrefix(strings.ToLower(text), pieces[0])
	if !ok || len(pieces) == 1 {
		return ok && rest == ""
	}
	for _, piece := range pieces[1 : len(pieces)-1] {
		if _, rest, ok = strings.Cut(rest, piece); !ok {
			return false
		}
	}
	return strings.HasSuffix(rest, pieces[len(pieces)-1])
}
