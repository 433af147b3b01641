package gate

import (
	"context"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/watcherd/watcherd/internal/engine"
	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/sources/pipeline"
)

const cluster = "k8s://prod"

// fakeSource is a source on a virtual clock. Its listings take lag, and show the state as it was when they began.
type fakeSource struct {
	lag time.Duration

	mu         sync.Mutex
	resources  map[string]model.Resource
	unreadable string
	unlisted   []string
	rejects    []model.Reject
}

func (*fakeSource) Scopes() []string { return []string{cluster} }
func (*fakeSource) Poll([]string)    {}

func (s *fakeSource) Run(ctx context.Context, sink model.Sink) error {
	for wait := s.lag; ; wait = 100 * time.Millisecond {
		s.mu.Lock()
		o := model.Observation{Scope: cluster, Unreadable: s.unreadable}
		if s.unreadable == "" {
			o.Synced, o.Resources, o.Unlisted, o.Rejects = true, slices.Collect(maps.Values(s.resources)), s.unlisted, s.rejects
		}
		s.mu.Unlock()
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(wait):
			_ = sink.Observe(ctx, o)
		}
	}
}

type change func(*fakeSource)

func (s *fakeSource) apply(c change) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if c != nil {
		c(s)
	}
}

func put(resources ...model.Resource) change {
	return func(s *fakeSource) {
		for _, r := range resources {
			s.resources[r.ID] = r
		}
	}
}

func resource(kind, name string) model.Resource {
	namespace, bare, _ := strings.Cut(name, "/")
	return model.Resource{
		ID: cluster + "/" + namespace + "/" + strings.ToLower(kind) + "/" + bare, Kind: kind, Name: name,
		Labels: map[string]string{model.LabelNamespace: namespace},
	}
}

func serving(name, version string) model.Resource {
	r := resource("Deployment", name)
	r.Rollout = &model.Rollout{Wanted: model.Version{ID: version}, Desired: 2, Ready: 2, Complete: true, Finished: true}
	return r
}

func starting(name, version string, class model.Class) model.Resource {
	r := serving(name, version)
	r.Rollout.Ready, r.Rollout.Complete, r.Rollout.Finished = 0, false, false
	r.Rollout.Problem = &model.Problem{Class: class, Code: "Crash", Message: "it exits"}
	return r
}

// stumbling has served in full, and now has so many instances ready.
func stumbling(name, version string, ready int, class model.Class) model.Resource {
	r := starting(name, version, class)
	r.Rollout.Finished, r.Rollout.Ready = true, ready
	return r
}

func service(name string, pool model.Pool, dependsOn ...string) model.Resource {
	r := resource("Service", name)
	r.Pool, r.DependsOn = &pool, dependsOn
	return r
}

func with(r model.Resource, edit func(*model.Resource)) model.Resource {
	edit(&r)
	return r
}

// failed has been so for years.
func failed(kind string) model.Resource {
	r := resource(kind, "shop/api")
	problem := &model.Problem{Class: model.Definite, Code: "Failed", Message: "it gave up", Since: time.Unix(1, 0)}
	r.Condition = &model.Condition{State: model.ConditionFailing, Problem: problem}
	return r
}

// fakeTracker says that the command applied these.
type fakeTracker []model.Resource

func (t fakeTracker) Applied(context.Context, Run) (objects []Object, _ error) {
	for _, r := range t {
		objects = append(objects, Object{Scope: cluster, Item: Item{Resource: &r, State: Inert, Detail: "it is there"}})
	}
	return objects, nil
}

func (fakeTracker) Stale(context.Context) (map[string]string, error) { return nil, nil }

func applies(resources ...model.Resource) func(*Options) {
	return func(o *Options) { o.Tracker, o.Selection.Inferred = fakeTracker(resources), true }
}

type timeline map[int]change

