package translate

import (
	"encoding/json"
	"hash/maphash"
	"maps"
	"slices"
	"strings"

	"github.com/watcherd/watcherd/model"
)

// Held returns the object with an id, or nil.
func (t *Translator) Held(id ID) *Object {
	if n := t.node(id); n != nil {
		return n.Object
	}
	return nil
}

// Current reports whether the translator already holds an object as it is.
func (t *Translator) Current(o *Object) bool {
	held := t.Held(o.ID)
	return held != nil && held.sum == o.sum && held.body.Unread != UnreadResource
}

// Decoder returns a [Catalog.Decode] that gives the held object for a top-level resource whose text has not
// changed, as nearly all in a listing have not. It is safe for concurrent use while nothing is put.
func (t *Translator) Decoder() func(data []byte) (*Object, error) {
	held := make(map[uint64]*Object, len(t.trees))
	for _, tr := range t.trees {
		if root := tr.root(); root != nil {
			held[root.source] = root.Object
		}
	}
	return func(data []byte) (*Object, error) {
		if o := held[maphash.Bytes(t.catalog.seed, data)]; o != nil {
			return o, nil
		}
		return t.catalog.Decode(data)
	}
}

// Below lists what is held below a top-level resource, less what its own body accounts for.
func (t *Translator) Below(root ID) []ID {
	n := t.node(root)
	if n == nil || n.kind.sampled {
		return nil
	}
	embedded := n.embedded()
	var ids []ID
	for _, other := range n.tree.nodes {
		if other != n && !other.kind.sampled && !other.kind.inline && !holds(embedded, other.ID) {
			ids = append(ids, other.ID)
		}
	}
	return ids
}

// Alone reports whether nothing is held below an object.
func (t *Translator) Alone(id ID) bool {
	if tr := t.trees[id.Root().Key()]; tr != nil {
		for _, n := range tr.nodes {
			if strings.HasPrefix(n.key, id.Key()+"/") {
				return false
			}
		}
	}
	return true
}

// Marked returns a top-level object with a note of what could not be read.
func (o *Object) Marked(unread Unread) *Object {
	notes := o.body.Notes
	notes.Unread = unread
	return o.Noted(notes)
}

// Noted returns a top-level object with other notes.
func (o *Object) Noted(notes Notes) *Object {
	if o.body.Notes == notes {
		return o
	}
	noted, traits := *o, *o.body.traits
	noted.body.traits, traits.Notes = &traits, notes
	return &noted
}

// Unsettled reports whether anything at or below a top-level resource is in
// progress or faulty, and so worth reading again soon.
func (t *Translator) Unsettled(root ID) bool {
	tr := t.trees[root.Root().Key()]
	if tr == nil {
		return false
	}
	sampled := t.catalog.AnyKind(root).sampled
	for _, n := range tr.nodes {
		if n.kind.sampled != sampled || sampled && n.key != root.Key() {
			continue
		}
		if inProgress(n.body.Properties.provisioning()) {
			return true
		}
		if !n.judged() {
			continue
		}
		if r := n.describe(); r.Deliberate == "" && !r.Ignored && !working(r) {
			return true
		}
	}
	return false
}

func working(r model.Resource) bool {
	switch {
	case r.Condition != nil && r.Condition.State != model.ConditionWorking:
		return false
	case r.Degradation != nil:
		return false
	case r.Rollout != nil:
		return r.Rollout.Complete || r.Rollout.Pinned
	case r.Pool != nil:
		return r.Pool.Usable > 0 || r.Pool.Demand != model.Needed
	case r.Endpoint != nil:
		return r.Endpoint.Usable
	case r.Nodes != nil:
		return r.Nodes.Problem == nil
	}
	return r.Unknown == ""
}

// Lines returns the timeline lines that repeat what has been put and removed
// since the last Flush, parents first. The caller sets their source and scope.
func (t *Translator) Lines() []model.Line {
	var lines []model.Line
	for _, key := range slices.Sorted(maps.Keys(t.changed)) {
		id := t.changed[key]
		if n := t.node(id); n != nil {
			lines = append(lines, model.Line{Object: n.json()})
			continue
		}
		object, _ := json.Marshal(reference{id.String()}) // A string cannot fail.
		lines = append(lines, model.Line{Object: object, Deleted: true})
	}
	return lines
}
