// Package live works out, from flags, the configuration and the deploy command's
// own arguments, which sources a gate reads and what it selects in them.
//
// A flag that names nothing readable is an error. A cluster is read whole if the
// account may, and otherwise in the namespaces named. A source that is down is
// no error here: the gate finds that out, and says so in its verdict.
package live

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/watcherd/watcherd/internal/config"
	"github.com/watcherd/watcherd/internal/gate"
	"github.com/watcherd/watcherd/internal/providers"
	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/sources/kubernetes"
	"github.com/watcherd/watcherd/util/armid"
)

// Request is what the user asked for.
type Request struct {
	Config              config.Config
	Kubeconfig, Context string
	Namespaces          []string
	AllNamespaces       bool
	Selector            string
	Subscriptions       []string
	ResourceGroups      []string
	Resources           []string
	// Cluster is the cluster's name in ids.
	Cluster string
	// GitOps is set if Resources name what applies a revision. What that manages may be in any namespace.
	GitOps bool
	// OnlyNamed is [gate.Selection.OnlyNamed].
	OnlyNamed bool
	// NoHelm leaves Helm's release Secrets unread.
	NoHelm bool
	// Everything makes all that can be read the default selection, in place of one namespace.
	Everything bool
	// Command is the deploy command, if there is one.
	Command []string
	Env     func(string) string
}

// plan is a request with its defaults filled in.
type plan struct {
	Request
	hints hints
	// clusterIDs, azureIDs and otherIDs divide Resources.
	clusterIDs, azureIDs, otherIDs []string
	selector                       func(map[string]string) bool
}

func newPlan(r Request) (*plan, error) {
	p := &plan{Request: r, hints: hintsOf(r.Command, r.Env)}
	if r.AllNamespaces && len(r.Namespaces) > 0 {
		return nil, errors.New("give --namespace or --all-namespaces, not both")
	}
	if r.Selector != "" {
		var err error
		if p.selector, err = kubernetes.ParseSelector(r.Selector); err != nil {
			return nil, fmt.Errorf("--selector: %w", err)
		}
	}
	for _, id := range r.Resources {
		switch lower := strings.TrimRight(strings.ToLower(id), "/"); {
		case armid.Is(lower):
			p.azureIDs = append(p.azureIDs, lower)
		case strings.HasPrefix(id, "k8s://"):
			p.clusterIDs = append(p.clusterIDs, strings.TrimRight(id, "/"))
		case strings.Contains(id, "://"), strings.HasPrefix(id, "arn:"):
			p.otherIDs = append(p.otherIDs, id)
		case strings.Count(lower, "/") == 1 && lower[0] != '/':
			p.clusterIDs = append(p.clusterIDs, lower)
		default:
			return nil, fmt.Errorf("--resource %q is neither an id as findings give it, nor KIND/NAME such as deployment/api", id)
		}
	}
	if err := p.chooseSubscriptions(); err != nil {
		return nil, err
	}
	if err := p.hints.followServer(); err != nil {
		return nil, err
	}
	p.chooseClusters()
	if err := cmp.Or(p.nameCluster(), p.findGitOps()); err != nil {
		return nil, err
	}
	if p.hints.server != "" && p.target() < 0 {
		return nil, errors.New("the command is sent to another API server than the one that watcherd would read; " +
			"add a context for that server to the kubeconfig, and name no other cluster with --context or --config")
	}
	return p, p.Config.Check()
}

func (p *plan) namesCluster() bool {
	return len(p.Namespaces)+len(p.clusterIDs) > 0 || p.AllNamespaces || p.Selector != ""
}

func (p *plan) namesAzure() bool {
	return len(p.Subscriptions)+len(p.ResourceGroups)+len(p.azureIDs) > 0
}

// byDefault reports whether no flag selects anything.
func (p *plan) byDefault() bool { return !p.namesCluster() && !p.namesAzure() && len(p.otherIDs) == 0 }

func (p *plan) chooseSubscriptions() error {
	var azure config.Azure
	if configured := p.Config.Sources.Azure; configured != nil {
		azure = *configured
	} else if !p.namesAzure() && !p.hints.azure {
		return nil
	}
	ids := slices.Clone(p.Subscriptions)
	for _, id := range p.azureIDs {
		ids = append(ids, armid.Split(id).Subscription())
	}
	if given := p.hints.subscription; len(ids) == 0 && given != "" {
		// az also takes a subscription's name, and a default may well be another subscription.
		if len(given) != len("00000000-0000-0000-0000-000000000000") {
			return fmt.Errorf(`az is given a subscription's name, and watcherd needs its id: --subscription "$(%s)"`,
				model.Command("az", "account", "show", "--subscription", given, "--query", "id", "-o", "tsv"))
		}
		ids = []string{given}
	}
	if len(ids) == 0 {
		ids = slices.Clone(azure.Subscriptions)
	}
	if id := cmp.Or(p.Env("AZURE_SUBSCRIPTION_ID"), p.Env("ARM_SUBSCRIPTION_ID")); len(ids) == 0 && id != "" {
		ids = []string{id}
	}
	if len(ids) == 0 {
		return errors.New(`name the Azure subscription: --subscription "$(az account show --query id -o tsv)"`)
	}
	for i, id := range ids {
		ids[i] = strings.ToLower(id)
	}
	slices.Sort(ids)
	azure.Subscriptions, p.Config.Sources.Azure = slices.Compact(ids), &azure
	return nil
}

