package kubernetes

import (
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/watcherd/watcherd/model"
)

// isNoise reports whether a kind is bookkeeping, which comes by the thousand and tells of no deploy.
func isNoise(k schema.GroupKind) bool {
	return slices.ContainsFunc([]string{
		// Reports, events and leases, whoever makes them. A pattern for leases would take releases too.
		"*Report.*", "*Event.*", "Lease.*", "*.reports.kyverno.io", "UpdateRequest.kyverno.io", "*.spdx.softwarecomposition.kubescape.io",
		// One or more for each pod or address.
		"*PodStatus.*", "CiliumEndpoint.cilium.io", "CiliumEndpointSlice.cilium.io", "CiliumIdentity.cilium.io",
		"IPAM*projectcalico.org", "BlockAffinity.*projectcalico.org", "WorkloadEndpoint.*projectcalico.org",
		"PolicyEndpoint.networking.k8s.aws", "IP.kubeovn.io", "PodVolumeBackup.velero.io", "PodVolumeRestore.velero.io",
		// Sessions and tokens.
		"*.dex.coreos.com", "*.oauth.openshift.io", "Token.management.cattle.io",
	}, func(pattern string) bool { return model.Glob(pattern, k.String()) })
}
