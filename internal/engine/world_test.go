package engine_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/watcherd/watcherd/internal/engine"
	"github.com/watcherd/watcherd/model"
)

const scope = "cloud://main"

type failer interface {
	Helper()
	Fatalf(format string, args ...any)
}

func start() time.Time          { return time.Date(2026, 5, 4, 12, 0, 0, 0, time.UTC) }
func sec(seconds int) time.Time { return start().Add(time.Duration(seconds) * time.Second) }

// world plays a source and a store around an engine.
type world struct {
	t       failer
	options engine.Options
	engine  *engine.Engine
	now     time.Time
	// live is what the source would list.
	live map[string]model.Resource

	told      []model.Transition
	findings  map[string]model.Finding
	incidents map[string]model.Incident
	memories  map[string]model.Memory
	changes   map[string]model.Change
	// rollouts has each record's last state, and outcomes each outcome that it has had.
	rollouts, outcomes []model.RolloutRecord
	logRequests        []model.LogRequest
}

// newWorld starts with the resources as the first listing.
func newWorld(t failer, resources ...model.Resource) *world {
	w := &world{
		t: t, options: engine.Options{Graces: engine.DefaultGraces()}, now: start(), live: map[string]model.Resource{},
		findings: map[string]model.Finding{}, incidents: map[string]model.Incident{},
		memories: map[string]model.Memory{}, changes: map[string]model.Change{},
	}
	for _, r := range resources {
		w.live[r.ID] = r
	}
	w.restart()
	return w
}

func (w *world) restart() {
	w.t.Helper()
	w.reopen()
	w.see(model.Observation{Scope: scope, Resources: slices.Collect(maps.Values(w.live)), Synced: true})
}

// reopen restores the engine from the store, before any source has spoken.
func (w *world) reopen() {
	w.t.Helper()
	var err error
	snapshot := model.Snapshot{Memories: slices.Collect(maps.Values(w.memories)), Changes: slices.Collect(maps.Values(w.changes))}
	if w.engine, err = engine.Restore(w.options, snapshot); err != nil {
		w.t.Fatalf("restore: %v", err)
	}
}

func (w *world) at(seconds int) *world {
	w.now = sec(seconds)
	w.engine.Advance(w.now)
	w.store()
	return w
}

func (w *world) see(observations ...model.Observation) {
	w.engine.Observe(w.now, observations...)
	w.store()
}

func (w *world) put(resources ...model.Resource) {
	for _, r := range resources {
		w.live[r.ID] = r
	}
	w.see(model.Observation{Scope: scope, Resources: resources})
}

func (w *world) remove(id string) {
	delete(w.live, id)
	w.see(model.Observation{Scope: scope, Gone: []string{id}})
}

func (w *world) record(changes ...model.Change) { w.see(model.Observation{Changes: changes}) }

func (w *world) report(d model.Deployment) {
	w.see(model.Observation{Deployments: []model.Deployment{d}})
}

func (w *world) store() {
	w.t.Helper()
	batch, err := w.engine.Drain()
	if err != nil {
		w.t.Fatalf("drain: %v", err)
	}
	for _, t := range batch.Transitions {
		if slices.ContainsFunc(w.told, func(other model.Transition) bool { return other.ID == t.ID }) {
			w.t.Fatalf("transition %s is told twice", t.ID)
		}
		w.told = append(w.told, t)
	}
	for _, f := range batch.Findings {
		w.findings[f.ID] = f
	}
	for _, id := range batch.Withdrawn {
		delete(w.findings, id)
	}
	for _, i := range batch.Incidents {
		w.incidents[i.ID] = i
	}
	for _, c := range batch.Changes {
		w.changes[c.Key()] = c
	}
	w.logRequests = append(w.logRequests, batch.LogRequests...)
	w.outcomes = append(w.outcomes, batch.Outcomes...)
	for _, r := range batch.Rollouts {
		if i := slices.IndexFunc(w.rollouts, func(known model.RolloutRecord) bool { return known.ID == r.ID }); i >= 0 {
			w.rollouts[i] = r
		} else {
			w.rollouts = append(w.rollouts, r)
		}
	}
	for _, m := range batch.Memories {
		if w.memories[m.Key] = m; m.Value == nil {
			delete(w.memories, m.Key)
		}
	}
}

