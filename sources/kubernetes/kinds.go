package kubernetes

import (
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/watcherd/watcherd/sources/kubernetes/translate"
)

// kind is an entry of the catalog, with the fetcher's methods.
type kind struct{ *translate.Kind }

func watchedKinds(helm bool) []kind {
	var kinds []kind
	for _, k := range translate.Kinds() {
		if helm || !k.Helm {
			kinds = append(kinds, kind{k})
		}
	}
	return kinds
}

// widened is the kind of Helm's Secrets, made to cover all others too.
func (k kind) widened(withHelm bool) kind {
	all := *k.Kind
	if all.FieldSelector, all.LabelSelector = "", ""; !withHelm {
		all.FieldSelector = strings.Replace(k.FieldSelector, "=", "!=", 1)
	}
	return kind{&all}
}

// optional kinds cost only themselves when they cannot be read, whatever the reason.
func (k kind) optional() bool { return translate.Optional(k.Key()) }

// fragile kinds can fail by themselves, through a conversion webhook or a key
// service, and the rest of the cluster is worth watching without them.
func (k kind) fragile() bool { return k.Custom || k.MetadataOnly }

// selection is the objects of one kind that one reflector follows.
type selection struct {
	kind
	version, namespace, fields string
}

// selections divides a kind by namespace, so that a Role in each is enough to read it.
func (k kind) selections(namespaces []string) []selection {
	whole := selection{kind: k, version: k.Versions()[0], fields: k.FieldSelector}
	if len(namespaces) == 0 || k.ClusterWide && k.Key() != "Namespace" {
		return []selection{whole}
	}
	var parts []selection
	for _, namespace := range namespaces {
		part := whole
		if k.ClusterWide {
			part.fields = "metadata.name=" + namespace
		} else {
			part.namespace = namespace
		}
		parts = append(parts, part)
	}
	return parts
}

func (s selection) groupVersion() schema.GroupVersion {
	return schema.GroupVersion{Group: s.Group(), Version: s.version}
}

func apiPath(at schema.GroupVersion) string {
	if at.Group == "" {
		return "/api/" + at.Version
	}
	return "/apis/" + at.String()
}
