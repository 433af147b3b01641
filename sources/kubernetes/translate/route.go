package translate

import (
	"iter"
	"slices"
)

const indexWebhooks = "webhooks"

// need says how much a route depends on its Service.
type need int

const (
	// needOptional routes work without the Service.
	needOptional need = iota
	// needTraffic routes fail their own requests, but the Service may be scaled to zero.
	needTraffic
	// needAPI routes also break discovery for every client, so the Service must exist.
	needAPI
	// needAlways routes block writes to the cluster, so no absence is deliberate.
	needAlways
)

// route is one use of a Service.
type route struct {
	service ref
	need    need
	// name is for people: "webhook policy.example.com".
	name string
	// webhook is the name by which the API server's errors know it.
	webhook string
	// port is the name or number that an Ingress or a Gateway's route asks for.
	port string
	// rules counts the object's rules that send requests this way.
	rules int
	// diverted is set when an edit took requests from another Service and sent them here.
	diverted bool
	// distant is set when the Service is in another namespace, which may not be watched, and no controller misses it.
	distant bool
}

// router is an object that sends requests to Services.
type router struct {
	routes []route
	write  write
}

// routing is a record that is, or has, a router.
type routing interface {
	record
	routed() *router
}

func (r *router) routed() *router { return r }

// addRule counts one more rule that takes a route.
func (r *router) addRule(next route) {
	i := r.index(next)
	if i < 0 {
		i, r.routes = len(r.routes), append(r.routes, next)
	}
	r.routes[i].rules++
}

func (r *router) index(like route) int {
	return slices.IndexFunc(r.routes, func(own route) bool { return own.service == like.service && own.port == like.port })
}

// carryOver tells a rule that was pointed elsewhere from a new one, whose Service may be yet to come.
func (r *router) carryOver(previous record) {
	before := previous.(routing).routed()
	shrunk := slices.ContainsFunc(before.routes, func(old route) bool {
		i := r.index(old)
		return old.rules > 0 && (i < 0 || r.routes[i].rules < old.rules)
	})
	for i, route := range r.routes {
		j := before.index(route)
		r.routes[i].diverted = j < 0 && shrunk || j >= 0 && before.routes[j].diverted
	}
}

func (r *router) topics(ref) []topic {
	var topics []topic
	for _, route := range r.routes {
		topics = append(topics, topic{indexMentions, route.service})
		if route.webhook != "" {
			topics = append(topics, topic{indexWebhooks, ref{name: route.webhook}})
		}
	}
	return topics
}

// usage is all the routes to one Service.
type usage struct {
	names   []string
	routers []ref
	// strongest is the first route with the greatest need, and owner the object that has it.
	strongest route
	owner     ref
	write     write
	// diverted is set if any route is.
	diverted bool
}

// routesTo yields each route to a Service, with the object that has it.
func (v *view) routesTo(service ref) iter.Seq2[found[routing], route] {
	return func(yield func(found[routing], route) bool) {
		for _, owner := range list[routing](v, topic{indexMentions, service}) {
			for _, route := range owner.is.routed().routes {
				if route.service == service && !yield(owner, route) {
					return
				}
			}
		}
	}
}

func (v *view) usageOf(service ref) usage {
	var u usage
	named := map[string]bool{}
	for owner, route := range v.routesTo(service) {
		if len(u.names) == 0 || route.need > u.strongest.need {
			u.strongest, u.owner, u.write = route, owner.ref, owner.is.routed().write
		}
		if !named[route.name] {
			named[route.name] = true
			u.names = append(u.names, route.name)
		}
		u.routers = append(u.routers, owner.ref)
		u.diverted = u.diverted || route.diverted
	}
	return u
}
