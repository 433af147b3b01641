package model

// Instances is how the containers of a workload's wanted version have fared.
type Instances struct {
	// Restarts counts those of all the containers, and MostRestarts those of the one that has the most.
	Restarts, MostRestarts int
	// LastExit says why a container was last restarted, if that is known.
	LastExit *Problem
	// Lapsed counts the instances that were ready and no longer are.
	Lapsed int
}
