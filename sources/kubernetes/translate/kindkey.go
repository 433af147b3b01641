package translate

import (
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// KindKey tells a kind from all others, since groups reuse names such as Service. It is
// "Kind.group", but only the name for Kubernetes' own kinds, Argo's Rollout and Flux's HelmRelease.
func KindKey(apiVersion, kind string) string {
	group := apiGroup(apiVersion)
	if ownGroup(group) || group == "argoproj.io" && kind == kindArgoRollout || group == "helm.toolkit.fluxcd.io" && kind == kindHelmRelease {
		return kind
	}
	return kind + "." + group
}

// kindName is the name within a key.
func kindName(key string) string {
	name, _, _ := strings.Cut(key, ".")
	return name
}

func apiGroup(apiVersion string) string {
	return schema.FromAPIVersionAndKind(apiVersion, "").Group
}

// ownGroup reports whether Kubernetes itself serves the group. Some others under k8s.io come from CRDs.
func ownGroup(group string) bool {
	name, official := strings.CutSuffix(group, ".k8s.io")
	switch name {
	case "", "apps", "autoscaling", "batch", "extensions", "policy":
		return !official
	case "admissionregistration", "apiextensions", "apiregistration", "authentication", "authorization", "certificates",
		"coordination", "discovery", "events", "flowcontrol.apiserver", "internal.apiserver", "metrics", "networking",
		"node", "rbac.authorization", "resource", "scheduling", "storage", "storagemigration":
		return official
	}
	return false
}