func TestVerify(t *testing.T) {
	const api, elsewhere = "shop/api", "other/api"
	full, empty := model.Pool{Demand: model.Needed, Members: 2, Usable: 2}, model.Pool{Demand: model.Needed}
	ignoreExisting := func(o *Options) { o.IgnoreExisting = true }
	misconfigured := func(written int64) change {
		write := model.Attribution{Object: resource("ConfigMap", api).ID, Time: time.Unix(written, 0)}
		return put(with(stumbling(api, "1", 0, model.Definite), func(r *model.Resource) {
			r.Origin = &model.Origin{Configs: []model.ConfigWrite{{Suspect: true, Write: write}}}
		}))
	}
	for name, c := range map[string]struct {
		// before is added to a healthy shop/api. later is by seconds since the command ended.
		before, command change
		later           timeline
		output          string
		status          int
		options         func(*Options)

		want Outcome
		// at is when the verdict is due, in seconds since the command ended. A listing takes one.
		at     int
		reason string
	}{
		"a healthy rollout passes soon after it finishes": {
			command: put(starting(api, "2", model.Stalled)), later: timeline{100: put(serving(api, "2"))}, want: Passed, at: 105,
		},
		"a slow listing is waited for": {
			command: func(s *fakeSource) { s.lag = 40 * time.Second; put(starting(api, "2", model.Definite))(s) }, want: Failed, at: 45,
		},
		"the controller answers a moment later": {later: timeline{4: put(starting(api, "2", model.Definite))}, want: Failed, at: 9},
		"a late arrival must last too":          {later: timeline{5: put(serving("other/new", "1"))}, want: Passed, at: 10},
		"definite evidence that passes is no failure": {
			command: put(starting(api, "2", model.Definite)), later: timeline{4: put(serving(api, "2"))}, want: Passed, at: 9,
		},
		"a pod that is ready between its crashes": {
			command: put(serving(api, "2")),
			later: timeline{
				3: put(stumbling(api, "2", 0, model.Stalled)), 13: put(serving(api, "2")),
				25: put(stumbling(api, "2", 1, model.Definite)),
			},
			want: Failed, at: 30,
		},
		"a fault that only stalls is never a failure": {command: put(starting(api, "2", model.Stalled)), want: Unsure, at: 600, reason: "timed out"},
		"minReadySeconds is waited out": {
			command: put(with(starting(api, "2", model.Stalled), func(r *model.Resource) { r.Deliberate, r.UnderWay = "soaking", true })),
			later:   timeline{90: put(serving(api, "2"))}, want: Passed, at: 95,
		},
		"a name is no reason to wait": {
			command: put(with(service("shop/waiting-room", model.Pool{}), func(r *model.Resource) { r.Deliberate = "Deployment waiting-room is scaled to zero" })),
			want:    Passed, at: 6,
		},
		"scaling to zero verifies nothing": {
			command: put(with(serving(api, "1"), func(r *model.Resource) { r.Deliberate = "scaled to zero" })), want: Unsure, at: 11, reason: "nothing was verified",
		},

		"nor does Helm's word alone": {
			command: put(with(serving(api, "2"), func(r *model.Resource) { r.ReleaseRecord = true })), want: Unsure, at: 11, reason: "nothing was verified",
		},

		"a pool left empty is definite after settle": {command: put(service(api, empty)), want: Failed, at: 61},
		"a pool that is filled in time":              {command: put(service(api, empty)), later: timeline{50: put(service(api, full))}, want: Passed, at: 55},
		"a pool whose members are starting is not left empty": {
			command: put(service(api, model.Pool{Demand: model.Needed, Starting: true})), later: timeline{200: put(service(api, full))}, want: Passed, at: 205,
		},
		"a symptom waits for a cause that heals": {
			before:  put(service(api, full)),
			command: put(starting(api, "2", model.Stalled), service(api, empty, serving(api, "").ID)),
			later:   timeline{120: put(serving(api, "2"), service(api, full))}, want: Passed, at: 125,
		},

		"an existing fault fails": {before: put(starting("shop/old", "1", model.Definite)), want: Failed, at: 6},
		"unless it is ignored":    {before: put(starting("shop/old", "1", model.Definite)), options: ignoreExisting, want: Passed, at: 6},
		"a failed attempt to mend one is not ignored": {
			before: put(starting(api, "2", model.Definite)), command: put(starting(api, "3", model.Definite)), options: ignoreExisting, want: Failed, at: 6,
		},
		"a fault that the command deleted is gone": {
			before: put(starting("shop/old", "1", model.Definite)), command: func(s *fakeSource) { delete(s.resources, serving("shop/old", "").ID) }, want: Passed, at: 6,
		},
		"a neighbour that is one pod short is no fault": {before: put(stumbling("shop/old", "1", 1, model.Stalled)), want: Passed, at: 6},
		"but what kubectl applied must be whole": {
			before: put(stumbling(api, "1", 1, model.Definite)), output: "deployment.apps/api unchanged", want: Failed, at: 6,
		},

		"a change elsewhere counts": {command: put(starting(elsewhere, "1", model.Definite)), want: Failed, at: 6},
		"unless only what is named does": {
			command: put(starting(elsewhere, "1", model.Definite)), options: func(o *Options) { o.Selection.OnlyNamed = true }, want: Passed, at: 6,
		},
		"a crash elsewhere with no write does not": {
			before: put(serving(elsewhere, "1")), command: put(stumbling(elsewhere, "1", 0, model.Definite)), want: Passed, at: 6,
		},
		"nor does a deploy elsewhere during the wait": {
			command: put(starting(api, "2", model.Stalled)),
			later:   timeline{30: put(starting(elsewhere, "1", model.Definite)), 60: put(serving(api, "2"))}, want: Passed, at: 65,
		},
		"nor a namesake of what kubectl applied": {
			before: put(starting(elsewhere, "1", model.Definite)), output: "deployment.apps/api unchanged", want: Passed, at: 6,
		},
		"a Service that a change elsewhere empties counts": {
			before: put(serving(elsewhere, "1"), service(elsewhere, full)), command: put(serving(elsewhere, "2"), service(elsewhere, empty)), want: Failed, at: 6,
		},

		"a neighbour that crashes by itself is not a known deploy's": {
			command: put(stumbling(api, "1", 0, model.Definite)), options: applies(resource("ConfigMap", api)), want: Passed, at: 6,
		},
		"one that reads its ConfigMap is": {
			command: misconfigured(1), options: applies(resource("ConfigMap", api)), want: Failed, at: 6,
		},
		"also when the same ConfigMap is applied again": {before: misconfigured(1), options: applies(resource("ConfigMap", api)), want: Failed, at: 6},
		"but not when it is being mended": {
			before: misconfigured(1), command: misconfigured(2), options: applies(resource("ConfigMap", api)), want: Passed, at: 6,
		},
		"and later, during a soak": {
			later: timeline{30: misconfigured(1)}, want: Failed, at: 35,
			options: func(o *Options) { applies(resource("ConfigMap", api))(o); o.Demands.Soak = time.Minute },
		},
		"a neighbour's failure is not the deploy's if nothing was deleted": {
			before: put(with(resource("Widget", api), func(r *model.Resource) { r.Condition = &model.Condition{} })), command: put(failed("Widget")),
			options: applies(resource("ConfigMap", api)), want: Passed, at: 6,
		},
		"and so is what it owns": {
			command: put(with(starting(elsewhere, "1", model.Definite), func(r *model.Resource) { r.Owners = []model.Owner{{ID: resource("Widget", api).ID}} })),
			options: applies(resource("Widget", api)), want: Failed, at: 6,
		},

		"a source that goes down": {command: func(s *fakeSource) { s.unreadable = "refused" }, want: Unsure, at: 61, reason: "could be read"},
		"a source that goes down during the hold": {
			later: timeline{4: func(s *fakeSource) { s.unreadable = "refused" }}, want: Unsure, at: 64,
		},
		"a source that comes back": {
			command: func(s *fakeSource) { s.unreadable = "refused" }, later: timeline{20: func(s *fakeSource) { s.unreadable = "" }}, want: Passed, at: 25,
		},
		"a kind that is unlisted":     {command: func(s *fakeSource) { s.unlisted = []string{"Ingress"} }, want: Unsure, at: 61},
		"a kind known to be withheld": {options: func(o *Options) { o.Forbidden = []Forbidden{{Scope: cluster, Reason: "no pods"}} }, want: Unsure, at: 6},
		"Helm's Secrets, with no release in sight": {
			before:  func(s *fakeSource) { s.unlisted = []string{model.KindHelmRelease} },
			options: func(o *Options) { o.Forbidden = []Forbidden{{Scope: cluster, OnlyHelm: true}} }, want: Passed, at: 6,
		},
		"Helm's Secrets, with one": {
			before:  put(with(serving(api, "1"), func(r *model.Resource) { r.Tags = map[string]string{managedByLabel: "Helm"} })),
			options: func(o *Options) { o.Forbidden = []Forbidden{{Scope: cluster, OnlyHelm: true}} }, want: Unsure, at: 6,
		},
		"an object that the command made unreadable": {command: func(s *fakeSource) { s.rejects = []model.Reject{{Where: "api"}} }, want: Unsure, at: 61},
		"or that an earlier run did":                 {before: func(s *fakeSource) { s.rejects = []model.Reject{{Where: "api"}} }, want: Unsure, at: 61},
		"unless that is ignored": {
			before: func(s *fakeSource) { s.rejects = []model.Reject{{Where: "api"}} }, options: ignoreExisting, want: Passed, at: 6,
		},
		"or mended": {
			before: func(s *fakeSource) { s.rejects = []model.Reject{{Where: "api"}} }, command: func(s *fakeSource) { s.rejects = nil }, want: Passed, at: 6,
		},
		"a workload applied where nothing is read": {output: "deployment.apps/worker created", want: Unsure, at: 61, reason: "could be read"},
		"a dry run, and kinds that are not judged": {
			output: "deployment.apps/worker created (server dry run)\nconfigmap/worker created\ndeployment.example.com/worker created", want: Passed, at: 6,
		},
		"a resource that cannot be judged": {
			command: put(with(serving("shop/new", "1"), func(r *model.Resource) { r.Unknown = "no revisions" })), want: Unsure, at: 61, reason: "cannot be judged",
		},
		"a deploy to a subscription that is not read": {
			output:  "id=/subscriptions/00000000-0000-0000-0000-000000000000/resourceGroups/shop/providers/Microsoft.App/containerApps/api",
			options: func(o *Options) { o.Selection.Guessed = true }, want: Unsure, at: 61,
		},

		"a command that fails is not waited on": {command: put(starting(api, "2", model.Stalled)), status: 7, want: Failed, at: 6, reason: "status 7"},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				s := &fakeSource{lag: time.Second, resources: map[string]model.Resource{}}
				s.apply(put(serving(api, "1")))
				s.apply(c.before)
				options := Options{
					Sources: s, Selection: Selection{Places: []Place{{Scope: cluster, Namespace: "shop"}}},
					Timeout: 10 * time.Minute, Settle: time.Minute, Now: time.Now,
					Command: func() (Run, error) {
						s.apply(c.command)
						for second, change := range c.later {
							timer := time.AfterFunc(time.Duration(second)*time.Second, func() { s.apply(change) })
							t.Cleanup(func() { timer.Stop() })
						}
						return Run{Report: pipeline.Report{Tool: "deploy", StartedAt: time.Now(), FinishedAt: time.Now(), Output: c.output}, Status: c.status}, nil
					},
				}
				if c.options != nil {
					c.options(&options)
				}
				got, err := Verify(t.Context(), options)
				if err != nil || got.Outcome != c.want || int(got.Elapsed.Seconds()) != c.at || !strings.Contains(got.Reason, c.reason) {
					t.Errorf("outcome %d after %v (%s, %v), want %d after %d s (%s)\n%+v", got.Outcome, got.Elapsed, got.Reason, err, c.want, c.at, c.reason, got.Items)
				}
				firing := slices.ContainsFunc(got.Findings, func(f model.Finding) bool { return f.State == model.Firing })
				if c.status == 0 && firing != (c.want == Failed) {
					t.Errorf("the findings do not bear the outcome out: %+v", got.Findings)
				}
			})
		})
	}
}

