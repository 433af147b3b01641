package translate

import (
	"strings"

	"github.com/watcherd/watcherd/model"
)

// allowed is all that is read of the kind's objects. Nothing else is decoded or recorded.
func (k *Kind) allowed() allowList {
	paths := under("metadata", "name", "namespace", "uid", "generation", "creationTimestamp", "deletionTimestamp", "labels.*",
		"ownerReferences.apiVersion", "ownerReferences.kind", "ownerReferences.name", "ownerReferences.controller")
	if !k.machineMade {
		paths = append(paths, parentFields()...)
		paths = append(paths, under("metadata",
			"managedFields.manager", "managedFields.operation", "managedFields.time", "managedFields.subresource",
			"managedFields.fieldsV1.f:spec", "annotations."+ignoreAnnotation, "annotations."+destinationAnnotation,
			"annotations."+model.RunbookAnnotation)...)
	}
	allowed := allowList{}
	for _, path := range append(paths, k.fields...) {
		allowed.add(splitPath(path)...)
	}
	return allowed
}

// under puts a prefix before each path.
func under(prefix string, paths ...string) []string {
	joined := make([]string, len(paths))
	for i, path := range paths {
		joined[i] = prefix + "." + path
	}
	return joined
}

func conditionFields() []string {
	return under("status.conditions", "type", "status", "reason", "message")
}

// splitPath splits at dots, but not within the name of an annotation.
func splitPath(path string) []string {
	if before, name, ok := strings.Cut(path, ".annotations."); ok {
		return append(strings.Split(before, "."), "annotations", name)
	}
	return strings.Split(path, ".")
}

// allowList is a tree of JSON keys. A path passes through arrays, "*" allows
// any key, and an object at the end of a path is kept empty.
type allowList map[string]allowList

func (a allowList) add(path ...string) {
	for _, key := range path {
		if a[key] == nil {
			a[key] = allowList{}
		}
		a = a[key]
	}
}
