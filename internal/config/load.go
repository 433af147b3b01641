package config

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/parser"

	"github.com/watcherd/watcherd/internal/input"
	"github.com/watcherd/watcherd/model"
)

// Environment looks up a variable, as [os.LookupEnv] does.
type Environment func(name string) (string, bool)

// Load reads and checks a configuration file. Its error lists every mistake.
func Load(path string, env Environment) (Config, error) {
	text, err := input.ReadFile(path, input.Options{Limit: largestFile})
	if err != nil {
		return Config{}, fmt.Errorf("reading the configuration: %w", err)
	}
	tokens, err := boundedTokens(path, string(text))
	if err != nil {
		return Config{}, err
	}
	file, err := parser.Parse(tokens, 0)
	if err != nil {
		return Config{}, syntaxError(path, err)
	}
	c := Default()
	d := decoder{report: &report{file: path, lines: map[string]int{}}, env: env, anchors: map[string]ast.Node{}}
	documents := slices.DeleteFunc(file.Docs, func(doc *ast.DocumentNode) bool { return doc.Body == nil })
	if len(documents) > 1 {
		return Config{}, fmt.Errorf("%s:%d: a second YAML document begins; the configuration is one", path, lineOf(documents[1].Body))
	}
	for _, document := range documents {
		d.decode("", document.Body, reflect.ValueOf(&c).Elem())
	}
	c.Files = d.files
	if d.values > maxValues {
		return Config{}, fmt.Errorf("%s: %s", path, tooManyValues())
	}
	if azure := c.Sources.Azure; azure != nil {
		azure.fillFrom(env)
	}
	if len(d.mistakes) == 0 {
		c.check(d.report)
	}
	return c, errors.Join(d.mistakes...)
}

// Check reports the mistakes in a configuration that flags have changed.
func (c Config) Check() error {
	r := &report{}
	c.check(r)
	return errors.Join(r.mistakes...)
}

// syntaxError leaves out the library's excerpt of the file, which may show a secret.
func syntaxError(path string, err error) error {
	var located yaml.Error
	if errors.As(err, &located) && located.GetToken() != nil {
		return fmt.Errorf("%s:%d: not valid YAML: %s", path, located.GetToken().Position.Line, located.GetMessage())
	}
	return fmt.Errorf("%s: not valid YAML", path)
}

// report gathers mistakes, and knows the line of each key.
type report struct {
	file     string
	lines    map[string]int
	mistakes []error
}

// add records a mistake in a key, at the line of that key or else of the section that lacks it.
func (r *report) add(key, problem string) {
	where := r.file
	for section := key; section != ""; section = section[:max(strings.LastIndexAny(section, ".["), 0)] {
		if line, ok := r.lines[section]; ok {
			where = fmt.Sprintf("%s:%d", r.file, line)
			break
		}
	}
	parts := slices.DeleteFunc([]string{where, key, problem}, func(part string) bool { return part == "" })
	r.mistakes = append(r.mistakes, errors.New(model.Printable(strings.Join(parts, ": "))))
}

func lineOf(node ast.Node) int { return node.GetToken().Position.Line }
