package translate

import (
	"encoding/json"
	"maps"
	"slices"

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

// Below lists what is held below a top-level resource, less what its own body accounts for.
func (t *Translator) Below(root ID) []ID {
	n := t.node(root)
	if n == nil {
		return nil
	}
	embedded := n.embedded()
	var ids []ID
	for _, other := range n.tree.nodes {
		if other != n && !holds(embedded, other.ID) {
			ids = append(ids, other.ID)
		}
	}
	return ids
}

// Marked returns a top-level object with a note of what could not be read.
func (o *Object) Marked(unread Unread) *Object {
	marked := *o
	marked.body.Unread = unread
	return &marked
}

// Unsettled reports whether anything at or below a top-level resource is in
// progress or faulty, and so worth reading again soon.
func (t *Translator) Unsettled(root ID) bool {
	tr := t.trees[root.Key()]
	if tr == nil {
		return false
	}
	for _, n := range tr.nodes {
		if inProgress(n.body.Properties.provisioning()) {
			return true
		}
	}
	for _, r := range t.describe(tr) {
		if r.Deliberate == "" && !r.Ignored && !working(r) {
			return true
		}
	}
	return false
}

func working(r model.Resource) bool {
	switch {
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
