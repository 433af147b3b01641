package kubernetes

import (
	"context"
	"errors"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Identity returns the uid of the namespace kube-system, which tells the cluster from every other.
// It needs the right to list namespaces, or to get that one.
func (s *Source) Identity(ctx context.Context) (string, error) {
	namespaces := s.clients.metadata.Resource(corev1.SchemeGroupVersion.WithResource("namespaces"))
	list, err := namespaces.List(ctx, metav1.ListOptions{FieldSelector: "metadata.name=" + metav1.NamespaceSystem})
	switch {
	case apierrors.IsForbidden(err):
		namespace, err := namespaces.Get(ctx, metav1.NamespaceSystem, metav1.GetOptions{})
		if err != nil {
			return "", err
		}
		return string(namespace.UID), nil
	case err != nil:
		return "", err
	case len(list.Items) == 0:
		return "", errors.New("the cluster has no namespace kube-system")
	}
	return string(list.Items[0].UID), nil
}