func TestAJobThatFailedLongAgoStillFailsItsDeploy(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		job := with(failed("Job"), func(r *model.Resource) { r.Condition.OldAfter = 24 * time.Hour })
		s := &fakeSource{resources: map[string]model.Resource{job.ID: job}}
		got, err := Verify(t.Context(), Options{
			Sources: s, Selection: Selection{Places: []Place{{Scope: cluster}}, Inferred: true}, Tracker: fakeTracker{job},
			Timeout: time.Minute, Settle: time.Minute, Now: time.Now, Command: func() (Run, error) { return Run{}, nil },
		})
		if err != nil || got.Outcome != Failed {
			t.Errorf("outcome %d (%s, %v)", got.Outcome, got.Reason, err)
		}
	})
}

func TestCommandIsNotRunBlind(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		got, err := Verify(t.Context(), Options{
			Sources: &fakeSource{unreadable: "refused"}, Timeout: time.Minute, Settle: time.Minute, Now: time.Now,
			Command: func() (Run, error) { t.Error("the command ran"); return Run{}, nil },
		})
		if err != nil || got.Outcome != Unsure || len(got.Unread) != 1 {
			t.Errorf("got %+v, %v", got, err)
		}
	})
}

func TestAPassSaysThatTheCommandChangedNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := &fakeSource{resources: map[string]model.Resource{}}
		s.apply(put(serving("shop/api", "1")))
		got, err := Verify(t.Context(), Options{
			Sources: s, Selection: Selection{Places: []Place{{Scope: cluster}}}, Timeout: time.Minute, Now: time.Now,
			Command: func() (Run, error) { return Run{Report: pipeline.Report{Tool: "pulumi"}}, nil },
		})
		if err != nil || got.Outcome != Passed || !slices.Equal(got.Notes, []string{"pulumi changed nothing that watcherd judges in k8s://prod"}) {
			t.Errorf("got %+v, %v", got, err)
		}
	})
}

