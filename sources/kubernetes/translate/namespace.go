package translate

import (
	"maps"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/watcherd/watcherd/sources/internal/tags"
)

const kindNamespace = "Namespace"

// namespace holds what the objects in a namespace inherit.
type namespace struct {
	tags              labelSet
	ignored, deleting bool
}

func namespaceKind() *Kind {
	return &Kind{
		Name: kindNamespace, APIVersion: "v1", Resource: "namespaces", Protobuf: corev1.AddToScheme,
		ClusterWide: true,
		fields:      []string{"status.phase"},
		reader: readerOf[corev1.Namespace]{record: func(ns *corev1.Namespace) record {
			return &namespace{
				tags:     withAnnotations(passedOn(ns.Labels), tagAnnotations(&ns.ObjectMeta)),
				ignored:  optedOut(&ns.ObjectMeta),
				deleting: ns.DeletionTimestamp != nil || ns.Status.Phase == corev1.NamespaceTerminating,
			}
		}},
	}
}

func (*namespace) topics(ref) []topic { return nil }

// passedOn leaves out the labels that are about the Namespace object itself: who
// deployed it, and what Kubernetes keeps there.
func passedOn(labels map[string]string) labelSet {
	labels = maps.Clone(labels)
	maps.DeleteFunc(labels, func(name, _ string) bool {
		return name == corev1.LabelMetadataName || name == "app.kubernetes.io/managed-by" || name == "app.kubernetes.io/instance" ||
			strings.HasPrefix(name, "pod-security.kubernetes.io/")
	})
	return newLabelSet(labels)
}

func withAnnotations(labels, annotations labelSet) labelSet {
	for name, value := range annotations.all() {
		labels = labels.with(label{name, value})
	}
	return labels
}

// tags returns an object's labels, destination and runbook, with those of its namespace that it lacks.
func (v *view) tags(m meta, inherited labelSet) map[string]string {
	own := withAnnotations(m.labels, m.annotations)
	if inherited == "" {
		return v.sharedMap(own)
	}
	// No labelSet has an empty line, so this key is no other's.
	both := own + "\n" + inherited
	if v.labelMaps[both] == nil {
		v.labelMaps[both] = tags.Inherit(v.sharedMap(own), v.sharedMap(inherited))
	}
	return v.labelMaps[both]
}
