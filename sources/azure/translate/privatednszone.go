package translate

import (
	"cmp"

	"github.com/watcherd/watcherd/model"
)

func privateDNSZoneKind() *Kind {
	return &Kind{
		Type:       "Microsoft.Network/privateDnsZones",
		APIVersion: "2024-06-01",
		noun:       "private DNS zone",
		empty:      func() properties { return &privateDNSZone{} },
		children: []*Kind{{
			Type:  "Microsoft.Network/privateDnsZones/virtualNetworkLinks",
			noun:  "private DNS link",
			quick: true,
			empty: func() properties { return &networkLink{} },
		}, {
			Type:         addressRecordType,
			empty:        func() properties { return &addressRecord{} },
			partOfParent: true,
			wanted: func(zone *Object) bool {
				records := zone.body.Properties.(*privateDNSZone).Records
				return forEndpoints(zone.ID) && records <= mostRecords
			},
		}},
	}
}

type privateDNSZone struct {
	provisioned
	// The counts also let a sweep notice a new link or record.
	Records int `json:"numberOfRecordSets,omitempty"`
	Links   int `json:"numberOfVirtualNetworkLinks,omitempty"`
}

type networkLink struct {
	provisioned
	LinkState string    `json:"virtualNetworkLinkState,omitempty"`
	Network   reference `json:"virtualNetwork,omitzero"`
}

// describe goes by the link's own state, which can stay InProgress after its write has succeeded.
func (l *networkLink) describe(n *node, r *model.Resource) {
	where := []string{"--zone-name", n.ID.parent().name(), "-n", n.ID.name()}
	r.Inspect = n.az("network private-dns link vnet show", where...)
	retry := n.az("network private-dns link vnet update", where...)
	link := "the link to " + cmp.Or(l.Network.name(), "the network")
	r.Endpoint = &model.Endpoint{State: cmp.Or(l.LinkState, l.State), Progress: model.Progress{Step: step(!l.busy())}}
	switch {
	case is(l.State, "Failed", "Canceled"):
		r.Endpoint.State = l.State
		r.Endpoint.Problem = n.leftFailed(link+" has the provisioning state "+l.State, model.Cause{Code: "Provisioning" + l.State}, retry)
	case is(l.LinkState, "Completed", "Done"): // The specification says both.
		r.Endpoint.Usable = true
	case is(l.LinkState, "InProgress") || l.busy():
		r.Endpoint.Problem = &model.Problem{
			Code: "LinkInProgress", Message: link + " is still InProgress, so the zone's names may not resolve there", Fix: retry,
		}
	default:
		r.Unknown = "it is in the state " + cmp.Or(quote(l.LinkState), "(none)")
	}
}
