package translate_test

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

const gatewayAPI = "gateway.networking.k8s.io/v1"

// conditionsOf writes a list of conditions, each given as "Type=Status Reason message".
func conditionsOf(generation int, conditions ...string) string {
	var items []string
	for _, c := range conditions {
		words := append(strings.SplitN(c, " ", 3), "", "")
		name, status, _ := strings.Cut(words[0], "=")
		items = append(items, fmt.Sprintf(`{'type':'%s','status':'%s','reason':'%s','message':'%s','observedGeneration':%d}`,
			name, status, words[1], words[2], generation))
	}
	return `'conditions':[` + strings.Join(items, ",") + `]`
}

// gateway has a listener for each condition, named l0, l1 and so on, whose certificate has the same name.
func gateway(name, whole string, listeners ...string) *unstructured.Unstructured {
	var specs, statuses []string
	for i, condition := range listeners {
		specs = append(specs, fmt.Sprintf(`{'name':'l%d','tls':{'certificateRefs':[{'group':'','kind':'Secret','name':'l%[1]d'}]}}`, i))
		statuses = append(statuses, fmt.Sprintf(`{'name':'l%d',%s}`, i, conditionsOf(1, condition)))
	}
	return custom(gatewayAPI, "Gateway", name, fmt.Sprintf(
		`{'metadata':{'generation':1},'spec':{'gatewayClassName':'proxy','listeners':[%s]},'status':{%s,'listeners':[%s]}}`,
		strings.Join(specs, ","), conditionsOf(1, whole), strings.Join(statuses, ",")))
}

func routeOf(kind, name string, generation int, parent, backends string, entries ...string) *unstructured.Unstructured {
	return custom(gatewayAPI, kind, name, fmt.Sprintf(
		`{'metadata':{'generation':%d},'spec':{'parentRefs':[{'name':'%s'}],'rules':[{'backendRefs':[%s]}]},'status':{'parents':[%s]}}`,
		generation, parent, backends, strings.Join(entries, ",")))
}

func entryFor(parent string, generation int, conditions ...string) string {
	return fmt.Sprintf(`{'parentRef':{'group':'gateway.networking.k8s.io','kind':'Gateway','namespace':'shop','name':'%s'},%s}`,
		parent, conditionsOf(generation, conditions...))
}

