package model

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Words returns the matcher as [ParseMatcher] takes it. It is empty if all findings match.
func (m Matcher) Words() []string {
	var words []string
	for _, c := range m.Criteria() {
		key := c.Key
		if strings.ContainsAny(key, ` ,=!"`) || key != strings.TrimSpace(key) {
			key = strconv.Quote(key)
		}
		if len(c.Is) > 0 {
			words = append(words, key+"="+formatPatterns(c.Is))
		}
		if len(c.Not) > 0 {
			words = append(words, key+"!="+formatPatterns(c.Not))
		}
	}
	return words
}

func (m Matcher) String() string { return strings.Join(m.Words(), " ") }

func formatPatterns(patterns []string) string {
	patterns = slices.Clone(patterns)
	for i, pattern := range patterns {
		if pattern == "" || strings.ContainsAny(pattern, ` ,"[]`) || strings.IndexAny(pattern, "="+needQuotes) == 0 || pattern != strings.TrimSpace(pattern) {
			patterns[i] = strconv.Quote(pattern)
		}
	}
	if len(patterns) == 1 {
		return patterns[0]
	}
	return "[" + strings.Join(patterns, ",") + "]"
}

// needQuotes are the first characters that show a value to be meant as other syntax.
const needQuotes = "!~'“‘"

// ParseMatcher reads words such as namespace=shop-*, cluster=[dev,test],
// severity!=info and tag.owner="Jo Smith", and validates the result. label.NAME
// is the same as tag.NAME. One word may hold several, between spaces or commas.
func ParseMatcher(words []string) (Matcher, error) {
	p := wordParser{nextKey: regexp.MustCompile(`[\s,]+("(\\.|[^"\\])*"|[^\s,="]+)\s*(=|!=|!~)`)}
	for _, word := range words {
		if err := p.word(word); err != nil {
			return Matcher{}, err
		}
	}
	m, err := NewMatcher(p.criteria...)
	if err != nil {
		return Matcher{}, err
	}
	return m, m.Validate()
}

type wordParser struct {
	// nextKey finds the end of a value that has neither quotes nor brackets.
	nextKey *regexp.Regexp
	// rest is what has not been read of the present word.
	rest     string
	criteria []Criterion
}

func (p *wordParser) word(word string) error {
	// Alertmanager puts braces around its matchers.
	if p.rest = strings.TrimSpace(word); strings.HasPrefix(p.rest, "{") && strings.HasSuffix(p.rest, "}") {
		p.rest = p.rest[1 : len(p.rest)-1]
	}
	for {
		start := p.rest
		if err := p.criterion(); err != nil {
			return fmt.Errorf("%q %w", Clip(start, 60), err)
		}
		if len(p.criteria) > fixedKeys+mostTags {
			return errors.New("a matcher has too many keys")
		}
		if p.rest = strings.TrimLeft(p.rest, ", \t"); p.rest == "" {
			return nil
		}
	}
}

// take passes over a token, if that comes next.
func (p *wordParser) take(token string) bool {
	rest, ok := strings.CutPrefix(strings.TrimSpace(p.rest), token)
	if ok {
		p.rest = rest
	}
	return ok
}

// text reads what is in double quotes, or else up to the first of some characters.
func (p *wordParser) text(ends string) (text string, quoted bool, err error) {
	if p.rest = strings.TrimSpace(p.rest); strings.HasPrefix(p.rest, `"`) {
		if text, err = strconv.QuotedPrefix(p.rest); err != nil {
			return "", true, errors.New(`has a quote that is not closed, or a \ that is not doubled`)
		}
		p.rest = p.rest[len(text):]
		text, err = strconv.Unquote(text)
		return text, true, err
	}
	end := strings.IndexAny(p.rest, ends)
	if end < 0 {
		end = len(p.rest)
	}
	text, p.rest = strings.TrimSpace(p.rest[:end]), p.rest[end:]
	return text, false, nil
}

func (p *wordParser) criterion() error {
	key, _, err := p.text("=!")
	if err != nil {
		return err
	}
	if name, ok := strings.CutPrefix(key, "label."); ok {
		key = tagPrefix + name
	} else if !strings.HasPrefix(key, tagPrefix) {
		key = strings.ReplaceAll(key, "-", "_")
	}
	if p.take("=~") || p.take("!~") {
		return errors.New("is a regular expression; write * for any text and a list for alternatives, as in namespace=shop-* or namespace!=[dev,test]")
	}
	negated := p.take("!=")
	if key == "" || !negated && !p.take("==") && !p.take("=") {
		return errors.New("is not of the form key=value")
	}
	// A cloud tag may hold commas, so its list needs brackets.
	patterns, err := p.patterns(negated || !strings.HasPrefix(key, tagPrefix))
	if err != nil {
		return err
	}
	i := slices.IndexFunc(p.criteria, func(c Criterion) bool { return c.Key == key })
	if i < 0 {
		i, p.criteria = len(p.criteria), append(p.criteria, Criterion{Key: key})
	}
	switch c := &p.criteria[i]; {
	case negated:
		c.Not = append(c.Not, patterns...)
	case c.Is == nil:
		c.Is = patterns
	default:
		return errors.New("gives a key twice; for either of two values, write a list such as [a,b]")
	}
	return nil
}

func (p *wordParser) patterns(commasSeparate bool) ([]string, error) {
	if p.take("[") {
		patterns, err := p.list(",]")
		if err == nil && !p.take("]") {
			err = errors.New("has a list that is not closed with ]")
		}
		return patterns, err
	}
	if strings.HasPrefix(strings.TrimSpace(p.rest), `"`) {
		pattern, err := p.pattern("")
		return []string{pattern}, err
	}
	end, separators := len(p.rest), ""
	if next := p.nextKey.FindStringIndex(p.rest); next != nil {
		end = next[0]
	}
	if commasSeparate {
		separators = ","
	}
	value := wordParser{rest: p.rest[:end]}
	patterns, err := value.list(separators)
	p.rest = value.rest + p.rest[end:]
	return patterns, err
}

func (p *wordParser) list(ends string) (patterns []string, err error) {
	for more := true; more; more = p.take(",") {
		pattern, err := p.pattern(ends)
		if err != nil {
			return nil, err
		}
		patterns = append(patterns, pattern)
	}
	return patterns, nil
}

func (p *wordParser) pattern(ends string) (string, error) {
	pattern, quoted, err := p.text(ends)
	switch {
	case err != nil:
	case pattern == "":
		err = errors.New("has an empty value, and must be key=value; is a variable not set? * stands for any value")
	case !quoted && strings.IndexAny(pattern, needQuotes) == 0:
		err = errors.New(`has a value that starts with a sign; write key!=value to negate, and "double quotes" around text`)
	}
	return pattern, err
}
