package translate

import (
	"cmp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/sources/internal/rules"
)

// allKinds lists the kinds that are written in Go, each in its own file. The files in rules/ add the rest of the catalog.
func allKinds() []*Kind {
	return []*Kind{
		namespaceKind(),
		nodeKind(),
		podKind(),
		eventKind(),
		newStyleEventKind(),
		serviceKind(),
		endpointSliceKind(),
		deploymentKind(),
		replicaSetKind(),
		statefulSetKind(),
		daemonSetKind(),
		jobKind(),
		cronJobKind(),
		claimKind(),
		autoscalerKind(),
		ingressKind(),
		gatewayKind("Gateway", "v1beta1"),
		gatewayKind("ListenerSet"),
		gatewayRouteKind("HTTPRoute", "v1beta1"),
		gatewayRouteKind("GRPCRoute", "v1alpha2"),
		gatewayRouteKind("TLSRoute", "v1alpha3", "v1alpha2"),
		gatewayRouteKind("TCPRoute", "v1alpha2"),
		gatewayRouteKind("UDPRoute", "v1alpha2"),
		certificateKind(),
		issuanceStepKind(certManager, "CertificateRequest"),
		issuanceStepKind(certManagerACME, "Order"),
		issuanceStepKind(certManagerACME, "Challenge"),
		providerKind(certManager, "Issuer"),
		providerKind(certManager, "ClusterIssuer"),
		providerKind(externalSecrets, "SecretStore"),
		providerKind(externalSecrets, "ClusterSecretStore"),
		secretMakerKind(externalSecrets, "ExternalSecret", "spec", "target", "name"),
		secretMakerKind("bitnami.com/v1alpha1", "SealedSecret", "metadata", "name"),
		validatingWebhookKind(),
		mutatingWebhookKind(),
		apiServiceKind(),
		argoRolloutKind(),
		applicationKind(),
		appProjectKind(),
		fluxReleaseKind(),
		kustomizationKind(),
		fluxSourceKind("GitRepository", "gitrepositories"),
		fluxSourceKind("OCIRepository", "ocirepositories"),
		fluxSourceKind("Bucket", "buckets"),
		fluxSourceKind("HelmRepository", "helmrepositories"),
		fluxSourceKind("HelmChart", "helmcharts"),
		canaryKind(),
		configMapKind(),
		helmSecretKind(),
	}
}

// Kinds lists the kinds that are fetched from a cluster.
func Kinds() []*Kind {
	return slices.DeleteFunc(newCatalog(nil, builtInRules()).kinds, func(k *Kind) bool { return k.Resource == "" })
}

// Kind declares one kind of object: how it is fetched, what is kept of it and how it is judged.
type Kind struct {
	// Name and APIVersion are as in an object: "Deployment" and "apps/v1".
	Name, APIVersion string
	// Resource is its name in URLs and RBAC: "deployments". A kind with none is read only from files.
	Resource    string
	ClusterWide bool
	// Custom kinds come from a CRD, which a cluster may lack.
	Custom bool
	// OlderVersions are tried in order if the CRD does not serve APIVersion.
	OlderVersions []string
	// FieldSelector and LabelSelector narrow what is fetched.
	FieldSelector, LabelSelector string
	// Protobuf registers the Go types of the kind's API group. Without it the kind is fetched as JSON.
	Protobuf func(*runtime.Scheme) error
	// MetadataOnly kinds are fetched without their data.
	MetadataOnly bool
	// Helm kinds are fetched only if the configuration asks for Helm's releases.
	Helm bool
	// Essential kinds are those without which most faults go unseen.
	Essential bool
	// OnlyCauses kinds explain faults that are found without them.
	OnlyCauses bool

	// fields are the paths that the reader needs, beside the common metadata.
	fields []string
	// digested are paths that it reads too. A recording has only what clean makes of them.
	digested []string
	// machineMade objects are not asked who wrote them, or whether they opt out.
	machineMade bool
	reader      reader
	// judge makes an object's resource, or returns nil if it has none. It is nil if no object has one.
	judge func(*view, ref) *model.Resource
	// label names the resource that several of the kind's objects make together, as Nodes make a cluster.
	label string
	// generic kinds have no Go code of their own.
	generic bool
	// userRule and builtInRule may be nil.
	userRule, builtInRule *rules.Rule
}

// Key tells the kind from all others. See [KindKey].
func (k *Kind) Key() string { return KindKey(k.APIVersion, k.Name) }

// Generic reports whether a rule or the convention judges the kind, so that any of its versions can be read.
func (k *Kind) Generic() bool { return k.generic }

// Group is the API group, which is empty for the core group.
func (k *Kind) Group() string { return apiGroup(k.APIVersion) }

// Versions lists the API versions that can be read, best first.
func (k *Kind) Versions() []string {
	return append([]string{strings.TrimPrefix(k.APIVersion, k.Group()+"/")}, k.OlderVersions...)
}

// GroupResource is the resource as kubectl names it: "deployments.apps".
func (k *Kind) GroupResource() string { return k.inGroup(k.Resource) }

func (k *Kind) inGroup(name string) string { return strings.TrimSuffix(name+"."+k.Group(), ".") }

// Describe returns the kind's entry in `watcherd kinds`.
func (k *Kind) Describe() model.Kind {
	entry := model.Kind{
		Provider: "kubernetes", Type: k.inGroup(k.Name), Name: k.label, Depth: model.DepthEvidence,
		Permissions: []string{"list,watch " + k.GroupResource()},
	}
	if k.judge != nil {
		entry.Name = k.Key()
	}
	if entry.Name != "" {
		entry.Depth = cmp.Or(k.judgedBy(), model.DepthTranslator)
	}
	return entry
}

// judgedBy is the value for [model.Resource.JudgedBy].
func (k *Kind) judgedBy() model.Depth {
	switch {
	case k.userRule != nil, k.generic && k.builtInRule != nil && k.builtInRule.Decides():
		return model.DepthRule
	case k.generic:
		return model.DepthConvention
	}
	return ""
}
