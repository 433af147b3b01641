package config

import (
	"errors"
	"fmt"
	"reflect"
	"strings"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"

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
	document, err := onlyDocument(path, tokens)
	if err != nil {
		return Config{}, err
	}
	c := Default()
	d := decoder{report: &report{positions: positions{path, map[string]int{}}, text: string(text), written: map[string]writtenValue{}}, variables: newExpander(env), aliases: bindAliases(document)}
	d.decode("", document, reflect.ValueOf(&c).Elem())
	c.Files = d.files
	if d.values > maxValues {
		return Config{}, fmt.Errorf("%s: %s", path, tooManyValues())
	}
	if azure := c.Sources.Azure; azure != nil {
		azure.fillFrom(env)
	}
	// A route with a negated key also takes findings that lack the key, so that none is lost.
	for i, route := range c.Notify.Routes {
		c.Notify.Routes[i].Match = route.Match.OrMissing()
	}
	c.positions = d.positions
	if len(d.mistakes) == 0 {
		c.check(d.report)
		c.checkKinds()
		c.unusedRules()
	}
	return c, errors.Join(d.mistakes...)
}

// Check reports the mistakes in a configuration that flags have changed.
func (c Config) Check() error {
	r := &report{}
	c.check(r)
	return errors.Join(r.mistakes...)
}

// Locate puts the file, line and key of a section before an error from opening it.
// It is for what only the machine that runs watcherd can tell, such as an AWS
// profile that does not exist. A section that the file lacks adds nothing.
func (c Config) Locate(section string, err error) error {
	if c.positions.lines[section] == 0 {
		return err
	}
	return fmt.Errorf("%s%s: %w", c.positions.where(section), section, err)
}

// syntaxError leaves out the library's excerpt of the file, which may show a secret.
func syntaxError(path string, err error) error {
	var located yaml.Error
	if errors.As(err, &located) && located.GetToken() != nil {
		at, problem := located.GetToken(), located.GetMessage()
		if at.Prev != nil && strings.HasSuffix(at.Prev.Value, "$") {
			problem = `within [ ] or { }, a variable needs quotes, as in "${NAME}"`
		}
		return fmt.Errorf("%s:%d: not valid YAML: %s", path, at.Position.Line, problem)
	}
	return fmt.Errorf("%s: not valid YAML", path)
}

// positions know the line of each key.
type positions struct {
	file  string
	lines map[string]int
}

// where starts a message with the file and the line of a key, or else of the section that lacks it.
func (p positions) where(key string) string {
	for section := key; section != ""; section = section[:max(strings.LastIndexAny(section, ".["), 0)] {
		if line, ok := p.lines[section]; ok {
			return fmt.Sprintf("%s:%d: ", p.file, line)
		}
	}
	if p.file == "" {
		return ""
	}
	return p.file + ": "
}

// report gathers mistakes.
type report struct {
	positions
	// text is the file, and written its strings by key, to place a mistake within an expression.
	text     string
	written  map[string]writtenValue
	mistakes []error
}

func (r *report) add(key, problem string) {
	if key != "" {
		problem = key + ": " + problem
	}
	r.mistakes = append(r.mistakes, errors.New(model.Printable(r.where(key)+problem)))
}

// addError does nothing if err is nil.
func (r *report) addError(key string, err error) {
	if err != nil {
		r.add(key, err.Error())
	}
}

func lineOf(node ast.Node) int { return node.GetToken().Position.Line }
