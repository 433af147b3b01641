package model

// PrivateName is a host name that must resolve to an endpoint.
type PrivateName struct {
	// Host is the name that clients ask for, in lower case.
	Host      string
	Addresses []string
	// Zone is the id of the zone that it is registered in. It is empty if records are made by hand.
	Zone string
}

// Resolver is the facet of whatever decides how private names resolve: a zone, a network, or rules that forward.
type Resolver struct {
	// Custom is set if a network's queries go to servers that may answer anything.
	Custom bool
	// Domain is how a zone's hosts end. The rest is for zones only.
	Domain string
	// Records holds each host's addresses. It may lack some unless AllRecords is set.
	Records    map[string][]string
	AllRecords bool
	// Networks are the sorted ids of those that the zone is linked to. It may lack some unless AllNetworks is set.
	Networks    []string
	AllNetworks bool
	// RecordsAt and LinksAt are how the ids of its records and links begin.
	RecordsAt, LinksAt string
	Fixes              ZoneFixes
}

// ZoneFixes builds the commands that mend a zone.
type ZoneFixes interface {
	Link(network string) string
	// Point makes a host that has one set of addresses have another.
	Point(host string, from, to []string) string
}
