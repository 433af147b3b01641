package armstub

import (
	"cmp"
	"encoding/json"
	"strings"
)

// Pool is a backend pool of a load balancer or a gateway.
type Pool struct {
	Name      string
	Addresses []string
	// Interfaces name the network interfaces that are members.
	Interfaces []string
	// Rules name the rules that send traffic to it.
	Rules []string
}

func (m Meta) interfaceID(name string) string {
	return m.groupID() + "/providers/Microsoft.Network/networkInterfaces/" + name + "/ipConfigurations/primary"
}

func (m Meta) networkID() string {
	return m.groupID() + "/providers/Microsoft.Network/virtualNetworks/vnet"
}

// LoadBalancer is a regional Standard load balancer with one frontend.
type LoadBalancer struct {
	Meta
	Pools []Pool
}

// ID implements [Resource].
func (b LoadBalancer) ID() string { return b.id("Microsoft.Network/loadBalancers") }

// PoolID is the id of the named pool.
func (b LoadBalancer) PoolID(name string) string { return b.ID() + "/backendAddressPools/" + name }

// PoolJSON is the body of one of Pools, as a write of that pool alone sends it.
func (b LoadBalancer) PoolJSON(i int) json.RawMessage { return b.pool(b.Pools[i]).json() }

func (b LoadBalancer) pool(p Pool) object {
	id := b.PoolID(p.Name)
	addresses := each(p.Addresses, func(ip string) object {
		return child(id+"/loadBalancerBackendAddresses/"+strings.ReplaceAll(ip, ".", "-"), "", object{"ipAddress": ip, "virtualNetwork": reference(b.networkID())})
	})
	// An interface is in both lists.
	addresses = append(addresses, each(p.Interfaces, func(name string) object {
		return child(id+"/loadBalancerBackendAddresses/"+name, "", object{"networkInterfaceIPConfiguration": reference(b.interfaceID(name))})
	})...)
	return child(id, b.State, object{
		"loadBalancerBackendAddresses": addresses,
		"backendIPConfigurations":      each(p.Interfaces, func(name string) object { return reference(b.interfaceID(name)) }),
		"loadBalancingRules":           each(p.Rules, func(name string) object { return reference(b.ID() + "/loadBalancingRules/" + name) }),
	})
}

// JSON implements [Resource].
func (b LoadBalancer) JSON() json.RawMessage {
	frontend := b.ID() + "/frontendIPConfigurations/frontend"
	rules := []object{}
	for _, p := range b.Pools {
		rules = append(rules, each(p.Rules, func(name string) object {
			return child(b.ID()+"/loadBalancingRules/"+name, "", object{
				"probe":    reference(b.ID() + "/probes/alive"),
				"protocol": "Tcp", "frontendIPConfiguration": reference(frontend), "backendAddressPool": reference(b.PoolID(p.Name)),
			})
		})...)
	}
	body := b.body(b.ID(), object{
		"frontendIPConfigurations": []object{child(frontend, "", object{})},
		"backendAddressPools":      each(b.Pools, b.pool),
		"loadBalancingRules":       rules,
	})
	body["sku"] = object{"name": "Standard", "tier": "Regional"}
	return body.json()
}

// ApplicationGateway has a listener and a basic rule for each of its pools' Rules.
type ApplicationGateway struct {
	Meta
	Pools   []Pool
	Stopped bool
	// DefaultPool, if set, is the default of a path map, and the pools' Rules are that map's paths.
	DefaultPool string
}

// ID implements [Resource].
func (g ApplicationGateway) ID() string { return g.id("Microsoft.Network/applicationGateways") }

// PoolID is the id of the named pool.
func (g ApplicationGateway) PoolID(name string) string {
	return g.ID() + "/backendAddressPools/" + name
}

