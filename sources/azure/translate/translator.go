package translate

import (
	"cmp"
	"encoding/json"
	"hash/maphash"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/watcherd/watcherd/model"
)

// Options adjust a [Translator].
type Options struct {
	// Clusters maps the id of an AKS cluster to its Kubernetes source's name,
	// where that is not the AKS name.
	Clusters map[string]string
	// Portal is the portal's address. The default is the public cloud's.
	Portal string
	// Rules are the user's. Those for ARM types count.
	Rules []model.Rule
}

// Translator is the [model.Translator] of one subscription.
type Translator struct {
	scope    string
	portal   string
	clusters map[string]string
	catalog  Catalog

	seed maphash.Seed
	maps map[uint64]map[string]string

	trees map[string]*tree
	// publishers and readers link trees by topic, so that a change in one
	// describes again only those that looked at it.
	publishers index[*node]
	readers    index[*tree]
	dirty      map[*tree]bool
	// changed holds the objects put or removed since the last flush.
	changed map[string]ID
	// listed is nil outside a listing.
	listed map[string]bool
	// snapshot is nil unless the objects come from saved files.
	snapshot *snapshot
	rejects  []model.Reject
}

// tree is a top-level resource and all below it. Any of them may be missing:
// a saved file may hold a link without its zone.
type tree struct {
	key    string
	nodes  map[string]*node
	topics []string
	// sent has the resources that were last handed on, in order of id.
	sent []sentResource
}

type sentResource struct {
	id  string
	sum uint64
}

type index[V comparable] map[string]map[V]bool

func (x index[V]) add(key string, v V) {
	if x[key] == nil {
		x[key] = map[V]bool{}
	}
	x[key][v] = true
}

func (x index[V]) remove(key string, v V) {
	if delete(x[key], v); len(x[key]) == 0 {
		delete(x, key)
	}
}

// New returns a translator that knows nothing yet.
func New(subscription string, options Options) *Translator {
	t := &Translator{
		scope:      Scope(subscription),
		portal:     cmp.Or(options.Portal, "https://portal.azure.com"),
		clusters:   map[string]string{},
		catalog:    NewCatalog(options.Rules...),
		seed:       maphash.MakeSeed(),
		maps:       map[uint64]map[string]string{},
		trees:      map[string]*tree{},
		publishers: index[*node]{},
		readers:    index[*tree]{},
		dirty:      map[*tree]bool{},
		changed:    map[string]ID{},
	}
	for id, name := range options.Clusters {
		t.clusters[strings.ToLower(id)] = name
	}
	return t
}

// Apply takes the body of one GET. A deleted object needs only its id.
func (t *Translator) Apply(object json.RawMessage, deleted bool) error {
	if deleted {
		id, kind, err := t.catalog.identify(object)
		if kind != nil {
			t.Remove(id)
		}
		return err
	}
	o, err := t.catalog.Decode(object)
	if o != nil && t.snapshot != nil && !t.snapshot.admit(o, object) {
		return nil
	}
	if o != nil {
		t.Put(o)
	} else if id, kind, _ := t.catalog.identify(object); kind != nil && t.listed != nil {
		// A body that does not decode still shows that the thing is there.
		if n := t.node(id); n != nil {
			t.markListed(n.Object)
		}
	}
	return err
}

// Put adds or replaces an object, and reports whether that changed anything.
func (t *Translator) Put(o *Object) bool {
	t.markListed(o)
	old := t.node(o.ID)
	if old != nil && old.sum == o.sum && old.body.Notes == o.body.Notes {
		return false
	}
	children := o.embedded()
	if old != nil {
		for _, former := range old.embedded() {
			if !holds(children, former.ID) {
				t.drop(t.node(former.ID))
			}
		}
	}
	t.store(o)
	t.changed[o.ID.Key()] = o.ID
	for _, child := range children {
		child.kind = t.catalog.Kind(child.ID)
		t.store(child)
	}
	return true
}

func holds(objects []*Object, id ID) bool {
	return slices.ContainsFunc(objects, func(o *Object) bool { return is(o.ID.String(), id.String()) })
}

func (t *Translator) markListed(o *Object) {
	if t.listed == nil {
		return
	}
	t.listed[o.ID.Key()] = true
	for _, child := range o.embedded() {
		t.listed[child.ID.Key()] = true
	}
}

