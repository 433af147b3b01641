package translate

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/watcherd/watcherd/model"
)

// The results of health probes come from a POST, to a gateway or to one rule of a balancer.
// Each answer is held as a child with the id of that request.
const (
	gatewayHealthPath = "backendhealth"
	ruleHealthPath    = "health"
	// mostProbedRules bounds the requests for one balancer.
	mostProbedRules = 8
)

// Probed reports whether the results of the type's health probes can be asked for.
func (k *Kind) Probed() bool { return k.health != nil }

// withHealthName completes the id of an answer, which ends without a name.
func withHealthName(id string) string {
	if strings.Count(id, "/")%2 == 1 && is(lastSegment(id), gatewayHealthPath, ruleHealthPath) {
		return id + "/latest"
	}
	return id
}

type gatewayHealth struct {
	provisioned
	Pools []struct {
		Pool     reference `json:"backendAddressPool"`
		Settings []struct {
			Settings reference `json:"backendHttpSettings"`
			Servers  []struct {
				Address string `json:"address,omitempty"`
				Health  string `json:"health,omitempty"`
				Log     string `json:"healthProbeLog,omitempty"`
			} `json:"servers,omitempty"`
		} `json:"backendHttpSettingsCollection,omitempty"`
	} `json:"backendAddressPools,omitempty"`
}

type ruleHealth struct {
	provisioned
	Members []struct {
		Address string `json:"ipAddress,omitempty"`
		State   string `json:"state,omitempty"`
		Reason  string `json:"reason,omitempty"`
	} `json:"loadBalancerBackendAddresses,omitempty"`
}

// probe is one member's last result.
type probe struct{ address, state, reason string }

// The specification says Up and Down, while gateways answer Healthy and Unhealthy.
func (p probe) failed() bool { return is(p.state, "Down", "Unhealthy") }
func (p probe) passed() bool { return is(p.state, "Up", "Healthy") }

func judgeGatewayProbes(n *node, r *model.Resource) {
	for _, health := range inTree[*gatewayHealth](n) {
		for _, pool := range health.properties.Pools {
			for _, settings := range pool.Settings {
				var probes []probe
				for _, server := range settings.Servers {
					probes = append(probes, probe{server.Address, server.Health, server.Log})
				}
				if is(pool.Pool.name(), n.ID.name()) {
					judgeProbes(r, "settings "+settings.Settings.name(), probes,
						n.az("network application-gateway show-backend-health", "-n", n.ID.parent().name()))
				}
			}
		}
	}
}

func judgeRuleProbes(n *node, r *model.Resource) {
	for _, health := range inTree[*ruleHealth](n) {
		rule := "rule " + health.ID.parent().name()
		var probes []probe
		for _, member := range health.properties.Members {
			probes = append(probes, probe{member.Address, member.State, member.Reason})
		}
		if is(rule, r.Pool.Routes...) {
			judgeProbes(r, rule, probes, n.az("network lb probe list", "--lb-name", n.ID.parent().name(), "-o", "table"))
		}
	}
}

// judgeProbes empties a pool whose every member fails one probe. An answer from before a member joined proves nothing.
func judgeProbes(r *model.Resource, of string, probes []probe, fix string) {
	pool := r.Pool
	probed := func(member model.Part) bool {
		return member.Kind != "address" || slices.ContainsFunc(probes, func(p probe) bool { return is(p.address, member.Name) })
	}
	switch {
	case pool.Usable == 0:
	case slices.ContainsFunc(probes, probe.passed):
		pool.Probed = true
	case len(probes) >= pool.Usable && every(probes, probe.failed) && every(r.Parts.Items, probed):
		first := slices.MinFunc(probes, func(a, b probe) int { return cmp.Compare(a.address, b.address) })
		pool.Probed, pool.Usable = true, 0
		pool.Problem = &model.Problem{
			Code: "ProbesFailing", Fix: fix,
			Message: because(fmt.Sprintf("every member fails the health probe of %s, %s among them", of, quote(first.address)), first.reason),
		}
	}
}

func every[T any](items []T, holds func(T) bool) bool {
	return !slices.ContainsFunc(items, func(item T) bool { return !holds(item) })
}

// HealthRequests returns the escaped paths to POST for the probe results of a gateway or balancer, with the
// answers that are held now. failing is set if they show a pool with no member that passes.
func (t *Translator) HealthRequests(root ID) (paths []string, held []ID, failing bool) {
	n := t.node(root)
	if n == nil {
		return nil, nil, false
	}
	for _, other := range n.tree.nodes {
		switch other.body.Properties.(type) {
		case *gatewayHealth, *ruleHealth:
			held = append(held, other.ID)
		}
	}
	needed := map[string]bool{}
	for _, r := range t.describe(n.tree) {
		if r.Pool != nil && r.Pool.Members > 0 && r.Pool.Demand == model.Needed && r.Deliberate == "" && !r.Ignored {
			needed[lastSegment(r.ID)] = true
			failing = failing || r.Pool.Probed && r.Pool.Usable == 0
		}
	}
	switch p := n.body.Properties.(type) {
	case *gateway:
		if len(needed) > 0 {
			paths = []string{root.Path() + "/" + gatewayHealthPath}
		}
	case *loadBalancer:
		// An AKS cluster's probes rightly fail for a Service at zero, and its Services are judged themselves.
		if len(ofType[*managedCluster](n.inheritsFrom())) == 0 && !is(n.body.SKU.Name, "Basic", "Gateway") {
			paths = p.healthRequests(root, needed)
		}
	}
	return paths, held, failing
}

// healthRequests asks once for each pool and probe.
func (b *loadBalancer) healthRequests(id ID, needed map[string]bool) (paths []string) {
	asked := map[[2]string]bool{}
	for _, rule := range b.Rules {
		pair := [2]string{strings.ToLower(rule.Properties.Pool.name()), rule.Properties.Probe.ID}
		if needed[pair[0]] && pair[1] != "" && !asked[pair] && len(paths) < mostProbedRules {
			asked[pair] = true
			paths = append(paths, id.child("loadBalancingRules", rule.Name).Path()+"/"+ruleHealthPath)
		}
	}
	return paths
}

// DecodeHealth reads the answer to a POST, which does not say what it is about.
func (c Catalog) DecodeHealth(path string, answer json.RawMessage) (*Object, error) {
	id, _ := url.PathUnescape(path)
	body, err := json.Marshal(struct {
		reference
		Properties json.RawMessage `json:"properties"`
	}{reference{id}, answer})
	if err != nil {
		return nil, fmt.Errorf("%s: %w", id, err)
	}
	return c.Decode(body)
}
