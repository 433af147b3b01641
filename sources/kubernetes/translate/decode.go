package translate

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/watcherd/watcherd/sources/internal/rules"
)

// reader hides the Go type of a kind's objects.
type reader interface {
	goType() reflect.Type
	empty() metav1.Object
	// read returns nil for an object of no interest.
	read(*Kind, metav1.Object) record
	scrub(metav1.Object)
}

// readerOf reads objects of type T.
type readerOf[T any] struct {
	record func(*T) record
	// clean, if set, removes from the kind's fields the text that record passes over.
	clean func(*T)
}

func (readerOf[T]) goType() reflect.Type { return reflect.TypeFor[*T]() }

func (readerOf[T]) empty() metav1.Object { return any(new(T)).(metav1.Object) }

func (r readerOf[T]) read(_ *Kind, obj metav1.Object) record { return r.record(any(obj).(*T)) }

func (r readerOf[T]) scrub(obj metav1.Object) {
	if r.clean != nil {
		r.clean(any(obj).(*T))
	}
}

// objectReader reads objects that have no Go type, once a rule or the convention has
// judged them. What it reads of the content is what a recording holds.
type objectReader func(*custom, rules.Value) record

func (objectReader) goType() reflect.Type { return reflect.TypeFor[*object]() }

func (objectReader) empty() metav1.Object { return &object{} }

func (r objectReader) read(k *Kind, obj metav1.Object) record {
	o := obj.(*object)
	return r(readCustom(k, o), o.content)
}

func (objectReader) scrub(metav1.Object) {}

// decode reads an object in JSON. The kind is nil if it is not watched.
func (c *catalog) decode(data []byte) (*Kind, metav1.Object, error) {
	var header metav1.TypeMeta
	if err := json.Unmarshal(data, &header); err != nil {
		return nil, nil, fmt.Errorf("not a Kubernetes object: %w", err)
	}
	if header.Kind == "" {
		return nil, nil, errors.New("not a Kubernetes object: it has no kind")
	}
	k := c.kindOf(header.APIVersion, header.Kind)
	if k == nil {
		return nil, nil, nil
	}
	obj := k.reader.empty()
	if err := json.Unmarshal(data, obj); err != nil {
		return nil, nil, fmt.Errorf("decode %s %q: %w", k.Name, obj.GetName(), err)
	}
	if k.overruled() {
		whole := &object{}
		return k, &overruledObject{obj, whole}, whole.UnmarshalJSON(data)
	}
	return k, obj, nil
}

// identify finds the kind of an object from client-go, which leaves TypeMeta empty on typed ones.
func (c *catalog) identify(obj runtime.Object) (*Kind, metav1.Object, error) {
	switch o := obj.(type) {
	case runtime.Unstructured:
		if k := c.kindOf(o.GetObjectKind().GroupVersionKind().ToAPIVersionAndKind()); k != nil && k.generic {
			return k, newObject(o.UnstructuredContent()), nil
		}
		data, err := json.Marshal(o.UnstructuredContent())
		if err != nil {
			return nil, nil, fmt.Errorf("encode unstructured object: %w", err)
		}
		return c.decode(data)
	case *corev1.Secret:
		return c.byKey[kindSecret], &metav1.PartialObjectMetadata{ObjectMeta: o.ObjectMeta}, nil
	case *corev1.ConfigMap:
		return c.byKey[kindConfigMap], &metav1.PartialObjectMetadata{ObjectMeta: o.ObjectMeta}, nil
	case *metav1.PartialObjectMetadata:
		if o.Kind == kindConfigMap {
			return c.byKey[kindConfigMap], o, nil
		}
		return c.byKey[kindSecret], o, nil
	}
	for _, k := range c.kinds {
		if reflect.TypeOf(obj) == k.reader.goType() {
			return k, obj.(metav1.Object), nil
		}
	}
	return nil, nil, nil
}

// object is one that has no Go type.
type object struct {
	metav1.ObjectMeta
	content rules.Value
}

func newObject(content map[string]any) *object {
	o := &object{content: rules.ValueOf(content)}
	metadata, _ := content["metadata"].(map[string]any)
	convert := runtime.DefaultUnstructuredConverter.FromUnstructured
	if convert(metadata, &o.ObjectMeta) != nil {
		// A file written by hand may have a number for a label. The other fields still count.
		metadata = maps.Clone(metadata)
		maps.DeleteFunc(metadata, func(key string, value any) bool {
			return convert(map[string]any{key: value}, &metav1.ObjectMeta{}) != nil
		})
		_ = convert(metadata, &o.ObjectMeta)
	}
	o.Name = cmp.Or(o.Name, o.GenerateName, "unnamed")
	return o
}

func (o *object) UnmarshalJSON(data []byte) error {
	var content map[string]any
	err := utiljson.Unmarshal(data, &content)
	*o = *newObject(content)
	return err
}

// overruledObject is of a kind that is written in Go, and that the user has a rule for.
type overruledObject struct {
	metav1.Object
	whole *object
}
