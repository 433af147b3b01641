package translate

import (
	"cmp"
	"slices"
	"strings"

	"github.com/watcherd/watcherd/model"
)

func loadBalancerKind() *Kind {
	return &Kind{
		Type:       "Microsoft.Network/loadBalancers",
		APIVersion: networkAPIVersion,
		noun:       "load balancer",
		quick:      true,
		empty:      func() properties { return &loadBalancer{} },
		parts: []partList{
			{noun: "frontend", path: "frontendIPConfigurations", key: "name"},
			{noun: "pool", path: "backendAddressPools", key: "name"},
			{noun: "rule", path: "loadBalancingRules", key: "name"},
			{noun: "outbound rule", path: "outboundRules", key: "name"},
		},
		health: &Kind{Type: "Microsoft.Network/loadBalancers/loadBalancingRules/" + ruleHealthPath, inline: true, empty: func() properties { return &ruleHealth{} }},
		children: []*Kind{{
			Type:   "Microsoft.Network/loadBalancers/backendAddressPools",
			noun:   "backend pool",
			quick:  true,
			empty:  func() properties { return &backendPool{} },
			inline: true,
		}},
	}
}

type loadBalancer struct {
	provisioned
	Frontends     []item[frontend]     `json:"frontendIPConfigurations,omitempty"`
	Pools         []item[backendPool]  `json:"backendAddressPools,omitempty"`
	Rules         []item[balancerRule] `json:"loadBalancingRules,omitempty"`
	OutboundRules []item[balancerRule] `json:"outboundRules,omitempty"`
	NATRules      []item[balancerRule] `json:"inboundNatRules,omitempty"`
}

type frontend struct {
	Subnet reference `json:"subnet,omitzero"`
}

type balancerRule struct {
	Pool  reference   `json:"backendAddressPool,omitzero"`
	Pools []reference `json:"backendAddressPools,omitempty"`
	Probe reference   `json:"probe,omitzero"`
}

type backendPool struct {
	provisioned
	Addresses     []item[backendAddress] `json:"loadBalancerBackendAddresses,omitempty"`
	Interfaces    []reference            `json:"backendIPConfigurations,omitempty"`
	Network       reference              `json:"virtualNetwork,omitzero"`
	Rules         []reference            `json:"loadBalancingRules,omitempty"`
	OutboundRules []reference            `json:"outboundRules,omitempty"`
	NATRules      []reference            `json:"inboundNatRules,omitempty"`
}

type backendAddress struct {
	IP         string    `json:"ipAddress,omitempty"`
	Network    reference `json:"virtualNetwork,omitzero"`
	Subnet     reference `json:"subnet,omitzero"`
	Interface  reference `json:"networkInterfaceIPConfiguration,omitzero"`
	Frontend   reference `json:"loadBalancerFrontendIPConfiguration,omitzero"`
	AdminState string    `json:"adminState,omitempty"`
}

func (b *loadBalancer) embedded(id ID) []*Object { return embed(id, "backendAddressPools", b.Pools) }

func (b *loadBalancer) asked(id ID, parts askedParts) {
	for _, pool := range b.embedded(id) {
		pool.body.Properties.(asker).asked(pool.ID, parts)
	}
}

// parts leaves out network interfaces: they join and leave by their own
// writes, which no write of the balancer can undo.
func (p *backendPool) parts() []model.Part {
	var parts []model.Part
	for _, entry := range p.Addresses {
		switch address := entry.Properties; {
		case address.Interface.ID != "":
		case address.Frontend.ID != "":
			parts = append(parts, model.Part{Kind: "member", Name: strings.ToLower(address.Frontend.ID)})
		case address.IP != "":
			parts = append(parts, model.Part{Kind: "address", Name: strings.ToLower(address.IP), Detail: cmp.Or(address.network(), p.Network.ID)})
		}
	}
	return sortedParts(parts)
}

func (p *backendPool) asked(id ID, parts askedParts) { parts.add(id, p.parts()) }

func (p *backendPool) interfaces() []reference {
	interfaces := slices.Clone(p.Interfaces)
	for _, entry := range p.Addresses {
		interfaces = append(interfaces, entry.Properties.Interface)
	}
	return interfaces
}

// count takes the union of the two lists, since an interface may be in either or both.
func (p *backendPool) count() (members, usable int) {
	up := map[string]bool{}
	for _, nic := range p.Interfaces {
		up[strings.ToLower(nic.ID)] = true
	}
	for _, entry := range p.Addresses {
		address := entry.Properties
		up[strings.ToLower(cmp.Or(address.Interface.ID, address.Frontend.ID, address.IP, entry.Name))] = !is(address.AdminState, "Down")
	}
	for _, isUp := range up {
		if isUp {
			usable++
		}
	}
	return len(up), usable
}

