package config

import (
	"fmt"
	"slices"

	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/parser"
	"github.com/goccy/go-yaml/token"
)

// onlyDocument returns the one document that is not empty, or nil if all are.
func onlyDocument(path string, tokens token.Tokens) (ast.Node, error) {
	documents := slices.DeleteFunc(splitDocuments(tokens), func(document token.Tokens) bool {
		return len(document) == 0 || len(document) == 1 && document[0].Type == token.NullType
	})
	if len(documents) == 0 {
		return nil, nil
	} else if len(documents) > 1 {
		return nil, fmt.Errorf("%s:%d: a second YAML document begins; the configuration is one", path, documents[1][0].Position.Line)
	}
	file, err := parser.Parse(documents[0], 0)
	if err != nil {
		return nil, syntaxError(path, err)
	}
	return file.Docs[0].Body, nil
}

// splitDocuments leaves out markers, comments and directives such as %YAML 1.2.
// The parser would split them itself, but it drops all that follows an empty document.
func splitDocuments(tokens token.Tokens) []token.Tokens {
	documents, directiveLine := []token.Tokens{nil}, 0
	for _, t := range tokens {
		switch last := len(documents) - 1; {
		case t.Type == token.DocumentHeaderType || t.Type == token.DocumentEndType:
			documents = append(documents, nil)
		case t.Type == token.DirectiveType && len(documents[last]) == 0 && t.Next != nil && (t.Next.Value == "YAML" || t.Next.Value == "TAG"):
			directiveLine = t.Position.Line
		case t.Type != token.CommentType && t.Position.Line != directiveLine:
			documents[last] = append(documents[last], t)
		}
	}
	return documents
}
