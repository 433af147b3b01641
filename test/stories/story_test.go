// Package stories_test plays made-up Azure histories through the real
// translators and engine, on a virtual clock.
package stories_test

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"path"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/watcherd/watcherd/internal/config"
	"github.com/watcherd/watcherd/internal/daemon"
	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/sources/timeline"
	"github.com/watcherd/watcherd/test/armstub"
)

func sec(seconds int) time.Time {
	return time.Date(2026, 5, 4, 12, 0, 0, 0, time.UTC).Add(time.Duration(seconds) * time.Second)
}

// story is a timeline in the making. What is read at second 0 is the first listing.
type story struct {
	t     *testing.T
	lines []model.Line
}

func newStory(t *testing.T, listing ...armstub.Resource) *story {
	s := &story{t: t}
	s.read(0, append(listing, armstub.ResourceGroup{Meta: in("")})...)
	return s
}

func in(name string) armstub.Meta { return armstub.Meta{Group: "shop", Name: name} }

func (s *story) add(second int, source, scope string, object json.RawMessage, deleted bool) {
	s.lines = append(s.lines, model.Line{Time: sec(second), Source: source, Scope: scope, Object: object, Deleted: deleted})
}

func (s *story) read(second int, resources ...armstub.Resource) {
	for _, r := range resources {
		s.add(second, "azure", armstub.Subscription, r.JSON(), false)
	}
}

func (s *story) gone(second int, resources ...armstub.Resource) {
	for _, r := range resources {
		s.add(second, "azure", armstub.Subscription, r.JSON(), true)
	}
}

// operation is one call of ARM, and when its records arrive. One that is not given an arrival never comes.
type operation struct {
	actor, id, verb          string
	body                     json.RawMessage
	began, ended             int
	startArrives, endArrives int
	failure                  string
}

func (s *story) log(o operation) {
	record := armstub.Activity{Resource: o.id, Verb: o.verb, Actor: o.actor, CorrelationID: fmt.Sprint(o.actor, o.began)}
	first, last := record, record
	first.Time, first.Status, first.RequestBody = sec(o.began), "Started", o.body
	if last.Time = sec(o.ended); o.failure != "" {
		last.Status, last.ErrorCode = "Failed", o.failure
	}
	if o.startArrives > 0 {
		s.add(o.startArrives, "azure-activity", armstub.Subscription, armstub.HubMessage(first), false)
	}
	if o.endArrives > 0 {
		s.add(o.endArrives, "azure-activity", armstub.Subscription, armstub.HubMessage(last), false)
	}
}

// by is a write of four seconds whose records come four minutes later.
func by(actor, id string, second int) operation {
	return operation{actor: actor, id: id, began: second, ended: second + 4, startArrives: second + 240, endArrives: second + 240}
}

func (o operation) with(change func(*operation)) operation {
	change(&o)
	return o
}

func (o operation) asking(body json.RawMessage) operation {
	return o.with(func(o *operation) { o.body = body })
}

func (o operation) late() operation {
	return o.with(func(o *operation) { o.startArrives, o.endArrives = o.began+1200, o.ended+1200 })
}

func (s *story) report(second int, outcome, output string) {
	object, err := json.Marshal(map[string]string{
		"tool": "terraform", "pipeline": "network", "outcome": outcome, "output": output,
		"started_at": sec(second - 50).Format(time.RFC3339), "finished_at": sec(second).Format(time.RFC3339),
	})
	if err != nil {
		s.t.Fatal(err)
	}
	s.add(second, "pipeline", "", object, false)
}

func (s *story) play() (told []model.Transition) {
	s.t.Helper()
	slices.SortStableFunc(s.lines, func(a, b model.Line) int { return a.Time.Compare(b.Time) })
	var file bytes.Buffer
	for _, line := range s.lines {
		if err := json.NewEncoder(&file).Encode(line); err != nil {
			s.t.Fatal(err)
		}
	}
	err := daemon.Replay(s.t.Context(), []timeline.File{{Name: "story", Content: bytes.NewReader(file.Bytes())}}, daemon.ReplayOptions{
		Config: config.Default(), Settle: time.Hour,
		Output: func(batch model.Batch) error {
			if told = append(told, batch.Transitions...); len(batch.Rejects) > 0 {
				return fmt.Errorf("rejected: %v", batch.Rejects)
			}
			return nil
		},
	})
	if err != nil {
		s.t.Fatal(err)
	}
	return told
}

// expect fails on any transitions but these, each as "SECOND EVENT DETECTOR NAME
// ACTOR", with "(symptom)" after one. It returns the last finding.
func (s *story) expect(want ...string) (last model.Finding) {
	s.t.Helper()
	var got []string
	for _, t := range s.play() {
		last = t.Finding
		actor := cmp.Or(cmp.Or(last.Change, &model.Attribution{}).Actor, "-")
		line := fmt.Sprintf("%.0f %s %s %s %s", t.Time.Sub(sec(0)).Seconds(), t.Event, last.Detector, path.Base(last.Resource), actor)
		if last.CausedBy != "" {
			line += " (symptom)"
		}
		got = append(got, line)
	}
	if !slices.Equal(got, want) {
		s.t.Errorf("transitions:\n%s\nwant:\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
	return last
}

func routed(name string, addresses ...string) armstub.Pool {
	return armstub.Pool{Name: name, Addresses: addresses, Rules: []string{"to-" + name}}
}

func balancer(pools ...armstub.Pool) armstub.LoadBalancer {
	return armstub.LoadBalancer{Meta: in("lb"), Pools: pools}
}

func updating(b armstub.LoadBalancer) armstub.LoadBalancer {
	b.State = "Updating"
	return b
}

// node reports a Kubernetes node of an AKS pool.
func (s *story) node(second int, cluster, pool, name string, created int, ready string) {
	s.add(second, "kubernetes", cluster, fmt.Appendf(nil, `{"apiVersion": "v1", "kind": "Node",
		"metadata": {"name": %q, "creationTimestamp": %q, "labels": {"kubernetes.azure.com/agentpool": %q}},
		"status": {"conditions": [{"type": "Ready", "status": %q}]}}`, name, sec(created).Format(time.RFC3339), pool, ready), ready == "")
}
