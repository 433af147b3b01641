package translate

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/sources/internal/rules"
	"github.com/watcherd/watcherd/util/redact"
)

const (
	gatewayGroup     = "gateway.networking.k8s.io"
	kindGateway      = "Gateway." + gatewayGroup
	kindListenerSet  = "ListenerSet." + gatewayGroup
	kindGatewayClass = "GatewayClass." + gatewayGroup
	// indexProxies holds the Services that a controller makes for a Gateway.
	indexProxies = "proxies"

	everyListener   = "every listener"
	codePending     = "Pending"
	codeNotObserved = "SpecNotObserved"
)

// gateway is a Gateway, or a ListenerSet that adds listeners to one.
type gateway struct {
	meta
	// parent is its class, or a ListenerSet's Gateway.
	parent ref
	// parts has each listener and then the whole. It is empty if there is no status.
	parts []part
	// secrets are the certificates of the listeners that do not work.
	secrets []ref
}

// part is a listener, parent or backend, as its controller reports it.
type part struct {
	name string
	// code is empty if it works.
	code, message string
	// refused is set if the controller has looked at it, and says that it does not work.
	refused bool
	since   time.Time
}

func (p part) works() bool { return p.code == "" }

func gatewayKind(name string, olderVersions ...string) *Kind {
	return &Kind{
		Name: name, APIVersion: gatewayGroup + "/v1", OlderVersions: olderVersions, Resource: strings.ToLower(name) + "s",
		Custom: true, reader: objectReader(readGateway), judge: judgeGateway,
	}
}

func readGateway(c *custom, o rules.Value) record {
	namespace := o.Get("metadata", "namespace").Text()
	g := &gateway{meta: c.meta, parent: ref{kind: kindGatewayClass, name: o.Get("spec", "gatewayClassName").Text()}}
	if g.parent.name == "" {
		g.parent = gatewayReference(o.Get("spec", "parentRef"), kindGateway, namespace)
	}
	if len(o.Get("status", "conditions").Items()) == 0 {
		return g
	}
	statuses := o.Get("status", "listeners").Items()
	for _, listener := range o.Get("spec", "listeners").Items() {
		name := listener.Get("name").Text()
		i := slices.IndexFunc(statuses, func(s rules.Value) bool { return s.Get("name").Text() == name })
		if i < 0 {
			// The whole's conditions say whether the controller has seen the latest spec.
			continue
		}
		p := readPart("listener "+name, o, statuses[i], "ResolvedRefs", "Conflicted", "Accepted", "Programmed")
		if g.parts = append(g.parts, p); !p.works() {
			for _, certificate := range listener.Get("tls", "certificateRefs").Items() {
				g.secrets = append(g.secrets, gatewayReference(certificate, "Secret", namespace))
			}
		}
	}
	whole := readPart("it", o, o.Get("status"), "Accepted", "Programmed")
	badListener, goodListener := slices.ContainsFunc(g.parts, func(p part) bool { return p.refused }), slices.ContainsFunc(g.parts, part.works)
	// The whole has references of its own, such as a client certificate.
	if own := readPart("it", o, o.Get("status"), "ResolvedRefs"); own.refused && !badListener {
		g.parts = append(g.parts, own)
	}
	// Some controllers fault the whole for one bad listener, while the others serve.
	if !whole.refused || !badListener || !goodListener {
		whole.name = everyListener
		g.parts = append(g.parts, whole)
	}
	return g
}

// gatewayReference reads one of Gateway API's references, whose group, kind and namespace may be left out.
func gatewayReference(reference rules.Value, defaultKind, namespace string) ref {
	at := ref{defaultKind, cmp.Or(reference.Get("namespace").Text(), namespace), reference.Get("name").Text()}
	if kind := reference.Get("kind").Text(); kind != "" {
		_, group, _ := strings.Cut(defaultKind, ".")
		if given := reference.Get("group"); given.Exists() {
			group = strings.TrimPrefix(given.Text(), "core")
		}
		at.kind = KindKey(group+"/v1", kind)
	}
	return at
}

