package snapshot

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/go-faster/jx"
	// The configuration's parser, goccy/go-yaml, cannot take files this large: it needs
	// four times the memory, and its cost grows with the square of a mapping's size.
	"go.yaml.in/yaml/v3"
)

// A YAML document is parsed whole, at some 200 bytes for each key and value.
const (
	maxYAMLSize  = 64 << 20
	maxYAMLMarks = 2_000_000
	// What tools print has some 20 bytes for each value. Far fewer would take hundreds of times the file's size.
	freeYAMLMarks, bytesPerYAMLMark = 100_000, 8
	// maxAliased bounds all that a file's aliases stand for, in bytes of JSON.
	maxAliased = 16 << 20
)

// yamlTooDeep is the parser's message for too much nesting.
const yamlTooDeep = "exceeded max depth"

// checkYAMLSize counts the marks that begin a key, a value, an item or a comment.
func checkYAMLSize(text []byte) error {
	marks, previous := 0, ' '
	for _, r := range string(text[:min(len(text), maxYAMLSize)]) {
		if r == ',' || r == '[' || r == '{' || r == '#' || (previous == ':' || previous == '-' || previous == '?') && unicode.IsSpace(r) {
			marks++
		}
		previous = r
	}
	switch {
	case len(text) > maxYAMLSize || marks > maxYAMLMarks:
		return fmt.Errorf("YAML may have %d MiB and %d million values at most; save it with -o json", maxYAMLSize>>20, maxYAMLMarks/1_000_000)
	case marks > freeYAMLMarks && marks > len(text)/bytesPerYAMLMark:
		// Endless nesting is just as dense, so check the start for it to give the right error.
		if err := yaml.Unmarshal(text[:freeYAMLMarks], new(yaml.Node)); err != nil && strings.Contains(err.Error(), yamlTooDeep) {
			return yamlError(err)
		}
		return fmt.Errorf("YAML of over %d values may have one for each %d bytes at most; save it with -o json", freeYAMLMarks, bytesPerYAMLMark)
	}
	return nil
}

// eachYAMLValue turns each document into JSON.
func eachYAMLValue(text []byte, visit func(value) error) error {
	if err := checkYAMLSize(text); err != nil {
		return err
	}
	var c converter
	for decoder := yaml.NewDecoder(bytes.NewReader(text)); ; {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return yamlError(err)
		}
		for _, root := range joined(document.Content[0]) {
			c.out, c.line = nil, root.Line
			if err := c.write(root, 0); err != nil {
				return err
			}
			if v := (value{c.out, root.Line}); !v.is(jx.Null) {
				if err := visit(v); err != nil {
					return err
				}
			}
		}
	}
}

func yamlError(err error) error {
	parts := regexp.MustCompile(`^(?s)(?:yaml: )?(?:line (\d+): )?(.*)$`).FindStringSubmatch(err.Error())
	switch err = errors.New("invalid YAML at or below this line: " + parts[2]); {
	case strings.Contains(parts[2], yamlTooDeep):
		err = errTooDeep
	case parts[1] == "":
		return errors.New("invalid YAML: " + parts[2])
	}
	line, _ := strconv.Atoi(parts[1])
	return &lineError{max(line, 1), err}
}

// joined cuts a mapping where its first key comes again, as it does when the
// output of several commands is appended to one file.
func joined(root *yaml.Node) []*yaml.Node {
	if root.Kind != yaml.MappingNode || len(root.Content) == 0 {
		return []*yaml.Node{root}
	}
	var parts []*yaml.Node
	for i := 0; i < len(root.Content); i += 2 {
		if key := root.Content[i]; key.Value == root.Content[0].Value {
			parts = append(parts, &yaml.Node{Kind: yaml.MappingNode, Line: key.Line})
		}
		last := parts[len(parts)-1]
		last.Content = append(last.Content, root.Content[i:i+2]...)
	}
	return parts
}

// converter writes JSON in which each value is on the line that it had in YAML.
type converter struct {
	out  []byte
	line int
	// alias is the outermost one being written out, and aliased the cost of all so far.
	alias   *yaml.Node
	aliased int
}