// ruleNames joins the rules that a pool lists with those that point at it.
func ruleNames(label, pool string, listed []reference, rules []item[balancerRule]) []string {
	var names []string
	for _, rule := range listed {
		names = append(names, label+" "+rule.name())
	}
	for _, rule := range rules {
		targets := append([]reference{rule.Properties.Pool}, rule.Properties.Pools...)
		if slices.ContainsFunc(targets, func(t reference) bool { return is(t.name(), pool) }) {
			names = append(names, label+" "+rule.Name)
		}
	}
	return sortedSet(names)
}

func (p *backendPool) describe(n *node, r *model.Resource) {
	balancer := cmp.Or(parentAs[*loadBalancer](n), &loadBalancer{})
	name := n.ID.name()
	r.Parent = n.ID.parent().Key()
	r.DependsOn = []string{r.Parent}

	routes := slices.Concat(ruleNames("rule", name, p.Rules, balancer.Rules),
		ruleNames("outbound rule", name, p.OutboundRules, balancer.OutboundRules))
	nat := ruleNames("NAT rule", name, p.NATRules, balancer.NATRules)
	fill := newPoolCommands(n, cmp.Or(p.network(), balancer.network()), p.Network.ID != "")
	global := n.parent() != nil && is(n.parent().body.SKU.Tier, "Global")
	r.Pool = &model.Pool{Routes: slices.Concat(routes, nat), Refill: fill.refill(global)}
	r.Pool.Members, r.Pool.Usable = p.count()
	n.claimMachineChanges(r)
	switch {
	case len(routes) > 0:
		r.Pool.Demand = model.Needed
	case len(nat) > 0:
		r.Pool.Demand = model.OnceFilled
	}
	if r.Pool.Members > 0 && r.Pool.Usable == 0 {
		r.Pool.Problem = &model.Problem{
			Code: "MembersDown", Message: "every member has the admin state Down",
			Fix: n.az("network lb address-pool address list", "--lb-name", n.ID.parent().name(), "--pool-name", name, "-o", "table"),
		}
	}
	r.Parts = &model.Parts{
		Items:    p.parts(),
		Settling: p.busy() || balancer.busy(),
		Restore:  fill.addEach,
	}
	if r.Pool.Members == 0 {
		r.Parts.Restore = fill.setAll
	}
	if !global {
		r.Parts.IgnoredByParent = "a write of the whole load balancer ignores the addresses in its pools, so they must be written to the pool itself"
	}
	judgeRuleProbes(n, r)
	fillFromScaleSets(n, r)
	for _, cluster := range ofType[*managedCluster](n.inheritsFrom()) {
		fillFromCluster(name, r, cluster)
	}
}

// doubt recognizes an AKS cluster's balancer by the names that AKS gives it and its resource group.
func (*backendPool) doubt(n *node, r *model.Resource) {
	ofAKS := strings.HasPrefix(strings.ToLower(n.ID.group()), "mc_") && strings.HasPrefix(n.ID.parent().name(), "kubernetes")
	if ofAKS && r.Pool.Usable == 0 && r.Pool.Demand == model.Needed && len(ofType[*managedCluster](n.inheritsFrom())) == 0 {
		r.Unknown = "AKS fills it, and the snapshot lacks the cluster, which may be stopped"
		r.Save = model.Command("az", "aks", "list", "--subscription", n.ID.Subscription(), "-o", "json")
	}
}

// fillFromCluster is for a pool whose members are the nodes of an AKS cluster.
func fillFromCluster(name string, r *model.Resource, cluster typed[*managedCluster]) {
	r.Pool.Refill = cluster.az("aks nodepool list", "--cluster-name", cluster.ID.name(), "-o", "table")
	r.Pool.Starting = cluster.properties.busy()
	r.DependsOn = append(r.DependsOn, hostedCluster(cluster.node, cluster.ID))
	for _, pool := range below[*agentPool](cluster.node) {
		r.DependsOn = append(r.DependsOn, pool.key)
		r.Pool.Starting = r.Pool.Starting || pool.properties.busy()
	}
	// Any other pool is one Service's, and holds only the nodes with its ready
	// pods. It is rightly empty at zero pods, and the Service is judged itself.
	if name = strings.ToLower(name); !strings.HasPrefix(name, "kubernetes") && !strings.HasPrefix(name, "aksoutbound") {
		r.Pool.Demand = model.Unused
	}
}

func (p *backendPool) network() string {
	network := p.Network.ID
	for _, address := range p.Addresses {
		network = cmp.Or(network, address.Properties.network())
	}
	return network
}

func (a backendAddress) network() string { return cmp.Or(a.Network.ID, a.Subnet.network()) }

// network returns the virtual network of a reference to a subnet.
func (r reference) network() string {
	if subnet, ok := ParseID(r.ID); ok {
		return subnet.Root().String()
	}
	return ""
}

// network returns the balancer's virtual network. All its backends are in the same one.
func (b *loadBalancer) network() string {
	var network string
	for _, pool := range b.Pools {
		network = cmp.Or(network, pool.Properties.network())
	}
	for _, f := range b.Frontends {
		network = cmp.Or(network, f.Properties.Subnet.network())
	}
	return network
}
