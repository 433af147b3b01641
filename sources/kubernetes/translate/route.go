package translate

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
	// port is the name or number that an Ingress asks for.
	port string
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
	names []string
	// strongest is the first route with the greatest need, and owner the object that has it.
	strongest route
	owner     ref
	write     write
}

func (v *view) usageOf(service ref) usage {
	var u usage
	named := map[string]bool{}
	for _, r := range list[routing](v, topic{indexMentions, service}) {
		for _, route := range r.is.routed().routes {
			if route.service != service {
				continue
			}
			if len(u.names) == 0 || route.need > u.strongest.need {
				u.strongest, u.owner, u.write = route, r.ref, r.is.routed().write
			}
			if !named[route.name] {
				named[route.name] = true
				u.names = append(u.names, route.name)
			}
		}
	}
	return u
}
