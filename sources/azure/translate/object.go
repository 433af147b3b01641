package translate

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"hash/maphash"
	"slices"
	"strings"
	"time"

	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/util/redact"
)

// Unread says what of a top-level resource could not be read when last tried.
type Unread string

// What may be unread.
const (
	AllRead        Unread = ""
	UnreadChildren Unread = "children"
	UnreadResource Unread = "resource"
)

// Object is what is kept of one ARM body. It is never modified.
type Object struct {
	ID   ID
	kind *Kind
	body body
	// ruling is nil unless the user has a rule for the type.
	ruling *ruling
	// sum is the hash of the body, without its notes.
	sum [16]byte
	// source is the hash of the text that it was decoded from.
	source uint64
}

type body struct {
	envelope
	Properties properties `json:"properties"`
}

type envelope struct {
	ID string `json:"id"`
	// Etag is kept because it may be the only sign that a child has changed.
	Etag string            `json:"etag,omitempty"`
	Tags map[string]string `json:"tags,omitempty"`
	*traits
	SystemData struct {
		CreatedAt      string `json:"createdAt,omitempty"`
		LastModifiedAt string `json:"lastModifiedAt,omitempty"`
		LastModifiedBy string `json:"lastModifiedBy,omitempty"`
	} `json:"systemData,omitzero"`
	// Parts is watcherd's own field. It is all that is kept of the lists that the type declares.
	Parts []model.Part `json:"watcherdParts,omitempty"`
	// Ruled is watcherd's own field. It carries into a recording what a rule read of the body.
	Ruled json.RawMessage `json:"watcherdRuled,omitempty"`
}

// traits are the fields that most objects lack, or have in common with others. Those that are held share them.
type traits struct {
	Kind string `json:"kind,omitempty"`
	SKU  struct {
		Name     string `json:"name,omitempty"`
		Tier     string `json:"tier,omitempty"`
		Capacity *int   `json:"capacity,omitempty"`
	} `json:"sku,omitzero"`
	Notes
}

// Notes are what is known of a top-level resource besides its own body. A recording has them too.
type Notes struct {
	Unread Unread `json:"watcherdUnread,omitempty"`
	// Lacks names the optional child types that Azure refused to show, with spaces between.
	Lacks string `json:"watcherdLacks,omitempty"`
	// Changed is from the listing of all resources. It dates a failure where the body does not.
	Changed string `json:"changedTime,omitempty"`
}

// Decode reads the body of a GET. It returns nil for what is in no resource group.
func (c Catalog) Decode(data []byte) (*Object, error) {
	outer := newOuterBody()
	err := json.Unmarshal(data, outer)
	if id, ok := ParseID(withHealthName(outer.ID)); ok && strings.HasPrefix(outer.ID, "/") {
		return c.complete(id, data, outer, err)
	}
	_, _, err = c.identify(data)
	return nil, err
}

// DecodeAs is Decode for a body whose id is known, and which need not repeat it.
func (c Catalog) DecodeAs(id ID, data []byte) (*Object, error) {
	outer := newOuterBody()
	return c.complete(id, data, outer, json.Unmarshal(data, outer))
}

// outerBody is what can be read of a body before its type is known.
type outerBody struct {
	envelope
	Properties span `json:"properties"`
}

func newOuterBody() *outerBody { return &outerBody{envelope: envelope{traits: &traits{}}} }

// span is a part of the JSON that is being decoded, and not a copy of it.
type span []byte

func (s *span) UnmarshalJSON(data []byte) error {
	*s = data
	return nil
}

// complete makes the object. err is from reading outer.
func (c Catalog) complete(id ID, data []byte, outer *outerBody, err error) (*Object, error) {
	kind := c.AnyKind(id)
	if _, otherShape := errors.AsType[*json.UnmarshalTypeError](err); err != nil && (!otherShape || !kind.Generic()) {
		return nil, fmt.Errorf("%s: %w", id, err)
	}
	o := &Object{ID: id, kind: kind, body: body{outer.envelope, kind.empty()}, source: maphash.Bytes(c.seed, data)}
	if outer.Properties == nil {
		outer.Properties = data // The az command puts them beside the name.
	}
	if err := json.Unmarshal(outer.Properties, o.body.Properties); err != nil {
		return nil, fmt.Errorf("%s: %w", id, err)
	}
	if o.body.Parts == nil && len(o.kind.parts) > 0 {
		o.body.Parts = readParts(o.kind.parts, readEntry(data), "")
	}
	for name, value := range o.body.Tags {
		if strings.Contains(value, "://") {
			o.body.Tags[name] = redact.URL(value)
		}
	}
	o.body.ID = id.String()
	c.rule(o, data)
	notes := o.body.Notes
	o.body.Notes = Notes{}
	sum := sha256.Sum256(o.json())
	o.sum = [16]byte(sum[:])
	o.body.Notes = notes
	return o, nil
}