// readPart reads the conditions of these types, of which the first that is bad gives the reason.
// Those of an earlier spec linger, and say nothing.
func readPart(name string, o, status rules.Value, types ...string) part {
	p := part{name: name}
	conditions := status.Get("conditions").Items()
	seen := slices.ContainsFunc(conditions, func(c rules.Value) bool { return !rules.Behind(o, c) })
	for _, conditionType := range types {
		i := slices.IndexFunc(conditions, func(c rules.Value) bool { return c.Get("type").Text() == conditionType && !rules.Behind(o, c) })
		if i < 0 {
			continue
		}
		c, bad := conditions[i], "False"
		negative := conditionType == "Conflicted" || conditionType == "PartiallyInvalid"
		if negative {
			bad = "True"
		}
		state, reason := c.Get("status").Text(), model.Clip(c.Get("reason").Text(), nameLimit)
		refused := state == bad && reason != codePending
		if !refused && (negative || state == "True" || !p.works()) {
			continue
		}
		p.code, p.refused = cmp.Or(reason, codePending), refused
		p.message = withDetail(name+" has "+conditionType+"="+model.Clip(state, nameLimit), redact.Text(stableText(c.Get("message").Text())))
		if refused {
			p.since, _ = time.Parse(time.RFC3339, c.Get("lastTransitionTime").Text())
			return p
		}
	}
	if !seen && len(conditions) > 0 {
		p.code, p.message = codeNotObserved, "its controller has not acted on its latest spec"
	}
	return p
}

func (*gateway) topics(ref) []topic { return nil }

func judgeGateway(v *view, at ref) *model.Resource {
	g, ok := get[*gateway](v, at)
	if !ok {
		return judgeMissingGateway(v, at)
	}
	if len(g.parts) == 0 {
		return nil
	}
	r := v.resource(at, g.meta)
	if r.Endpoint = endpointOf(g.parts); r.Endpoint.Usable {
		return r
	}
	var causes []ref
	if whole := g.parts[len(g.parts)-1]; whole.name == everyListener && !whole.works() {
		causes = append(causes, g.parent)
		for _, proxy := range list[*service](v, topic{indexProxies, at}) {
			causes = append(causes, proxy.ref)
		}
		if !whole.refused {
			r.Endpoint.Problem.Message += "; it is up to " + kindName(g.parent.kind) + " " + g.parent.name
			r.Endpoint.Problem.Failing = evidenceOf(g.parent)
		}
	}
	for _, secret := range g.secrets {
		causes = append(causes, v.makersOf(secret)...)
		r.Endpoint.Problem.Failing = evidenceOf(secret)
	}
	r.DependsOn = v.ids(causes)
	return r
}

// judgeMissingGateway is the root of the faults of routes whose Gateway was deleted. It is at fault only
// if it was seen to work, since it may as well be in a namespace that is not watched.
func judgeMissingGateway(v *view, at ref) *model.Resource {
	routes := list[*gatewayRoute](v, topic{indexMentions, at})
	if len(routes) == 0 || v.store.snapshot != nil {
		return nil
	}
	r := v.resource(at, meta{})
	v.doubt(r, at.kind)
	v.doubt(r, routes[0].kind)
	r.Inspect = v.describe(routes[0].ref)
	r.Endpoint = endpointOf([]part{{
		name: everyListener, code: "GatewayNotFound", refused: true,
		message: "it does not exist, yet " + kindName(routes[0].kind) + " " + routes[0].String() + " is attached to it",
	}})
	r.Endpoint.Optional = true
	return r
}

// endpointOf gives the reason of the first part that is refused, or else of the first that does not work.
func endpointOf(parts []part) *model.Endpoint {
	e := &model.Endpoint{Parts: &model.EndpointParts{}}
	var worst part
	var reasons []string
	for _, p := range parts {
		switch {
		case p.works():
			e.Parts.Working = append(e.Parts.Working, p.name)
		case p.refused:
			e.Parts.Refused = append(e.Parts.Refused, p.name)
			if p.message != "" && !slices.Contains(reasons, p.message) {
				reasons = append(reasons, p.message)
			}
		}
		if worst.works() || p.refused && !worst.refused {
			worst = p
		}
	}
	if e.Usable = worst.works(); !e.Usable {
		message := cmp.Or(model.Clip(strings.Join(reasons, "; "), messageLimit), worst.message)
		e.Problem = &model.Problem{Code: worst.code, Message: message, Since: worst.since}
	}
	return e
}

func evidenceOf(at ref) model.Evidence {
	return model.Evidence{Kind: strings.ToLower(kindName(at.kind)), Name: at.String()}
}

// proxied returns the Gateway for which a controller made a Service, if one did.
func (s *service) proxied(namespace string) ref {
	const envoy = "gateway.envoyproxy.io/owning-gateway-"
	name := cmp.Or(s.labels.value(gatewayGroup+"/gateway-name"), s.labels.value(envoy+"name"))
	return ref{kindGateway, cmp.Or(s.labels.value(envoy+"namespace"), namespace), name}
}
