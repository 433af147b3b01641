package translate

import (
	"encoding/json"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"
)

// Redact returns the object with only what the translator reads of it, so that
// applying the result has the same effect as putting the object. It returns
// nil for a kind that is not watched, and only the name of an object of no interest.
func Redact(obj runtime.Object) (json.RawMessage, error) {
	k, typed, err := watchedKinds().identify(obj)
	if k == nil {
		return nil, err
	}
	allowed := allowList{}
	allowed.add("metadata", "name")
	allowed.add("metadata", "namespace")
	if k.reader.read(typed) != nil {
		for _, path := range append(metadataFields(), k.fields...) {
			allowed.add(splitPath(path)...)
		}
	}

	// Going through JSON makes the copy that scrub may modify.
	scrubbed := k.reader.empty()
	var whole map[string]any
	if err = recode(typed, scrubbed); err == nil {
		k.reader.scrub(scrubbed)
		err = recode(scrubbed, &whole)
	}
	if err != nil {
		return nil, fmt.Errorf("redact %s %q: %w", k.name, typed.GetName(), err)
	}
	kept := allowed.pick(whole)
	kept["apiVersion"], kept["kind"] = k.apiVersion, k.name
	return json.Marshal(kept)
}

func recode(from, to any) error {
	data, err := json.Marshal(from)
	if err != nil {
		return err
	}
	return json.Unmarshal(data, to)
}

func metadataFields() []string {
	return under("metadata",
		"uid", "generation", "creationTimestamp", "deletionTimestamp", "labels.*",
		"ownerReferences.apiVersion", "ownerReferences.kind", "ownerReferences.name", "ownerReferences.controller",
		"managedFields.manager", "managedFields.operation", "managedFields.time", "managedFields.subresource",
		"managedFields.fieldsV1.f:spec", "annotations."+ignoreAnnotation, "annotations."+destinationAnnotation)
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
	const annotations = "metadata.annotations."
	if name, ok := strings.CutPrefix(path, annotations); ok {
		return []string{"metadata", "annotations", name}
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

func (a allowList) pick(object map[string]any) map[string]any {
	kept := map[string]any{}
	for key, value := range object {
		below, ok := a[key]
		if !ok {
			below, ok = a["*"]
		}
		if ok && value != nil {
			kept[key] = below.prune(value)
		}
	}
	return kept
}

func (a allowList) prune(value any) any {
	switch v := value.(type) {
	case map[string]any:
		return a.pick(v)
	case []any:
		for i := range v {
			v[i] = a.prune(v[i])
		}
	}
	return value
}
