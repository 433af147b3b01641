// Package translate turns one cluster's Kubernetes objects into resources.
//
// The kinds are named as in an object's "kind": Namespace, Node, Pod, Event,
// Service, EndpointSlice, Deployment, ReplicaSet, StatefulSet, DaemonSet,
// Ingress, ValidatingWebhookConfiguration, MutatingWebhookConfiguration,
// APIService, Secret (Helm's, metadata only), Rollout (Argo) and HelmRelease (Flux).
package translate

import (
	"encoding/json"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/watcherd/watcherd/model"
)

// Options name the cluster.
type Options struct {
	// Cluster is the name in resource ids.
	Cluster string
	// Context is kubectl's --context in suggested commands. It may be empty.
	Context string
}

// Translator implements [model.Translator] for one cluster.
type Translator struct{ options Options }

// New returns a translator that knows no object yet.
func New(options Options) *Translator { return &Translator{options: options} }

// Apply takes one object in JSON.
func (t *Translator) Apply(object json.RawMessage, deleted bool) error { return nil }

// Put takes a new or changed object.
func (t *Translator) Put(obj runtime.Object) error { return nil }

// Delete forgets an object.
func (t *Translator) Delete(obj runtime.Object) {}

// StartListing begins a complete listing of every kind.
func (t *Translator) StartListing() {}

// FinishListing drops every object not applied since StartListing.
func (t *Translator) FinishListing() {}

// StartKind begins a complete listing of one kind.
func (t *Translator) StartKind(kind string) {}

// FinishKind drops the kind's objects not put since StartKind. It returns
// each as JSON that Apply accepts as a deletion.
func (t *Translator) FinishKind(kind string) []json.RawMessage { return nil }

// Withhold says that a kind cannot be read, until its next FinishKind.
func (t *Translator) Withhold(kind string) {}

// Unlisted is the value for [model.Observation.Unlisted].
func (t *Translator) Unlisted() []string { return nil }

// Flush returns what has changed since the last call.
func (t *Translator) Flush() model.Observation {
	return model.Observation{Scope: "k8s://" + t.options.Cluster}
}

// Redact returns what the translator reads of an object, or nil if it reads nothing.
func Redact(obj runtime.Object) (json.RawMessage, error) { return nil, nil }
