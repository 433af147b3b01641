package translate

import corev1 "k8s.io/api/core/v1"

const kindNamespace = "Namespace"

// namespace holds what the objects in a namespace inherit.
type namespace struct {
	destination       string
	ignored, deleting bool
}

func namespaceKind() *kind {
	return &kind{
		name: kindNamespace, apiVersion: "v1",
		fields: []string{"status.phase"},
		reader: readerOf[corev1.Namespace]{record: func(ns *corev1.Namespace) record {
			return &namespace{
				destination: destinationOf(&ns.ObjectMeta),
				ignored:     optedOut(&ns.ObjectMeta),
				deleting:    ns.DeletionTimestamp != nil || ns.Status.Phase == corev1.NamespaceTerminating,
			}
		}},
	}
}

func (*namespace) topics(ref) []topic { return nil }