func TestCheckPutsSymptomsUnderTheirCause(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := &fakeSource{resources: map[string]model.Resource{}}
		cause := starting("shop/api", "2", model.Definite)
		symptom := service("shop/api", model.Pool{Demand: model.Needed, WasUsable: true}, cause.ID)
		s.apply(put(cause, symptom))
		got := Check(t.Context(), Options{Sources: s, Selection: Selection{Resources: []string{symptom.ID}}, Timeout: time.Minute, Now: time.Now})
		if got.Outcome != Failed || len(got.Findings) != 2 {
			t.Fatalf("got %+v", got)
		}
		if f, root := got.Findings[0], got.Findings[1]; root.Resource != cause.ID || f.CausedBy != root.ID || f.Incident == "" || f.Incident != root.Incident {
			t.Errorf("the symptom is %+v, and its root %+v", f, root)
		}
	})
}

func TestAPolicyExcusesAFaultFromCheckAndNotFromVerify(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := &fakeSource{resources: map[string]model.Resource{}}
		s.apply(put(serving("shop/cart", "1"), starting("shop/api", "2", model.Definite)))
		options := Options{
			Sources: s, Selection: Selection{Places: []Place{{Scope: cluster}}}, Timeout: time.Minute, Now: time.Now,
			Policies: []engine.Policy{{Match: model.Matcher{Namespace: "shop"}, Ignore: true}},
		}
		if got := Check(t.Context(), options); got.Outcome != Passed {
			t.Errorf("check: got %+v", got)
		}
		if got, err := Verify(t.Context(), options); err != nil || got.Outcome != Failed {
			t.Errorf("verify: got %+v, %v", got, err)
		}
	})
}
