package model

import "net/netip"

// Version is one revision of something that is rolled out.
type Version struct {
	// ID changes whenever another revision is asked for.
	ID string
	// Label is what a person calls it, usually the image: "api:1.5.0".
	Label string
}

// Rollout compares the version last asked for with those that serve.
type Rollout struct {
	Wanted Version
	// Older lists the earlier versions that serve now, newest first.
	Older []Version
	// Desired and Ready count the wanted version's instances.
	Desired, Ready int
	// Complete is set when the wanted version serves in full.
	Complete bool
	// Finished is the provider's word that the wanted version once served in
	// full, whatever has happened to its instances since.
	Finished bool
	// Pinned is set when the wanted version works but traffic is tied to an
	// older one, which may be meant.
	Pinned bool
	// RolledBack is set when a tool gave up on the wanted version by itself and
	// restored an older one. It is an event with no state to recover: it ends
	// with the next rollout that works, or after a day.
	RolledBack bool
	// Stuck is set with RolledBack while the tool still says that it has given up. That does not end after a day.
	Stuck bool
	// Exposed is set when the resource takes traffic itself, with no pool in
	// front of it whose finding would say that traffic has nowhere to go.
	Exposed bool
	// Step rises as the wanted version's instances get further.
	Step int64
	// Stepwise is set while a tool works through steps, as of a canary or a sync. It may go on for long with Ready at zero.
	Stepwise bool
	// Problem says why the wanted version does not run, if the provider knows.
	Problem *Problem
}

// Demand says how much an empty pool matters.
type Demand int

const (
	// Unused pools get no traffic, and may be empty.
	Unused Demand = iota
	// OnceFilled pools matter only after they have had a usable member.
	OnceFilled
	// Unclear pools are a note while they have never had a usable member, and an alert after.
	Unclear
	// Needed pools get traffic.
	Needed
	// Spare pools are a note when they are empty, whatever they once had.
	Spare
)

// Pool is a set of backends that traffic is sent to.
type Pool struct {
	Demand Demand
	// Routes says what sends traffic here: "rule https", "webhook policy.example.com".
	Routes []string
	// Routers are the ids of the objects whose routes fail for want of a member.
	Routers []string
	// Port names the port that the counts are for, if others fare better.
	Port            string
	Members, Usable int
	// Addresses are those of the members that serve, where one pool is meant to mirror another.
	Addresses []netip.Addr
	// Probed is set if Usable goes by the results of health probes.
	Probed bool
	// WasUsable is the provider's word that a present member has been usable.
	WasUsable bool
	// Starting is set while members that have never been usable are on their way.
	Starting bool
	// Blocked is set when the members on their way lack something that only a person can give them.
	Blocked bool
	// Progress moves as those members get further.
	Progress Progress
	// Problem says why no member is usable, if the provider knows.
	Problem *Problem
	// Refill is how to add members. It is the fix when there is no Problem.
	Refill string
	// Workload is the id of a resource that makes the members, if the provider knows one.
	Workload string
	// Unclaimed is set when nothing routes here, and no workload fills the pool or seems meant to.
	Unclaimed bool
}

// Endpoint is something that must become usable after it is made.
type Endpoint struct {
	Usable bool
	// State is the provider's word for where it stands: "Pending", "InProgress".
	State string
	// Optional endpoints matter only after they have been usable.
	Optional bool
	// Progress moves as the endpoint gets further.
	Progress Progress
	// Problem says why it is not usable.
	Problem *Problem
	// DNS is nil unless the endpoint's private names have been read.
	DNS *DNS
	// Parts is set if it is made of several that can fail alone.
	Parts *EndpointParts
}

// EndpointParts names an endpoint's listeners, parents or backends. Losing one that worked is definite, while a
// new one has time. Those that the provider has yet to look at are in neither list.
type EndpointParts struct{ Working, Refused []string }

// DNS is where an endpoint's private names are published.
type DNS struct {
	// Resolvers are the kinds that could answer for the network in place of a zone.
	Resolvers []string
	Zones     []string
	// Restore is how to publish them again.
	Restore string
	// Names must resolve to the endpoint in the Network with this id.
	Names   []PrivateName
	Network string
}

// Nodes describes a cluster's machines, or one pool of them.
//
// A cluster sets Wanted to 1 when it has pods to run, and fills in Ready,
// Registered and Pools. A node pool names its Cluster and Pool, and leaves the
// counting to the cluster: a cloud's count is of machines, not of Ready nodes.
type Nodes struct {
	Wanted            int
	Ready, Registered int
	// Pools holds a cluster's nodes by the name of their pool.
	Pools map[string]NodeCount
	// Cluster is the id of the cluster that a node pool belongs to. The cluster depends on the pool.
	Cluster string
	// Pool is this pool's key in the cluster's Pools.
	Pool string
	// Progress moves as the provider's operation gets further.
	Progress Progress
	// Problem is a fault that the provider reports, whatever the counts say.
	Problem *Problem
	// Version is the Kubernetes version that all of a pool's nodes should run by now.
	// It is empty while the pool is changing. Upgrade is how to bring them to it.
	Version, Upgrade string
}

// NodeCount counts the nodes of one pool.
type NodeCount struct {
	Ready, Registered int
	// Step rises whenever another node becomes Ready.
	Step int64
	// Oldest is of the Ready node with the lowest version.
	Oldest Kubelet
}

// Part is one thing in a resource that a write can set or erase.
type Part struct {
	// Kind is a singular noun: "address", "rule", "image".
	Kind string `json:"kind"`
	// Name is empty for what there can be only one of, such as a subnet's route table.
	Name string `json:"name"`
	// Of is the kind and name of the part that this one hangs on, if any: "subnet apps".
	Of string `json:"of,omitempty"`
	// Replaceable parts give way to others in any ordinary release, so one is
	// lost only when a placeholder takes its place.
	Replaceable bool `json:"replaceable,omitempty"`
	// Detail is what putting the part back needs, such as an address's network.
	// It plays no role in telling parts apart.
	Detail string `json:"detail,omitempty"`
}

// Bare is the part without its Detail, for comparing.
func (p Part) Bare() Part {
	p.Detail = ""
	return p
}

// Parts lists what a write of the whole resource can erase.
type Parts struct {
	Items []Part
	// Settling is set while a write is being applied.
	Settling bool
	// Placeholder is the stock image that stands where a released one should.
	Placeholder string
	// IgnoredByParent explains that parts given in a write of the Parent are
	// dropped, where the provider is known to do so.
	IgnoredByParent string
	// Restore gives the fix for missing parts. It may be nil.
	Restore func(missing []Part) string
}
