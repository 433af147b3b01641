package translate

import (
	"encoding/json"
	"fmt"

	"k8s.io/apimachinery/pkg/runtime"
)

// Redact returns the object with only what the translator reads of it, so that
// applying the result has the same effect as putting the object. It returns
// nil for a kind that is not watched, and only the name of an object of no interest.
func Redact(obj runtime.Object) (json.RawMessage, error) {
	k, typed, err := allKinds().identify(obj)
	if k == nil {
		return nil, err
	}
	allowed := allowList{"metadata": {"name": {}, "namespace": {}}}
	if k.reader.read(typed) != nil {
		allowed = k.allowed()
	}

	// Going through JSON makes the copy that scrub may modify.
	scrubbed := k.reader.empty()
	var whole map[string]any
	if err = recode(typed, scrubbed); err == nil {
		k.reader.scrub(scrubbed)
		err = recode(scrubbed, &whole)
	}
	if err != nil {
		return nil, fmt.Errorf("redact %s %q: %w", k.Name, typed.GetName(), err)
	}
	kept := allowed.pick(whole)
	kept["apiVersion"], kept["kind"] = k.APIVersion, k.Name
	return json.Marshal(kept)
}

func recode(from, to any) error {
	data, err := json.Marshal(from)
	if err != nil {
		return err
	}
	return json.Unmarshal(data, to)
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
