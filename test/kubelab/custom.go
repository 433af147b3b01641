package kubelab

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
)

const definitionsPath = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions"

func pluralOf(kind string) string { return strings.ToLower(kind) + "s" }

// AddKind defines a namespaced kind that takes any field and has no controller. Its resource is its name with an s.
func (l *Lab) AddKind(t testing.TB, group, version, kind string) {
	t.Helper()
	l.post(t, definitionsPath, fmt.Appendf(nil, `{"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition", "metadata": {"name": "%[1]s.%[2]s"},
		"spec": {"group": %[2]q, "scope": "Namespaced", "names": {"kind": %[3]q, "plural": %[1]q}, "versions": [{"name": %[4]q, "served": true,
		"storage": true, "schema": {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}}}]}}`, pluralOf(kind), group, kind, version))
}

// RemoveKind deletes a kind of [Lab.AddKind], and with it its objects.
func (l *Lab) RemoveKind(t testing.TB, group, kind string) {
	t.Helper()
	check(t, l.Client.Discovery().RESTClient().Delete().AbsPath(definitionsPath, pluralOf(kind)+"."+group).Do(t.Context()).Error())
}

// AddCustom creates an object, given in JSON, of a kind of [Lab.AddKind].
func (l *Lab) AddCustom(t testing.TB, namespace string, object []byte) {
	t.Helper()
	var header metav1.TypeMeta
	check(t, json.Unmarshal(object, &header))
	l.post(t, "/apis/"+header.APIVersion+"/namespaces/"+namespace+"/"+pluralOf(header.Kind), object)
}

// post keeps trying, since a kind takes a moment to come or go.
func (l *Lab) post(t testing.TB, path string, body []byte) {
	t.Helper()
	var last error
	if wait.PollUntilContextTimeout(t.Context(), 100*time.Millisecond, time.Minute, true, func(context.Context) (bool, error) {
		last = l.Client.Discovery().RESTClient().Post().AbsPath(path).SetHeader("Content-Type", "application/json").Body(body).Do(t.Context()).Error()
		return last == nil, nil
	}) != nil {
		t.Fatalf("POST %s: %v", path, last)
	}
}
