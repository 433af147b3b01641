package translate

import (
	"cmp"
	"slices"
	"strings"

	"github.com/watcherd/watcherd/model"
)

func privateEndpointKind() *Kind {
	return &Kind{
		Type:           "Microsoft.Network/privateEndpoints",
		APIVersion:     networkAPIVersion,
		noun:           "private endpoint",
		empty:          func() properties { return &privateEndpoint{} },
		selfSufficient: true,
		children: []*Kind{{
			Type:         "Microsoft.Network/privateEndpoints/privateDnsZoneGroups",
			empty:        func() properties { return &zoneGroup{} },
			partOfParent: true,
		}},
	}
}

type privateEndpoint struct {
	provisioned
	Automatic []item[connection] `json:"privateLinkServiceConnections,omitempty"`
	Manual    []item[connection] `json:"manualPrivateLinkServiceConnections,omitempty"`
}

type connection struct {
	// Target is a resource id, or the alias of a private link service.
	Target string `json:"privateLinkServiceId,omitempty"`
	State  struct {
		Status      string `json:"status,omitempty"`
		Description string `json:"description,omitempty"`
	} `json:"privateLinkServiceConnectionState,omitzero"`
}

type zoneGroup struct {
	provisioned
	Zones []item[zoneConfig] `json:"privateDnsZoneConfigs,omitempty"`
}

type zoneConfig struct {
	Zone    string `json:"privateDnsZoneId,omitempty"`
	Records []struct {
		Name      string   `json:"fqdn,omitempty"`
		Addresses []string `json:"ipAddresses,omitempty"`
	} `json:"recordSets,omitempty"`
}

// worst returns the connection that is furthest from carrying traffic.
func (e *privateEndpoint) worst() connection {
	connections := slices.Concat(e.Automatic, e.Manual)
	if len(connections) == 0 {
		return connection{}
	}
	distance := func(c item[connection]) int64 {
		return step(!is(c.Properties.State.Status, "Approved"), c.Properties.refused())
	}
	return slices.MaxFunc(connections, func(a, b item[connection]) int { return cmp.Compare(distance(a), distance(b)) }).Properties
}

func (c connection) refused() bool { return is(c.State.Status, "Rejected", "Disconnected", "Removed") }

// describe judges by the connection, since the endpoint says Succeeded even if that was rejected.
func (e *privateEndpoint) describe(n *node, r *model.Resource) {
	c := e.worst()
	status, target := c.State.Status, lastSegment(c.Target)
	approved := is(status, "Approved")
	r.Inspect = model.Command("az", "network", "private-endpoint", "show", "--ids", n.ID.String())
	r.Endpoint = &model.Endpoint{State: status, Progress: model.Progress{Step: step(!e.busy(), approved, approved)}}
	if n.unread() == AllRead {
		r.Endpoint.DNS = publishedNames(n)
	}
	switch {
	case c.refused():
		message := "the connection to " + target + " is " + status
		// A refused connection may still have the description from when it was approved.
		if !strings.Contains(strings.ToLower(c.State.Description), "approved") {
			message = because(message, c.State.Description)
		}
		r.Endpoint.Problem = &model.Problem{
			Class: model.Definite, Code: status, Message: message,
			Fix: "Agree the connection with the owner of " + target + ", then delete the endpoint and create it again.",
		}
	case is(e.State, "Failed", "Canceled"):
		r.Endpoint.State = e.State
		r.Endpoint.Problem = &model.Problem{
			Class: model.Definite, Code: "Provisioning" + e.State, Message: "the endpoint's provisioning state is " + e.State, Fix: n.reapply(),
		}
	case is(status, "Pending") && (len(e.Manual) > 0 || !e.busy()):
		r.Endpoint.Problem = &model.Problem{
			Class: model.Approval, Code: "PendingApproval", Message: "nobody has approved the connection to " + target,
			Fix: "Ask the owner of " + target + " to approve the connection.",
		}
		if _, isID := ParseID(c.Target); isID {
			r.Endpoint.Problem.Fix = approveCommand(c.Target, n.ID)
		}
	case e.busy():
		r.Endpoint.State = e.State
		r.Endpoint.Problem = &model.Problem{Code: "InProgress", Message: "the endpoint's provisioning state is still " + quote(e.State)}
	case !approved:
		r.Unknown = "its connection is in the state " + cmp.Or(quote(status), "(none)")
	default:
		r.Endpoint.Problem = zoneProblem(n)
		r.Endpoint.Usable = r.Endpoint.Problem == nil
	}
}

