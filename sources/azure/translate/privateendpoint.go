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
	Subnet    reference          `json:"subnet,omitzero"`
	// Hosts are the names that need a record, for whoever makes them by hand.
	Hosts []hostAddresses `json:"customDnsConfigs,omitempty"`
}

type connection struct {
	// Target is a resource id, or the alias of a private link service.
	Target string `json:"privateLinkServiceId,omitempty"`
	State  struct {
		Status      string `json:"status,omitempty"`
		Description string `json:"description,omitempty"`
	} `json:"privateLinkServiceConnectionState,omitzero"`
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
		e.describeNames(n, r)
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
		r.Endpoint.Problem = n.leftFailed("the endpoint's provisioning state is "+e.State, model.Cause{Code: "Provisioning" + e.State}, n.reapply())
	case is(status, "Pending") && (len(e.Manual) > 0 || !e.busy()):
		r.Endpoint.Problem = &model.Problem{
			Class: model.Approval, Code: "PendingApproval", Message: "nobody has approved the connection to " + target,
			Fix: "Ask the owner of " + target + " to approve the connection.",
		}
		// The command knows neither of these types.
		if id, isID := ParseID(c.Target); isID && !is(id.resourceType(), "Microsoft.ContainerService/managedClusters", "Microsoft.Cache/redisEnterprise") {
			r.Endpoint.Problem.Fix = approveCommand(c.Target, n.ID)
		}
	case e.busy():
		r.Endpoint.State = e.State
		r.Endpoint.Problem = &model.Problem{Code: "InProgress", Message: "the endpoint's provisioning state is still " + quote(e.State)}
		if strings.Contains(strings.ToLower(c.Target), "/microsoft.documentdb/") {
			r.Endpoint.Problem.Class = model.Slow // Cosmos DB updates the whole account first.
		}
	case !approved:
		r.Unknown = "its connection is in the state " + cmp.Or(quote(status), "(none)")
	default:
		if r.Endpoint.Problem = zoneProblem(n); r.Endpoint.Problem != nil {
			r.Endpoint.State = "" // The connection's state would only mislead.
		}
		r.Endpoint.Usable = r.Endpoint.Problem == nil
	}
}

// approveCommand builds the command that approves the connection. It first looks up
// the connection's id on the target, since the endpoint does not know it. The target
// lists everyone's connections, so only the endpoint's whole id tells which it is.
func approveCommand(target string, endpoint ID) string {
	query := "[?properties.privateEndpoint.id=='" + strings.ReplaceAll(endpoint.String(), "'", "") +
		"' && properties.privateLinkServiceConnectionState.status=='Pending'].id | [0]"
	find := model.NewCommand("az", "network", "private-endpoint-connection", "list", "--id", target, "--query", query, "-o", "tsv")
	return model.NewCommand("az", "network", "private-endpoint-connection", "approve", "--id").WithOutputOf(find).String()
}
