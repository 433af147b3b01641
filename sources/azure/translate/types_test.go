package translate_test

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/sources/azure/translate"
	"github.com/watcherd/watcherd/test/armstub"
)

type resources = []armstub.Resource

func in(name string) armstub.Meta { return armstub.Meta{Group: "Shop", Name: name} }

func inState(name, state string) armstub.Meta {
	return armstub.Meta{Group: "Shop", Name: name, State: state}
}

func apply(t *testing.T, translator *translate.Translator, bodies ...armstub.Resource) {
	t.Helper()
	for _, body := range bodies {
		if err := translator.Apply(body.JSON(), false); err != nil {
			t.Fatal(err)
		}
	}
}

func find(t *testing.T, o model.Observation, id string) model.Resource {
	t.Helper()
	for _, r := range o.Resources {
		if r.ID == strings.ToLower(id) {
			keep(t, r)
			return r
		}
	}
	t.Fatalf("%s is not among the %d resources", id, len(o.Resources))
	return model.Resource{}
}

// keep adds a resource's commands to the file that scripts/check-az asks for.
func keep(t *testing.T, r model.Resource) {
	path := os.Getenv("RESOURCES_FILE")
	if path == "" {
		return
	}
	file, err := os.OpenFile(path, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	var restore string
	if r.Parts != nil && r.Parts.Restore != nil && len(r.Parts.Items) > 0 {
		restore = r.Parts.Restore(r.Parts.Items)
	}
	r.Parts = nil
	if err := json.NewEncoder(file).Encode([]any{r, restore}); err != nil {
		t.Fatal(err)
	}
}

func describe(t *testing.T, id string, bodies ...armstub.Resource) model.Resource {
	t.Helper()
	translator := translate.New(armstub.Subscription, translate.Options{})
	apply(t, translator, bodies...)
	return find(t, translator.Flush(), id)
}

// edited replaces text in a body, for a state that no builder makes.
func edited(r armstub.Resource, old, replacement string) armstub.Resource {
	if !strings.Contains(string(r.JSON()), old) {
		panic(old + " is not in " + string(r.JSON()))
	}
	return armstub.Raw{Path: r.ID(), Body: strings.ReplaceAll(string(r.JSON()), old, replacement)}
}

// verdict puts what the engine would go by in a few words.
func verdict(r model.Resource) string {
	var words string
	var problem *model.Problem
	switch {
	case r.Ignored:
		return "ignored"
	case r.Deliberate != "":
		return "deliberate"
	case r.Unknown != "":
		return "unknown"
	case r.Rollout != nil:
		words, problem = "incomplete", r.Rollout.Problem
		if r.Rollout.Complete {
			return "complete"
		}
		if r.Rollout.Pinned {
			words = "pinned"
		}
		for _, older := range r.Rollout.Older {
			words += " behind " + older.Label
		}
	case r.Pool != nil:
		demand := map[model.Demand]string{model.Unused: "unused", model.OnceFilled: "optional", model.Needed: "needed"}
		words, problem = fmt.Sprintf("%s %d/%d", demand[r.Pool.Demand], r.Pool.Usable, r.Pool.Members), r.Pool.Problem
		if r.Pool.Starting {
			words += " starting"
		}
	case r.Endpoint != nil:
		words, problem = map[bool]string{true: "usable", false: "unusable"}[r.Endpoint.Usable], r.Endpoint.Problem
	case r.Nodes != nil:
		words, problem = fmt.Sprintf("%d nodes in %s", r.Nodes.Wanted, r.Nodes.Cluster), r.Nodes.Problem
	}
	if problem != nil {
		classes := map[model.Class]string{model.Stalled: "stalled", model.Definite: "definite", model.Approval: "approval"}
		words += ", " + classes[problem.Class] + " " + problem.Code
	}
	return words
}

type cases map[string]struct {
	bodies resources
	want   string
}

func (c cases) run(t *testing.T, id string) {
	for name, test := range c {
		t.Run(name, func(t *testing.T) {
			if got := verdict(describe(t, id, test.bodies...)); got != test.want {
				t.Errorf("got %q, want %q", got, test.want)
			}
		})
	}
}

func TestContainerApp(t *testing.T) {
	first := armstub.ContainerApp{Meta: in("api"), Image: "r.example.com/api:1", Latest: "api--1"}
	next := armstub.ContainerApp{Meta: in("api"), Image: "r.example.com/api:2", Latest: "api--2", LatestReady: "api--1"}
	old := first.Revision()
	with := func(a armstub.ContainerApp, change func(*armstub.ContainerApp)) armstub.ContainerApp {
		change(&a)
		return a
	}
	revision := func(a armstub.ContainerApp, running, details string) armstub.Revision {
		r := a.Revision()
		r.Running, r.Details = running, details
		return r
	}
	multiple := with(next, func(a *armstub.ContainerApp) { a.Mode = "Multiple" })
	pinned := with(multiple, func(a *armstub.ContainerApp) { a.LatestReady, a.PinnedTo = "", "api--1" })
	noRevision := with(first, func(a *armstub.ContainerApp) { a.Image = next.Image })
	alwaysOn := with(first, func(a *armstub.ContainerApp) { a.MinReplicas = 1 })
	cases{
		"healthy":                  {resources{first, old}, "complete"},
		"revisions not read":       {resources{next}, "unknown"},
		"idle":                     {resources{first, revision(first, "ScaledToZero", "")}, "complete"},
		"idle against its minimum": {resources{alwaysOn, revision(alwaysOn, "ScaledToZero", "")}, "incomplete, stalled NoReplicas"},
		"at its maximum":           {resources{first, revision(first, "RunningAtMaxScale", "")}, "complete"},
		"a state from the future":  {resources{first, revision(first, "Hibernating", "")}, "unknown"},
		"stopped":                  {resources{with(first, func(a *armstub.ContainerApp) { a.Stopped = true }), revision(first, "Failed", "")}, "deliberate"},
		"first revision fails":     {resources{first, revision(first, "Failed", "1/1 Container crashing: api")}, "incomplete, definite ContainerCrashing"},
		"activating":               {resources{next, old, revision(next, "Activating", "")}, "incomplete behind api:1, stalled RevisionNotReady"},
		"degraded":                 {resources{next, old, revision(next, "Degraded", "")}, "incomplete behind api:1, stalled RevisionNotReady"},
		"some replicas crash":      {resources{first, revision(first, "Degraded", "1/3 Container crashing: api")}, "incomplete, definite ContainerCrashing"},
		"all replicas crash":       {resources{first, revision(first, "Degraded", "3/3 Container crashing: api")}, "incomplete, definite ContainerCrashing"},
		"no such image":            {resources{next, old, revision(next, "Activating", "Pending:ImagePullBackOff")}, "incomplete behind api:1, definite ImagePullFailed"},
		"past the deadline":        {resources{next, old, revision(next, "ActivationFailed", "Deployment Progress Deadline Exceeded. 0/1 replicas ready.")}, "incomplete behind api:1, definite ProgressDeadlineExceeded"},
		"both revisions fail":      {resources{next, revision(first, "Failed", ""), revision(next, "Failed", "")}, "incomplete, definite RevisionFailed"},
		"runs, never takes over":   {resources{next, old, next.Revision()}, "incomplete behind api:1, stalled RevisionNotReady"},
		"set aside by Azure":       {resources{next, old, revision(next, "Stopped", "")}, "incomplete behind api:1, stalled RevisionNotReady"},
		"set aside by hand":        {resources{multiple, old, revision(next, "Stopped", "")}, "deliberate"},
		"multiple, new one fails":  {resources{multiple, old, revision(next, "Failed", "")}, "incomplete behind api:1, definite RevisionFailed"},
		"multiple, old one fails":  {resources{multiple, revision(first, "Failed", ""), next.Revision()}, "complete"},
		"pinned":                   {resources{pinned, old, next.Revision()}, "pinned behind api:1, stalled TrafficPinned"},
		"pinned by label":          {resources{edited(pinned, "Multiple", "Labels"), old, next.Revision()}, "pinned behind api:1, stalled TrafficPinned"},
		"canary":                   {resources{edited(pinned, `"weight":100}`, `"weight":95},{"latestRevision":true,"weight":5}`), old, next.Revision()}, "complete"},
		"pinned to a dead one":     {resources{pinned, revision(first, "Stopped", ""), next.Revision()}, "incomplete, definite TrafficToDeadRevision"},
		"update makes no revision": {resources{noRevision, old}, "incomplete behind api:1, stalled NoRevision"},
		"update is refused": {
			resources{with(noRevision, func(a *armstub.ContainerApp) { a.State, a.Errors = "Failed", "MANIFEST_UNKNOWN" }), old},
			"incomplete behind api:1, definite ImagePullFailed",
		},
		"create fails": {resources{armstub.ContainerApp{Meta: inState("api", "Failed"), Image: "api:1"}}, "incomplete, definite ProvisioningFailed"},
	}.run(t, first.ID())

	if described := describe(t, first.ID(), noRevision, old); described.Rollout.Wanted.ID == first.Latest {
		t.Error("a template with no revision has the id of the version that serves")
	}
	message := func(details string) string {
		return describe(t, first.ID(), first, revision(first, "Failed", details)).Rollout.Problem.Message
	}
	if a, b := message("1/3 Container crashing: api"), message("3/3 Container crashing: api"); a != b || !strings.HasSuffix(a, ": Container crashing: api") {
		t.Errorf("the message moves with the count: %q, %q", a, b)
	}
}

func TestPlaceholderImage(t *testing.T) {
	const sample, released = "mcr.microsoft.com/k8se/quickstart:latest", "r.example.com/api:1"
	for images, want := range map[[2]string]string{
		{sample}: sample, {"docker.io/library/nginx:1.27"}: "docker.io/library/nginx:1.27", {released, sample}: sample,
		{released}: "", {"r.example.com/nginx:1"}: "", {released, "nginx"}: "", {"mcr.microsoft.com/dotnet/aspnet:9"}: "",
	} {
		a := edited(armstub.ContainerApp{Meta: in("api"), Image: images[0]}, `"name":"api"}]`, `"name":"api"},{"name":"side","image":"`+images[1]+`"}]`)
		if got := describe(t, a.ID(), a).Parts.Placeholder; got != want {
			t.Errorf("%v: got %q, want %q", images, got, want)
		}
	}
}

func TestLoadBalancerPool(t *testing.T) {
	lb := func(pool armstub.Pool) armstub.LoadBalancer {
		pool.Name = "web"
		return armstub.LoadBalancer{Meta: in("lb"), Pools: []armstub.Pool{pool}}
	}
	routed := lb(armstub.Pool{Rules: []string{"https"}})
	full := lb(armstub.Pool{Rules: []string{"https"}, Addresses: []string{"10.0.0.1"}})
	group := func(m armstub.Meta) armstub.Resource { m.Group = "SHOP"; return armstub.ResourceGroup{Meta: m} }
	optOut := map[string]string{"Watcherd-Ignore": "True"}
	tagged := routed
	tagged.Tags = optOut
	cases{
		"empty and unused":        {resources{lb(armstub.Pool{})}, "unused 0/0"},
		"empty behind a rule":     {resources{routed}, "needed 0/0"},
		"behind an outbound rule": {resources{edited(routed, "loadBalancingRules", "outboundRules")}, "needed 0/0"},
		"behind a NAT rule":       {resources{edited(routed, "loadBalancingRules", "inboundNatRules")}, "optional 0/0"},
		"interface in both lists": {resources{lb(armstub.Pool{Interfaces: []string{"a", "b"}})}, "unused 2/2"},
		"taken down":              {resources{edited(full, `"ipAddress"`, `"adminState":"Down","ipAddress"`)}, "needed 0/1, stalled MembersDown"},
		"read by itself":          {resources{armstub.Raw{Body: string(full.PoolJSON(0))}}, "needed 1/1"},
		"group being deleted":     {resources{routed, group(armstub.Meta{State: "Deleting"})}, "deliberate"},
		"group opted out":         {resources{group(armstub.Meta{Tags: optOut}), routed}, "ignored"},
		"balancer opted out":      {resources{tagged}, "ignored"},
		"as az prints it": {resources{armstub.Raw{Body: `{"id":"` + full.ID() + `","backendAddressPools":[{"name":"web",
			"loadBalancerBackendAddresses":[{"name":"a","ipAddress":"10.0.0.1"}],"loadBalancingRules":[{"id":"x/https"}]}]}`}}, "needed 1/1"},
	}.run(t, routed.PoolID("web"))

	fix := describe(t, full.PoolID("web"), full).Parts.Restore([]model.Part{{Kind: "address", Name: "10.0.0.2; true"}})
	if !strings.Contains(fix, "--lb-name lb --pool-name web") || !strings.Contains(fix, "--ip-address '10.0.0.2; true' --vnet vnet") {
		t.Errorf("fix: %s", fix)
	}
	const network = "/subscriptions/s/resourceGroups/g/providers/Microsoft.Network/virtualNetworks/inner"
	internal := edited(routed, `"name":"frontend","properties":{`, `"name":"frontend","properties":{"subnet":{"id":"`+network+`/subnets/a"},`)
	if fix := describe(t, routed.PoolID("web"), internal).Pool.Refill; !strings.HasSuffix(fix, "--vnet "+network) {
		t.Errorf("an empty pool's fix does not take the frontend's network: %s", fix)
	}
}

func TestGatewayPool(t *testing.T) {
	gateway := func(defaultPool string, stopped bool, pool armstub.Pool) armstub.ApplicationGateway {
		pool.Name = "web"
		return armstub.ApplicationGateway{Meta: in("gw"), Pools: []armstub.Pool{pool, {Name: "other"}}, DefaultPool: defaultPool, Stopped: stopped}
	}
	ruled := armstub.Pool{Rules: []string{"shop"}}
	cases{
		"unused":               {resources{gateway("", false, armstub.Pool{Addresses: []string{"10.0.0.1"}, Interfaces: []string{"a"}})}, "unused 2/2"},
		"behind a basic rule":  {resources{gateway("", false, ruled)}, "needed 0/0"},
		"behind a path":        {resources{gateway("other", false, ruled)}, "needed 0/0"},
		"a path map's default": {resources{gateway("web", false, armstub.Pool{})}, "optional 0/0"},
		"default and a path":   {resources{gateway("web", false, ruled)}, "needed 0/0"},
		"map that no rule has": {resources{edited(gateway("other", false, ruled), `"urlPathMap":`, `"redirectConfiguration":`)}, "unused 0/0"},
		"stopped":              {resources{gateway("", true, ruled)}, "deliberate"},
	}.run(t, gateway("", false, ruled).PoolID("web"))
}

func TestTrafficManager(t *testing.T) {
	profile := func(monitors ...string) armstub.TrafficManager {
		m := armstub.TrafficManager{Meta: in("tm")}
		for i, monitor := range monitors {
			m.Endpoints = append(m.Endpoints, armstub.TrafficEndpoint{Name: fmt.Sprint("e", i), Monitor: monitor})
		}
		return m
	}
	cases{
		"one of two online": {resources{profile("Online", "Degraded")}, "needed 1/2"},
		"no endpoints":      {resources{profile()}, "needed 0/0"},
		"all disabled":      {resources{profile("Disabled")}, "needed 0/1, stalled EndpointsDisabled"},
		"all degraded":      {resources{profile("Degraded", "Disabled")}, "needed 0/2, stalled EndpointsDegraded"},
		"being checked":     {resources{profile("CheckingEndpoint")}, "needed 0/1 starting, stalled EndpointsDegraded"},
		"always served":     {resources{edited(profile("Degraded"), `"target"`, `"alwaysServe":"Enabled","target"`)}, "needed 1/1"},
		"profile disabled":  {resources{armstub.TrafficManager{Meta: in("tm"), Disabled: true}}, "deliberate"},
	}.run(t, profile().ID())
}

func TestOriginGroup(t *testing.T) {
	door := armstub.FrontDoor{Meta: in("door")}
	group, route, on, off := door.OriginGroup("web"), door.Route("all", "web"), door.Origin("web", "a", true), door.Origin("web", "b", false)
	cases{
		"one enabled":       {resources{group, route, on, off}, "needed 1/2"},
		"only disabled":     {resources{group, route, off, door.Origin("web2", "c", true)}, "needed 0/1, stalled OriginDisabled"},
		"no route":          {resources{group, door.Route("all", "web2")}, "unused 0/0"},
		"route disabled":    {resources{group, edited(route, "Enabled", "Disabled")}, "unused 0/0"},
		"endpoint disabled": {resources{group, route, door.Endpoint(false)}, "unused 0/0"},
		"being created":     {resources{group, route, edited(on, "Succeeded", "Creating")}, "needed 0/1 starting"},
		"link rejected":     {resources{group, route, edited(on, `"hostName"`, `"sharedPrivateLinkResource":{"status":"Rejected"},"hostName"`)}, "needed 0/1, definite Rejected"},
	}.run(t, group.ID())
}

func TestPrivateEndpoint(t *testing.T) {
	endpoint := func(state, status string, manual bool) armstub.PrivateEndpoint {
		return armstub.PrivateEndpoint{Meta: inState("db", state), Status: status, Manual: manual}
	}
	good, twin := endpoint("", "", false), armstub.PrivateEndpoint{Meta: in("twin")}
	zone := armstub.PrivateDNSZone{Meta: in("example.com")}
	spoke := armstub.PrivateDNSZone{Meta: armstub.Meta{Group: "spoke", Name: "example.com"}}
	names := good.ZoneGroup(zone, "db", "10.0.0.1")
	cases{
		"approved":              {resources{good, names}, "usable"},
		"being made":            {resources{endpoint("Updating", "Pending", false)}, "unusable, stalled InProgress"},
		"awaiting approval":     {resources{endpoint("Updating", "Pending", true)}, "unusable, approval PendingApproval"},
		"rejected":              {resources{endpoint("", "Rejected", true)}, "unusable, definite Rejected"},
		"disconnected":          {resources{endpoint("", "Disconnected", false)}, "unusable, definite Disconnected"},
		"failed":                {resources{endpoint("Failed", "", false)}, "unusable, definite ProvisioningFailed"},
		"being deleted":         {resources{endpoint("Deleting", "Disconnected", false)}, "deliberate"},
		"a new status":          {resources{endpoint("", "Paused", false)}, "unknown"},
		"zone group failed":     {resources{good, edited(names, "Succeeded", "Failed")}, "unusable, definite DNSZoneGroupFailed"},
		"one name, one zone":    {resources{good, names, twin, twin.ZoneGroup(zone, "db", "10.0.0.2")}, "unusable, stalled DNSNameConflict"},
		"one name, other zones": {resources{good, names, twin, twin.ZoneGroup(spoke, "db", "10.0.0.2")}, "usable"},
	}.run(t, good.ID())
}

func TestNetworkLink(t *testing.T) {
	link := func(state, linkState string) armstub.NetworkLink {
		return armstub.NetworkLink{Zone: armstub.PrivateDNSZone{Meta: in("example.com")}, Name: "link", State: state, LinkState: linkState}
	}
	cases{
		"completed":          {resources{link("Updating", "")}, "usable"},
		"in progress":        {resources{link("", "InProgress")}, "unusable, stalled LinkInProgress"},
		"failed":             {resources{link("Failed", "InProgress")}, "unusable, definite ProvisioningFailed"},
		"zone being deleted": {resources{link("", "InProgress"), armstub.PrivateDNSZone{Meta: inState("example.com", "Deleting")}}, "deliberate"},
	}.run(t, link("", "").ID())
}

func TestAgentPool(t *testing.T) {
	cluster := func(state string, stopped bool, pool armstub.AgentPool) armstub.ManagedCluster {
		pool.Name = "apps"
		return armstub.ManagedCluster{Meta: inState("prod", state), Stopped: stopped, Pools: []armstub.AgentPool{pool}}
	}
	three := armstub.AgentPool{Count: 3}
	running, failed := cluster("", false, three), cluster("", false, armstub.AgentPool{State: "Failed", ErrorCode: "QuotaExceeded"})
	cases{
		"in the cluster's body": {resources{running}, "3 nodes in k8s://prod"},
		"by itself":             {resources{running.Pool(0)}, "3 nodes in k8s://prod"},
		"failed, with no node":  {resources{running, failed.Pool(0)}, "0 nodes in k8s://prod, definite QuotaExceeded"},
		"scaled to zero":        {resources{cluster("", false, armstub.AgentPool{})}, "deliberate"},
		"spot":                  {resources{cluster("", false, armstub.AgentPool{Count: 3, Spot: true})}, "0 nodes in k8s://prod"},
		"cluster stopped":       {resources{cluster("Stopping", true, three), running.Pool(0)}, "deliberate"},
		"cluster starting":      {resources{cluster("Starting", false, three)}, "deliberate"},
	}.run(t, running.Pool(0).ID())

	lb := armstub.LoadBalancer{
		Meta:  armstub.Meta{Group: strings.ToLower(running.NodeGroup()), Name: "kubernetes"},
		Pools: []armstub.Pool{{Name: "kubernetes", Rules: []string{"a"}}, {Name: "shop-web", Rules: []string{"b"}}},
	}
	cases{
		"balancer, cluster running": {resources{lb, running}, "needed 0/0"},
		"balancer, nodes coming":    {resources{lb, cluster("", false, armstub.AgentPool{Count: 1, State: "Scaling"})}, "needed 0/0 starting"},
		"balancer, cluster stopped": {resources{lb, cluster("", true, three)}, "deliberate"},
	}.run(t, lb.PoolID("kubernetes"))
	cases{"one Service's pool": {resources{lb, running}, "unused 0/0"}}.run(t, lb.PoolID("shop-web"))
}
