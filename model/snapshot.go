package model

// SnapshotTranslator is a [Translator] that can tell what saved files lack.
// Unlike a live listing, a file does not prove that an absent object does not exist.
type SnapshotTranslator interface {
	Translator
	// StartSnapshot says that the objects to come are from saved files.
	StartSnapshot(options SnapshotOptions)
	// FinishSnapshot takes the place of Flush. A resource whose fault would
	// rest on an absent object has [Resource.Unknown] and [Resource.Save] set.
	FinishSnapshot() SnapshotResult
}

// SnapshotOptions say what the files cannot.
type SnapshotOptions struct {
	// Complete is the user's word that what the files lack does not exist.
	Complete bool
	// Hosted is set if the files hold a node pool of the scope, which is then a cluster.
	Hosted bool
}

// SnapshotResult is all that a translator makes of saved files.
type SnapshotResult struct {
	Observation Observation
	// Gaps are for things that are mentioned, but too little to make a resource of.
	Gaps []Gap
	// Notes name what is missing but does not bear on a verdict.
	Notes []string
}

// Gap is one reason why resources could not be judged.
type Gap struct {
	// Resources name them: "Deployment shop/api".
	Resources []string
	Why       string
	// Save is the command that prints what is missing, if there is one.
	Save string
}
