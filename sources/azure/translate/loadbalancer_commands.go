package translate

import (
	"cmp"
	"net/netip"
	"strings"

	"github.com/watcherd/watcherd/model"
)

// poolCommands builds the commands that put members in a load balancer's pool. It must
// not point at a node: the engine keeps it, and would keep the node alive too.
type poolCommands struct {
	addRegional, addGlobal, update model.Fix
	// group is the key of the balancer's resource group, and network the one that its pools use, if known.
	group, network string
	// ownNetwork is set if the pool names its network itself. Azure then refuses one on an address.
	ownNetwork bool
}

func newPoolCommands(n *node, network string, ownNetwork bool) poolCommands {
	balancer, pool := n.ID.parent().name(), n.ID.name()
	return poolCommands{
		addRegional: n.azCommand("network lb address-pool address add", "--lb-name", balancer, "--pool-name", pool),
		addGlobal:   n.azCommand("network cross-region-lb address-pool address add", "--lb-name", balancer, "--pool-name", pool),
		update:      n.azCommand("network lb address-pool update", "--lb-name", balancer, "-n", pool),
		group:       n.ID.groupKey(n.ID.group()),
		network:     network,
		ownNetwork:  ownNetwork,
	}
}

// networkOf returns an address's network: by name if it is in the balancer's resource group, and else by id.
func (f poolCommands) networkOf(address model.Part) string {
	network := cmp.Or(address.Detail, f.network, "VNET_ID")
	if id, ok := ParseID(network); ok && id.groupKey(id.group()) == f.group {
		return id.name()
	}
	return network
}

func (f poolCommands) withNetwork(command model.Fix, address model.Part) model.Fix {
	if f.ownNetwork {
		return command
	}
	return command.With("--vnet", f.networkOf(address))
}

// refill adds a member that the reader must name.
func (f poolCommands) refill(global bool) string {
	if global {
		return f.addGlobal.With("-n", "NAME", "--frontend-ip-address", "REGIONAL_FRONTEND_ID").String()
	}
	return f.add(model.Part{Kind: "address", Name: "IP_ADDRESS"}).String()
}

func addressName(address model.Part) string {
	return strings.NewReplacer(".", "-", ":", "-").Replace("ip-" + address.Name)
}

func (f poolCommands) add(part model.Part) model.Fix {
	if member, ok := ParseID(part.Name); ok {
		return f.addGlobal.With("-n", member.Root().name(), "--frontend-ip-address", part.Name)
	}
	return f.withNetwork(f.addRegional.With("-n", addressName(part), "--ip-address", part.Name), part)
}

func (f poolCommands) addEach(parts []model.Part) string {
	commands := make([]model.Fix, len(parts))
	for i, part := range parts {
		commands[i] = f.add(part)
	}
	return model.Chain(commands...).String()
}

// setAll is one command that replaces the members, so it is only for an empty pool.
func (f poolCommands) setAll(parts []model.Part) string {
	if len(parts) < 2 {
		return f.addEach(parts)
	}
	var entries []string
	for _, part := range parts {
		// Only a plain IPv4 address needs no quoting in az's shorthand.
		if ip, err := netip.ParseAddr(part.Name); err != nil || !ip.Is4() || f.networkOf(part) != f.networkOf(parts[0]) {
			return f.addEach(parts)
		}
		entries = append(entries, "{name:"+addressName(part)+",ip-address:"+part.Name+"}")
	}
	return f.withNetwork(f.update, parts[0]).With("--backend-addresses", "["+strings.Join(entries, ",")+"]").String()
}
