package detectors

import (
	"cmp"
	"fmt"
	"net/netip"
	"path"
	"slices"
	"time"

	"github.com/watcherd/watcherd/model"
)

// probeMemory is how long a pool that failed its probes is left as it is while their results are not known.
const probeMemory = time.Hour

// poolOf returns the resource's pool. One that a controller fills with a
// Service's pods is narrowed to the members that the Service still has.
func poolOf(in Input) *model.Pool {
	i := slices.IndexFunc(in.Consulted, func(r *model.Resource) bool { return r.Pool != nil })
	if i < 0 || in.Resource.Pool == nil {
		return in.Resource.Pool
	}
	pool, service := *in.Resource.Pool, in.Consulted[i]
	pods := service.Pool.Addresses
	switch {
	case overlap(pool.Addresses, pods):
	case len(pods) == 0 && (service.Deliberate != "" || service.Pool.Demand == model.Unused):
		pool.Usable, pool.Demand = 0, model.Unused
	case len(pods) == 0:
		pool.Usable, pool.Starting, pool.Progress = 0, service.Pool.Starting || service.Pool.Usable > 0, service.Pool.Progress
		pool.Problem = &model.Problem{Code: "ServiceEmpty", Message: title(service) + " has no serving pod", Fix: service.Inspect}
	default:
		// The controller may yet catch up.
		pool.Usable, pool.Starting = 0, true
		pool.Problem = &model.Problem{Code: "StaleMembers", Message: fmt.Sprintf("it holds %s, but the pods of %s are at %s",
			listAddresses(pool.Addresses), title(service), listAddresses(pods))}
		pool.Problem.Failing = model.Evidence{Kind: "ingress controller", Name: "of " + path.Base(in.Resource.Parent)}
	}
	return &pool
}

func listAddresses(addresses []netip.Addr) string {
	names := make([]string, len(addresses))
	for i, address := range addresses {
		names[i] = address.String()
	}
	return cmp.Or(list(names), "no address")
}

// rememberProbes tells members that have yet to pass a probe from those that have stopped passing.
func (m *Memory) rememberProbes(in Input, wasFilled bool) {
	pool := in.Resource.Pool
	joined := !wasFilled || slices.ContainsFunc(m.Parts, func(h PartHistory) bool { return h.Appeared.Time.Equal(in.Now) })
	m.Unproven = (m.Unproven || joined && !in.AfterGap) && (!pool.Probed || pool.Usable == 0)
	switch {
	case pool.Probed:
		m.ProbesFail, m.UnprobedAt = pool.Usable == 0, time.Time{}
	case m.ProbesFail && m.UnprobedAt.IsZero():
		m.UnprobedAt = in.Now
	case in.Now.Sub(m.UnprobedAt) >= probeMemory:
		m.ProbesFail, m.UnprobedAt = false, time.Time{}
	}
}
