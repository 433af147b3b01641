package config

import (
	"fmt"
	"reflect"
	"strconv"
	"strings"
	"time"

	"github.com/goccy/go-yaml/ast"

	"github.com/watcherd/watcherd/internal/engine"
	"github.com/watcherd/watcherd/internal/input"
	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/util/nearest"
)

// decoder fills the configuration from YAML's syntax tree. The library's own
// decoder cannot say which key was meant, expand variables in values only, or
// keep secrets out of its errors.
type decoder struct {
	*report
	variables expander
	aliases   map[*ast.AliasNode]ast.Node
	// values counts those decoded, since aliases can make a small file stand for any number.
	values int
	files  Files
	// selecting is set inside a matcher, filter or policy. An empty value is refused
	// there, because ignoring it would select more than was meant.
	selecting bool
	// zeroAllowed is set while the field being decoded is a duration that zero turns off.
	zeroAllowed bool
}

const isEmpty = "is empty, which would change what is selected; give it a value or remove it"

// count reports whether one more value is within the limit.
func (d *decoder) count() bool {
	d.values++
	return d.values <= maxValues
}

// selection decodes with empty values refused.
func (d *decoder) selection(key string, node ast.Node, into reflect.Value) {
	defer func(was bool) { d.selecting = was }(d.selecting)
	d.selecting = true
	d.decode(key, node, into)
}

func (d *decoder) decode(key string, node ast.Node, into reflect.Value) {
	switch into.Type() {
	case reflect.TypeFor[model.Matcher](), reflect.TypeFor[Filter](), reflect.TypeFor[engine.Policy]():
		if !d.selecting {
			d.selection(key, node, into)
			return
		}
	}
	if node = d.resolve(key, node); !d.count() || node == nil {
		return
	}
	switch _, null := node.(*ast.NullNode); {
	case null && d.selecting:
		d.add(key, isEmpty)
	case null:
	case into.Type() == reflect.TypeFor[model.Matcher]():
		d.decodeMatcher(key, node, into)
	case into.Type() == reflect.TypeFor[patterns]():
		d.decodePatterns(key, node, into)
	case into.Kind() == reflect.Pointer:
		into.Set(reflect.New(into.Type().Elem()))
		d.decode(key, node, into.Elem())
	case into.Kind() == reflect.Struct, into.Kind() == reflect.Map:
		d.decodeMapping(key, node, into)
	case into.Kind() == reflect.Slice:
		d.decodeList(key, node, into)
	default:
		if text, ok := d.scalar(key, node); ok {
			d.written[key] = writtenAt(node, text)
			d.decodeScalar(key, text, into)
		}
	}
}

func (d *decoder) decodeList(key string, node ast.Node, into reflect.Value) {
	list, ok := node.(*ast.SequenceNode)
	switch {
	case !ok && into.Type() == reflect.TypeFor[oneOrMore]():
		into.Set(reflect.MakeSlice(into.Type(), 1, 1))
		d.decode(key, node, into.Index(0))
		return
	case !ok:
		d.add(key, "must be a list: start each item with a dash, or write [a, b]")
		return
	case len(list.Values) == 0 && d.selecting:
		d.add(key, isEmpty)
	}
	decode := d.decode
	// Every list of strings holds names, so an empty item is a mistake.
	if into.Type().Elem().Kind() == reflect.String {
		decode = d.selection
	}
	into.Set(reflect.MakeSlice(into.Type(), len(list.Values), len(list.Values)))
	for i, item := range list.Values[:min(len(list.Values), max(maxValues+1-d.values, 0))] {
		itemKey := fmt.Sprintf("%s[%d]", key, i)
		d.lines[itemKey] = lineOf(item)
		decode(itemKey, item, into.Index(i))
	}
}

func (d *decoder) decodeMapping(key string, node ast.Node, into reflect.Value) {
	mapping, ok := node.(ast.MapNode)
	if !ok {
		d.add(key, "must be a section of keys and values")
		return
	}
	if into.Kind() == reflect.Map {
		into.Set(reflect.MakeMap(into.Type()))
	}
	before := len(d.mistakes)
	entries := d.entries(key, mapping, into.Type())
	if len(entries) == 0 && d.selecting && len(d.mistakes) == before {
		d.add(key, "has no key, so it would match everything")
	}
	for _, e := range entries {
		child := childKey(key, e.name)
		d.lines[child] = e.line
		_, anchored := e.value.(*ast.AnchorNode)
		switch {
		case key == "" && strings.HasPrefix(e.name, "x-") && anchored:
			// As in Compose files, such a key only holds a value for aliases to use.
		case into.Kind() == reflect.Struct:
			d.decodeField(child, e.name, e.value, into)
		case strings.Contains(e.name, "${"):
			d.add(child, "variables are read in values, and not in keys")
		default:
			value := reflect.New(into.Type().Elem()).Elem()
			d.decode(child, e.value, value)
			into.SetMapIndex(reflect.ValueOf(e.name), value)
		}
	}
}