// JSON implements [Resource].
func (g ApplicationGateway) JSON() json.RawMessage {
	listeners, rules, paths, pathMaps := []object{}, []object{}, []object{}, []object{}
	addRule := func(name string, properties object) {
		listener := g.ID() + "/httpListeners/" + name
		properties["httpListener"] = reference(listener)
		listeners = append(listeners, child(listener, "", object{"protocol": "Http"}))
		rules = append(rules, child(g.ID()+"/requestRoutingRules/"+name, "", properties))
	}
	pathMap := g.ID() + "/urlPathMaps/paths"
	for _, p := range g.Pools {
		for _, name := range p.Rules {
			if target := reference(g.PoolID(p.Name)); g.DefaultPool == "" {
				addRule(name, object{"ruleType": "Basic", "backendAddressPool": target})
			} else {
				paths = append(paths, child(pathMap+"/pathRules/"+name, "", object{"paths": []string{"/" + name}, "backendAddressPool": target}))
			}
		}
	}
	if g.DefaultPool != "" {
		addRule("paths", object{"ruleType": "PathBasedRouting", "urlPathMap": reference(pathMap)})
		pathMaps = append(pathMaps, child(pathMap, "", object{"defaultBackendAddressPool": reference(g.PoolID(g.DefaultPool)), "pathRules": paths}))
	}
	return g.body(g.ID(), object{
		"operationalState": runningUnless(g.Stopped), "httpListeners": listeners, "requestRoutingRules": rules, "urlPathMaps": pathMaps,
		"backendAddressPools": each(g.Pools, func(p Pool) object {
			return child(g.PoolID(p.Name), g.State, object{
				"backendAddresses":        each(p.Addresses, func(ip string) object { return object{"ipAddress": ip} }),
				"backendIPConfigurations": each(p.Interfaces, func(name string) object { return reference(g.interfaceID(name)) }),
			})
		}),
	}).json()
}

// TrafficManager is a Traffic Manager profile.
type TrafficManager struct {
	Meta
	Disabled  bool
	Endpoints []TrafficEndpoint
}

// TrafficEndpoint is an external endpoint of a profile.
type TrafficEndpoint struct {
	Name string
	// Monitor is Online (the default), Degraded, CheckingEndpoint, Stopped or Disabled.
	Monitor string
}

// ID implements [Resource].
func (m TrafficManager) ID() string { return m.id("Microsoft.Network/trafficManagerProfiles") }

// JSON implements [Resource].
func (m TrafficManager) JSON() json.RawMessage {
	return m.body(m.ID(), object{
		"profileStatus": enabledUnless(m.Disabled), "dnsConfig": object{"fqdn": m.Name + ".trafficmanager.net"},
		"endpoints": each(m.Endpoints, func(e TrafficEndpoint) object {
			return child(m.ID()+"/externalEndpoints/"+e.Name, "", object{
				"target": e.Name + ".example.com", "endpointStatus": enabledUnless(e.Monitor == "Disabled"), "endpointMonitorStatus": cmp.Or(e.Monitor, "Online"),
			})
		}),
	}).json()
}

// FrontDoor is a Front Door profile. Its methods build its children.
type FrontDoor struct {
	Meta
	// SKU defaults to Standard_AzureFrontDoor. Classic CDN has others.
	SKU string
}

// ID implements [Resource].
func (f FrontDoor) ID() string { return f.id("Microsoft.Cdn/profiles") }

// JSON implements [Resource].
func (f FrontDoor) JSON() json.RawMessage {
	body := f.body(f.ID(), object{"resourceState": "Active"})
	body["sku"] = object{"name": cmp.Or(f.SKU, "Standard_AzureFrontDoor")}
	return body.json()
}

func (f FrontDoor) below(path string, properties object) Raw {
	return Raw{f.ID() + path, string(child(f.ID()+path, "", properties).json())}
}

// OriginGroup returns an origin group.
func (f FrontDoor) OriginGroup(name string) Raw { return f.below("/originGroups/"+name, object{}) }

// Origin returns an origin in a group.
func (f FrontDoor) Origin(group, name string, enabled bool) Raw {
	return f.below("/originGroups/"+group+"/origins/"+name, object{"hostName": name + ".example.com", "enabledState": enabledUnless(!enabled)})
}

// Endpoint returns the profile's one endpoint, which its routes are below.
func (f FrontDoor) Endpoint(enabled bool) Raw {
	return f.below("/afdEndpoints/main", object{"enabledState": enabledUnless(!enabled)})
}

// Route returns a route to an origin group.
func (f FrontDoor) Route(name, group string) Raw {
	return f.below("/afdEndpoints/main/routes/"+name, object{"enabledState": "Enabled", "originGroup": reference(f.OriginGroup(group).ID())})
}
