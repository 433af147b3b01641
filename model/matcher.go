package model

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

const (
	longestPattern = 1000
	mostTags       = 20
	// mostPatterns bounds one key's lists, since each finding is matched against each silence.
	mostPatterns = 100
	// fixedKeys counts the keys that are not tags.
	fixedKeys = 10
	tagPrefix = "tag."
)

// Matcher selects the findings that fit all its keys. Each value is a [Glob]
// pattern, and one that is left out fits all. [NewMatcher] also takes lists and negation.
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
	// Cause is the cause's code.
	Cause string `json:"cause,omitempty" yaml:"cause"`
	// Tags are Kubernetes labels or cloud tags.
	Tags map[string]string `json:"tags,omitempty" yaml:"tags"`

	// compound holds the criteria that one pattern cannot express.
	compound  []Criterion
	orMissing bool
}

// Criterion is what a matcher asks of one key.
type Criterion struct {
	// Key is as in a matcher's words: "namespace", or "tag.team".
	Key string
	// A value must fit one pattern of Is, if that has any, and none of Not.
	Is, Not []string
}

// Fits reports whether a value meets the criterion.
func (c Criterion) Fits(value string) bool {
	return (len(c.Is) == 0 || globAny(c.Is, value)) && !globAny(c.Not, value)
}

func (c Criterion) simple() bool { return len(c.Is) == 1 && len(c.Not) == 0 }

// matcherKeys are all but the tags, in the order of [Matcher.fields].
func matcherKeys() [fixedKeys]string {
	return [...]string{"incident", "detector", "severity", "resource", LabelCluster, LabelNamespace, LabelSubscription, LabelResourceGroup, "installation", "cause"}
}

func (m *Matcher) fields() [fixedKeys]*string {
	return [...]*string{&m.Incident, &m.Detector, &m.Severity, &m.Resource, &m.Cluster, &m.Namespace, &m.Subscription, &m.ResourceGroup, &m.Installation, &m.Cause}
}

func keyIndex(key string) int {
	keys := matcherKeys()
	return slices.Index(keys[:], key)
}

// valueOf returns what a finding has for one of [matcherKeys].
func valueOf(f *Finding, key string) string {
	switch key {
	case "incident":
		return f.Incident
	case "detector":
		return f.Detector
	case "severity":
		return string(f.Severity)
	case "resource":
		return f.Resource
	case "installation":
		return f.Installation
	case "cause":
		return f.Cause.Code
	}
	return f.Labels[key]
}

// NewMatcher returns the matcher that asks for all the criteria. It refuses a key
// that is unknown or given twice, and leaves the patterns to [Matcher.Validate].
func NewMatcher(criteria ...Criterion) (Matcher, error) {
	var m Matcher
	given := map[string]bool{}
	for _, c := range criteria {
		name, isTag := strings.CutPrefix(c.Key, tagPrefix)
		switch field := keyIndex(c.Key); {
		case field < 0 && !isTag:
			keys := matcherKeys()
			return Matcher{}, fmt.Errorf("unknown key %q; use %s or %sNAME", Clip(c.Key, 40), strings.Join(keys[:], ", "), tagPrefix)
		case given[c.Key]:
			return Matcher{}, givenTwice(c.Key)
		case len(c.Is)+len(c.Not) == 0, c.simple() && c.Is[0] == "" && !isTag:
			return Matcher{}, emptyValue(c.Key)
		case !c.simple():
			m.compound = append(m.compound, c)
		case !isTag:
			*m.fields()[field] = c.Is[0]
		case m.Tags == nil:
			m.Tags = map[string]string{name: c.Is[0]}
		default:
			m.Tags[name] = c.Is[0]
		}
		given[c.Key] = true
	}
	slices.SortFunc(m.compound, compareCriteria)
	return m, nil
}

func givenTwice(key string) error {
	return fmt.Errorf("%q is given twice; for either of two values, give one list", Clip(key, 40))
}

func emptyValue(key string) error {
	return fmt.Errorf("%q has an empty value; is a variable not set? * stands for any value", Clip(key, 40))
}

// Criteria returns all that the matcher asks, with the tags last. It is empty if all findings match.
func (m Matcher) Criteria() []Criterion {
	var criteria []Criterion
	for i, pattern := range m.fields() {
		if *pattern != "" {
			criteria = append(criteria, Criterion{Key: matcherKeys()[i], Is: []string{*pattern}})
		}
	}
	for name, pattern := range m.Tags {
		criteria = append(criteria, Criterion{Key: tagPrefix + name, Is: []string{pattern}})
	}
	criteria = append(criteria, m.compound...)
	slices.SortStableFunc(criteria, compareCriteria)
	return criteria
}