func (t *Translator) store(o *Object) {
	rootKey, key := o.ID.Root().Key(), o.ID.Key()
	tr := t.trees[rootKey]
	if tr == nil {
		tr = &tree{key: rootKey, nodes: map[string]*node{}}
		t.trees[rootKey] = tr
	}
	n := tr.nodes[key]
	if n == nil {
		if key == tr.key {
			key = tr.key // One copy is enough.
		}
		n = &node{key: key, tree: tr, translator: t}
		tr.nodes[key] = n
	} else {
		t.withdraw(n)
	}
	n.Object, o.body.Tags = o, t.shared(o.body.Tags)
	n.noteMachines()
	n.noteArrival()
	n.noteRollback()
	for _, topic := range n.topics() {
		t.publishers.add(topic, n)
	}
	t.touch(n)
}

// Remove forgets an object and all that is in it.
func (t *Translator) Remove(id ID) {
	key := id.Key()
	trees := []*tree{t.trees[id.Root().Key()]}
	if len(id.segments) == groupSegments {
		trees = slices.Collect(maps.Values(t.trees))
	}
	for _, tr := range trees {
		if tr == nil {
			continue
		}
		for _, n := range tr.nodes {
			if n.key == key || strings.HasPrefix(n.key, key+"/") {
				t.drop(n)
				t.changed[n.key] = n.ID
			}
		}
	}
}

func (t *Translator) drop(n *node) {
	if n == nil {
		return
	}
	t.withdraw(n)
	delete(n.tree.nodes, n.key)
	if parent := n.parent(); parent != nil {
		parent.lastRemoved = n.Object
	}
}

func (t *Translator) withdraw(n *node) {
	t.touch(n)
	for _, topic := range n.topics() {
		t.publishers.remove(topic, n)
	}
}

// touch marks the trees whose resources may differ now that n does. Whoever
// looked up a top-level resource may have read its children too.
func (t *Translator) touch(n *node) {
	t.dirty[n.tree] = true
	topics := n.topics()
	if root := n.tree.nodes[n.tree.key]; root != nil && root != n {
		topics = append(topics, root.topics()...)
	}
	for _, topic := range topics {
		for reader := range t.readers[topic] {
			t.dirty[reader] = true
		}
	}
}

func (t *Translator) node(id ID) *node {
	if tr := t.trees[id.Root().Key()]; tr != nil {
		return tr.nodes[id.Key()]
	}
	return nil
}

// StartListing begins a complete listing.
func (t *Translator) StartListing() { t.listed = map[string]bool{} }

// FinishListing drops every object not applied since StartListing.
func (t *Translator) FinishListing() {
	if t.listed == nil {
		return
	}
	for _, tr := range t.trees {
		for key, n := range tr.nodes {
			if !t.listed[key] {
				t.drop(n)
			}
		}
	}
	t.listed = nil
}

// Flush returns the resources that have changed or gone since the last call.
func (t *Translator) Flush() model.Observation {
	o := model.Observation{Scope: t.scope}
	for tr := range t.dirty {
		now := t.describe(tr)
		sent := make([]sentResource, 0, len(now))
		byID := func(s sentResource, id string) int { return cmp.Compare(s.id, id) }
		for _, id := range slices.Sorted(maps.Keys(now)) {
			r := now[id]
			next := sentResource{id, fingerprint(t.seed, reflect.ValueOf(&r))}
			if i, known := slices.BinarySearchFunc(tr.sent, id, byID); !known || tr.sent[i] != next {
				r.Labels, r.Tags = t.shared(r.Labels), t.shared(r.Tags)
				o.Resources = append(o.Resources, r)
			}
			sent = append(sent, next)
		}
		for _, before := range tr.sent {
			if _, ok := now[before.id]; !ok {
				o.Gone = append(o.Gone, before.id)
			}
		}
		tr.sent = sent
		if len(tr.nodes) == 0 {
			delete(t.trees, tr.key)
		}
	}
	o.Rejects, t.rejects = t.rejects, nil
	t.dirty, t.changed = map[*tree]bool{}, map[string]ID{}
	slices.SortFunc(o.Resources, func(a, b model.Resource) int { return cmp.Compare(a.ID, b.ID) })
	slices.Sort(o.Gone)
	return o
}
