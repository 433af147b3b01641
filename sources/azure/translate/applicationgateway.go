package translate

import (
	"cmp"
	"slices"
	"strings"

	"github.com/watcherd/watcherd/model"
)

func applicationGatewayKind() *Kind {
	return &Kind{
		Type:       "Microsoft.Network/applicationGateways",
		APIVersion: networkAPIVersion,
		noun:       "Application Gateway",
		empty:      func() properties { return &gateway{} },
		actions:    []string{"start", "stop"},
		parts: []partList{
			{noun: "pool", path: "backendAddressPools", key: "name"},
			{noun: "listener", path: "httpListeners", key: "name"},
			{noun: "listener", path: "listeners", key: "name"},
			{noun: "rule", path: "requestRoutingRules", key: "name"},
			{noun: "rule", path: "routingRules", key: "name"},
		},
		health: &Kind{Type: "Microsoft.Network/applicationGateways/" + gatewayHealthPath, inline: true, empty: func() properties { return &gatewayHealth{} }},
		children: []*Kind{{
			Type:   "Microsoft.Network/applicationGateways/backendAddressPools",
			noun:   "gateway pool",
			empty:  func() properties { return &gatewayPool{} },
			inline: true,
		}},
	}
}

type gateway struct {
	provisioned
	OperationalState string              `json:"operationalState,omitempty"`
	Pools            []item[gatewayPool] `json:"backendAddressPools,omitempty"`
	Rules            []item[gatewayRule] `json:"requestRoutingRules,omitempty"`
	TCPRules         []item[gatewayRule] `json:"routingRules,omitempty"`
	PathMaps         []item[pathMap]     `json:"urlPathMaps,omitempty"`
}

type gatewayRule struct {
	Pool    reference `json:"backendAddressPool,omitzero"`
	PathMap reference `json:"urlPathMap,omitzero"`
}

type pathMap struct {
	DefaultPool reference           `json:"defaultBackendAddressPool,omitzero"`
	Rules       []item[gatewayRule] `json:"pathRules,omitempty"`
}

type gatewayPool struct {
	provisioned
	Addresses []struct {
		IP   string `json:"ipAddress,omitempty"`
		Host string `json:"fqdn,omitempty"`
	} `json:"backendAddresses,omitempty"`
	Interfaces []reference `json:"backendIPConfigurations,omitempty"`
}

func (g *gateway) embedded(id ID) []*Object { return embed(id, "backendAddressPools", g.Pools) }

func (g *gateway) stopped() string {
	if is(g.OperationalState, "Stopped", "Stopping") {
		return "stopped"
	}
	return ""
}

func (g *gateway) asked(id ID, parts askedParts) {
	for _, pool := range g.Pools {
		// The ingress controller's pools hold pods, which may be gone again before any read.
		if pool.Name != "" && !ingressPoolName.MatchString(pool.Name) {
			parts.add(id.child("backendAddressPools", pool.Name), pool.Properties.parts())
		}
	}
}

// routesTo lists what sends traffic to a pool. A path map's default gets only
// what no path matches, and ingress controllers leave it empty on purpose.
func (g *gateway) routesTo(pool string) (routes, fallbacks []string) {
	for _, rule := range slices.Concat(g.Rules, g.TCPRules) {
		if rule.Properties.PathMap.ID == "" && is(rule.Properties.Pool.name(), pool) {
			routes = append(routes, "rule "+rule.Name)
		}
	}
	for _, paths := range g.PathMaps {
		if !slices.ContainsFunc(g.Rules, func(rule item[gatewayRule]) bool { return is(rule.Properties.PathMap.name(), paths.Name) }) {
			continue
		}
		if is(paths.Properties.DefaultPool.name(), pool) {
			fallbacks = append(fallbacks, "the default of path map "+paths.Name)
		}
		for _, rule := range paths.Properties.Rules {
			if is(rule.Properties.Pool.name(), pool) {
				routes = append(routes, "path rule "+rule.Name)
			}
		}
	}
	return sortedSet(routes), sortedSet(fallbacks)
}

func (p *gatewayPool) interfaces() []reference { return p.Interfaces }

func (p *gatewayPool) parts() []model.Part {
	var parts []model.Part
	for _, address := range p.Addresses {
		if name := cmp.Or(address.IP, address.Host); name != "" {
			parts = append(parts, model.Part{Kind: "address", Name: strings.ToLower(name)})
		}
	}
	return sortedParts(parts)
}

func (p *gatewayPool) describe(n *node, r *model.Resource) {
	where := []string{"--gateway-name", n.ID.parent().name(), "-n", n.ID.name()}
	r.Inspect = n.az("network application-gateway address-pool show", where...)
	r.Parent = n.ID.parent().Key()
	r.DependsOn = []string{r.Parent}
	g := parentAs[*gateway](n)
	if g == nil {
		r.Unknown = "its gateway has not been read"
		return
	}
	update := n.azCommand("network application-gateway address-pool update", where...).With("--servers")
	present := p.parts()
	routes, fallbacks := g.routesTo(n.ID.name())
	members := len(present) + len(p.Interfaces)
	r.Pool = &model.Pool{Routes: slices.Concat(routes, fallbacks), Members: members, Usable: members, Refill: update.With("ADDRESS").String()}
	n.claimMachineChanges(r)
	switch {
	case len(routes) == 1 && len(g.Pools) == 1 && strings.HasSuffix(n.key, "defaultaddresspool"):
		r.Pool.Demand = model.OnceFilled // This is all that the ingress controller writes while it has no Ingress.
	case len(routes) > 0:
		r.Pool.Demand = model.Needed
	case len(fallbacks) > 0:
		r.Pool.Demand = model.OnceFilled
	}
	r.Parts = &model.Parts{Items: present, Settling: g.busy(), Restore: func(missing []model.Part) string {
		// The command replaces the list, so it must repeat the present servers.
		var servers []string
		for _, part := range sortedParts(present, missing) {
			servers = append(servers, part.Name)
		}
		return update.With(servers...).String()
	}}
	judgeGatewayProbes(n, r)
	fillFromScaleSets(n, r)
	fillFromService(n, r)
}