func (w *world) story() []string {
	var lines []string
	for _, t := range w.told {
		lines = append(lines, fmt.Sprintf("%d %s %s %s", int(t.Time.Sub(start()).Seconds()), t.Event, t.Finding.Detector, t.Finding.Resource))
	}
	return lines
}

// expect fails on any transition but these, each as "SECOND EVENT DETECTOR RESOURCE".
func (w *world) expect(lines ...string) {
	w.t.Helper()
	if got := w.story(); !slices.Equal(got, lines) {
		w.t.Fatalf("transitions:\n%s\nwant:\n%s", strings.Join(got, "\n"), strings.Join(lines, "\n"))
	}
}

func (w *world) expectIncidents(n int) {
	w.t.Helper()
	if len(w.incidents) != n {
		w.t.Fatalf("%d incidents, want %d, after:\n%s", len(w.incidents), n, strings.Join(w.story(), "\n"))
	}
}

// last returns the resource's finding as it was last told.
func (w *world) last(resource string) model.Finding {
	w.t.Helper()
	for _, t := range slices.Backward(w.told) {
		if t.Finding.Resource == resource {
			return t.Finding
		}
	}
	w.t.Fatalf("nothing was told of %s", resource)
	return model.Finding{}
}

func (w *world) actor(resource string) string {
	w.t.Helper()
	if change := w.last(resource).Change; change != nil {
		return change.Actor
	}
	return ""
}

func problem(code string) *model.Problem {
	return &model.Problem{Class: model.Definite, Code: code, Message: "because of " + code}
}

func serving(id, version string) model.Resource {
	return model.Resource{ID: id, Rollout: &model.Rollout{Wanted: model.Version{ID: version}, Desired: 2, Ready: 2, Complete: true}}
}

// rolling is a rollout that is not complete. With older versions it is still served by them.
func rolling(id, version string, step int64, why *model.Problem, older ...string) model.Resource {
	r := model.Resource{ID: id, Rollout: &model.Rollout{Wanted: model.Version{ID: version}, Desired: 2, Step: step, Problem: why}}
	for _, old := range older {
		r.Rollout.Older = append(r.Rollout.Older, model.Version{ID: old})
	}
	return r
}

func addresses(names ...string) []model.Part {
	var parts []model.Part
	for _, name := range names {
		parts = append(parts, model.Part{Kind: "address", Name: name})
	}
	return parts
}

func pool(id string, members ...string) model.Resource {
	return model.Resource{
		ID:    id,
		Pool:  &model.Pool{Demand: model.Needed, Members: len(members), Usable: len(members)},
		Parts: &model.Parts{Items: addresses(members...)},
	}
}

func endpoint(id string, why *model.Problem) model.Resource {
	return model.Resource{ID: id, Endpoint: &model.Endpoint{Usable: why == nil, Problem: why}}
}

func needing(r model.Resource, ids ...string) model.Resource {
	r.DependsOn = ids
	return r
}

func writtenBy(r model.Resource, actor string, second int) model.Resource {
	r.LastWrite = &model.Attribution{Actor: actor, Operation: "update", Time: sec(second)}
	return r
}

// write returns the start and end records of a write that takes three seconds.
func write(id, actor string, second int, asked ...string) (began, ended model.Change) {
	began = model.Change{
		Resource: id, Owner: id, Operation: "write", Verb: model.Write, Reported: model.Started,
		Actor: actor, CorrelationID: fmt.Sprint(actor, second), Time: sec(second),
	}
	ended = began
	ended.Reported, ended.Time = model.Succeeded, sec(second+3)
	if asked != nil {
		began.Asked = map[string][]model.Part{id: addresses(asked...)}
	}
	return began, ended
}
