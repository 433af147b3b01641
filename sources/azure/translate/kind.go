package translate

import (
	"cmp"
	"hash/maphash"
	"strings"

	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/sources/internal/rules"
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
		jobKind(),
		managedEnvironmentKind(),
		siteKind(),
		scaleSetKind(),
		loadBalancerKind(),
		applicationGatewayKind(),
		trafficManagerKind(),
		frontDoorKind(),
		privateEndpointKind(),
		privateDNSZoneKind(),
		forwardingRulesetKind(),
		virtualNetworkKind(),
		routeTableKind(),
		securityGroupKind(),
		vaultKind(),
		deploymentKind(),
	}
}

// Kind is one ARM resource type.
type Kind struct {
	// Type is as ARM spells it: "Microsoft.App/containerApps".
	Type string
	// APIVersion is inherited by the children that have none.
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
	// parts are what a PUT can erase.
	parts []partList
	// health is the type of the answer to a request for its probes' results.
	health *Kind
	// actions are the last words of the POST operations that change something.
	// The others, such as listSecrets, must not be blamed for a fault.
	actions []string
	// action is the permission to read it, where that is not its Type's.
	action string
	// quick types settle in minutes. A write of any other may take hours.
	quick bool
	// sampled types are read one by one, and only while something points at them.
	sampled bool

	// at is a child type's path below its parent. The default is the type's last segment.
	at string
	// single is set if that path gives one object, and not a listing.
	single bool
	// beside is set for a single child that Azure keeps next to its parent, under the same name.
	beside bool
	// wanted, if set, says for which parents the child type is worth a request.
	wanted func(parent *Object) bool
	// keep, if set, is how many of the newest are kept.
	keep int
}

// requiredTypes are those that a role must cover. Any other that it lacks goes unjudged and alerts nobody.
const requiredTypes = ` microsoft.resources/resourcegroups
 microsoft.containerservice/managedclusters microsoft.containerservice/managedclusters/agentpools
 microsoft.app/containerapps microsoft.app/containerapps/revisions
 microsoft.network/loadbalancers microsoft.network/applicationgateways microsoft.network/trafficmanagerprofiles
 microsoft.cdn/profiles microsoft.cdn/profiles/origingroups microsoft.cdn/profiles/origingroups/origins
 microsoft.cdn/profiles/afdendpoints microsoft.cdn/profiles/afdendpoints/routes
 microsoft.network/privateendpoints microsoft.network/privateendpoints/privatednszonegroups
 microsoft.network/privatednszones microsoft.network/privatednszones/virtualnetworklinks`

// Optional reports whether a role need not cover the type.
func (k *Kind) Optional() bool {
	for required := range strings.FieldsSeq(requiredTypes) {
		if strings.EqualFold(required, k.Type) {
			return false
		}
	}
	return true
}

// Generic reports whether this is [GenericKind].
func (k *Kind) Generic() bool { return k.noun == genericNoun }

// Sampled reports whether the type has no listing of its own, so that only some of its resources are read.
func (k *Kind) Sampled() bool { return k.sampled }

// properties is the part of a body that differs by type. It may also implement
// any of the interfaces below.
type properties interface {
	// provisioning is the provisioning state, or empty for a type that has none.
	provisioning() string
}

// describer is a type with more to say than the convention does.
type describer interface {
	// describe adds facets and fixes to what is common to all resources.
	describe(n *node, r *model.Resource)
}

// hider is a type of which some objects have nothing to judge.
type hider interface {
	hidden(n *node) bool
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
	if k.Generic() {
		return Scope(subscription) + "/resources"
	}
	return Scope(subscription) + "/providers/" + k.Type
}

// ChildPath is where a child type is listed below its parent.
func (k *Kind) ChildPath(parent ID) string { return parent.Path() + "/" + k.path() }

func (k *Kind) path() string { return cmp.Or(k.at, lastSegment(k.Type)) }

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
	return cmp.Or(k.action, k.Type+"/read")
}

// Describe returns the entries in `watcherd kinds` of this type and those below it.
func (k *Kind) Describe() []model.Kind { return k.describe(k.ReadAction()) }

func (k *Kind) describe(action string) []model.Kind {
	// An inline type is read with its parent's permission.
	if !k.inline {
		action = k.ReadAction()
	}
	entries := []model.Kind{{Provider: "azure", Type: k.Type, Name: k.noun, Depth: model.DepthEvidence, Permissions: []string{action}}}
	if _, own := k.empty().(describer); k.Generic() || k.noun != "" && !own {
		entries[0].Depth = model.DepthConvention
	} else if k.noun != "" {
		entries[0].Depth = model.DepthTranslator
	}
	for _, child := range k.children {
		entries = append(entries, child.describe(action)...)
	}
	return entries
}

// Catalog finds the kind of an id. It is safe for concurrent use.
type Catalog struct {
	byType  map[string]*Kind
	generic *Kind
	rules   *rules.Set
	seed    maphash.Seed
}

// NewCatalog indexes [Kinds] and their children.
func NewCatalog() Catalog { return NewCatalogWithRules(nil) }

// NewCatalogWithRules is [NewCatalog] with the user's rules, which judge the types that they name.
func NewCatalogWithRules(userRules []model.Rule) Catalog {
	c := Catalog{byType: map[string]*Kind{}, generic: GenericKind(), rules: rules.NewSet(userRules), seed: maphash.MakeSeed()}
	for _, kind := range Kinds() {
		c.add(kind, kind.APIVersion)
	}
	return c
}

func (c Catalog) add(kind *Kind, apiVersion string) {
	kind.APIVersion = cmp.Or(kind.APIVersion, apiVersion)
	c.byType[strings.ToLower(kind.Type)] = kind
	if kind.health != nil {
		c.add(kind.health, kind.APIVersion)
	}
	// A child that is declared replaces the one that a list of parts implies.
	for _, child := range append(kind.partKinds(), kind.children...) {
		c.add(child, kind.APIVersion)
	}
}

// Kind returns nil for a type that is not declared.
func (c Catalog) Kind(id ID) *Kind {
	k := c.byType[id.resourceType()]
	if k != nil && k.single && !k.beside && !is(lastSegment(k.at), id.name()) {
		// Others of the type, such as a site's config/appsettings, are something else.
		return nil
	}
	return k
}

// AnyKind is Kind, with [GenericKind] for a type that is not declared.
func (c Catalog) AnyKind(id ID) *Kind { return cmp.Or(c.Kind(id), c.generic) }

// Rule returns the user's rule for a resource's type, or nil.
func (c Catalog) Rule(id ID) *model.Rule {
	if rule := c.rules.ForType(id.Type()); rule != nil {
		return &rule.Rule
	}
	return nil
}

// ReadWith returns the resource whose read covers an id.
func (c Catalog) ReadWith(id ID) ID {
	if c.AnyKind(id).sampled {
		return id
	}
	return id.Root()
}

// Fetched returns the nearest thing at or above an id that has a GET of its own.
func (c Catalog) Fetched(id ID) ID {
	for c.AnyKind(id).inline {
		id = id.parent()
	}
	return id
}
