package armstub

import (
	"cmp"
	"encoding/json"
)

// PrivateEndpoint has one connection.
type PrivateEndpoint struct {
	Meta
	// Status is Approved (the default), Pending, Rejected or Disconnected.
	Status, Description string
	// Manual connections need their target's approval.
	Manual bool
	// Target is the id or alias connected to. The default is a SQL server named db.
	Target string
}

// ID implements [Resource].
func (e PrivateEndpoint) ID() string { return e.id("Microsoft.Network/privateEndpoints") }

// JSON implements [Resource].
func (e PrivateEndpoint) JSON() json.RawMessage {
	used, unused := "privateLinkServiceConnections", "manualPrivateLinkServiceConnections"
	if e.Manual {
		used, unused = unused, used
	}
	return e.body(e.ID(), object{unused: []object{}, used: []object{child(e.ID()+"/"+used+"/"+e.Name, e.State, object{
		"privateLinkServiceId":              cmp.Or(e.Target, e.groupID()+"/providers/Microsoft.Sql/servers/db"),
		"privateLinkServiceConnectionState": object{"status": cmp.Or(e.Status, "Approved"), "description": e.Description},
	})}}).json()
}

// ZoneGroup returns the endpoint's DNS zone group, which registers one host in a zone.
func (e PrivateEndpoint) ZoneGroup(zone PrivateDNSZone, host, address string) Raw {
	id := e.ID() + "/privateDnsZoneGroups/default"
	return Raw{id, string(child(id, "", object{"privateDnsZoneConfigs": []object{child(id+"/privateDnsZoneConfigs/zone", "", object{
		"privateDnsZoneId": zone.ID(),
		"recordSets":       []object{{"recordType": "A", "recordSetName": host, "fqdn": host + "." + zone.Name, "ipAddresses": []string{address}}},
	})}}).json())}
}

// PrivateDNSZone is a private DNS zone.
type PrivateDNSZone struct {
	Meta
	// Links is how many links it says that it has.
	Links int
}

// ID implements [Resource].
func (z PrivateDNSZone) ID() string { return z.id("Microsoft.Network/privateDnsZones") }

// JSON implements [Resource].
func (z PrivateDNSZone) JSON() json.RawMessage {
	return z.body(z.ID(), object{"numberOfVirtualNetworkLinks": z.Links}).json()
}

// NetworkLink links a zone to a virtual network.
type NetworkLink struct {
	Zone        PrivateDNSZone
	Name, State string
	// LinkState is Completed (the default) or InProgress.
	LinkState string
}

// ID implements [Resource].
func (l NetworkLink) ID() string { return l.Zone.ID() + "/virtualNetworkLinks/" + l.Name }

// JSON implements [Resource].
func (l NetworkLink) JSON() json.RawMessage {
	return child(l.ID(), l.State, object{
		"virtualNetworkLinkState": cmp.Or(l.LinkState, "Completed"), "virtualNetwork": reference(l.Zone.networkID()), "registrationEnabled": false,
	}).json()
}
