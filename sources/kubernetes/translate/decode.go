package translate

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// reader hides the Go type of a kind's objects.
type reader interface {
	goType() reflect.Type
	empty() metav1.Object
	// read returns nil for an object of no interest.
	read(metav1.Object) record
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

func (r readerOf[T]) read(obj metav1.Object) record { return r.record(any(obj).(*T)) }

func (r readerOf[T]) scrub(obj metav1.Object) {
	if r.clean != nil {
		r.clean(any(obj).(*T))
	}
}

type kinds []*Kind

// named finds a kind by its name and API group; other groups reuse names such as Service.
func (ks kinds) named(t metav1.TypeMeta) *Kind {
	for _, k := range ks {
		if k.Name == t.Kind && (t.APIVersion == "" || apiGroup(t.APIVersion) == k.Group()) {
			return k
		}
	}
	return nil
}

func apiGroup(apiVersion string) string {
	return schema.FromAPIVersionAndKind(apiVersion, "").Group
}

// decode reads an object in JSON. The kind is nil if it is not watched.
func (ks kinds) decode(data []byte) (*Kind, metav1.Object, error) {
	var header metav1.TypeMeta
	if err := json.Unmarshal(data, &header); err != nil {
		return nil, nil, fmt.Errorf("not a Kubernetes object: %w", err)
	}
	if header.Kind == "" {
		return nil, nil, errors.New("not a Kubernetes object: it has no kind")
	}
	k := ks.named(header)
	if k == nil {
		return nil, nil, nil
	}
	obj := k.reader.empty()
	if err := json.Unmarshal(data, obj); err != nil {
		return nil, nil, fmt.Errorf("decode %s %q: %w", k.Name, obj.GetName(), err)
	}
	return k, obj, nil
}

// identify finds the kind of an object from client-go, which leaves TypeMeta empty on typed ones.
func (ks kinds) identify(obj runtime.Object) (*Kind, metav1.Object, error) {
	switch o := obj.(type) {
	case runtime.Unstructured:
		data, err := json.Marshal(o.UnstructuredContent())
		if err != nil {
			return nil, nil, fmt.Errorf("encode unstructured object: %w", err)
		}
		return ks.decode(data)
	case *corev1.Secret:
		obj = &metav1.PartialObjectMetadata{ObjectMeta: o.ObjectMeta}
	}
	for _, k := range ks {
		if reflect.TypeOf(obj) == k.reader.goType() {
			return k, obj.(metav1.Object), nil
		}
	}
	return nil, nil, nil
}
