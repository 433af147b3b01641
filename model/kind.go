package model

// Kind is one entry of a provider's catalog: a type of object that watcherd reads.
type Kind struct {
	// Provider is as a timeline's source: "kubernetes", "azure".
	Provider string `json:"provider"`
	// Type is the provider's name for it: "Deployment.apps", "Microsoft.App/containerApps".
	Type string `json:"kind"`
	// Name is the [Resource.Kind] of what is made from it. It is empty if no resource is.
	Name  string `json:"name,omitempty"`
	Depth Depth  `json:"depth"`
	// Permissions are what reading it takes, in the provider's words.
	Permissions []string `json:"permissions"`
}

// Depth says how a kind is judged.
type Depth string

const (
	// DepthTranslator kinds are judged by Go code, which may look at other objects too.
	DepthTranslator Depth = "translator"
	// DepthRule kinds are judged by a [Rule], built in or the user's.
	DepthRule Depth = "rule"
	// DepthConvention kinds are judged by what the provider's kinds have in common.
	DepthConvention Depth = "convention"
	// DepthEvidence kinds get no verdict. They are read to judge or explain others.
	DepthEvidence Depth = "evidence"
)
