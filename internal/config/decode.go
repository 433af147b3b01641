package config

import (
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/agnivade/levenshtein"
	"github.com/goccy/go-yaml/ast"

	"github.com/watcherd/watcherd/internal/input"
)

// decoder fills the configuration from YAML's syntax tree. The library's own
// decoder cannot say which key was meant, expand variables in values only, or
// keep secrets out of its errors.
type decoder struct {
	*report
	env     Environment
	anchors map[string]ast.Node
	// values counts those decoded, since aliases can make a small file stand for any number.
	values int
	files  Files
}

func (d *decoder) decode(key string, node ast.Node, into reflect.Value) {
	if d.values++; d.values > maxValues {
		return
	}
	node = d.resolve(key, node)
	if _, null := node.(*ast.NullNode); null || node == nil {
		return
	}
	switch into.Kind() {
	case reflect.Pointer:
		into.Set(reflect.New(into.Type().Elem()))
		d.decode(key, node, into.Elem())
	case reflect.Struct, reflect.Map:
		d.decodeMapping(key, node, into)
	case reflect.Slice:
		d.decodeList(key, node, into)
	default:
		if text, ok := d.scalar(key, node); ok {
			d.decodeScalar(key, text, into)
		}
	}
}

func (d *decoder) resolve(key string, node ast.Node) ast.Node {
	switch n := node.(type) {
	case *ast.TagNode:
		if !strings.HasPrefix(n.Start.Value, "!!") {
			d.add(key, "has a YAML tag, which means nothing here; quote a value that starts with !")
			return nil
		}
		return d.resolve(key, n.Value)
	case *ast.AnchorNode:
		d.anchors[n.Name.GetToken().Value] = n.Value
		return n.Value
	case *ast.AliasNode:
		target, ok := d.anchors[n.Value.GetToken().Value]
		if !ok {
			d.add(key, "refers to a YAML anchor that is not defined above; quote a value that starts with *")
		}
		return target
	}
	return node
}

func (d *decoder) decodeList(key string, node ast.Node, into reflect.Value) {
	list, ok := node.(*ast.SequenceNode)
	if !ok {
		d.add(key, "must be a list: start each item with a dash, or write [a, b]")
		return
	}
	into.Set(reflect.MakeSlice(into.Type(), len(list.Values), len(list.Values)))
	for i, item := range list.Values[:min(len(list.Values), max(maxValues+1-d.values, 0))] {
		itemKey := fmt.Sprintf("%s[%d]", key, i)
		d.lines[itemKey] = lineOf(item)
		d.decode(itemKey, item, into.Index(i))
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
	for entries := mapping.MapRange(); d.values <= maxValues && entries.Next(); d.values++ {
		name := entries.Key().GetToken().Value
		child := strings.TrimPrefix(key+"."+name, ".")
		d.lines[child] = lineOf(entries.Key())
		if into.Kind() == reflect.Struct {
			d.decodeField(child, name, entries.Value(), into)
			continue
		}
		value := reflect.New(into.Type().Elem()).Elem()
		d.decode(child, entries.Value(), value)
		into.SetMapIndex(reflect.ValueOf(name), value)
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
	nearest := slices.MinFunc(valid, func(a, b string) int { return distance(name, a) - distance(name, b) })
	d.add(key, fmt.Sprintf("unknown key; did you mean %q? (valid here: %s)", nearest, strings.Join(valid, ", ")))
}

func (d *decoder) bothGiven(key string) bool {
	return d.lines[key] > 0 && d.lines[key+fileSuffix] > 0
}

// distance counts a name that was cut short or padded as near.
func distance(typed, valid string) int {
	typed = strings.ToLower(typed)
	edits := levenshtein.ComputeDistance(typed, valid)
	if strings.Contains(valid, typed) || strings.Contains(typed, valid) {
		return edits
	}
	return 3 * edits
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

// expand replaces ${NAME} with the variable, and $${NAME} with ${NAME}. It
// refuses a shell's ${NAME:-default}, which would otherwise be taken as it stands.
func (d *decoder) expand(key, text string) (string, bool) {
	ok := true
	return regexp.MustCompile(`\$?\$\{[^}]*\}`).ReplaceAllStringFunc(text, func(reference string) string {
		if strings.HasPrefix(reference, "$$") {
			return reference[1:]
		}
		name := reference[2 : len(reference)-1]
		value, set := d.env(name)
		if !regexp.MustCompile(`^[A-Za-z_]\w*$`).MatchString(name) {
			d.add(key, "only a variable's name can stand in ${...}; write $${ for the text itself")
			ok = false
		} else if !set {
			d.add(key, "the environment variable "+name+" is not set")
			ok = false
		}
		return value
	}), ok
}

func (d *decoder) decodeScalar(key, text string, into reflect.Value) {
	switch {
	case into.Type() == reflect.TypeFor[time.Duration]():
		duration, err := ParseDuration(text)
		if err != nil || duration <= 0 {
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
