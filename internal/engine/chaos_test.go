package engine_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/watcherd/watcherd/model"
)

// chaos does to a world whatever a source might, sensible or not.
type chaos struct {
	*world
	*rand.Rand
	size, second int
	// checked counts the transitions that have been checked, and states is where they left each finding.
	checked int
	states  map[string]model.Event
}

func pick[T any](c *chaos, choices ...T) T { return choices[c.IntN(len(choices))] }

func (c *chaos) id() string          { return fmt.Sprint("r", c.IntN(c.size)) }
func (c *chaos) oneIn(odds int) bool { return c.IntN(odds) == 0 }
func (c *chaos) members() []string   { return []string{"a", "b", "c"}[:c.IntN(4)] }

func (c *chaos) problem() *model.Problem {
	if c.oneIn(3) {
		return nil
	}
	return &model.Problem{
		Class: pick(c, model.Definite, model.Definite, model.Stalled, model.Approval),
		Code:  pick(c, "One", "Other"), Message: pick(c, "this", "that"),
	}
}

func (c *chaos) resource() model.Resource {
	id, version := c.id(), pick(c, "v1", "v2")
	r := pick(c, serving(id, version), rolling(id, version, c.Int64N(3), c.problem()), rolling(id, version, 0, c.problem(), "v0"),
		pool(id), pool(id, c.members()...), endpoint(id, c.problem()),
		model.Resource{ID: id, Nodes: &model.Nodes{Wanted: c.IntN(2), Ready: c.IntN(2), Cluster: pick(c, "", c.id()), Problem: c.problem()}})
	if r.Rollout != nil {
		r.Rollout.Pinned, r.Rollout.RolledBack, r.Rollout.Exposed = c.oneIn(6), c.oneIn(10), c.oneIn(2)
	}
	for range c.IntN(3) {
		r.DependsOn = append(r.DependsOn, c.id())
	}
	switch c.IntN(25) {
	case 0:
		r.Deliberate, r.Hosts = "stopped", pick(c, "", "", scope)
	case 1, 2:
		r.Unknown = "unread"
	case 3, 4, 5:
		r.Parent = c.id()
	case 6, 7:
		r.Endpoint = &model.Endpoint{Problem: c.problem()}
	case 8, 9:
		r = writtenBy(r, "writer", c.second-c.IntN(600))
	}
	return r
}

func (c *chaos) step() {
	c.second += pick(c, 0, 0, 1, 10, 40, 40, 60, 60, 120, 540, 2000)
	c.at(c.second)
	switch c.IntN(24) {
	case 0, 1:
		c.remove(c.id())
	case 2:
		c.restart()
	case 3:
		if c.oneIn(3) {
			c.reopen()
		}
		c.see(model.Observation{Scope: scope, Unreadable: "down"})
	case 4, 5, 6:
		c.relist()
	case 7, 8:
		c.record(write(c.id(), pick(c, "one", "other"), c.second-c.IntN(200), c.members()...))
	case 9:
		c.record(failedRun(c.id(), c.second))
	default:
		c.put(c.resource(), c.resource())
	}
}

func (c *chaos) relist() {
	o := model.Observation{Scope: scope, Synced: true}
	for _, r := range c.live {
		o.Resources = append(o.Resources, r)
	}
	c.see(o)
}

// broken returns the first promise that the stored state does not keep.
func (c *chaos) broken() string {
	for ; c.checked < len(c.told); c.checked++ {
		t := c.told[c.checked]
		before := c.states[t.Finding.ID]
		if before == model.EventResolved || (before == "") != (t.Event == model.EventFiring) {
			return fmt.Sprintf("%s is %s after %q", t.Finding.Resource, t.Event, before)
		}
		if c.checked > 0 && t.Time.Before(c.told[c.checked-1].Time) {
			return "time goes back at " + t.ID
		}
		c.states[t.Finding.ID] = t.Event
	}
	firing := map[string][]model.Finding{}
	for _, f := range c.findings {
		if f.State != model.Firing {
			continue
		}
		firing[f.Incident] = append(firing[f.Incident], f)
		root, caused := c.findings[f.CausedBy]
		switch {
		case f.CausedBy == "":
		case !caused || root.ID == f.ID || root.Incident != f.Incident:
			return f.Resource + " is caused by no other finding of its incident"
		case root.State == model.Firing && c.findings[root.CausedBy].State == model.Firing:
			return f.Resource + " is caused by a finding that is no root"
		}
	}
	for id, i := range c.incidents {
		members := firing[id]
		delete(firing, id)
		switch {
		case i.ResolvedAt.IsZero() != (len(members) > 0), len(members) > 0 && i.MergedInto != "":
			return fmt.Sprintf("%+v has %d firing findings", i, len(members))
		case len(members) > 0 && c.findings[i.Root].Incident != id:
			return fmt.Sprintf("the root of %+v is in another incident", i)
		case slices.ContainsFunc(members, func(f model.Finding) bool { return f.Severity.Rank() > i.Severity.Rank() }):
			return fmt.Sprintf("%+v is milder than its findings", i)
		}
	}
	if len(firing) > 0 {
		return "a firing finding has no stored incident"
	}
	return ""
}

func TestNoSequenceOfObservationsBreaksTheEnginesPromises(t *testing.T) {
	if testing.Short() {
		t.Skip("a long simulation")
	}
	for seed := range uint64(100) {
		c := &chaos{world: newWorld(t), Rand: rand.New(rand.NewPCG(seed, 3)), size: 2 + int(seed%7), states: map[string]model.Event{}}
		check := func() {
			if broken := c.broken(); broken != "" {
				t.Fatalf("seed %d, at %d s: %s, after:\n%s", seed, c.second, broken, strings.Join(c.story(), "\n"))
			}
		}
		for range 60 {
			c.step()
			check()
		}
		c.relist()
		for id := range c.size {
			c.remove(fmt.Sprint("r", id))
		}
		c.at(c.second + 3600).at(c.second + 3*86400)
		check()
		for _, f := range c.findings {
			if f.State != model.Resolved {
				t.Fatalf("seed %d: %s of %s is still %s", seed, f.Detector, f.Resource, f.State)
			}
		}
		for key := range c.memories {
			if !strings.HasSuffix(key, scope) {
				t.Fatalf("seed %d: %s is never forgotten", seed, key)
			}
		}
		if due, waiting := c.engine.NextDue(); waiting {
			t.Fatalf("seed %d: a timer is left for %s", seed, due)
		}
	}
}
