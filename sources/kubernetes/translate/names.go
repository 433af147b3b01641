package translate

import (
	"slices"
	"strings"

	"github.com/watcherd/watcherd/model"
)

// Optional reports whether a role may lack the kind with this key and cause neither a blind spot nor
// a failed gate. The others are those of the first release: a role that was made for it must stay enough.
func Optional(key string) bool {
	return !slices.Contains([]string{
		"Namespace", "Node", "Pod", "Event", "Service", "EndpointSlice", "Deployment", "ReplicaSet", "StatefulSet", "DaemonSet", "Ingress",
		"ValidatingWebhookConfiguration", "MutatingWebhookConfiguration", "APIService", "Rollout", "HelmRelease", "Secret", model.KindHelmRelease,
	}, key)
}

// Called reports whether a user's pattern names the kind: by its name or its resource, with or
// without its group, in any case. "services" means only Kubernetes' own, though others share the name.
func (k *Kind) Called(pattern string) bool {
	fits := func(name string) bool { return model.Glob(pattern, name) }
	if group := k.Group(); fits(k.inGroup(k.Name)) || fits(k.GroupResource()) ||
		fits(group+"/"+k.Name) || fits(group+"/"+k.Resource) || strings.EqualFold(k.APIVersion+"/"+k.Name, pattern) {
		return true
	}
	return (fits(k.Name) || fits(k.Resource)) && (!k.Custom || !slices.ContainsFunc(allKinds(), func(own *Kind) bool {
		return !own.Custom && (strings.EqualFold(own.Name, pattern) || strings.EqualFold(own.Resource, pattern))
	}))
}
