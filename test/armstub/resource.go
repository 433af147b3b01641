package armstub

import (
	"cmp"
	"encoding/json"
	"strings"
	"time"
)

// Resource is something that ARM can return. Each builder's zero fields
// describe a healthy resource, so a test sets only what it is about.
type Resource interface {
	ID() string
	// JSON is the body of a GET.
	JSON() json.RawMessage
}

// Raw is a resource with any body.
type Raw struct{ Path, Body string }

// ID is the path.
func (r Raw) ID() string { return r.Path }

// JSON is the body.
func (r Raw) JSON() json.RawMessage { return json.RawMessage(r.Body) }

// Meta is what all top-level resources have.
type Meta struct {
	// Subscription defaults to [Subscription].
	Subscription string
	Group, Name  string
	// State is the provisioning state. The default is Succeeded.
	State string
	Tags  map[string]string
	// CreatedAt, ModifiedAt and ModifiedBy are the systemData.
	CreatedAt, ModifiedAt time.Time
	ModifiedBy            string
	// ChangedAt is for the listing of all resources. The default is when it was put.
	ChangedAt time.Time
}

func (m Meta) changedAt() time.Time { return m.ChangedAt }

func (m Meta) groupID() string {
	return "/subscriptions/" + cmp.Or(m.Subscription, Subscription) + "/resourceGroups/" + m.Group
}

func (m Meta) id(resourceType string) string {
	return m.groupID() + "/providers/" + resourceType + "/" + m.Name
}

func (m Meta) body(id string, properties object) object {
	body := child(id, m.State, properties)
	body["location"] = "westeurope"
	if m.Tags != nil {
		body["tags"] = m.Tags
	}
	const zoneless = "2006-01-02T15:04:05.9999999"
	system := object{}
	if !m.CreatedAt.IsZero() {
		system["createdAt"] = m.CreatedAt.UTC().Format(zoneless)
	}
	if !m.ModifiedAt.IsZero() {
		system["lastModifiedAt"], system["lastModifiedBy"] = m.ModifiedAt.UTC().Format(zoneless), m.ModifiedBy
	}
	if len(system) > 0 {
		body["systemData"] = system
	}
	return body
}

// ResourceGroup is the group named by Meta.Group. Resources can be put without theirs.
type ResourceGroup struct{ Meta }

// ID implements [Resource].
func (g ResourceGroup) ID() string { return g.groupID() }

// JSON implements [Resource].
func (g ResourceGroup) JSON() json.RawMessage { return g.body(g.ID(), object{}).json() }

// object is free-form JSON, on purpose: bodies must not share the structs of the code under test.
type object map[string]any

func (o object) json() json.RawMessage {
	data, err := json.Marshal(o)
	if err != nil {
		panic(err)
	}
	return data
}

func child(id, state string, properties object) object {
	properties["provisioningState"] = cmp.Or(state, "Succeeded")
	return object{"id": id, "name": nameOf(id), "type": typeOf(id), "properties": properties}
}

func nameOf(id string) string { return id[strings.LastIndexByte(id, '/')+1:] }

func typeOf(id string) string {
	segments := strings.Split(id, "/")
	if len(segments) < 8 {
		return "Microsoft.Resources/resourceGroups"
	}
	resourceType := segments[6]
	for i := 7; i < len(segments); i += 2 {
		resourceType += "/" + segments[i]
	}
	return resourceType
}

func reference(id string) object { return object{"id": id} }

func each[T any](values []T, build func(T) object) []object {
	objects := []object{}
	for _, value := range values {
		objects = append(objects, build(value))
	}
	return objects
}

func enabledUnless(disabled bool) string {
	if disabled {
		return "Disabled"
	}
	return "Enabled"
}
