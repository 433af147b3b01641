package config

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
)

// deepestDefault bounds ${A:-${B:-...}}.
const deepestDefault = 10

// expander fills in the environment's variables, as a shell does.
type expander struct {
	env Environment
	// form splits what is between the braces into a name, an operator and a default.
	form *regexp.Regexp
}

func newExpander(env Environment) expander {
	return expander{env, regexp.MustCompile(`(?s)^([A-Za-z_]\w*)(?:(:?-)(.*))?$`)}
}

// expand replaces ${NAME}, ${NAME:-default} and ${NAME-default}, and $${ with ${.
// With required, a variable that has no default may not be empty. No error quotes a value.
func (x expander) expand(text string, required bool) (string, error) {
	var result strings.Builder
	for {
		before, after, _ := strings.Cut(text, "${")
		end, depth := closingBrace(after)
		switch {
		case depth > deepestDefault:
			return "", fmt.Errorf("defaults are nested more than %d deep, the limit", deepestDefault)
		case end < 0 && required && before != text && !strings.HasSuffix(before, "$"):
			return "", errors.New("has a ${ that is not closed")
		case end < 0:
			return result.String() + text, nil
		case strings.HasSuffix(before, "$"):
			result.WriteString(before + "{" + after[:end+1])
		default:
			value, err := x.lookUp(after[:end], required)
			if err != nil {
				return "", err
			}
			result.WriteString(before + value)
		}
		text = after[end+1:]
	}
}

// closingBrace finds the end of a reference that has begun, or gives -1, and how deep others nest in it.
func closingBrace(text string) (end, deepest int) {
	depth := 0
	for i := range len(text) {
		if strings.HasPrefix(text[i:], "${") {
			depth++
			deepest = max(deepest, depth)
		} else if text[i] == '}' {
			if depth--; depth < 0 {
				return i, deepest
			}
		}
	}
	return -1, deepest
}

func (x expander) lookUp(reference string, required bool) (string, error) {
	parts := x.form.FindStringSubmatch(reference)
	if parts == nil {
		return "", errors.New("only a variable's name can stand in ${...}, with :-default if you like; write $${ for the text itself")
	}
	name, operator, fallback := parts[1], parts[2], parts[3]
	switch value, set := x.env(name); {
	case operator == ":-" && value == "", operator == "-" && !set:
		return x.expand(fallback, required)
	case !set:
		return "", errors.New("the environment variable " + name + " is not set")
	case required && strings.TrimSpace(value) == "":
		return "", errors.New("the environment variable " + name + " is empty, which would change what this selects")
	default:
		return value, nil
	}
}
