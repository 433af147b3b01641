package detectors

import (
	"fmt"

	"github.com/watcherd/watcherd/model"
)

// judgeKubelets is the silent-rollback of a node pool, some of whose nodes an upgrade has passed over.
func judgeKubelets(in Input) Verdict {
	nodes := in.Resource.Nodes
	switch {
	case nodes.Version == "" || in.Cluster == nil:
		return Verdict{}
	case in.Cluster.Unknown != "" || in.Cluster.Nodes == nil:
		return Verdict{Health: Unknown}
	}
	oldest := in.Cluster.Nodes.Pools[nodes.Pool].Oldest
	if !oldest.Behind(nodes.Version) {
		return Verdict{}
	}
	return Verdict{
		Health: Faulty, Severity: model.Warning, Progress: model.Progress{Goal: nodes.Version}, Lookback: always, Contained: true,
		Summary: fmt.Sprintf("%s reports Kubernetes %s, but not all of its nodes run that", title(in.Resource), nodes.Version),
		Cause:   model.Cause{Code: "NodesOnOldVersion", Message: fmt.Sprintf("node %s still runs %s", oldest.Node, oldest.Version)},
		Fix:     nodes.Upgrade,
	}
}