// Equal reports whether two matchers ask the same, in the same words. go-cmp
// calls it, where it would refuse the unexported fields.
func (m Matcher) Equal(other Matcher) bool {
	return m.orMissing == other.orMissing && slices.Equal(m.Words(), other.Words())
}

func compareCriteria(a, b Criterion) int {
	i, j := keyIndex(a.Key), keyIndex(b.Key)
	switch {
	case i < 0 && j < 0:
		return strings.Compare(a.Key, b.Key)
	case i < 0 || j < 0:
		return j - i
	}
	return i - j
}

// Matches is false for a finding that lacks a key, so both namespace=* and
// namespace!=prod leave Azure out. Only namespace!=* asks for those that lack it.
func (m Matcher) Matches(f Finding) bool {
	keys := matcherKeys()
	for i, pattern := range m.fields() {
		if *pattern == "" {
			continue
		}
		if value := valueOf(&f, keys[i]); value == "" || !Glob(*pattern, value) {
			return false
		}
	}
	for _, c := range m.compound {
		if !m.meets(&f, c) {
			return false
		}
	}
	return HasTags(f.Tags, m.Tags)
}

// OrMissing returns a matcher whose negations also fit a finding that lacks the
// key. It is for choosing what to tell, as a route does, and not what to hide.
// Neither its words nor its JSON show the difference.
func (m Matcher) OrMissing() Matcher {
	m.orMissing = len(m.compound) > 0
	return m
}

func (m *Matcher) meets(f *Finding, c Criterion) bool {
	if name, isTag := strings.CutPrefix(c.Key, tagPrefix); isTag {
		if value, ok := lookupTag(f.Tags, name); ok {
			return c.Fits(value)
		}
	} else if value := valueOf(f, c.Key); value != "" {
		return c.Fits(value)
	}
	return len(c.Is) == 0 && (m.orMissing || slices.Contains(c.Not, "*"))
}

// lookupTag ignores case. Of names that differ only in that, it takes the exact one, or else the first in order.
func lookupTag(tags map[string]string, name string) (string, bool) {
	if value, ok := tags[name]; ok {
		return value, true
	}
	found := ""
	for key := range tags {
		if strings.EqualFold(key, name) && (found == "" || key < found) {
			found = key
		}
	}
	return tags[found], found != ""
}

// Validate refuses an empty value, and what no finding could match. An empty matcher is valid.
func (m Matcher) Validate() error {
	tags := 0
	for _, c := range m.Criteria() {
		if strings.HasPrefix(c.Key, tagPrefix) {
			tags++
		}
		if err := c.validate(); err != nil {
			return err
		}
	}
	if tags > mostTags {
		return fmt.Errorf("a matcher has at most %d tags", mostTags)
	}
	return nil
}

func (c Criterion) validate() error {
	severities := []string{string(Critical), string(Warning), string(Info)}
	patterns := slices.Concat(c.Is, c.Not)
	switch {
	case c.Key == tagPrefix:
		return errors.New("a tag has no name")
	case len(patterns) > mostPatterns:
		return fmt.Errorf("%q has more than %d values, the limit", Clip(c.Key, 40), mostPatterns)
	case c.Key == "incident" && !c.simple():
		return errors.New("incident takes one id, with no list or negation")
	}
	for _, pattern := range patterns {
		switch word := c.Key + "=" + pattern; {
		case strings.TrimSpace(pattern) == "":
			return emptyValue(c.Key)
		case len(word) > longestPattern || word != Printable(word):
			return fmt.Errorf("%q must be one line of at most %d bytes", Clip(word, 40), longestPattern)
		case c.Key == "severity" && !slices.ContainsFunc(severities, func(s string) bool { return Glob(pattern, s) }):
			return fmt.Errorf("the severity %q is not critical, warning or info", pattern)
		}
	}
	// Nothing can match if Not excludes every pattern of Is, as dev-* excludes dev-a*.
	if len(c.Is) > 0 && !slices.ContainsFunc(c.Is, c.Fits) || c.Key == "severity" && !slices.ContainsFunc(severities, c.Fits) {
		return fmt.Errorf("%q rules out every value that it could have", Clip(c.Key, 40))
	}
	return nil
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
