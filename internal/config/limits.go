package config

import (
	"fmt"
	"strings"

	"github.com/goccy/go-yaml/lexer"
	"github.com/goccy/go-yaml/token"
)

const (
	// largestFile bounds the configuration and each secret's file.
	largestFile = 1 << 20
	maxDepth    = 100
	// maxValues counts those that aliases stand for too.
	maxValues = 20_000
)

// boundedTokens refuses a text that would cost too much to parse.
func boundedTokens(path, text string) (token.Tokens, error) {
	marks := 0
	for _, mark := range "[]{},:-?&*!|>#'\"" {
		marks += strings.Count(text, string(mark))
	}
	if marks > 10*maxValues {
		return nil, fmt.Errorf("%s: %s", path, tooManyValues())
	}
	// Text copied from a web page has no-break spaces, which YAML would take for part of a key.
	tokens := lexer.Tokenize(strings.ReplaceAll(text, "\u00a0", " "))
	return tokens, checkBounds(path, tokens)
}

// checkBounds runs before the parser, whose time and memory grow with the square of the nesting.
func checkBounds(path string, tokens token.Tokens) error {
	// columns are those of the open blocks.
	var columns []int
	brackets, values := 0, 0
	for _, t := range tokens {
		column := t.Position.Column
		switch t.Type {
		case token.SequenceStartType, token.MappingStartType:
			brackets++
		case token.SequenceEndType, token.MappingEndType:
			brackets = max(brackets-1, 0)
		case token.MappingValueType, token.SequenceEntryType, token.MappingKeyType:
			if t.Type == token.MappingValueType && t.Prev != nil {
				column = t.Prev.Position.Column
			}
			for len(columns) > 0 && columns[len(columns)-1] >= column {
				columns = columns[:len(columns)-1]
			}
			if brackets == 0 {
				columns = append(columns, column)
			}
		case token.CommentType, token.CollectEntryType:
		default:
			values++
		}
		if brackets+len(columns) > maxDepth {
			return fmt.Errorf("%s:%d: it is nested more than %d deep, the limit", path, t.Position.Line, maxDepth)
		} else if values > maxValues {
			return fmt.Errorf("%s: %s", path, tooManyValues())
		}
	}
	return nil
}

func tooManyValues() string {
	return fmt.Sprintf("it has more than %d keys and values, the limit, counting what aliases stand for", maxValues)
}
