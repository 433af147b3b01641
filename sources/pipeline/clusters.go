package pipeline

import (
	"maps"
	"slices"
	"strings"

	"github.com/watcherd/watcherd/model"
)

const clusterScheme = "k8s://"

// MatchClusters rewrites a report's ids to the names of the watched clusters, whose identities are given
// by scope. Where either side has no identity, the names must be the same. Notes tell of what has no match.
func MatchClusters(report Report, watched map[string]string) (matched Report, notes []string) {
	if len(report.Clusters) > maxClusters {
		return report, nil
	}
	scopes := slices.Sorted(maps.Keys(watched))
	renamed := map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(report.Clusters)) {
		identity := report.Clusters[name]
		namesake, named := watched[clusterScheme+name]
		same := slices.IndexFunc(scopes, func(scope string) bool { return watched[scope] == identity })
		var why string
		switch {
		case named && (identity == namesake || identity == "" || namesake == ""):
		case identity == "":
			why = "the daemon watches none of that name, and the pipeline may not get the namespace kube-system, whose uid would identify it"
		case same >= 0:
			renamed[name] = strings.TrimPrefix(scopes[same], clusterScheme)
		case named:
			// The ids stay in the report, since one that names nothing is taken to cover every change.
			renamed[name], why = name+"~other", "the daemon's cluster of that name is another one"
		case slices.Contains(slices.Collect(maps.Values(watched)), ""):
			why = "the daemon watches none of that name, and cannot list namespaces in every cluster to identify it"
		default:
			why = "the daemon does not watch it"
		}
		if why != "" {
			notes = append(notes, "the report is not matched to cluster "+model.Clip(oneLine(name), maxName)+": "+why)
		}
	}
	report.Clusters, report.Resources = nil, slices.Clone(report.Resources)
	for i, id := range report.Resources {
		if name := ClusterOf(id); renamed[name] != "" {
			report.Resources[i] = clusterScheme + renamed[name] + strings.TrimPrefix(id, clusterScheme+name)
		}
	}
	return report, notes
}

// ClusterOf returns the name of the cluster in a resource's id, or "" if it is not in one.
func ClusterOf(id string) string {
	rest, inCluster := strings.CutPrefix(id, clusterScheme)
	if !inCluster {
		return ""
	}
	name, _, _ := strings.Cut(rest, "/")
	return name
}
