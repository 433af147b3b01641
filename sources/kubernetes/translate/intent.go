package translate

// intent is why a workload has no pods, or is not rolled out, on purpose.
type intent uint8

const (
	noIntent intent = iota
	scaledToZero
	scaledBelowSelected
	noNodeToRunOn
	beingDeleted
	paused
	updatedOnDelete
	heldByPartition
	betweenReleases
	betweenSteps
	awaitingMinReady
	awaitingRoom
)

// String is the text for [model.Resource.Deliberate].
func (i intent) String() string {
	return [...]string{
		noIntent:            "",
		scaledToZero:        "scaled to zero",
		scaledBelowSelected: "scaled below the replica that is selected",
		noNodeToRunOn:       "it has no node to run on",
		beingDeleted:        "being deleted",
		paused:              "paused",
		updatedOnDelete:     "updated only on delete",
		heldByPartition:     "held back by its partition",
		betweenReleases:     "between releases",
		betweenSteps:        "between the steps of its strategy",
		awaitingMinReady:    "its new pods are waiting out minReadySeconds",
		awaitingRoom:        "its pods have a negative priority, and wait for spare room",
	}[i]
}

// endsByItself reports whether the rollout goes on with no one's help.
func (i intent) endsByItself() bool { return i == betweenSteps || i == awaitingMinReady }
