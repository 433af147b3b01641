package translate

import (
	"slices"
	"strings"
	"time"
)

// dated is a type whose objects are entries in a history.
type dated interface {
	began() time.Time
}

// ChildKinds lists the types to fetch below an object.
func (o *Object) ChildKinds() []*Kind {
	if l, ok := o.body.Properties.(leaf); ok && l.childless(o) {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(o.kind.children), func(k *Kind) bool { return k.inline || k.wanted != nil && !k.wanted(o) })
}

// ChildRequests estimates how many requests it takes to read what is below an object.
func (o *Object) ChildRequests() (n int) {
	for _, kind := range o.ChildKinds() {
		n++
		for _, below := range kind.children {
			if below.single {
				n++
			}
		}
	}
	return n
}

// Single returns the id of a parent's one child of this type. It reports false for a type that is listed.
func (k *Kind) Single(parent ID) (ID, bool) {
	if !k.single {
		return ID{}, false
	}
	if k.beside {
		return parent.parent().child(k.path(), parent.name()), true
	}
	return newID(parent.text + "/" + k.path()), true
}

// Newest cuts a listing down to what is kept of it.
func (k *Kind) Newest(objects []*Object) []*Object {
	if k.keep == 0 || len(objects) <= k.keep {
		return objects
	}
	if _, ok := objects[0].body.Properties.(dated); ok {
		began := func(o *Object) time.Time { return o.body.Properties.(dated).began() }
		slices.SortStableFunc(objects, func(a, b *Object) int { return began(b).Compare(began(a)) })
	}
	return objects[:k.keep]
}

// Unwanted reports whether a child that a read of its top-level resource did not return
// is of no more use, whether it exists or not. read holds what was returned, by key.
func (c Catalog) Unwanted(child ID, read map[string]*Object) bool {
	for id := child; !id.isRoot(); id = id.parent() {
		kind := c.Kind(id)
		if kind == nil || read[id.Key()] != nil {
			continue
		}
		owner := id.parent()
		for !owner.isRoot() && c.Kind(owner) == nil {
			owner = owner.parent()
		}
		if parent := read[owner.Key()]; kind.keep > 0 || kind.wanted != nil && parent != nil && !kind.wanted(parent) {
			return true
		}
	}
	return false
}

// lacks reports whether Azure refused to show a child type of n's top-level resource.
func (n *node) lacks(childType string) bool {
	root := n.tree.root()
	return root != nil && is(childType, strings.Fields(root.body.Lacks)...)
}
