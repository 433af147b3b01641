package kubernetes

import "k8s.io/apimachinery/pkg/runtime/schema"

// encoding is the form in which a kind's objects are fetched.
type encoding int

const (
	// typed objects come as protobuf.
	typed encoding = iota
	// untyped objects come as JSON, which spares a dependency on their Go types.
	untyped
	// metadataOnly objects never bring their data here.
	metadataOnly
)

// kind is one sort of object that the translator reads.
type kind struct {
	name, group, resource string
	// customVersions are the versions that a CRD may serve, best first. Built-in kinds have none, and are v1.
	customVersions []string
	clusterWide    bool
	// essential kinds are those without which most faults go unseen.
	essential      bool
	encoding       encoding
	fields, labels string
}

func watchedKinds(helm bool) []kind {
	const admission = "admissionregistration.k8s.io"
	kinds := []kind{
		{name: "Namespace", resource: "namespaces", clusterWide: true},
		{name: "Node", resource: "nodes", clusterWide: true},
		{name: "Pod", resource: "pods", essential: true},
		{name: "Event", resource: "events", fields: "type=Warning"},
		{name: "Service", resource: "services", essential: true},
		{name: "EndpointSlice", group: "discovery.k8s.io", resource: "endpointslices", essential: true},
		{name: "Deployment", group: "apps", resource: "deployments", essential: true},
		{name: "ReplicaSet", group: "apps", resource: "replicasets", essential: true},
		{name: "StatefulSet", group: "apps", resource: "statefulsets"},
		{name: "DaemonSet", group: "apps", resource: "daemonsets"},
		{name: "Ingress", group: "networking.k8s.io", resource: "ingresses"},
		{name: "ValidatingWebhookConfiguration", group: admission, resource: "validatingwebhookconfigurations", clusterWide: true},
		{name: "MutatingWebhookConfiguration", group: admission, resource: "mutatingwebhookconfigurations", clusterWide: true},
		{name: "APIService", group: "apiregistration.k8s.io", resource: "apiservices", clusterWide: true, encoding: untyped},
		{name: "Rollout", group: "argoproj.io", resource: "rollouts", customVersions: []string{"v1alpha1"}, encoding: untyped},
		{name: "HelmRelease", group: "helm.toolkit.fluxcd.io", resource: "helmreleases", customVersions: []string{"v2", "v2beta2", "v2beta1"}, encoding: untyped},
	}
	if helm {
		kinds = append(kinds, kind{name: "Secret", resource: "secrets", encoding: metadataOnly, fields: "type=helm.sh/release.v1", labels: "owner=helm"})
	}
	return kinds
}

// optional kinds can fail by themselves, through a conversion webhook or a key
// service, and the rest of the cluster is worth watching without them.
func (k kind) optional() bool { return k.custom() || k.encoding == metadataOnly }

func (k kind) custom() bool { return len(k.customVersions) > 0 }

// selection is the objects of one kind that one reflector follows.
type selection struct {
	kind
	version, namespace string
}

// selections divides a kind by namespace, so that a Role in each is enough to read it.
func (k kind) selections(version string, namespaces []string) []selection {
	whole := selection{kind: k, version: version}
	if len(namespaces) == 0 || k.clusterWide && k.name != "Namespace" {
		return []selection{whole}
	}
	var parts []selection
	for _, namespace := range namespaces {
		part := whole
		if k.clusterWide {
			part.fields = "metadata.name=" + namespace
		} else {
			part.namespace = namespace
		}
		parts = append(parts, part)
	}
	return parts
}

func (s selection) groupVersion() schema.GroupVersion {
	return schema.GroupVersion{Group: s.group, Version: s.version}
}

func (s selection) path() string {
	if s.group == "" {
		return "/api/" + s.version
	}
	return "/apis/" + s.group + "/" + s.version
}
