package translate

import (
	"cmp"
	"strings"

	"github.com/watcherd/watcherd/model"
)

func trafficManagerKind() *Kind {
	profile := &Kind{
		Type:       "Microsoft.Network/trafficManagerProfiles",
		APIVersion: "2022-04-01",
		noun:       "Traffic Manager profile",
		empty:      func() properties { return &trafficProfile{} },
		parts:      []partList{{noun: "endpoint", path: "endpoints", key: "name"}},
	}
	for _, collection := range []string{"azureEndpoints", "externalEndpoints", "nestedEndpoints"} {
		profile.children = append(profile.children, &Kind{
			Type:         profile.Type + "/" + collection,
			empty:        func() properties { return &trafficEndpoint{} },
			inline:       true,
			partOfParent: true,
		})
	}
	return profile
}

type trafficProfile struct {
	provisioned
	Status string `json:"profileStatus,omitempty"`
	Method string `json:"trafficRoutingMethod,omitempty"`
	DNS    struct {
		Name string `json:"fqdn,omitempty"`
	} `json:"dnsConfig,omitzero"`
	Endpoints []item[trafficEndpoint] `json:"endpoints,omitempty"`
}

type trafficEndpoint struct {
	provisioned
	Status      string `json:"endpointStatus,omitempty"`
	Monitor     string `json:"endpointMonitorStatus,omitempty"`
	AlwaysServe string `json:"alwaysServe,omitempty"`
}

func (p *trafficProfile) stopped() string {
	if is(p.Status, "Disabled") {
		return "disabled"
	}
	return ""
}

func (*trafficEndpoint) asked(id ID, parts askedParts) {
	parts.add(id.parent(), []model.Part{{Kind: "endpoint", Name: strings.ToLower(id.name())}})
}

func (p *trafficProfile) describe(n *node, r *model.Resource) {
	r.Inspect = n.az("network traffic-manager endpoint list", "--profile-name", n.ID.name(), "-o", "table")
	create := n.az("network traffic-manager endpoint create", "--profile-name", n.ID.name(), "--type", "externalEndpoints")
	create += " -n NAME --target HOST"
	switch {
	case is(p.Method, "Performance"):
		create += " --endpoint-location REGION"
	case is(p.Method, "Geographic"):
		create += " --geo-mapping WORLD"
	}
	r.Pool = &model.Pool{
		Demand:  model.Needed,
		Routes:  []string{"DNS name " + cmp.Or(p.DNS.Name, n.ID.name())},
		Members: len(p.Endpoints),
		Refill:  create,
	}
	var states []string
	code := "EndpointsDisabled"
	for _, entry := range p.Endpoints {
		switch e := entry.Properties; {
		case is(e.Status, "Disabled"):
			states = append(states, entry.Name+" is disabled")
		case is(e.AlwaysServe, "Enabled") || !is(e.Monitor, "CheckingEndpoint", "Degraded", "Stopped", "Disabled", "Inactive"):
			r.Pool.Usable++
		default:
			r.Pool.Starting = r.Pool.Starting || is(e.Monitor, "CheckingEndpoint")
			states = append(states, entry.Name+" is "+e.Monitor)
			code = "EndpointsDegraded"
		}
	}
	if r.Pool.Members > 0 && r.Pool.Usable == 0 {
		r.Pool.Problem = &model.Problem{Code: code, Message: because("no endpoint is online", strings.Join(sortedSet(states), ", ")), Fix: r.Inspect}
	}
}
