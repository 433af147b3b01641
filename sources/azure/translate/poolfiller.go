package translate

import (
	"net/netip"
	"regexp"
	"slices"
	"strings"

	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/sources/internal/backend"
)

// Some pools are filled by something else, which says whether they are meant to be empty and what they should hold.

// scaleSetNetwork is where a scale set names its pools.
type scaleSetNetwork struct {
	Interfaces []item[struct {
		Addresses []item[struct {
			Balancer []reference `json:"loadBalancerBackendAddressPools,omitempty"`
			Gateway  []reference `json:"applicationGatewayBackendAddressPools,omitempty"`
		}] `json:"ipConfigurations,omitempty"`
	}] `json:"networkInterfaceConfigurations,omitempty"`
}

func fillerTopic(id string) string { return "fills " + strings.ToLower(id) }

func (s *scaleSet) topics(ID) (topics []string) {
	for _, nic := range s.Profile.Network.Interfaces {
		for _, address := range nic.Properties.Addresses {
			for _, pool := range slices.Concat(address.Properties.Balancer, address.Properties.Gateway) {
				topics = append(topics, fillerTopic(pool.ID))
			}
		}
	}
	return topics
}

// fillFromScaleSets excuses a pool whose scale sets are all at zero.
func fillFromScaleSets(n *node, r *model.Resource) {
	sets := ofType[*scaleSet](n.lookup(fillerTopic(n.key)))
	if len(sets) == 0 || r.Pool.Usable > 0 {
		return
	}
	awake := slices.DeleteFunc(slices.Clone(sets), func(s typed[*scaleSet]) bool {
		return s.body.SKU.Capacity != nil && *s.body.SKU.Capacity == 0
	})
	if len(awake) == 0 && len(r.Parts.Items) == 0 {
		r.Deliberate = sets[0].ID.name() + " is scaled to zero"
	}
	for _, set := range awake {
		r.DependsOn = append(r.DependsOn, set.key)
		r.Pool.Starting = r.Pool.Starting || set.properties.busy()
		r.Pool.Refill = set.az("vmss list-instances", "-n", set.ID.name(), "-o", "table")
	}
}

// ingressPoolName matches how the ingress controller names a pool: a prefix of the
// user's, the Service's namespace, name and port, and then the pods' port.
var ingressPoolName = regexp.MustCompile(`(?i)pool-(.+)-bp-\d+$`)

// ingressClusterTag is what the controller writes on its gateway. The add-on also names the gateway in the cluster.
const ingressClusterTag = "ingress-for-aks-cluster-id"

// fillFromService has a pool of the ingress controller judged against its Service.
func fillFromService(n *node, r *model.Resource) {
	match := ingressPoolName.FindStringSubmatch(n.ID.name())
	cluster, known := ParseID(n.parent().body.Tags[ingressClusterTag])
	for _, c := range ofType[*managedCluster](n.lookup(fillerTopic(n.ID.parent().Key()))) {
		cluster, known = c.ID, true
		if why := c.deliberate(); why != "" && match != nil {
			r.Deliberate = c.ID.name() + " is " + why
		}
	}
	if match == nil || !known {
		return
	}
	hosted := hostedCluster(n, cluster)
	service := backend.Key(hosted, strings.ToLower(match[1]))
	r.Consults, r.DependsOn = []string{service, hosted}, append(r.DependsOn, service)
	r.Pool.Refill = "Read the log of the Application Gateway ingress controller in " + cluster.name() + ", which overwrites any change made by hand."
	for _, member := range r.Parts.Items {
		if address, err := netip.ParseAddr(member.Name); err == nil {
			r.Pool.Addresses = append(r.Pool.Addresses, address)
		}
	}
	r.Parts.Restore = nil
}
