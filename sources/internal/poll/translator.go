package poll

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"

	"github.com/watcherd/watcherd/model"
)

// Read turns one provider object into the resources that it describes, and
// into none if it is of a kind that is not watched.
type Read func(object json.RawMessage) ([]model.Resource, error)

// translator serves providers whose objects can each be judged alone.
type translator struct {
	scope string
	read  Read
	// known holds resources by ID and then by NativeID, since two may share an ID.
	known   map[string]map[string]model.Resource
	changed map[string]bool
	// unseen is what a listing in progress has yet to mention.
	unseen map[key]bool
}

type key struct{ id, nativeID string }

// NewTranslator returns a translator for the scope with that id.
func NewTranslator(scope string, read Read) model.Translator {
	return &translator{scope: scope, read: read, known: map[string]map[string]model.Resource{}, changed: map[string]bool{}}
}

func (t *translator) Apply(object json.RawMessage, deleted bool) error {
	resources, err := t.read(object)
	for _, r := range resources {
		k := key{r.ID, r.NativeID}
		delete(t.unseen, k)
		if deleted {
			t.forget(k)
			continue
		}
		if t.known[r.ID] == nil {
			t.known[r.ID] = map[string]model.Resource{}
		}
		t.known[r.ID][r.NativeID] = r
		t.changed[r.ID] = true
	}
	return err
}

func (t *translator) forget(k key) {
	delete(t.known[k.id], k.nativeID)
	if len(t.known[k.id]) == 0 {
		delete(t.known, k.id)
	}
	t.changed[k.id] = true
}

func (t *translator) StartListing() {
	t.unseen = map[key]bool{}
	for id, namesakes := range t.known {
		for nativeID := range namesakes {
			t.unseen[key{id, nativeID}] = true
		}
	}
}

func (t *translator) FinishListing() {
	for k := range t.unseen {
		t.forget(k)
	}
	t.unseen = nil
}

func (t *translator) Flush() model.Observation {
	o := model.Observation{Scope: t.scope}
	for _, id := range slices.Sorted(maps.Keys(t.changed)) {
		if namesakes := slices.Collect(maps.Values(t.known[id])); len(namesakes) > 0 {
			o.Resources = append(o.Resources, slices.MinFunc(namesakes, brokenFirst))
		} else {
			o.Gone = append(o.Gone, id)
		}
	}
	clear(t.changed)
	return o
}

// brokenFirst keeps a healthy endpoint from hiding a broken one of the same name.
func brokenFirst(a, b model.Resource) int {
	rank := func(r model.Resource) int {
		if r.Endpoint != nil && !r.Endpoint.Usable && r.Deliberate == "" {
			return 0
		}
		return 1
	}
	return cmp.Or(cmp.Compare(rank(a), rank(b)), cmp.Compare(a.NativeID, b.NativeID))
}