func (c Catalog) identify(data []byte) (ID, *Kind, error) {
	var head struct {
		ID string `json:"id"`
	}
	if err := json.Unmarshal(data, &head); err != nil {
		return ID{}, nil, fmt.Errorf("not an Azure resource: %w", err)
	}
	if !strings.HasPrefix(head.ID, "/") {
		return ID{}, nil, errors.New(`not an Azure resource: its "id" is missing or is no ARM id`)
	}
	id, ok := ParseID(withHealthName(head.ID))
	if !ok {
		return ID{}, nil, nil
	}
	return id, c.AnyKind(id), nil
}

func (k *Kind) decodeProperties(data []byte) (properties, error) {
	_, raw, err := unwrap(data)
	if err != nil {
		return nil, err
	}
	p := k.empty()
	return p, json.Unmarshal(raw, p)
}

func (o *Object) json() json.RawMessage {
	data, _ := json.Marshal(o.body) // Strings, numbers and booleans cannot fail.
	return data
}

// Failed reports whether Azure has left the object failed.
func (o *Object) Failed() bool { return failedState(o.body.Properties.provisioning()) }

// Deleting reports whether Azure has begun to delete the object.
func (o *Object) Deleting() bool { return is(o.body.Properties.provisioning(), "Deleting") }

func (o *Object) embedded() []*Object {
	if e, ok := o.body.Properties.(embedder); ok {
		return e.embedded(o.ID)
	}
	return nil
}

// embed makes objects of the children that a parent's body holds.
func embed[P any, Pointer interface {
	*P
	properties
}](parent ID, collection string, items []item[P]) []*Object {
	var objects []*Object
	for i := range items {
		if items[i].Name == "" {
			continue
		}
		id := parent.child(collection, items[i].Name)
		objects = append(objects, &Object{ID: id, body: body{envelope{ID: id.String(), traits: &traits{}}, Pointer(&items[i].Properties)}})
	}
	return objects
}

// item is a named entry in one of a body's lists.
type item[P any] struct {
	Name       string `json:"name"`
	Properties P      `json:"properties,omitzero"`
}

func (i *item[P]) UnmarshalJSON(data []byte) error {
	name, raw, err := unwrap(data)
	if err != nil {
		return err
	}
	i.Name = name
	return json.Unmarshal(raw, &i.Properties)
}

// unwrap finds an entry's name and properties. ARM nests the properties, while
// the az command and a cluster's pool profiles put them beside the name.
func unwrap(data []byte) (name string, properties []byte, err error) {
	var entry struct {
		ID, Name   string
		Properties span
	}
	if err := json.Unmarshal(data, &entry); err != nil {
		return "", nil, err
	}
	if entry.Properties == nil {
		entry.Properties = data
	}
	return cmp.Or(entry.Name, lastSegment(entry.ID)), entry.Properties, nil
}

// reference points at another resource.
type reference struct {
	ID string `json:"id"`
}

func (r reference) name() string { return lastSegment(r.ID) }

func lastSegment(path string) string { return path[strings.LastIndexByte(path, '/')+1:] }

// provisioned is embedded in each type's properties.
type provisioned struct {
	State string `json:"provisioningState,omitempty"`
}

func (p provisioned) provisioning() string { return p.State }
func (p provisioned) failed() bool         { return failedState(p.State) }
func (p provisioned) busy() bool           { return inProgress(p.State) }

// is compares without regard to case, as ARM does.
func is(value string, candidates ...string) bool {
	return slices.ContainsFunc(candidates, func(s string) bool { return strings.EqualFold(s, value) })
}

// parseTime returns the zero time for what it cannot read. Container Apps leave out the zone.
func parseTime(text string) time.Time {
	if text == "" {
		return time.Time{} // This is common, and a parse error is costly.
	}
	for _, layout := range []string{time.RFC3339Nano, "2006-01-02T15:04:05.999999999"} {
		if t, err := time.Parse(layout, text); err == nil {
			return t.UTC()
		}
	}
	return time.Time{}
}

// quote makes a provider's text fit to end a one-line message.
func quote(text string) string {
	const limit = 400
	return model.Clip(redact.Message(strings.Join(strings.Fields(model.Printable(text)), " ")), limit)
}

// because appends the provider's text to a message, if there is any.
func because(message, text string) string {
	if text = quote(text); text != "" {
		return message + ": " + text
	}
	return message
}

// step counts the milestones that have been reached.
func step(reached ...bool) int64 {
	var n int64
	for _, r := range reached {
		if r {
			n++
		}
	}
	return n
}
