package stories_test

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/watcherd/watcherd/test/armstub"
)

const churnLasts = 3 * 3600

// churn adds the healthy life of one resource to a story.
type churn struct {
	*story
	random *rand.Rand
	now    int
}

// after moves on by up to the given seconds.
func (c *churn) after(least, most int) int {
	c.now += least + c.random.IntN(most-least+1)
	return c.now
}

// called logs an operation that ends now. Its records are late, and may be repeated or lost.
func (c *churn) called(actor, id, verb string, began int) {
	arrival := func() int { return min(c.random.IntN(10), 1) * (c.now + 180 + c.random.IntN(1020)) }
	for range 1 + c.random.IntN(2) {
		c.log(operation{actor: actor, id: id, verb: verb, began: began - 2, ended: c.now - 1, startArrives: arrival(), endArrives: arrival()})
	}
}

func (c *churn) app() {
	app := armstub.ContainerApp{Meta: in("api"), Image: "mcr.microsoft.com/k8se/quickstart:latest", Latest: "api--0", Mode: []string{"Single", "Multiple"}[c.random.IntN(2)]}
	c.read(0, app, app.Revision())
	revision := func(of armstub.ContainerApp, running string) armstub.Revision {
		r := of.Revision()
		r.Running = running
		return r
	}
	for n := 1; c.after(5, 900) < churnLasts; n++ {
		began := c.now
		switch c.random.IntN(4) {
		case 0:
			c.read(c.now, revision(app, "ScaledToZero"))
			c.read(c.after(5, 1800), revision(app, "Activating"))
			c.read(c.after(5, 120), app.Revision())
		case 1:
			app.Stopped = true
			c.read(c.now, revision(app, "Stopped"))
			c.read(c.after(2, 20), app)
			c.called("operator", app.ID(), "stop/action", began)
			app.Stopped = false
			c.read(c.after(60, 3600), app, revision(app, "Activating"))
			c.read(c.after(5, 400), app.Revision())
		default:
			old, releaser := app, fmt.Sprint("releaser", c.random.IntN(2))
			app.Image, app.Latest, app.LatestReady = fmt.Sprint("registry.example.com/api:", n), fmt.Sprint("api--", n), old.Latest
			app.State, app.ModifiedAt, app.ModifiedBy = "InProgress", sec(c.now), releaser
			c.read(c.now, app)
			app.State = ""
			c.read(c.after(5, 30), app, revision(app, "Activating"))
			c.called(releaser, app.ID(), "", began)
			c.read(c.after(5, 440), app.Revision())
			app.LatestReady = ""
			c.read(c.after(0, 10), app)
			c.read(c.after(0, 40), revision(old, "Stopped"))
		}
	}
	app.State = "Deleting"
	c.read(c.now, app, revision(app, "Degraded"))
	c.gone(c.after(30, 900), app)
}

// balancer has an owner who moves its members about, and another caller who only tags it.
func (c *churn) balancer() {
	lb := balancer(routed("web"), armstub.Pool{Name: "spare"})
	write := func(actor, id string) {
		began := c.now
		c.read(c.now, updating(lb))
		c.read(c.after(3, 40), lb)
		c.called(actor, id, "", began)
	}
	c.after(10, 100)
	write("owner", lb.ID())
	for n := 1; c.after(20, 430) < churnLasts; n++ {
		web := &lb.Pools[0]
		switch kind := c.random.IntN(4); {
		case n > 1 && kind == 0:
			write("tagger", lb.ID())
		case n > 1 && kind == 1:
			lb.Pools = append(lb.Pools[:1], armstub.Pool{Name: fmt.Sprint("spare", n)})
			write("owner", lb.ID())
		case n > 1 && kind == 2:
			web.Addresses = nil
			c.read(c.now, updating(lb))
			c.after(1, 30)
			web.Addresses = []string{fmt.Sprint("10.0.0.", n)}
			write("owner", lb.PoolID("web"))
			c.after(60, 60) // A pool that empties again within a minute is flapping.
		default:
			web.Addresses = append(web.Addresses[len(web.Addresses)/2:], fmt.Sprint("10.0.0.", n))
			write("owner", lb.PoolID("web"))
		}
	}
	lb.State, lb.Pools[0].Addresses = "Deleting", nil
	c.read(c.now, lb)
	c.gone(c.after(30, 900), lb)
}

