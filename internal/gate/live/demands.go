package live

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/watcherd/watcherd/internal/config"
)

var clusterName = regexp.MustCompile(`^[A-Za-z0-9][\w.-]*$`)

// nameCluster gives the one cluster its name in ids. Among several, it chooses the one of that name.
func (p *plan) nameCluster() error {
	clusters := p.Config.Sources.Kubernetes
	i := slices.IndexFunc(clusters, func(c config.Kubernetes) bool { return c.Name == p.Cluster })
	switch {
	case p.Cluster == "":
		return nil
	case !clusterName.MatchString(p.Cluster):
		return fmt.Errorf("--cluster %q may hold only letters, digits, dots, dashes and underscores; it is the NAME in k8s://NAME", p.Cluster)
	case len(clusters) == 0:
		return errors.New("--cluster names the cluster in ids, and no cluster is read; choose one with --context or --namespace")
	case len(clusters) == 1:
		clusters[0].Name = p.Cluster
	case i < 0:
		return fmt.Errorf("--cluster %q is the name of none of the configuration's %d clusters", p.Cluster, len(clusters))
	default:
		p.Config.Sources.Kubernetes = clusters[i : i+1]
	}
	return nil
}

// gitOpsKinds are the kinds that apply a revision, as ids spell them.
func gitOpsKinds() []string {
	return []string{"application.argoproj.io", "kustomization.kustomize.toolkit.fluxcd.io", "helmrelease"}
}

// findGitOps checks that a revision has an object to wait for, and spells out a kind that is given without its group.
func (p *plan) findGitOps() error {
	if !p.GitOps {
		return nil
	}
	found := false
	for i, id := range p.clusterIDs {
		parts := strings.Split(id, "/")
		given := &parts[len(parts)-2]
		for _, kind := range gitOpsKinds() {
			if short, _, _ := strings.Cut(kind, "."); *given == kind || *given == short {
				*given, found = kind, true
			}
		}
		p.clusterIDs[i] = strings.Join(parts, "/")
	}
	if !found {
		return errors.New("--revision needs a --resource that names an Argo CD Application, or a Flux Kustomization or HelmRelease, as in -n argocd --resource application/shop")
	}
	return nil
}
