package upgrade_test

import (
	"testing"
	"time"

	"github.com/watcherd/watcherd/internal/engine"
	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/store"
)

// Old fixtures are held to this story, so it may grow but not change.

const (
	scope = "k8s://prod"

	crashing = scope + "/shop/deployment/checkout"
	symptom  = scope + "/shop/service/checkout"
	mended   = scope + "/shop/deployment/search"
	stalling = scope + "/shop/deployment/catalog"
	// steady is healthy throughout.
	steady = scope + "/shop/service/cart"

	// ending is the minute at which the store is kept.
	ending = 8
)

func at(minute int) time.Time { return time.Date(2026, 5, 4, 12, minute, 0, 0, time.UTC) }

func bus() model.Destination  { return model.Destination{Name: "bus", Audience: model.Machines} }
func chat() model.Destination { return model.Destination{Name: "chat", Audience: model.People} }

func engineOptions() engine.Options {
	return engine.Options{Graces: engine.DefaultGraces(), Installation: "default"}
}

func workload(id string, complete bool, problem *model.Problem) model.Resource {
	r := model.Resource{ID: id, Kind: "Deployment", Rollout: &model.Rollout{Wanted: model.Version{ID: "2"}, Desired: 2, Complete: complete, Problem: problem}}
	if complete {
		r.Rollout.Ready = 2
	}
	return r
}

func service(id string, usable int, dependsOn ...string) model.Resource {
	return model.Resource{ID: id, Kind: "Service", DependsOn: dependsOn, Pool: &model.Pool{Demand: model.Needed, Members: 1, Usable: usable}}
}

func crashLoop() *model.Problem {
	return &model.Problem{Class: model.Definite, Code: "CrashLoopBackOff", Message: "exit status 1: “DATABASE_URL” isn't set"}
}

// atTheEnd is what a source lists at the ending.
func atTheEnd() model.Observation {
	return model.Observation{Scope: scope, Synced: true, Resources: []model.Resource{
		workload(crashing, false, crashLoop()), service(symptom, 0, crashing),
		workload(mended, true, nil), workload(stalling, false, nil), service(steady, 1),
	}}
}

// step shows the engine something, and stores what follows.
func step(t *testing.T, e *engine.Engine, s *store.Store, minute int, seen ...model.Observation) []model.Transition {
	t.Helper()
	e.Observe(at(minute), seen...)
	batch := must(e.Drain())(t)
	check(t, s.Commit(t.Context(), batch))
	return batch.Transitions
}

// tell plays the story, and leaves something in every table.
func tell(t *testing.T, plain *store.Store) {
	ctx, e := t.Context(), engine.New(engineOptions())
	s := must(plain.Lead(ctx, "replica", time.Microsecond))(t)
	noImage := &model.Problem{Class: model.Definite, Code: "ImagePullBackOff", Message: "not found"}
	step(t, e, s, 0, model.Observation{
		Scope: scope, Synced: true,
		Resources: []model.Resource{service(symptom, 1, crashing), service(steady, 1), workload(mended, false, noImage)},
	})
	step(t, e, s, 1, model.Observation{
		Scope: scope, Resources: []model.Resource{workload(crashing, false, crashLoop()), service(symptom, 0, crashing)},
		Changes: []model.Change{{
			Resource: crashing, Owner: crashing, Operation: "update", Verb: model.Write, Reported: model.Succeeded,
			Actor: "deployer@example.com", CorrelationID: "c1", Time: at(1),
		}},
		Deployments: []model.Deployment{{Tool: "helm", Outcome: model.Succeeded, StartedAt: at(0), FinishedAt: at(1), Resources: []string{crashing}}},
		Rejects:     []model.Reject{{Where: "partition 0, event 7", Reason: "not JSON"}},
	})
	step(t, e, s, 3)
	for _, d := range must(s.Deliveries(ctx, chat(), 0, 0))(t) {
		check(t, s.SaveReceipt(ctx, chat().Name, d.Subject, []byte(`{"ts":"1777896180.000100"}`)))
		check(t, s.Delivered(ctx, d))
	}
	check(t, s.Delivered(ctx, must(s.Deliveries(ctx, bus(), 0, 1))(t)[0]))
	step(t, e, s, 4, atTheEnd())
	step(t, e, s, ending)

	must(s.Acknowledge(ctx, must(s.OpenAlerts(ctx, 1))(t)[0].Incident.ID, "on-call"))(t)
	must(s.Everywhere().AddSilence(ctx, model.Silence{
		ID: "known", Matchers: model.Matcher{Resource: "*/checkout"}, Author: "on-call", Reason: "a fix is on its way", Expires: at(60),
	}))(t)
	check(t, s.SaveCheckpoint(ctx, model.Checkpoint{Source: "hub", Partition: "0", Offset: "4096", Sequence: 8, Epoch: at(0)}))
	check(t, s.SaveStorm(ctx, chat().Name, model.Storm{ID: "storm-1", Began: at(2), Ended: at(3), Members: []model.StormMember{{Incident: "i"}}}))
	check(t, s.SaveRun(ctx, "digest", at(5)))
	check(t, s.SaveStatus(ctx, []byte(`{"sources":[]}`)))
	check(t, s.PostReport(ctx, []byte(`{"tool":"terraform"}`)))
}

// contents is all that the store's methods give back.
func contents(t *testing.T, s *store.Store) map[string]any {
	ctx := t.Context()
	status, saved, err := s.Status(ctx)
	check(t, err)
	var details []model.FindingDetail
	var receipts []model.Receipt
	for _, f := range must(s.Findings(ctx, model.Query{}))(t).Items {
		details = append(details, must(s.Finding(ctx, f.ID))(t))
		receipts = append(receipts, must(s.Receipt(ctx, chat().Name, f.Incident))(t))
	}
	return map[string]any{
		"findings":     details,
		"receipts":     receipts,
		"searched":     must(s.Findings(ctx, model.Query{Text: "database_url", Actor: "deployer@example.com", Resource: scope}))(t),
		"open":         must(s.OpenAlerts(ctx, 0))(t),
		"ended":        must(s.EndedAlerts(ctx, at(0), 0))(t),
		"history":      must(s.Transitions(ctx, 0, 0))(t),
		"position":     must(s.Position(ctx))(t),
		"changes":      must(s.Changes(ctx, crashing, 0))(t),
		"for machines": must(s.Deliveries(ctx, bus(), 0, 0))(t),
		"for people":   must(s.Deliveries(ctx, chat(), 0, 0))(t),
		"checkpoints":  must(s.Checkpoints(ctx, "hub"))(t),
		"silences":     must(s.Silences(ctx, at(0)))(t),
		"storms":       must(s.Storms(ctx, chat().Name))(t),
		"rejects":      must(s.Rejects(ctx, 0))(t),
		"reports":      must(s.Reports(ctx, 0))(t),
		"last digest":  must(s.LastRun(ctx, "digest"))(t),
		"status":       []any{status, saved},
	}
}
