package translate

import (
	"net/netip"
	"slices"
	"strconv"

	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/utils/ptr"

	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/sources/internal/backend"
)

// packedAddresses are IPv4 addresses of four bytes each, since every pod's is kept.
type packedAddresses string

func servingAddresses(endpoints []discoveryv1.Endpoint) packedAddresses {
	packed := make([]byte, 0, 4*len(endpoints))
	for _, e := range endpoints {
		if len(e.Addresses) == 0 || !ptr.Deref(e.Conditions.Serving, ptr.Deref(e.Conditions.Ready, true)) {
			continue
		}
		if address, err := netip.ParseAddr(e.Addresses[0]); err == nil && address.Is4() {
			packed = append(packed, address.AsSlice()...)
		}
	}
	return packedAddresses(packed)
}

// offerAddresses lets a cloud's pool that an ingress controller fills be judged against the Service.
func (s *service) offerAddresses(v *view, at ref, r *model.Resource) {
	if len(r.Pool.Routes) == 0 || len(list[*ingress](v, topic{indexMentions, at})) == 0 {
		return
	}
	for _, slice := range list[*endpointSlice](v, topic{indexSlices, at}) {
		for address := range slices.Chunk([]byte(slice.is.serving), 4) {
			r.Pool.Addresses = append(r.Pool.Addresses, netip.AddrFrom4([4]byte(address)))
		}
	}
	if len(r.Pool.Addresses) == 0 && r.Pool.Usable > 0 {
		return // Its addresses are not known.
	}
	slices.SortFunc(r.Pool.Addresses, netip.Addr.Compare)
	cluster, service := "k8s://"+v.Cluster, at.namespace+"-"+at.name
	for _, port := range s.ports {
		r.Keys = append(r.Keys, backend.Key(cluster, service+"-"+strconv.Itoa(int(port.number))))
		if port.name != "" {
			r.Keys = append(r.Keys, backend.Key(cluster, service+"-"+port.name))
		}
	}
}
