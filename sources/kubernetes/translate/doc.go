// Package translate turns one cluster's Kubernetes objects into resources. It
// has authority over what a Kubernetes state means, and does no I/O.
//
// Each object is cut down to a record and filed under a few topics. A resource
// is judged from the records alone, through a view that notes each topic it
// reads; a changed record has only the readers of its topics judged again. So
// the order of arrival does not matter, and an update costs as much as the
// workload it belongs to, whatever the size of the cluster.
//
// An object that cannot be decoded is an error and changes nothing. Kinds that
// are not watched are passed over. A resource that cannot be judged without a
// withheld kind is Unknown.
//
// Kinds are named as in an object's "kind": Namespace, Node, Pod, Event,
// Service, EndpointSlice, Deployment, ReplicaSet, StatefulSet, DaemonSet,
// Ingress, ValidatingWebhookConfiguration, MutatingWebhookConfiguration,
// APIService, Secret (Helm's, metadata only), Rollout (Argo) and HelmRelease (Flux).
package translate
