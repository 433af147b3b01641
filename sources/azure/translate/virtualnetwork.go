package translate

import (
	"cmp"
	"slices"
	"strings"

	"github.com/watcherd/watcherd/model"
)

func virtualNetworkKind() *Kind {
	return &Kind{
		Type:       "Microsoft.Network/virtualNetworks",
		APIVersion: networkAPIVersion,
		noun:       "virtual network",
		empty:      func() properties { return &virtualNetwork{} },
		parts: []partList{{noun: "subnet", path: "subnets", key: "name", each: []partList{
			{noun: "network security group", path: "networkSecurityGroup", key: "id"},
			{noun: "route table", path: "routeTable", key: "id"},
			{noun: "NAT gateway", path: "natGateway", key: "id"},
			{noun: "delegation", path: "delegations", key: "serviceName"},
			{noun: "service endpoint", path: "serviceEndpoints", key: "service"},
		}}},
		children: []*Kind{{
			Type:   "Microsoft.Network/virtualNetworks/virtualNetworkPeerings",
			noun:   "peering",
			empty:  func() properties { return &peering{} },
			inline: true,
		}},
	}
}

func routeTableKind() *Kind {
	return holderKind("Microsoft.Network/routeTables", "route table", partList{noun: "route", path: "routes", key: "name"})
}

func securityGroupKind() *Kind {
	return holderKind("Microsoft.Network/networkSecurityGroups", "network security group",
		partList{noun: "security rule", path: "securityRules", key: "name"})
}

// holderKind is a type of the Network provider that is read only for its parts.
func holderKind(resourceType, noun string, parts ...partList) *Kind {
	return &Kind{Type: resourceType, APIVersion: networkAPIVersion, noun: noun, parts: parts, empty: func() properties { return &provisioned{} }}
}

type virtualNetwork struct {
	provisioned
	DHCP struct {
		Servers []string `json:"dnsServers,omitempty"`
	} `json:"dhcpOptions,omitzero"`
	Peerings []item[peering] `json:"virtualNetworkPeerings,omitempty"`
}

type peering struct {
	provisioned
	PeeringState string    `json:"peeringState,omitempty"`
	Sync         string    `json:"peeringSyncLevel,omitempty"`
	Remote       reference `json:"remoteVirtualNetwork,omitzero"`
}

func (v *virtualNetwork) embedded(id ID) []*Object {
	return embed(id, "virtualNetworkPeerings", v.Peerings)
}

func (v *virtualNetwork) describe(n *node, r *model.Resource) {
	const azureResolver = "168.63.129.16"
	r.Resolver = &model.Resolver{Custom: slices.ContainsFunc(v.DHCP.Servers, func(server string) bool { return server != azureResolver })}
	id := n.ID
	r.Parts.Restore = func(missing []model.Part) string { return reattach(id, missing) }
}

// reattach puts back what subnets pointed at. Anything else has lost its settings too.
func reattach(network ID, missing []model.Part) string {
	var commands []model.Fix
	for _, part := range missing {
		if part.Name != "" {
			return redeployAdvice(missing)
		}
		subnet := network.child("subnets", strings.TrimPrefix(part.Of, "subnet "))
		flag := "--" + strings.ToLower(strings.ReplaceAll(part.Kind, " ", "-"))
		commands = append(commands, model.NewCommand("az", "network", "vnet", "subnet", "update", "--ids", subnet.String(), flag, part.Detail))
	}
	return model.Chain(commands...).String()
}

// describe goes by the peering's own state, since its write stays Succeeded when the other half goes.
func (p *peering) describe(n *node, r *model.Resource) {
	network, remote := n.ID.parent(), p.Remote.name()
	where := []string{"--vnet-name", network.name(), "-n", n.ID.name()}
	r.Inspect = n.az("network vnet peering show", where...)
	r.Keys = []string{peeringKey(network.Key(), p.Remote.ID)}
	r.DependsOn = []string{peeringKey(p.Remote.ID, network.Key())}
	r.Consults = []string{network.Key(), strings.ToLower(p.Remote.ID)}
	r.Endpoint = &model.Endpoint{State: p.PeeringState, Usable: is(p.PeeringState, "Connected")}
	switch {
	case is(p.PeeringState, "Disconnected"):
		r.Endpoint.Problem = &model.Problem{
			Class: model.Definite, Code: "Disconnected", Failing: model.Evidence{Kind: "network", Name: remote}, Through: strings.ToLower(p.Remote.ID),
			Message: "the other half of the peering with " + remote + " was deleted, so no traffic passes",
			Fix:     "Delete this half too. If " + remote + " is still needed, then create both halves again.",
		}
	case is(p.PeeringState, "Initiated"):
		r.Endpoint.Problem = &model.Problem{
			Code: "Initiated", Message: remote + " has no peering back to " + network.name() + ", so no traffic passes",
		}
		if id, ok := ParseID(p.Remote.ID); ok {
			r.Endpoint.Problem.Fix = model.Command("az", "network", "vnet", "peering", "create", "--subscription", id.Subscription(), "-g", id.group(),
				"--vnet-name", remote, "-n", "to-"+network.name(), "--remote-vnet", network.String(), "--allow-vnet-access")
		}
	case !r.Endpoint.Usable:
		r.Unknown = "it is in the state " + cmp.Or(quote(p.PeeringState), "(none)")
	case is(p.Sync, "LocalNotInSync", "LocalAndRemoteNotInSync"):
		r.Condition = outOfSync(p.Sync, p.Remote.ID, n.az("network vnet peering sync", where...))
	case is(p.Sync, "RemoteNotInSync"):
		r.Condition = outOfSync(p.Sync, network.String(), "Sync the peering of "+remote+" with "+network.name()+".")
	}
}

// peeringKey lets each half name the other, which may be in another subscription.
func peeringKey(from, to string) string { return strings.ToLower("peering of " + from + " with " + to) }

// outOfSync is no outage: the addresses that the peering knew of still pass.
func outOfSync(level, network, fix string) *model.Condition {
	changed := lastSegment(network)
	return &model.Condition{State: model.ConditionFailing, Problem: &model.Problem{
		Code: level, Fix: fix, Failing: model.Evidence{Kind: "address space", Name: "of " + changed}, Through: strings.ToLower(network),
		Message: "the peering is not in sync with the address space of " + changed + ", so its new addresses cannot be reached",
	}}
}
