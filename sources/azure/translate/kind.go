package translate

import (
	"slices"
	"strings"

	"github.com/watcherd/watcherd/model"
)

// networkAPIVersion is shared by the types of the Network provider that are versioned together.
const networkAPIVersion = "2025-03-01"

// Kinds lists the watched top-level types. Resource groups come first, because
// everything else inherits from them.
func Kinds() []*Kind {
	return []*Kind{
		resourceGroupKind(),
		managedClusterKind(),
		containerAppKind(),
		loadBalancerKind(),
		applicationGatewayKind(),
		trafficManagerKind(),
		frontDoorKind(),
		privateEndpointKind(),
		privateDNSZoneKind(),
	}
}

// Kind is one ARM resource type.
type Kind struct {
	// Type is as ARM spells it: "Microsoft.App/containerApps".
	Type string
	// APIVersion is inherited by the children.
	APIVersion string

	// noun is the model's name for it. A type with none is only a part of something else.
	noun     string
	empty    func() properties
	children []*Kind
	// inline types arrive inside their parent and are never fetched.
	inline bool
	// partOfParent types have their changes counted as the parent's.
	partOfParent bool
	// selfSufficient types can be judged while the children of their top-level resource cannot be read.
	selfSufficient bool
	// partKind is what the parent's parts call this type, if it is written by itself too.
	partKind string
	// actions are the last words of the POST operations that change something.
	// The others, such as listSecrets, must not be blamed for a fault.
	actions []string
}

// properties is the part of a body that differs by type. It may also implement
// any of the interfaces below.
type properties interface {
	// provisioning is the provisioning state, or empty for a type that has none.
	provisioning() string
}

// describer is a type that is a resource of the model.
type describer interface {
	// describe adds facets and fixes to what is common to all resources.
	describe(n *node, r *model.Resource)
}

// stopper is a type that can be switched off, with everything below it.
type stopper interface {
	// stopped says how it is switched off, or nothing.
	stopped() string
}

// embedder is a type whose body holds some of its children.
type embedder interface {
	embedded(id ID) []*Object
}

// publisher is a type that other top-level resources look up.
type publisher interface {
	topics(id ID) []string
}

// asker is a type whose request body states parts.
type asker interface {
	asked(id ID, parts askedParts)
}

// leaf is a type of which some resources refuse to list children.
type leaf interface {
	childless(o *Object) bool
}

// ListPath is where a top-level type is listed in a subscription.
func (k *Kind) ListPath(subscription string) string {
	if k.Type == resourceGroupType {
		return Scope(subscription) + "/resourcegroups"
	}
	return Scope(subscription) + "/providers/" + k.Type
}

// ChildPath is where a child type is listed below its parent.
func (k *Kind) ChildPath(parent ID) string { return parent.Path() + "/" + lastSegment(k.Type) }

// Inherited reports whether every other type takes some of its state from this one.
func (k *Kind) Inherited() bool { return k.Type == resourceGroupType }

// Nouns lists the model's kinds that are made from this type and those below it.
func (k *Kind) Nouns() []string {
	var nouns []string
	if k.noun != "" {
		nouns = append(nouns, k.noun)
	}
	for _, child := range k.children {
		nouns = append(nouns, child.Nouns()...)
	}
	return nouns
}

// ChildNouns lists the model's kinds that are missing until this type's children have been fetched.
func (k *Kind) ChildNouns() []string {
	var nouns []string
	for _, child := range k.children {
		if !child.inline && !child.selfSufficient {
			nouns = append(nouns, child.Nouns()...)
		}
	}
	return nouns
}

// ReadAction is what a role must allow for the type to be listed.
func (k *Kind) ReadAction() string {
	if k.Type == resourceGroupType {
		return "Microsoft.Resources/subscriptions/resourceGroups/read"
	}
	return k.Type + "/read"
}

// Describe returns the entries in `watcherd kinds` of this type and those below it.
func (k *Kind) Describe() []model.Kind { return k.describe(k.ReadAction()) }

func (k *Kind) describe(action string) []model.Kind {
	// An inline type is read with its parent's permission.
	if !k.inline {
		action = k.ReadAction()
	}
	entries := []model.Kind{{Provider: "azure", Type: k.Type, Name: k.noun, Depth: model.DepthEvidence, Permissions: []string{action}}}
	if k.noun != "" {
		entries[0].Depth = model.DepthTranslator
	}
	for _, child := range k.children {
		entries = append(entries, child.describe(action)...)
	}
	return entries
}

// Catalog finds the kind of an id. It is safe for concurrent use.
type Catalog struct {
	byType map[string]*Kind
}

// NewCatalog indexes [Kinds] and their children.
func NewCatalog() Catalog {
	c := Catalog{byType: map[string]*Kind{}}
	for _, kind := range Kinds() {
		c.add(kind, kind.APIVersion)
	}
	return c
}

func (c Catalog) add(kind *Kind, apiVersion string) {
	kind.APIVersion = apiVersion
	c.byType[strings.ToLower(kind.Type)] = kind
	for _, child := range kind.children {
		c.add(child, apiVersion)
	}
}

// Kind returns nil for a type that is not watched.
func (c Catalog) Kind(id ID) *Kind { return c.byType[id.resourceType()] }

// Fetched returns the nearest thing at or above a watched id that has a GET of its own.
func (c Catalog) Fetched(id ID) ID {
	for c.Kind(id).inline {
		id = id.parent()
	}
	return id
}

// ChildKinds lists the types to fetch below an object.
func (o *Object) ChildKinds() []*Kind {
	if l, ok := o.body.Properties.(leaf); ok && l.childless(o) {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(o.kind.children), func(k *Kind) bool { return k.inline })
}
