// Package armid reads and writes the ids of Azure Resource Manager:
//
//	/subscriptions/SUBSCRIPTION/resourceGroups/GROUP/providers/NAMESPACE/TYPE/NAME[/TYPE/NAME...]
//
// ARM is not consistent about letter case, so every function here accepts any.
package armid

import "strings"

const prefix = "/subscriptions/"

// Is reports whether the text begins as an ARM id does.
func Is(text string) bool {
	return len(text) >= len(prefix) && strings.EqualFold(text[:len(prefix)], prefix)
}

// Join builds an id. resource is "NAMESPACE/TYPE/NAME..."; it and group may be empty.
func Join(subscription, group, resource string) string {
	id := prefix + subscription
	if group != "" {
		id += "/resourcegroups/" + group
	}
	if resource != "" {
		id += "/providers/" + resource
	}
	return id
}

// ID is an id's segments, as they were spelled. Its methods return the zero
// value for a part that the id does not have.
type ID []string

// Split returns the segments of an id.
func Split(text string) ID { return strings.Split(strings.Trim(text, "/"), "/") }

// Subscription is the subscription's id.
func (id ID) Subscription() string {
	if !id.hasKey(0, "subscriptions") {
		return ""
	}
	return id[1]
}

// Group is the resource group's name.
func (id ID) Group() string {
	if !id.hasKey(0, "subscriptions") || !id.hasKey(2, "resourcegroups") {
		return ""
	}
	return id[3]
}

// Resource is the segments below the resource group: NAMESPACE, TYPE, NAME and so on.
func (id ID) Resource() []string {
	if id.Group() == "" || !id.hasKey(4, "providers") {
		return nil
	}
	return id[5:]
}

// hasKey reports whether segment i is the key, with a value after it.
func (id ID) hasKey(i int, key string) bool { return len(id) > i+1 && strings.EqualFold(id[i], key) }

// Type returns the resource type in the segments of an [ID.Resource], such as
// "Microsoft.App/containerApps/revisions".
func Type(resource []string) string {
	var kept []string
	for i, segment := range resource {
		if i == 0 || i%2 == 1 {
			kept = append(kept, segment)
		}
	}
	return strings.Join(kept, "/")
}
