package config

import (
	"reflect"
	"strings"

	"github.com/goccy/go-yaml/ast"
)

// anchors binds each alias to the last anchor of its name that ends above it, so aliases cannot form a cycle.
type anchors struct {
	named   map[string]ast.Node
	targets map[*ast.AliasNode]ast.Node
}

func bindAliases(document ast.Node) map[*ast.AliasNode]ast.Node {
	a := anchors{named: map[string]ast.Node{}, targets: map[*ast.AliasNode]ast.Node{}}
	ast.Walk(a, document)
	return a.targets
}

// Visit implements [ast.Visitor].
func (a anchors) Visit(node ast.Node) ast.Visitor {
	switch n := node.(type) {
	case *ast.AnchorNode:
		ast.Walk(a, n.Value)
		a.named[n.Name.GetToken().Value] = n.Value
		return nil
	case *ast.AliasNode:
		a.targets[n] = a.named[n.Value.GetToken().Value]
	}
	return a
}

// resolve returns the value behind tags, anchors and aliases, or nil once it has reported a mistake.
func (d *decoder) resolve(key string, node ast.Node) ast.Node {
	switch n := node.(type) {
	case *ast.TagNode:
		if !strings.HasPrefix(n.Start.Value, "!!") {
			d.add(key, "has a YAML tag, which means nothing here; quote a value that starts with !, or negate a pattern with {not: PATTERN}")
			return nil
		}
		return d.resolve(key, n.Value)
	case *ast.AnchorNode:
		return d.resolve(key, n.Value)
	case *ast.AliasNode:
		if d.aliases[n] == nil {
			d.add(key, "refers to a YAML anchor that is not defined above; quote a value that starts with *")
			return nil
		}
		return d.resolve(key, d.aliases[n])
	}
	return node
}

type entry struct {
	name  string
	line  int
	value ast.Node
}

// entries returns a section's own entries, and then those that << brings and it
// lacks. Of several merged sections, the earlier wins.
func (d *decoder) entries(key string, section ast.MapNode, into reflect.Type) []entry {
	var entries []entry
	var merged []ast.Node
	own := map[string]bool{}
	for all := section.MapRange(); all.Next() && d.count(); {
		// yq writes the key as !!merge <<.
		if first := all.Key().GetToken().Value; first == "<<" || first == "!!merge" {
			d.lines[childKey(key, "<<")] = lineOf(all.Key())
			merged = append(merged, d.items(childKey(key, "<<"), all.Value())...)
		} else if name, ok := d.name(key, all.Key()); ok {
			if own[name] {
				d.lines[childKey(key, name)] = lineOf(all.Key())
				d.add(childKey(key, name), "is given twice")
			}
			own[name], entries = true, append(entries, entry{name, lineOf(all.Key()), all.Value()})
		}
	}
	// A secret replaces its _file form, and the other way round.
	setting := func(e entry) string {
		if into.Kind() == reflect.Struct {
			return strings.TrimSuffix(e.name, fileSuffix)
		}
		return e.name
	}
	taken, fresh := map[string]bool{}, entries
	for _, node := range merged {
		for _, e := range fresh {
			taken[setting(e)] = true
		}
		before := len(entries)
		for _, e := range d.mergedEntries(key, node, into) {
			if !taken[setting(e)] {
				entries = append(entries, e)
			}
		}
		fresh = entries[before:]
	}
	return entries
}

func (d *decoder) mergedEntries(key string, node ast.Node, into reflect.Type) []entry {
	node = d.resolve(childKey(key, "<<"), node)
	if section, ok := node.(ast.MapNode); ok {
		return d.entries(key, section, into)
	} else if node != nil {
		d.add(childKey(key, "<<"), "must be a section or a list of them, as in <<: *defaults")
	}
	return nil
}

// items returns the items of a list, or else the one value.
func (d *decoder) items(key string, node ast.Node) []ast.Node {
	node = d.resolve(key, node)
	list, ok := node.(*ast.SequenceNode)
	if !ok {
		return []ast.Node{node}
	}
	d.values += len(list.Values)
	return list.Values
}

// name returns a key as it was written. Variables are for values only.
func (d *decoder) name(section string, key ast.Node) (string, bool) {
	if explicit, ok := key.(*ast.MappingKeyNode); ok {
		key = explicit.Value
	}
	key = d.resolve(section, key)
	if _, ok := key.(ast.ScalarNode); ok {
		return key.GetToken().Value, true
	} else if key != nil {
		d.add(section, "has a key that is not a name")
	}
	return "", false
}

func childKey(section, name string) string { return strings.TrimPrefix(section+"."+name, ".") }
