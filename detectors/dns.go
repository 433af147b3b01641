package detectors

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/watcherd/watcherd/model"
)

// judgeDNS judges the private names of an endpoint that is connected.
func judgeDNS(in Input) Verdict {
	dns := in.Resource.Endpoint.DNS
	if dns == nil {
		return unknownIf(len(in.Memory.Zones) > 0)
	}
	verdict := Verdict{
		Health:   Faulty,
		Class:    model.Definite,
		Progress: model.Progress{Goal: "dns"},
		Severity: model.Critical,
		Summary:  title(in.Resource) + " is connected, but its name no longer resolves privately",
		Lookback: in.childReadLag(),
		Lost:     true,
	}
	if zones, parts, expires := lostZones(in); len(zones) > 0 {
		verdict.Cause = model.Cause{Code: "DNSRemoved", Message: "its DNS records were removed from " + list(zones)}
		verdict.Fix, verdict.Expires = cmp.Or(restore(in.Resource, parts), dns.Restore, in.Resource.Inspect), expires
		return verdict
	}
	checks := checkNames(in)
	for _, check := range checks {
		lost := slices.Contains(in.Memory.Resolved, check.key)
		if check.problem == nil || check.optional && !lost {
			continue
		}
		if lost {
			check.problem.Class = model.Definite
		} else {
			// A later call may yet add it, and the zone is read apart from the endpoint.
			check.problem.Through = ""
			verdict.Severity, verdict.Lost, verdict.Lookback = model.Warning, false, always
			verdict.Summary = title(in.Resource) + " is connected, but " + check.host + " does not resolve to it"
		}
		return verdict.because(in, check.problem)
	}
	return unknownIf(in.Unread && len(checks) < 2*len(dns.Names))
}

func unknownIf(unknown bool) Verdict {
	if unknown {
		return Verdict{Health: Unknown}
	}
	return Verdict{}
}

// lostZones returns the zones that the endpoint's names have left. With other zones
// left that may be meant, so like a lost write it counts only until it expires.
func lostZones(in Input) (zones []string, parts []model.Part, expires time.Time) {
	for _, history := range in.Memory.Parts {
		if gone := history.Vanished.Time; !gone.IsZero() && len(in.Memory.Zones) > 0 {
			zones, parts = append(zones, history.Name), append(parts, history.Part)
			expires = gone.Add(in.EventLifetime)
		}
	}
	if len(zones) == 0 && len(in.Resource.Endpoint.DNS.Zones) == 0 {
		zones = in.Memory.Zones
	}
	return zones, parts, expires
}

// nameCheck is one thing that a name needs in order to resolve: its record, or its zone's link.
type nameCheck struct {
	// key is what [Memory.Resolved] keeps of a check that has passed.
	key, host string
	problem   *model.Problem
	// optional checks matter only once they have passed.
	optional bool
}

func nameKey(name model.PrivateName) string {
	return name.Host + " " + strings.Join(name.Addresses, ",") + " "
}

// rememberNames returns the checks of the present names that have ever passed.
func rememberNames(in Input, before []string) (passed []string) {
	for _, key := range before {
		if slices.ContainsFunc(in.Resource.Endpoint.DNS.Names, func(n model.PrivateName) bool { return strings.HasPrefix(key, nameKey(n)) }) {
			passed = append(passed, key)
		}
	}
	for _, check := range checkNames(in) {
		if check.problem == nil && !slices.Contains(passed, check.key) {
			passed = append(passed, check.key)
		}
	}
	return passed
}