func (p *plan) chooseClusters() {
	s := &p.Config.Sources
	s.Kubernetes = slices.Clone(s.Kubernetes)
	if p.Kubeconfig+p.Context != "" || len(s.Kubernetes) == 0 && (!providers.Any(*s) || p.namesCluster() || p.hints.cluster) {
		cluster := config.Kubernetes{Kubeconfig: cmp.Or(p.Kubeconfig, p.hints.kubeconfig)}
		cluster.Context, _ = kubernetes.Current(cluster.Kubeconfig, cmp.Or(p.Context, p.hints.context))
		s.Kubernetes = []config.Kubernetes{cluster}
	}
	for i := range s.Kubernetes {
		if p.NoHelm {
			s.Kubernetes[i].Helm = new(false)
		}
	}
}

// selectElsewhere selects in the scopes that are not clusters.
func (p *plan) selectElsewhere(selection *gate.Selection, scopes []string) {
	selection.Resources = slices.Concat(selection.Resources, p.azureIDs, p.otherIDs)
	groups := p.ResourceGroups
	if p.byDefault() && p.hints.resourceGroup != "" {
		groups = []string{p.hints.resourceGroup}
	}
	for _, scope := range scopes {
		switch azure := armid.Is(scope); {
		case strings.HasPrefix(scope, "k8s://"):
		case azure && len(groups) > 0:
			for _, group := range groups {
				selection.Places = append(selection.Places, gate.Place{Scope: scope, ResourceGroup: group})
			}
		case p.byDefault(), azure && len(p.Subscriptions) > 0 && len(p.azureIDs) == 0:
			selection.Places = append(selection.Places, gate.Place{Scope: scope})
		}
	}
}

// namespacesOf returns the namespaces that the user means in a cluster.
func (p *plan) namespacesOf(cluster config.Kubernetes) []string {
	switch {
	case len(p.Namespaces) > 0:
		return p.Namespaces
	case p.hints.namespace != "":
		return []string{p.hints.namespace}
	case len(cluster.Namespaces) > 0:
		return cluster.Namespaces
	}
	_, current := kubernetes.Current(cluster.Kubeconfig, cluster.Context)
	return []string{current}
}

// selectInCluster returns the namespaces that must be read, which is none if all must be.
func (p *plan) selectInCluster(selection *gate.Selection, cluster config.Kubernetes, scope string) ([]string, error) {
	meant := p.namespacesOf(cluster)
	var needed []string
	for _, id := range p.clusterIDs {
		if !strings.HasPrefix(id, "k8s://") {
			if len(meant) > 1 || len(p.Config.Sources.Kubernetes) > 1 || p.AllNamespaces {
				return nil, fmt.Errorf("--resource %s could be in several namespaces or clusters; give it as k8s://CLUSTER/NAMESPACE/%[1]s", id)
			}
			id = scope + "/" + meant[0] + "/" + id
		}
		if !slices.Contains(selection.Resources, id) {
			selection.Resources = append(selection.Resources, id)
		}
		if rest, ok := strings.CutPrefix(id, scope+"/"); ok {
			namespace, _, _ := strings.Cut(rest, "/")
			needed = append(needed, namespace)
		}
	}
	switch {
	case p.AllNamespaces:
		selection.Places = append(selection.Places, gate.Place{Scope: scope, Selector: p.selector})
		return nil, nil
	case p.Everything && p.byDefault():
		selection.Places = append(selection.Places, gate.Place{Scope: scope})
	case p.byDefault(), p.Selector != "", len(p.Namespaces) > 0 && len(p.clusterIDs) == 0:
		for _, namespace := range meant {
			selection.Places = append(selection.Places, gate.Place{Scope: scope, Namespace: namespace, Selector: p.selector})
		}
	}
	if slices.Contains(p.clusterIDs, scope) {
		return nil, nil
	}
	if len(needed) == 0 || p.Selector != "" || p.GitOps {
		needed = append(needed, meant...)
	}
	if p.hints.namespace != "" && !p.OnlyNamed {
		needed = append(needed, p.hints.namespace)
	}
	return slices.Compact(slices.Sorted(slices.Values(needed))), nil
}
