package translate

import (
	"cmp"
	"strings"

	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/sources/internal/failing"
)

func managedClusterKind() *Kind {
	return &Kind{
		Type:           "Microsoft.ContainerService/managedClusters",
		APIVersion:     "2025-08-01",
		noun:           "AKS cluster",
		empty:          func() properties { return &managedCluster{} },
		actions:        []string{"start", "stop", "abort", "rotateclustercertificates", "resetserviceprincipalprofile"},
		selfSufficient: true,
		children: []*Kind{{
			Type:           "Microsoft.ContainerService/managedClusters/agentPools",
			noun:           "node pool",
			empty:          func() properties { return &agentPool{} },
			actions:        []string{"abort", "upgradenodeimageversion", "deletemachines"},
			selfSufficient: true, // The cluster's own body holds its pools too.
		}},
	}
}

type managedCluster struct {
	provisioned
	Power     powerState        `json:"powerState,omitzero"`
	NodeGroup string            `json:"nodeResourceGroup,omitempty"`
	Pools     []item[agentPool] `json:"agentPoolProfiles,omitempty"`
	Status    operationStatus   `json:"status,omitzero"`
	Addons    struct {
		Ingress struct {
			Config struct {
				Gateway string `json:"effectiveApplicationGatewayId,omitempty"`
			} `json:"config,omitzero"`
		} `json:"ingressApplicationGateway,omitzero"`
	} `json:"addonProfiles,omitzero"`
}

type powerState struct {
	Code string `json:"code,omitempty"`
}

type operationStatus struct {
	Error model.Cause `json:"provisioningError,omitzero"`
}

type agentPool struct {
	provisioned
	Power    powerState `json:"powerState,omitzero"`
	Count    *int       `json:"count,omitempty"`
	Machines []struct {
		Count int `json:"count"`
	} `json:"virtualMachineNodesStatus,omitempty"`
	Priority string          `json:"scaleSetPriority,omitempty"`
	Version  string          `json:"orchestratorVersion,omitempty"`
	Current  string          `json:"currentOrchestratorVersion,omitempty"`
	Image    string          `json:"nodeImageVersion,omitempty"`
	Status   operationStatus `json:"status,omitzero"`
}

func (c *managedCluster) embedded(id ID) []*Object { return embed(id, "agentPools", c.Pools) }

// topics lets the machines and balancers in the cluster's node resource group inherit from the cluster,
// and its ingress controller's gateway find it.
func (c *managedCluster) topics(id ID) (topics []string) {
	if c.NodeGroup != "" {
		topics = append(topics, id.groupKey(c.NodeGroup))
	}
	if gateway := c.Addons.Ingress.Config.Gateway; gateway != "" {
		topics = append(topics, fillerTopic(gateway))
	}
	return topics
}

func (c *managedCluster) reason() model.Cause { return c.Status.Error }

func (c *managedCluster) stopped() string { return c.Power.stopped(c.State) }
func (p *agentPool) stopped() string      { return p.Power.stopped(p.State) }

// stopped also counts a cluster that is starting, since it has no nodes or API server yet.
func (p powerState) stopped(provisioning string) string {
	switch {
	case is(provisioning, "Starting"):
		return "starting"
	case is(p.Code, "Stopped"), is(provisioning, "Stopping"):
		return "stopped"
	}
	return ""
}

// hostedCluster is the model's id for the Kubernetes cluster that runs on an AKS cluster.
func hostedCluster(n *node, cluster ID) string {
	return "k8s://" + cmp.Or(n.translator.clusters[cluster.Key()], cluster.name())
}

func (c *managedCluster) describe(n *node, r *model.Resource) {
	r.Hosts = hostedCluster(n, n.ID)
	r.Labels[model.LabelCluster] = strings.TrimPrefix(r.Hosts, "k8s://")
	r.Inspect = n.az("aks show", "-n", n.ID.name())
}

func (p *agentPool) machines() int {
	if p.Count != nil {
		return *p.Count
	}
	total := 0
	for _, size := range p.Machines {
		total += size.Count
	}
	return total
}

func (p *agentPool) describe(n *node, r *model.Resource) {
	cluster := n.ID.parent()
	where := []string{"--cluster-name", cluster.name(), "-n", n.ID.name()}
	r.Parent = cluster.Key()
	r.Inspect = n.az("aks nodepool show", where...)
	r.Nodes = &model.Nodes{
		Wanted:  p.machines(),
		Cluster: hostedCluster(n, cluster),
		Pool:    strings.ToLower(n.ID.name()),
		// Asking for more machines is no progress, so the count is no part of the goal.
		Progress: model.Progress{Goal: p.Version + " " + p.Image, Step: step(!p.busy())},
	}
	r.Labels[model.LabelCluster] = strings.TrimPrefix(r.Nodes.Cluster, "k8s://")
	if c := parentAs[*managedCluster](n); is(p.State, "Succeeded") && (c == nil || is(c.State, "Succeeded")) {
		r.Nodes.Version = cmp.Or(p.Current, p.Version)
		r.Nodes.Upgrade = n.azCommand("aks nodepool upgrade", where...).With("--kubernetes-version", r.Nodes.Version).String()
	}
	if is(p.Priority, "Spot") {
		r.Nodes.Wanted = 0 // Azure may take these machines back at any time.
	}
	switch {
	case p.failed():
		cause := p.Status.Error
		if c := parentAs[*managedCluster](n); c != nil {
			cause = cmp.Or(cause, c.Status.Error)
		}
		r.Nodes.Problem = n.leftFailed("the pool's provisioning state is Failed", cause, n.az("aks nodepool update", where...))
		r.Nodes.Problem.Failing = failing.Capacity(cause.Code+": "+cause.Message, "of "+cluster.name())
	case p.Count != nil && *p.Count == 0:
		r.Deliberate = "scaled to zero"
	}
}
