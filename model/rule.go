package model

// Rule says in CEL how to judge a Kubernetes kind or an ARM type by its own status.
// An object's top-level fields are the variables. The tags are the configuration's
// keys, which include those of an entry of Flux's healthCheckExprs.
type Rule struct {
	// APIVersion and Kind name a Kubernetes kind. Only the group is matched, and with no Kind all of it is.
	APIVersion string `yaml:"apiVersion"`
	Kind       string `yaml:"kind"`
	// Type names an ARM type, and ARMVersion is the api-version to read it with.
	Type       string `yaml:"type"`
	ARMVersion string `yaml:"api_version"`

	// The first of these four to hold decides. If none does, the object is in progress. Current is required.
	Deliberate string `yaml:"deliberate"`
	InProgress string `yaml:"inProgress"`
	Failed     string `yaml:"failed"`
	Current    string `yaml:"current"`
	// Message gives the reason, as a string.
	Message  string   `yaml:"message"`
	Severity Severity `yaml:"severity"`
}