// checkNames leaves out the checks that rest on something that was not read.
func checkNames(in Input) (checks []nameCheck) {
	network := in.Resource.Endpoint.DNS.Network
	var networkRead, custom bool
	for _, r := range in.Consulted {
		networkRead = networkRead || r.ID == network
		custom = custom || r.Resolver != nil && r.Resolver.Custom
	}
	for _, name := range in.Resource.Endpoint.DNS.Names {
		own, linked := zonesFor(in, name)
		if custom {
			linked = nil
		}
		record, known := checkRecord(in, name, own)
		if record.problem == nil && linked != nil {
			// The network asks the zone that it is linked to, which may be another of the same name.
			record, known = checkRecord(in, name, linked)
		}
		if known {
			checks = append(checks, record)
		}
		link := nameCheck{key: nameKey(name) + "link", host: name.Host, optional: name.Zone == ""}
		switch {
		case link.optional && record.problem != nil:
			continue
		case linked != nil || custom:
		case !networkRead || in.Unread || !link.optional && (own == nil || !own.Resolver.AllNetworks):
			continue
		default:
			link.problem = notLinked(name, own, network)
			// What could not be listed may be what answers there.
			link.optional = link.optional || overlap(in.Resource.Endpoint.DNS.Resolvers, in.Unlisted)
		}
		checks = append(checks, link)
	}
	return checks
}

// zonesFor returns the zone that a name is registered in, and the one that its network would ask.
func zonesFor(in Input, name model.PrivateName) (own, linked *model.Resource) {
	for _, r := range in.Consulted {
		zone := r.Resolver
		if zone == nil || zone.Domain == "" || name.Zone != "" && path.Base(r.ID) != path.Base(name.Zone) {
			continue
		}
		if r.ID == name.Zone {
			own = r
		}
		_, reaches := slices.BinarySearch(zone.Networks, in.Resource.Endpoint.DNS.Network)
		if reaches && strings.HasSuffix("."+name.Host, "."+zone.Domain) && (linked == nil || len(zone.Domain) > len(linked.Resolver.Domain)) {
			linked = r
		}
	}
	return own, linked
}

func checkRecord(in Input, name model.PrivateName, zone *model.Resource) (check nameCheck, known bool) {
	if zone == nil {
		return check, false
	}
	check = nameCheck{key: nameKey(name) + "record", host: name.Host}
	have := zone.Resolver.Records[name.Host]
	if overlap(have, name.Addresses) || name.Zone == "" && servedByAnother(in, name.Host, have) {
		return check, true
	}
	if len(have) == 0 && !zone.Resolver.AllRecords {
		return check, false
	}
	check.problem = &model.Problem{
		Code:    "DNSRecordWrong",
		Message: fmt.Sprintf("%s gives %s for %s, but the endpoint has %s", title(zone), list(have), name.Host, list(name.Addresses)),
		Fix:     zone.Resolver.Fixes.Point(name.Host, have, name.Addresses),
		Failing: model.Evidence{Kind: zone.Kind, Name: zone.Name},
		Through: zone.Resolver.RecordsAt + "/" + strings.TrimSuffix(name.Host, "."+zone.Resolver.Domain),
	}
	if len(have) == 0 {
		check.optional = name.Zone == ""
		check.problem.Code, check.problem.Message = "DNSRecordMissing", title(zone)+" has no record for "+name.Host
	}
	return check, true
}

// servedByAnother reports whether the addresses are those of another endpoint for the same host, as a standby's are.
func servedByAnother(in Input, host string, addresses []string) bool {
	return slices.ContainsFunc(in.Consulted, func(r *model.Resource) bool {
		return r.Endpoint != nil && r.Endpoint.Usable && r.Endpoint.DNS != nil &&
			slices.ContainsFunc(r.Endpoint.DNS.Names, func(n model.PrivateName) bool { return n.Host == host && overlap(n.Addresses, addresses) })
	})
}

func notLinked(name model.PrivateName, zone *model.Resource, network string) *model.Problem {
	problem := &model.Problem{
		Code: "DNSZoneNotLinked", Fix: "Link the zone to the network again.",
		Message: "no zone for " + name.Host + " is linked to " + path.Base(network) + ", so clients there get the public address",
		Failing: model.Evidence{Kind: "DNS links", Name: "of " + path.Base(network)},
	}
	if zone != nil {
		problem.Message = title(zone) + " is not linked to " + path.Base(network) + ", so clients there get the public address"
		problem.Fix, problem.Through = zone.Resolver.Fixes.Link(network), zone.Resolver.LinksAt
	}
	return problem
}

func overlap[T comparable](a, b []T) bool {
	return slices.ContainsFunc(a, func(item T) bool { return slices.Contains(b, item) })
}
