package translate

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/sources/internal/rules"
)

const codeBackendNotFound = "BackendNotFound"

// gatewayRoute is an HTTPRoute or one of its like. It has no conditions of its own, only some for each parent.
type gatewayRoute struct {
	router
	meta
	parents []attachment
	// backends has no name until some parent's controller has reported on them.
	backends part
}

// attachment is how one of a route's parents takes it.
type attachment struct {
	part
	parent ref
	// reported is false if the status has no entry for the parent, as when that cannot be found.
	reported bool
}

func gatewayRouteKind(name string, olderVersions ...string) *Kind {
	k := gatewayKind(name, olderVersions...)
	k.reader = objectReader(func(c *custom, o rules.Value) record { return readGatewayRoute(name, c.meta, o) })
	k.judge = judgeGatewayRoute
	return k
}

func readGatewayRoute(kind string, m meta, o rules.Value) record {
	namespace := o.Get("metadata", "namespace").Text()
	r := &gatewayRoute{meta: m, router: router{write: m.write}}
	for _, parent := range o.Get("spec", "parentRefs").Items() {
		r.attach(o, parent, namespace)
	}
	if m.ignored || m.deleting || len(r.parents) == 0 {
		return r
	}
	for _, rule := range o.Get("spec", "rules").Items() {
		for _, backend := range rule.Get("backendRefs").Items() {
			next := route{
				service: gatewayReference(backend, kindService, namespace), need: needTraffic,
				name: kind + " " + o.Get("metadata", "name").Text(),
			}
			if port, ok := backend.Get("port").Int(); ok {
				next.port = strconv.FormatInt(port, 10)
			}
			next.distant = next.service.namespace != namespace && r.backends.code != codeBackendNotFound
			if weight, given := backend.Get("weight").Int(); next.service.kind == kindService && next.service.name != "" && (weight > 0 || !given) {
				r.addRule(next)
			}
		}
	}
	return r
}

// attach reads the entries of the status for one parent. Each controller writes its own.
func (r *gatewayRoute) attach(o, parent rules.Value, namespace string) {
	a := attachment{parent: gatewayReference(parent, kindGateway, namespace)}
	section := parent.Get("sectionName").Text()
	name := kindName(a.parent.kind) + " " + a.parent.String()
	if section != "" {
		name = "listener " + section + " of " + name
	}
	a.name = name
	current := false
	for _, entry := range o.Get("status", "parents").Items() {
		// Not every controller repeats the section.
		if own := entry.Get("parentRef"); gatewayReference(own, kindGateway, namespace) != a.parent || cmp.Or(own.Get("sectionName").Text(), section) != section {
			continue
		}
		accepted := readPart("its attachment to "+name, o, entry, "Accepted")
		accepted.name, a.reported = name, true
		if !current || accepted.refused {
			a.part = accepted
		}
		if accepted.code == codeNotObserved {
			continue
		}
		current = true
		if !r.backends.refused {
			r.backends = readPart("it", o, entry, "ResolvedRefs", "PartiallyInvalid")
			r.backends.name = "a backend or rule"
		}
	}
	r.parents = append(r.parents, a)
}

func (r *gatewayRoute) topics(at ref) []topic {
	topics := r.router.topics(at)
	for _, a := range r.parents {
		if a.toGateway() && !r.ignored && !r.deleting {
			topics = append(topics, topic{indexMentions, a.parent})
		}
	}
	return topics
}

// toGateway is false of a mesh's routes, whose parent is a Service and which may never get a status.
func (a attachment) toGateway() bool {
	return a.parent.name != "" && (a.parent.kind == kindGateway || a.parent.kind == kindListenerSet)
}

func judgeGatewayRoute(v *view, at ref) *model.Resource {
	route, ok := get[*gatewayRoute](v, at)
	if !ok {
		return nil
	}
	r := v.resource(at, route.meta)
	var parts []part
	var causes []ref
	var failing model.Evidence
	if route.backends.name != "" {
		parts = append(parts, route.backends)
	}
	// An edit that trades a parent that worked for one that does not shows only in the whole.
	whole := part{name: "every parent", code: codePending, refused: true}
	for _, a := range route.parents {
		if !a.reported && !v.explainUnreported(&a, r) {
			continue
		}
		parts = append(parts, a.part)
		if whole.refused = whole.refused && a.refused; a.works() {
			whole.code = ""
		} else {
			causes, failing = append(causes, a.parent), evidenceOf(a.parent)
		}
	}
	if len(parts) == 0 && r.Unknown == "" {
		return nil
	}
	r.Endpoint = endpointOf(append(parts, whole))
	if route.backends.refused {
		causes, failing = append(causes, route.unanswered(v)...), model.Evidence{}
	}
	if route.backends.code == codeBackendNotFound {
		// Whether a Service was lost or is yet to come is told by that Service.
		v.doubt(r, kindService)
	}
	if !r.Endpoint.Usable {
		r.Endpoint.Problem.Failing, r.DependsOn = failing, v.ids(causes)
	}
	return r
}

// explainUnreported says why a parent has no entry in the status. It returns false if none need be there.
func (v *view) explainUnreported(a *attachment, r *model.Resource) bool {
	g, exists := get[*gateway](v, a.parent)
	switch {
	case !a.toGateway(), exists && (len(g.parts) == 0 || g.ignored):
		return false
	case exists || v.withheld(a.parent.kind):
		a.code, a.message = codePending, "no controller has attached it to "+a.name
	case v.partial():
		doubtUnsaved(r, "the snapshot lacks its Gateway; if that does not exist, give --complete", "gateways."+gatewayGroup)
		r.Save = model.Command("kubectl", "get", "gateways."+gatewayGroup, "-A", "-o", "json")
		return false
	default:
		a.code, a.message, a.refused = "ParentNotFound", kindName(a.parent.kind)+" "+a.parent.String()+" cannot be found", true
	}
	return true
}

// unanswered returns the Services that are missing, or lack the port that is asked for.
func (r *gatewayRoute) unanswered(v *view) []ref {
	var services []ref
	for _, route := range r.routes {
		if s, ok := get[*service](v, route.service); (!ok || !s.answersTo(route.port)) && !slices.Contains(services, route.service) {
			services = append(services, route.service)
		}
	}
	return services
}
