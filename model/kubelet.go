package model

import (
	"fmt"
	"slices"
	"strings"
)

// Kubelet is the version of Kubernetes that a node runs, such as "v1.33.5".
type Kubelet struct {
	Node, Version string
}

// Behind compares the numbers that both versions have, so no patch of 1.33 is behind "1.33".
func (k Kubelet) Behind(version string) bool {
	if k.Version == version {
		return false
	}
	have, want := versionNumbers(k.Version), versionNumbers(version)
	n := min(len(have), len(want))
	return slices.Compare(have[:n], want[:n]) < 0
}

func versionNumbers(version string) []int {
	numbers := make([]int, 3)
	n, _ := fmt.Sscanf(strings.TrimPrefix(version, "v"), "%d.%d.%d", &numbers[0], &numbers[1], &numbers[2]) // It counts what it could read.
	return numbers[:n]
}