func (c *converter) write(node *yaml.Node, depth int) error {
	if err := c.charge(node, depth); err != nil {
		return err
	}
	for ; c.line < node.Line; c.line++ {
		c.out = append(c.out, '\n')
	}
	switch node.Kind {
	case yaml.AliasNode:
		defer c.within(node)()
		return c.write(node.Alias, depth+1)
	case yaml.SequenceNode:
		c.out = append(c.out, '[')
		for _, item := range node.Content {
			if err := c.write(item, depth+1); err != nil {
				return err
			}
			c.out = append(c.out, ',')
		}
		c.out = append(bytes.TrimSuffix(c.out, []byte(",")), ']')
	case yaml.MappingNode:
		c.out = append(c.out, '{')
		if err := c.writeMembers(node, depth, map[string]*yaml.Node{}); err != nil {
			return err
		}
		c.out = append(bytes.TrimSuffix(c.out, []byte(",")), '}')
	default:
		c.writeScalar(node)
	}
	return nil
}

// within counts what is written from now on against the aliases' limit, until the returned function is called.
func (c *converter) within(alias *yaml.Node) func() {
	if c.alias != nil {
		return func() {}
	}
	c.alias = alias
	return func() { c.alias = nil }
}

func (c *converter) charge(node *yaml.Node, depth int) error {
	if depth > maxDepth {
		return &lineError{node.Line, errTooDeep}
	}
	if c.alias == nil {
		return nil
	}
	const punctuation = 8
	if c.aliased += len(node.Value) + punctuation; c.aliased > maxAliased {
		return &lineError{c.alias.Line, fmt.Errorf("its aliases stand for more than %d MiB, the limit", maxAliased>>20)}
	}
	return nil
}

// writeMembers writes a mapping's own members, and then those that it merges
// in with "<<". Written holds the mapping that each key came from.
func (c *converter) writeMembers(node *yaml.Node, depth int, written map[string]*yaml.Node) error {
	var merged []*yaml.Node
	for i := 0; i < len(node.Content); i += 2 {
		key, member := node.Content[i], node.Content[i+1]
		if err := c.charge(key, depth); err != nil {
			return err
		}
		switch from := written[key.Value]; {
		case key.Kind != yaml.ScalarNode:
			return &lineError{key.Line, errors.New("invalid YAML: a key is not text")}
		case key.Tag == "!!merge":
			merged = append(merged, member)
			continue
		case from == node && c.alias == nil:
			return &lineError{key.Line, fmt.Errorf("the key %q is given twice; put --- between documents", key.Value)}
		case from != nil:
			continue
		}
		written[key.Value] = node
		c.writeString(key.Value)
		c.out = append(c.out, ':')
		if err := c.write(member, depth+1); err != nil {
			return err
		}
		c.out = append(c.out, ',')
	}
	return c.merge(merged, depth+1, written)
}

func (c *converter) merge(sources []*yaml.Node, depth int, written map[string]*yaml.Node) error {
	for _, source := range sources {
		err := c.charge(source, depth)
		switch {
		case err != nil:
		case source.Kind == yaml.AliasNode:
			leave := c.within(source)
			err = c.merge([]*yaml.Node{source.Alias}, depth+1, written)
			leave()
		case source.Kind == yaml.SequenceNode:
			err = c.merge(source.Content, depth+1, written)
		case source.Kind == yaml.MappingNode:
			err = c.writeMembers(source, depth, written)
		default:
			err = &lineError{source.Line, errors.New("invalid YAML: << needs a mapping")}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (c *converter) writeString(text string) {
	var e jx.Encoder
	e.Str(text)
	c.out = append(c.out, e.Bytes()...)
}

func (c *converter) writeScalar(node *yaml.Node) {
	var text []byte
	var err error
	switch node.ShortTag() {
	case "!!null":
		text = []byte("null")
	case "!!bool":
		text, err = asJSON[bool](node)
	case "!!int":
		text, err = asJSON[int64](node)
	case "!!float":
		text, err = asJSON[float64](node)
	case "!!timestamp":
		// A date alone is a label or a version.
		if len(node.Value) > len(time.DateOnly) {
			text, err = asJSON[time.Time](node)
		}
	}
	if c.out = append(c.out, text...); err != nil || text == nil {
		c.writeString(node.Value)
	}
}

func asJSON[T bool | int64 | float64 | time.Time](node *yaml.Node) ([]byte, error) {
	var decoded T
	if err := node.Decode(&decoded); err != nil {
		return nil, err
	}
	return json.Marshal(decoded)
}