func (c *churn) endpoint() {
	zone := armstub.PrivateDNSZone{Meta: in("privatelink.example.com")}
	for n := 0; c.after(10, 900) < churnLasts; n++ {
		e := armstub.PrivateEndpoint{Meta: in(fmt.Sprint("db", n)), Manual: true, Status: "Pending"}
		link, group := armstub.NetworkLink{Zone: zone, Name: e.Name, LinkState: "InProgress"}, e.ZoneGroup(zone, "db", fmt.Sprint("10.1.0.", n))
		c.read(c.now, e, zone, link)
		link.LinkState, e.Status = "", ""
		c.read(c.after(5, 480), link)
		c.read(c.after(0, 1000), e)
		c.read(c.after(0, 900), group)
		c.gone(c.after(60, 1800), group, link)
		e.State, e.Status = "Deleting", "Disconnected"
		c.read(c.after(0, 30), e)
		c.gone(c.after(10, 300), e)
	}
}

// cluster is an AKS cluster with its nodes and its balancer.
type cluster struct {
	*churn
	aks armstub.ManagedCluster
	// nodes holds when each of the system pool's nodes was made, which is also its name.
	nodes []int
}

func (k *cluster) publish(state string, count int) {
	k.aks.Pools[0].State, k.aks.Pools[0].Count = state, count
	members := armstub.Pool{Name: "kubernetes", Rules: []string{"https"}}
	for _, made := range k.nodes {
		members.Interfaces = append(members.Interfaces, fmt.Sprint("nic", made))
	}
	k.read(k.now, k.aks, armstub.LoadBalancer{Meta: armstub.Meta{Group: k.aks.NodeGroup(), Name: "kubernetes"}, Pools: []armstub.Pool{members}})
}

func (k *cluster) join() {
	made := k.after(60, 400)
	k.nodes = append(k.nodes, made)
	k.node(made, "prod", "system", fmt.Sprint("node", made), made, "False")
	k.node(k.after(5, 60), "prod", "system", fmt.Sprint("node", made), made, "True")
}

func (k *cluster) leave() {
	made := k.nodes[0]
	k.nodes = k.nodes[1:]
	k.node(k.now, "prod", "system", fmt.Sprint("node", made), made, "Unknown")
	k.node(k.after(0, 15), "prod", "system", fmt.Sprint("node", made), made, "")
}

func (c *churn) cluster() {
	k := &cluster{churn: c, nodes: []int{-2000, -1000}}
	k.aks = armstub.ManagedCluster{Meta: in("prod"), Pools: []armstub.AgentPool{{Name: "system"}, {Name: "spot", Spot: true, Count: 2}}}
	for _, made := range k.nodes {
		k.node(0, "prod", "system", fmt.Sprint("node", made), made, "True")
	}
	for k.publish("", 2); k.after(5, 200) < churnLasts; k.publish("", len(k.nodes)) {
		size := len(k.nodes)
		switch kind := k.random.IntN(6); {
		case kind == 0:
			k.publish("UpgradingNodeImageVersion", size)
			for range size {
				k.after(5, 90)
				k.leave()
				k.join()
			}
		case kind == 1:
			k.node(k.now, "prod", "spot", "evicted", k.now, "True")
			k.node(k.after(5, 900), "prod", "spot", "evicted", k.now, "")
		case kind == 2:
			k.restart(size)
		case kind == 3 && size > 2:
			k.leave()
			k.after(5, 120)
		default:
			k.publish([]string{"", "Scaling"}[k.random.IntN(2)], size+1)
			k.join()
		}
	}
}

func (k *cluster) restart(size int) {
	k.aks.State, k.aks.Stopped = "Stopping", true
	k.publish("Stopping", size)
	for range size {
		k.leave()
	}
	k.aks.State = ""
	k.publish("", 0)
	k.after(60, 3600)
	k.aks.State, k.aks.Stopped = "Starting", false
	k.publish("Starting", size)
	k.after(60, 600)
	k.aks.State = ""
	k.publish("", size)
	for range size {
		k.join()
		k.publish("", size)
	}
}

func TestHealthyChurnGivesNoAlert(t *testing.T) {
	for seed := range uint64(10) {
		s, random := newStory(t), rand.New(rand.NewPCG(seed, 4))
		for _, life := range []func(*churn){(*churn).app, (*churn).balancer, (*churn).endpoint, (*churn).cluster} {
			life(&churn{story: s, random: random})
		}
		if told := s.play(); len(told) > 0 {
			t.Errorf("seed %d, at %.0f s: %s: %s", seed, told[0].Time.Sub(sec(0)).Seconds(), told[0].Finding.Summary, told[0].Finding.Cause.Message)
		}
	}
}