func gatewayStories() []story {
	const (
		up       = "Programmed=True"
		accepted = "Accepted=True"
		noCert   = "ResolvedRefs=False InvalidCertificateRef no such Secret"
		notFound = "ResolvedRefs=False BackendNotFound no such Service"
		toAPI    = `{'name':'api','port':80}`
		stuck    = "stuck-endpoint "
		edge     = stuck + "gateway.gateway.networking.k8s.io/edge "
		route    = stuck + "httproute.gateway.networking.k8s.io/"
	)
	site := func(name string, generation int, backends string, conditions ...string) *unstructured.Unstructured {
		return routeOf("HTTPRoute", name, generation, "edge", backends, entryFor("edge", generation, conditions...))
	}
	working := slices.Clip(append(app("api"), gateway("edge", up, up), site("site", 1, toAPI, accepted)))
	orphan := func(name string) *unstructured.Unstructured { return routeOf("HTTPRoute", name, 1, "edge", toAPI) }
	return []story{
		{
			name: "a listener loses its certificate", steps: []objects{working, {gateway("edge", up, noCert)}},
			want: []string{edge + "InvalidCertificateRef soon"}, says: []string{"has lost listener l0", "no such Secret"},
		},
		{
			name: "a Gateway's own reference is refused", steps: []objects{working, {gateway("edge", "ResolvedRefs=False InvalidClientCertificateRef", up)}},
			want: []string{edge + "InvalidClientCertificateRef late"},
		},
		{
			name:  "a new listener waits for its certificate",
			steps: []objects{working, {gateway("edge", "Accepted=False ListenersNotValid", up, noCert)}, nil, nil, {gateway("edge", up, up, up)}},
		},
		{
			name: "a new listener conflicts", steps: []objects{working, {gateway("edge", up, up, "Conflicted=True HostnameConflict")}},
			want: []string{edge + "HostnameConflict late"}, says: []string{"usable only in part"},
		},
		{
			name:  "a listener's Certificate is never issued",
			steps: []objects{working, {gateway("edge", up, up, noCert), certificate("l1", "", notIssued()...)}},
			want:  []string{edge + "InvalidCertificateRef late symptom", "failed-resource certificate.cert-manager.io/l1 DoesNotExist late"},
		},
		{
			name:  "no controller takes up a Gateway",
			steps: []objects{append(app("api"), gateway("edge", "Programmed=Unknown Pending Waiting for controller"), orphan("site"))},
			want:  []string{edge + "Pending late", route + "site Pending late symptom"}, says: []string{"GatewayClass proxy"},
		},
		{
			name: "a Gateway is deleted under its routes", steps: []objects{working, {gone{gateway("edge", up)}}, nil, nil, nil, {orphan("site")}},
			want: []string{edge + "GatewayNotFound soon", route + "site ParentNotFound soon symptom"},
		},
		{name: "a Gateway is deleted with its routes", steps: []objects{working, {gone{gateway("edge", up)}, gone{orphan("site")}}}},
		{name: "a route's Gateway is not watched", steps: []objects{append(app("api"), site("site", 1, toAPI, accepted))}},
		{
			name:  "a route is edited to a missing parent",
			steps: []objects{working, {routeOf("HTTPRoute", "site", 2, "egde", toAPI, entryFor("edge", 1, accepted))}},
			want:  []string{route + "site ParentNotFound soon"}, says: []string{"has lost every parent", "Gateway shop/egde cannot be found"},
		},
		{
			name: "a Gateway stops allowing its routes",
			steps: []objects{append(working, site("blog", 1, toAPI, accepted)), {
				site("site", 1, toAPI, "Accepted=False NotAllowedByListeners"), site("blog", 1, toAPI, "Accepted=False NotAllowedByListeners"),
			}},
			want: []string{route + "site NotAllowedByListeners soon", route + "blog NotAllowedByListeners soon"},
		},
		{
			name: "a refusal of an earlier spec lingers",
			steps: []objects{working, {routeOf("HTTPRoute", "site", 3, "edge", toAPI,
				entryFor("edge", 2, "Accepted=False NoMatchingParent", notFound), entryFor("edge", 3, accepted))}},
		},
		{
			name:  "a route's edit is never taken up",
			steps: []objects{working, {routeOf("HTTPRoute", "site", 2, "edge", toAPI, entryFor("edge", 1, accepted))}},
			want:  []string{route + "site SpecNotObserved late"},
		},
		{
			name: "a route is edited to a missing Service", steps: []objects{working, {site("site", 2, `{'name':'apii','port':80}`, accepted, notFound)}},
			want: []string{"empty-backend-pool service/apii ServiceNotFound soon", route + "site BackendNotFound soon symptom"},
			says: []string{"edit httproute.gateway.networking.k8s.io site"},
		},
		{
			name: "a route gains a backend before its Service",
			steps: []objects{
				working, {site("site", 2, toAPI+`,{'name':'docs','port':80}`, accepted, notFound)}, nil, nil,
				append(app("docs"), site("site", 2, toAPI+`,{'name':'docs','port':80}`, accepted)),
			},
		},
		{
			name:  "a route loses its grant",
			steps: []objects{working, {site("site", 1, toAPI, accepted, "ResolvedRefs=False RefNotPermitted")}},
			want:  []string{route + "site RefNotPermitted soon"},
		},
		{
			name:  "a GRPCRoute's Service loses its workload",
			steps: []objects{append(app("api"), routeOf("GRPCRoute", "rpc", 1, "edge", toAPI, entryFor("edge", 1, accepted))), retire("api")},
			want:  []string{"empty-backend-pool service/api NoMatchingPods soon"}, says: []string{"GRPCRoute rpc"},
		},
		{
			name:  "backends that get no traffic, or are not watched",
			steps: []objects{working, {site("site", 2, toAPI+`,{'name':'next','weight':0},{'name':'far','namespace':'other'},{'name':'b','kind':'Bucket','group':'x.io'}`, accepted)}},
		},
		{
			name:  "a mesh's route has no status",
			steps: []objects{append(app("api"), custom(gatewayAPI, "HTTPRoute", "split", `{'spec':{'parentRefs':[{'group':'','kind':'Service','name':'api'}]}}`))},
		},
	}
}
