package config_test

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/watcherd/watcherd/internal/engine"
	"github.com/watcherd/watcherd/model"
)

const slack = "notify:\n  slack: {token: a, channel: b}\n"

func TestAMatcherReadsAsItsWordsDo(t *testing.T) {
	const words = "incident=i detector=blind-spot severity!=info resource=r cluster=[a,b] namespace=shop-* namespace!=[*-test,*-dev] " +
		"subscription=007 resource_group=g installation=west cause=Crash* tag.a=true tag.b!=x"
	c := mustLoad(t, `
notify:
  maintenance:
    - name: w
      schedule: 0 2 * * 6
      duration: 1h
      match:
        tags: {b: {not: x}, a: true}
        incident: i
        detector: [blind-spot]
        severity: {not: info}
        resource: {is: r}
        cluster:
          - a
          - b
        namespace: {is: "${NS}-*", not: ["*-test", "*-dev"]}
        subscription: 007
        resource_group: g
        installation: west
        cause: Crash*`)
	want, err := model.ParseMatcher(strings.Fields(words))
	if got := c.Notify.Maintenance[0].Match; err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestAnEmptyValueSelectsNothingByAccident(t *testing.T) {
	// Each section ends where a matcher's keys go, eight columns in.
	sections := map[string]string{
		"watch.include[0]":            "watch:\n  include:\n    -\n",
		"watch.exclude[0]":            "watch:\n  exclude:\n    -\n",
		"policies[0].match":           "policies:\n    - ignore: true\n      match:\n",
		"notify.routes[0].match":      slack + "  routes:\n    - to: [slack]\n      match:\n",
		"notify.maintenance[0].match": slack + "  maintenance:\n    - name: w\n      schedule: 0 2 * * 6\n      duration: 1h\n      match:\n",
	}
	empties := []string{"", "# shop", `""`, `" "`, "~", "null", "${EMPTY}", "${UNSET:-}", `"${EMPTY}*"`, "[]", `[a, ""]`, "[a, null]", "{}", "{not: []}", `{is: a, not: "${EMPTY}"}`}
	cases := map[string]string{}
	for key, section := range sections {
		cases[section+"        # cluster: prod\n"] = key + ": is empty"
		for _, empty := range empties {
			cases[section+"        namespace: "+empty+"\n        cluster: prod\n"] = key + ".namespace"
			cases[section+"        cluster: prod\n        tags:\n          team: "+empty] = key + ".tags.team"
		}
		cases[section+"        cluster: prod\n        tags:\n"] = key + ".tags: is empty"
		cases[section+"        cluster: prod\n        tags: {}\n"] = key + ".tags: has no key"
	}
	for _, empty := range []string{`[""]`, `[a, "${EMPTY}"]`, "\n        - a\n        -"} {
		cases["sources:\n  kubernetes:\n    - namespaces: "+empty] = "sources.kubernetes[0].namespaces"
	}
	cases["sources:\n  kubernetes:\n    - skip: [nodes, '${EMPTY}']"] = "w.yaml:3: sources.kubernetes[0].skip[1]: the environment variable EMPTY is empty"
	expectMistakes(t, cases)
}

func TestAnEmptyValueThatSelectsNothingIsUnset(t *testing.T) {
	mustLoad(t, `
external_url: ${EMPTY}
policies: []
graces:
watch: {include: [], exclude: }
sources: {kubernetes: [{namespaces: [], skip: [], runs_on: ""}]}
`+slack+`  routes: [{match: {}, to: [slack]}]`)
}

func TestNegationTellsRatherThanHides(t *testing.T) {
	c := mustLoad(t, slack+`  routes: [{match: {namespace: {not: dev}}, to: [slack]}]
policies: [{match: {namespace: {not: prod}}, ignore: true}]
watch:
  include: [{tags: {env: {not: test}}}]
  exclude: [{namespace: {not: [prod, shop]}}, {tags: {tier: {not: gold}}}, {kind: [Ingress, Service]}]`)
	node := model.Finding{Labels: map[string]string{"cluster": "a"}}
	if !c.Notify.Routes[0].Match.Matches(node) || c.Policies[0].Match.Matches(node) {
		t.Error("a finding with no namespace must fit the route, and not the policy")
	}
	in := func(key, value string) map[string]string { return map[string]string{key: value} }
	for i, r := range []model.Resource{
		{}, {Labels: in("namespace", "shop")}, {Tags: in("tier", "gold")},
		{Labels: in("namespace", "dev")}, {Tags: in("tier", "tin")}, {Tags: in("env", "test")}, {Kind: "Service"},
	} {
		if got := c.Engine().Watch(&r); got != (i < 3) {
			t.Errorf("watching %+v is %v", r, got)
		}
	}
}

func TestPolicies(t *testing.T) {
	got := mustLoad(t, `
policies:
  - match: {namespace: sandbox}
    max_severity: info
    graces: {stalled: 30m}
  - {match: {cause: OOMKilled}, ignore: true}
  - max_severity: warning`).Engine().Policies
	want := []engine.Policy{
		{Match: model.Matcher{Namespace: "sandbox"}, MaxSeverity: model.Info, Graces: engine.Graces{Stalled: 30 * time.Minute}},
		{Match: model.Matcher{Cause: "OOMKilled"}, Ignore: true},
		{MaxSeverity: model.Warning},
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v", got)
	}
	cases := map[string]string{}
	for policies, want := range map[string]string{
		"{match: {cluster: a}}":                                                            "policies[0]: does nothing",
		"{match: {cluster: a}, ignore: false}":                                             "policies[0]: does nothing",
		"{ignore: true}":                                                                   "policies[0].ignore: needs a match",
		"{match: {cluster: a}, ignore: true, max_severity: info}":                          "policies[0].ignore: leaves no finding",
		"{max_severity: low}":                                                              `"low" is not one of critical, warning, info`,
		"{max_severity: '', graces: {stalled: 1h}}":                                        "policies[0].max_severity: is empty",
		"{graces: {together: 1m}}":                                                         "policies[0].graces.together: cannot differ",
		"{graces: {event: 1m}}":                                                            "policies[0].graces.event: cannot differ",
		"{match: {incident: a}, ignore: true}":                                             "policies[0].match.incident: can never fit",
		"{match: {detector: {not: [blind-spot, blind]}}, ignore: true}":                    `"blind" matches no detector`,
		"{match: {namespaces: a}, ignore: true}":                                           `did you mean "namespace"`,
		"{max_severity: info}, {match: {cluster: a}, ignore: true}":                        "policies[1]: would never apply",
		"{match: &a {cluster: a}, max_severity: info}, {match: *a, graces: {stalled: 1h}}": "policies[1]: would never apply",
	} {
		cases["policies: ["+policies+"]"] = want
	}
	expectMistakes(t, cases)
}

func TestASurveyNamesWhatFitsNothing(t *testing.T) {
	survey := mustLoad(t, slack+`  routes:
    - {to: [slack], match: {namespace: [shop, paymnets], severity: critical}}
    - {to: [slack], match: {namespace: shop, tags: {team: pay}}}
    - {to: [slack], match: {namespace: dev-1}}
    - {to: [slack], match: {detector: blind-spot, resource: "destination://*"}}
    - {to: [slack], match: {cause: Rare, tags: {owner: {not: "*"}}}}
policies:
  - {ignore: true, match: {namespace: {not: shpo*}}}
  - {ignore: true, match: {resource_group: a}}
  - {ignore: true, match: {namespace: "!shop"}}
watch:
  exclude: [{namespace: dev-*}, {kind: Deploymnet}, {kind: Ingress}]`).NewSurvey()
	for namespace, team := range map[string]string{"shop": "shop", "payments": "pay", "dev-1": ""} {
		survey.See(&model.Resource{Kind: "Deployment", Labels: map[string]string{"namespace": namespace}, Tags: map[string]string{"Team": team}})
	}
	var got []string
	for _, u := range survey.Unmatched() {
		got = append(got, fmt.Sprint(u))
	}
	if want := []string{
		`w.yaml:14: watch.exclude[2].kind: "Ingress" fits no resource`,
		`w.yaml:10: policies[0].match.namespace: "shpo*" fits no resource; the nearest is "shop"`,
		`w.yaml:11: policies[1].match.resource_group: "a" fits no resource; none has this key`,
		`w.yaml:12: policies[2].match.namespace: "!shop" fits no resource; to negate it, write {not: PATTERN}`,
		`w.yaml:4: notify.routes[0].match.namespace: "paymnets" fits no resource; the nearest is "payments"`,
		`w.yaml:5: notify.routes[1].match: no watched resource fits all its keys`,
		`w.yaml:6: notify.routes[2].match: no watched resource fits all its keys`,
	}; !slices.Equal(got, want) {
		t.Errorf("got\n%s", strings.Join(got, "\n"))
	}
}
