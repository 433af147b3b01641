package translate

import (
	"slices"

	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/utils/ptr"
)

const (
	kindEndpointSlice = "EndpointSlice"
	indexSlices       = "slices"
)

type endpointSlice struct {
	service, addressType string
	// ports are the names of the Service's ports that these endpoints have.
	ports []string
	// members leaves out the endpoints that are terminating.
	members, ready int
	serving        packedAddresses
}

func endpointSliceKind() *Kind {
	return &Kind{
		Name: kindEndpointSlice, APIVersion: "discovery.k8s.io/v1", Resource: "endpointslices", Protobuf: discoveryv1.AddToScheme,
		Essential: true, machineMade: true,
		fields: []string{"addressType", "ports.name", "endpoints.addresses",
			"endpoints.conditions.ready", "endpoints.conditions.serving", "endpoints.conditions.terminating"},
		reader: readerOf[discoveryv1.EndpointSlice]{record: readEndpointSlice},
	}
}

func readEndpointSlice(s *discoveryv1.EndpointSlice) record {
	r := &endpointSlice{service: s.Labels[discoveryv1.LabelServiceName], addressType: shared(string(s.AddressType))}
	r.serving = servingAddresses(s.Endpoints)
	for _, port := range s.Ports {
		r.ports = append(r.ports, ptr.Deref(port.Name, ""))
	}
	for _, e := range s.Endpoints {
		ready := ptr.Deref(e.Conditions.Ready, true)
		if ready {
			r.ready++
		}
		if ready || !ptr.Deref(e.Conditions.Terminating, false) {
			r.members++
		}
	}
	return r
}

func (s *endpointSlice) topics(at ref) []topic {
	return []topic{{indexSlices, ref{kindService, at.namespace, s.service}}}
}

// tally counts the members of a Service for one port.
type tally struct{ members, usable int }

// addressFamilies tallies a port's endpoints for each address family.
type addressFamilies struct{ port servicePort }

func (f addressFamilies) Classify(_ *view, s found[*endpointSlice]) (string, tally, bool) {
	t := tally{members: s.is.members}
	if f.port.target == "" || slices.Contains(s.is.ports, f.port.name) {
		t.usable = s.is.ready
	}
	return s.is.addressType, t, true
}

func (addressFamilies) Combine(a, b tally) tally {
	return tally{a.members + b.members, a.usable + b.usable}
}

// tallySlices counts each pod once, though a dual-stack Service lists it for each address family.
func (v *view) tallySlices(service ref, port servicePort) (best tally, hasSlices bool) {
	families := summarize(v, topic{indexSlices, service}, addressFamilies{port})
	for _, t := range families {
		best = tally{max(best.members, t.members), max(best.usable, t.usable)}
	}
	return best, len(families) > 0
}

func tallyPods(ps pods, port servicePort) tally {
	return tally{ps.count((*pod).active), ps.count(func(p *pod) bool { return p.serving() && port.servedBy(p.family.Value().template) })}
}
