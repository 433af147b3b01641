package translate

import (
	"encoding/json"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/sources/internal/rules"
	"github.com/watcherd/watcherd/util/redact"
)

// Redact is [Translator.Redact] for a translator with no rules, not even those built in.
func Redact(obj runtime.Object) (json.RawMessage, error) {
	return (&Translator{catalog: newCatalog(nil, nil)}).Redact(obj)
}

// Redact returns the object with only what the translator reads of it, so that
// applying the result has the same effect as putting the object. It returns
// nil for a kind that is not watched, and only the name of an object of no interest.
func (t *Translator) Redact(obj runtime.Object) (json.RawMessage, error) {
	return redacted(t.identify(obj))
}

// RedactJSON is [Translator.Redact] for an object in JSON.
func (t *Translator) RedactJSON(data json.RawMessage) (json.RawMessage, error) {
	return redacted(t.decode(data))
}

func redacted(k *Kind, obj metav1.Object, err error) (json.RawMessage, error) {
	if k == nil || err != nil {
		return nil, err
	}
	var kept map[string]any
	switch o := obj.(type) {
	case *object:
		kept = readOf(k, o)
	case *overruledObject:
		kept = readOf(k, o.whole)
	default:
		if kept, err = allowedOf(k, obj); err != nil {
			return nil, err
		}
	}
	kept["apiVersion"], kept["kind"] = k.APIVersion, k.Name
	return json.Marshal(scrubURLs(kept))
}

// readOf judges an object once more, and returns what that read.
func readOf(k *Kind, o *object) map[string]any {
	traced := &object{o.ObjectMeta, o.content.Traced()}
	k.allowed().read(traced.content)
	if _, untyped := k.reader.(objectReader); untyped {
		k.reader.read(k, traced)
	}
	if k.overruled() {
		readByUserRule(k, traced)
	}
	return traced.content.Read()
}

// read reads all that is allowed, so that a trace has it.
func (a allowList) read(v rules.Value) {
	v.Exists()
	for _, item := range v.Items() {
		a.read(item)
	}
	for _, key := range v.Keys() {
		if below, ok := a.below(key); ok {
			below.read(v.Get(key))
		}
	}
}

// scrubURLs removes from all text the parts of URLs that may hold a token.
func scrubURLs(value any) any {
	switch v := value.(type) {
	case map[string]any:
		for key := range v {
			if runbook, ok := v[key].(string); ok && key == model.RunbookAnnotation {
				// A wiki's page is often named in the query.
				v[key] = redact.URL(runbook)
			} else {
				v[key] = scrubURLs(v[key])
			}
		}
	case []any:
		for i := range v {
			v[i] = scrubURLs(v[i])
		}
	case string:
		return withoutURLSecrets(v)
	}
	return value
}

func allowedOf(k *Kind, typed metav1.Object) (map[string]any, error) {
	allowed := allowList{"metadata": {"name": {}, "namespace": {}}}
	if k.reader.read(k, typed) != nil {
		allowed = k.allowed()
	}

	// Going through JSON makes the copy that scrub may modify.
	scrubbed := k.reader.empty()
	var whole map[string]any
	err := recode(typed, scrubbed)
	if err == nil {
		k.reader.scrub(scrubbed)
		err = recode(scrubbed, &whole)
	}
	if err != nil {
		return nil, fmt.Errorf("redact %s %q: %w", k.Name, typed.GetName(), err)
	}
	return allowed.pick(whole), nil
}

func recode(from, to any) error {
	data, err := json.Marshal(from)
	if err != nil {
		return err
	}
	return json.Unmarshal(data, to)
}

func (a allowList) below(key string) (allowList, bool) {
	below, ok := a[key]
	if !ok {
		below, ok = a["*"]
	}
	return below, ok
}

func (a allowList) pick(object map[string]any) map[string]any {
	kept := map[string]any{}
	for key, value := range object {
		if below, ok := a.below(key); ok && value != nil {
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
