package translate

import (
	"net/url"
	"slices"
	"strings"

	"github.com/watcherd/watcherd/util/armid"
)

// The number of segments in the id of a resource group, and of a top-level resource.
const (
	groupSegments = 4
	rootSegments  = 8
)

// ID is the ARM id of a resource group or of something in one.
type ID struct {
	segments []string
}

// ParseID reads an id in any letter case. It drops a trailing segment that has
// no name after it, as in the id of some actions.
func ParseID(text string) (ID, bool) {
	segments := armid.Split(text)
	segments = segments[:len(segments)&^1]
	switch {
	case segments.Group() == "",
		len(segments) > groupSegments && (len(segments) < rootSegments || segments.Resource() == nil),
		slices.ContainsFunc(segments, func(s string) bool { return s == "" || s == "." || s == ".." }):
		return ID{}, false
	}
	return ID{segments}, true
}

// ParseAlias reads an alias as an id in the given subscription.
func ParseAlias(subscription, alias string) (ID, bool) {
	group, rest, _ := strings.Cut(alias, "/")
	if rest == "" {
		return ID{}, false
	}
	return ParseID(Scope(subscription) + "/resourceGroups/" + group + "/providers/" + rest)
}

// Scope is the model's id for a subscription.
func Scope(subscription string) string { return armid.Join(strings.ToLower(subscription), "", "") }

// String is the id as it was spelled.
func (id ID) String() string { return "/" + strings.Join(id.segments, "/") }

// spelledAs is the id with its fixed segments as the specification of its type spells them.
// ARM answers with "resourcegroups" or "containerapps", which Terraform refuses to import.
func (id ID) spelledAs(resourceType string) string {
	segments := slices.Clone(id.segments)
	segments[0], segments[2] = "subscriptions", "resourceGroups"
	if len(segments) > groupSegments {
		words := strings.Split(resourceType, "/")
		segments[4] = "providers"
		if len(segments) == groupSegments+2*len(words) {
			segments[5] = words[0]
			for i, collection := range words[1:] {
				segments[6+2*i] = collection
			}
		}
	}
	return ID{segments}.String()
}

// Key is the id in lower case: ARM itself is not consistent about case.
func (id ID) Key() string { return strings.ToLower(id.String()) }

// Path is the id escaped for a URL.
func (id ID) Path() string { return (&url.URL{Path: id.String()}).EscapedPath() }

// Subscription is the subscription's id in lower case.
func (id ID) Subscription() string { return strings.ToLower(id.segments[1]) }

// Root is the top-level resource that this is, or is below.
func (id ID) Root() ID { return ID{id.segments[:min(len(id.segments), rootSegments)]} }

func (id ID) isRoot() bool { return len(id.segments) <= rootSegments }

// parent must not be called on a root.
func (id ID) parent() ID { return ID{id.segments[:len(id.segments)-2]} }

func (id ID) child(collection, name string) ID {
	return ID{slices.Concat(id.segments, []string{collection, name})}
}

func (id ID) name() string  { return id.segments[len(id.segments)-1] }
func (id ID) group() string { return id.segments[3] }

// groupKey is the key of the named resource group in the same subscription.
func (id ID) groupKey(name string) string {
	return armid.Join(id.Subscription(), strings.ToLower(name), "")
}

// resourceType is in lower case: "microsoft.app/containerapps/revisions".
func (id ID) resourceType() string {
	if len(id.segments) == groupSegments {
		return strings.ToLower(resourceGroupType)
	}
	return strings.ToLower(armid.Type(armid.ID(id.segments).Resource()))
}

// Type is as the id spells it. That of an extension, such as a cluster's, is its own provider's.
func (id ID) Type() string {
	if len(id.segments) == groupSegments {
		return resourceGroupType
	}
	return armid.Type(id.ownPath())
}

// ownPath is the segments after the last "providers".
func (id ID) ownPath() []string {
	from := groupSegments
	for i := from; i+3 < len(id.segments); i += 2 {
		if is(id.segments[i], "providers") {
			from = i
		}
	}
	return id.segments[from+1:]
}

// displayName joins the names from the root down: "lb-orders/api".
func (id ID) displayName() string {
	var names []string
	for i := rootSegments - 1; i < len(id.segments); i += 2 {
		names = append(names, id.segments[i])
	}
	return strings.Join(names, "/")
}

// alias is the id without its subscription and "providers".
func (id ID) alias() string {
	return strings.ToLower(id.group() + "/" + strings.Join(id.segments[5:], "/"))
}