// approveCommand builds the command that approves the connection. It first looks up
// the connection's id on the target, since the endpoint does not know it.
func approveCommand(target string, endpoint ID) string {
	query := "[?ends_with(properties.privateEndpoint.id, '/" + endpoint.name() + "')].id | [0]"
	find := model.NewCommand("az", "network", "private-endpoint-connection", "list", "--id", target, "--query", query, "-o", "tsv")
	return model.NewCommand("az", "network", "private-endpoint-connection", "approve", "--id").WithOutputOf(find).String()
}

func publishedNames(n *node) *model.DNS {
	dns := &model.DNS{}
	group, zone := "default", "PRIVATE_DNS_ZONE_ID"
	note := func(id ID, g *zoneGroup) {
		if len(g.Zones) > 0 {
			group, zone = id.name(), cmp.Or(g.Zones[0].Properties.Zone, zone)
		}
	}
	if n.lastRemoved != nil {
		note(n.lastRemoved.ID, n.lastRemoved.body.Properties.(*zoneGroup))
	}
	for _, g := range below[*zoneGroup](n) {
		note(g.ID, g.properties)
		for _, config := range g.properties.Zones {
			dns.Zones = append(dns.Zones, strings.ToLower(cmp.Or(lastSegment(config.Properties.Zone), config.Name)))
		}
	}
	dns.Zones = sortedSet(dns.Zones)
	dns.Restore = n.az("network private-endpoint dns-zone-group create", "--endpoint-name", n.ID.name(), "-n", group,
		"--zone-name", strings.ReplaceAll(lastSegment(zone), ".", "-"), "--private-dns-zone", zone)
	return dns
}

// dnsClaim is a name in one zone, and the addresses that a zone group wants for it.
type dnsClaim struct{ topic, name, addresses string }

func (g *zoneGroup) claims() []dnsClaim {
	var claims []dnsClaim
	for _, config := range g.Zones {
		for _, record := range config.Properties.Records {
			if record.Name != "" && len(record.Addresses) > 0 {
				topic := strings.ToLower(config.Properties.Zone + " " + record.Name)
				claims = append(claims, dnsClaim{topic, record.Name, strings.Join(sortedSet(slices.Clone(record.Addresses)), " ")})
			}
		}
	}
	return claims
}

func (g *zoneGroup) topics(ID) []string {
	var topics []string
	for _, claim := range g.claims() {
		topics = append(topics, claim.topic)
	}
	return topics
}

// zoneProblem finds a zone group that failed, or that shares a name with
// another endpoint's: each then overwrites, and one day deletes, the other's record.
func zoneProblem(n *node) *model.Problem {
	if n.unread() != AllRead {
		return nil
	}
	for _, g := range below[*zoneGroup](n) {
		if g.properties.failed() {
			return &model.Problem{
				Class: model.Definite, Code: "DNSZoneGroupFailed", Fix: g.reapply(),
				Message: "Azure failed to provision the DNS zone group " + g.ID.name(),
			}
		}
		for _, claim := range g.properties.claims() {
			for _, other := range ofType[*zoneGroup](n.lookup(claim.topic)) {
				if other.tree != n.tree && !other.Deleting() && !slices.Contains(other.properties.claims(), claim) {
					return &model.Problem{
						Code:    "DNSNameConflict",
						Message: "the endpoint " + other.ID.parent().name() + " registers " + claim.name + " in the same private DNS zone with another address, and only one can hold the record",
						Fix:     "Keep one of the two endpoints, or give each network a private DNS zone of its own.",
					}
				}
			}
		}
	}
	return nil
}
