package translate_test

import (
	"maps"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
)

func TestLabelsAreInheritedFromTheNamespace(t *testing.T) {
	type labels = map[string]string
	own := labels{"Tier": "gold"}
	translator, seen := newTranslator(), picture{}
	expect := func(when string, want labels) {
		t.Helper()
		if got := seen.update(translator)["k8s://prod/shop/deployment/api"]; !maps.Equal(got.Tags, want) || !maps.Equal(got.ObjectLabels, own) {
			t.Errorf("%s, the tags are %v, and the object's labels %v", when, got.Tags, got.ObjectLabels)
		}
	}
	label := func(l labels) { give(t, translator, namespace(func(ns *corev1.Namespace) { ns.Labels = l })) }
	give(t, translator, app("api", func(d *appsv1.Deployment) { d.Labels = own })...)
	expect("with no namespace", own)

	label(labels{"team": "payments", "tier": "tin", "kubernetes.io/metadata.name": "shop", "app.kubernetes.io/managed-by": "Helm"})
	expect("in a labelled namespace", labels{"Tier": "gold", "team": "payments"})
	label(labels{"team": "shop"})
	expect("after a change", labels{"Tier": "gold", "team": "shop"})
	translator.Withhold("Namespace")
	expect("while namespaces cannot be read", labels{"Tier": "gold", "team": "shop"})
}
