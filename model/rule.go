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

	// The first of these to hold decides. If none does, the object is in progress.
	Deliberate string `yaml:"deliberate"`
	InProgress string `yaml:"inProgress"`
	// Failed is final, and Retrying an error that a retry may mend.
	Failed   string `yaml:"failed"`
	Retrying string `yaml:"retrying"`
	// Waiting is for a person, and Slow is work that often takes long.
	Waiting string `yaml:"waiting"`
	Slow    string `yaml:"slow"`
	// Current is required, but for a built-in rule that leaves the rest to the convention.
	Current string `yaml:"current"`

	// The rest describe an object that is not working. Code and Message give the reason.
	Code    string `yaml:"code"`
	Message string `yaml:"message"`
	// Fix gives a sentence, or a command as a list of words.
	Fix string `yaml:"fix"`
	// DependsOn lists the Kubernetes objects whose fault would explain this one's.
	DependsOn string `yaml:"dependsOn"`
	// Wanted and Serving name versions. If they differ, the fault is a silent rollback.
	Wanted  string `yaml:"wanted"`
	Serving string `yaml:"serving"`
	// Severity is a plain value, not an expression.
	Severity Severity `yaml:"severity"`
}

// RuleError is a mistake in one expression of a [Rule].
type RuleError struct {
	// Key is the expression's: "current".
	Key string
	// Line and Column count from 1, within the expression.
	Line, Column int
	Problem      string
}

func (e *RuleError) Error() string { return e.Key + ": " + e.Problem }