const fileSuffix = "_file"

func (d *decoder) decodeField(key, name string, node ast.Node, section reflect.Value) {
	var valid []string
	for field, value := range section.Fields() {
		tag := field.Tag.Get("yaml")
		if tag == "" {
			continue
		}
		valid = append(valid, tag)
		secret := field.Type == reflect.TypeFor[Secret]()
		if secret {
			valid = append(valid, tag+fileSuffix)
		}
		d.zeroAllowed = field.Tag.Get("zero") == "allowed"
		switch {
		case name != tag && (!secret || name != tag+fileSuffix):
			continue
		case secret && d.bothGiven(strings.TrimSuffix(key, fileSuffix)):
			d.add(key, fmt.Sprintf("give %s or %s%s, not both", tag, tag, fileSuffix))
		case name == tag:
			d.decode(key, node, value)
			if strings.HasSuffix(tag, fileSuffix) && value.Kind() == reflect.String && !value.IsZero() {
				d.files = append(d.files, value.String())
			}
		default:
			d.decodeSecretFile(key, node, value)
		}
		return
	}
	d.add(key, fmt.Sprintf("unknown key; did you mean %q? (valid here: %s)", nearest.Name(name, valid), strings.Join(valid, ", ")))
}

func (d *decoder) bothGiven(key string) bool {
	return d.lines[key] > 0 && d.lines[key+fileSuffix] > 0
}

func (d *decoder) decodeSecretFile(key string, node ast.Node, into reflect.Value) {
	var path string
	if d.decode(key, node, reflect.ValueOf(&path).Elem()); path == "" {
		return
	}
	d.files = append(d.files, path)
	text, err := input.ReadFile(path, input.Options{Limit: largestFile, Verbatim: true})
	secret := strings.TrimSpace(string(text))
	if err != nil {
		d.add(key, err.Error())
	} else if secret == "" {
		d.add(key, path+" is empty")
	}
	into.SetString(secret)
}

// scalar returns a value as it was written, so that an account id keeps its leading zeros.
func (d *decoder) scalar(key string, node ast.Node) (string, bool) {
	switch n := node.(type) {
	case *ast.LiteralNode:
		return d.expand(key, strings.TrimSpace(n.Value.Value))
	case *ast.StringNode:
		return d.expand(key, n.Value)
	case ast.ScalarNode:
		return n.GetToken().Value, true
	}
	d.add(key, "must be a single value")
	return "", false
}

func (d *decoder) expand(key, text string) (string, bool) {
	text, err := d.variables.expand(text, d.selecting)
	if err != nil {
		d.add(key, err.Error())
		return "", false
	} else if d.selecting && strings.TrimSpace(text) == "" {
		d.add(key, isEmpty)
		return "", false
	}
	return text, true
}

func (d *decoder) decodeScalar(key, text string, into reflect.Value) {
	switch {
	case into.Type() == reflect.TypeFor[time.Duration]():
		duration, err := ParseDuration(text)
		if err != nil || duration < 0 || duration == 0 && !d.zeroAllowed {
			d.add(key, fmt.Sprintf("%q is not a positive duration such as 45s, 10m, 2h or 30d", text))
		}
		into.SetInt(int64(duration))
	case into.Kind() == reflect.Int:
		number, err := strconv.ParseInt(text, 10, 32)
		if err != nil || number <= 0 {
			d.add(key, fmt.Sprintf("%q is not a positive whole number", text))
		}
		into.SetInt(number)
	case into.Kind() == reflect.Bool:
		value, err := strconv.ParseBool(text)
		if err != nil {
			d.add(key, fmt.Sprintf("%q is neither true nor false", text))
		}
		into.SetBool(value)
	default:
		into.SetString(text)
	}
}

// ParseDuration is [time.ParseDuration], and also takes whole days, as in 30d.
func ParseDuration(text string) (time.Duration, error) {
	if number, inDays := strings.CutSuffix(text, "d"); inDays {
		days, err := strconv.ParseInt(number, 10, 16)
		return time.Duration(days) * 24 * time.Hour, err
	}
	return time.ParseDuration(text)
}
