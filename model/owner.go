package model

import "time"

// Owner is a resource that another belongs to.
type Owner struct {
	ID string
	// Manages is set if it only applies the other, as a GitOps tool does, perhaps among many that are unrelated.
	Manages bool
}

// Source is what a GitOps object applies.
type Source struct {
	// Repository is a URL with no credentials. It may be empty.
	Repository string
	// Applied is the revision that was last applied in full, as the tool spells it.
	Applied string
	// Commit is the one that was last asked for. It is empty if the source is not Git.
	Commit string
	// Attempted is the revision that it last began to apply.
	Attempted string
	// History lists those that it has applied, the latest last, if it keeps a list.
	History []string
	// Asked is when something new was last asked of it: another revision, another spec, or a sync by hand.
	Asked time.Time
}

// Template is what a workload is asked to run. [Resource.LastWrite] says who asked.
type Template struct {
	// ID is the same whenever the template is, even after others. It is empty while that is not known.
	ID string
	// Images are for people.
	Images []string
	// Reconciled is set if the last write came from a controller that keeps the workload as a source says.
	Reconciled bool
	// GitOps is set if that controller is Argo CD or Flux, which may run in a cluster that is not watched.
	GitOps bool
	// Restarted is set if it came from a tool that only restarts the instances.
	Restarted bool
}
