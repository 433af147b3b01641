package gate

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/watcherd/watcherd/model"
)

func TestDemands(t *testing.T) {
	const api, earlier, wanted, later = "shop/api", "main@sha1:1111111aa", "main@sha1:2222222bb", "main@sha1:3333333cc"
	troubled := func(class model.Class, code string, restarts int) model.Resource {
		return with(starting(api, "2", class), func(r *model.Resource) {
			r.Rollout.Problem.Code, r.Instances = code, &model.Instances{Restarts: restarts, MostRestarts: restarts}
		})
	}
	counted := func(r model.Resource, restarts, lapsed int) model.Resource {
		r.Instances = &model.Instances{Restarts: restarts, MostRestarts: restarts, Lapsed: lapsed}
		return r
	}
	up := func(restarts int) change { return put(counted(serving(api, "2"), restarts, 0)) }
	app := func(applied, attempted string, class model.Class, history ...string) model.Resource {
		r := serving("gitops/shop", attempted)
		if applied != attempted {
			r = starting("gitops/shop", attempted, class)
		}
		r.Source = &model.Source{Applied: applied, Attempted: attempted, History: history, Asked: time.Unix(100, 0)}
		return r
	}
	at := func(revision string) model.Resource { return app(revision, revision, model.Stalled) }
	managed := func(r model.Resource, written int64) model.Resource {
		r.Owners, r.Template, r.LastWrite = []model.Owner{{ID: at("").ID, Manages: true}}, &model.Template{}, &model.Attribution{Time: time.Unix(written, 0)}
		return r
	}
	soak, revision := Demands{Soak: time.Minute}, Demands{Revision: "2222222"}
	for name, c := range map[string]struct {
		demands Demands
		events  timeline
		want    Outcome
		at      int
		says    string
	}{
		"a crash 30 s after it turned ready":   {soak, timeline{0: up(0), 30: up(1)}, Failed, 30, "restarted during the soak"},
		"restarts from before the soak":        {soak, timeline{0: up(4), 20: up(0)}, Passed, 60, "soak of 1m0s passed"},
		"a pod that stops being ready":         {soak, timeline{0: up(0), 30: put(counted(stumbling(api, "2", 1, model.Stalled), 0, 1))}, Failed, 35, "did not last the soak"},
		"a pod that is replaced":               {soak, timeline{0: up(0), 30: put(counted(stumbling(api, "2", 1, model.Stalled), 0, 0)), 50: up(0)}, Passed, 110, "began again"},
		"a soak that is longer than the wait":  {Demands{Soak: time.Hour}, timeline{0: up(0)}, Passed, 3600, ""},
		"a restart that is allowed, in a soak": {Demands{Soak: time.Minute, Restarts: 1}, timeline{0: up(0), 10: up(1)}, Passed, 70, "was restarted"},

		"a pull that works at the second try": {Demands{}, timeline{0: put(troubled(model.Definite, "ImagePullBackOff", 0)), 25: up(0)}, Passed, 30, ""},
		"one that does not":                   {Demands{}, timeline{0: put(troubled(model.Definite, "ImagePullBackOff", 0))}, Failed, 30, ""},
		"a missing Secret":                    {Demands{}, timeline{0: put(troubled(model.Stalled, "CreateContainerConfigError", 0))}, Failed, 60, ""},
		"one that comes":                      {Demands{}, timeline{0: put(troubled(model.Stalled, "CreateContainerConfigError", 0)), 50: up(0)}, Passed, 55, ""},
		"one restart too many": {
			Demands{Restarts: 4}, timeline{0: put(troubled(model.Definite, "CrashLoopBackOff", 4)), 90: put(troubled(model.Definite, "CrashLoopBackOff", 5))}, Failed, 95, "",
		},

		"a commit that never comes": {revision, timeline{0: put(at(earlier), managed(serving(api, "1"), 0))}, Unsure, 600, "has not applied 2222222"},
		"a commit that mends": {revision, timeline{
			0: put(at(earlier), managed(starting(api, "1", model.Definite), 0)), 60: put(app(earlier, wanted, model.Stalled)),
			120: put(at(wanted), managed(serving(api, "2"), 100)),
		}, Passed, 125, ""},
		"an earlier commit's sync has failed": {revision, timeline{0: put(app("", earlier, model.Definite)), 60: put(at(wanted), managed(serving(api, "2"), 100))}, Passed, 65, ""},
		"its own sync fails":                  {revision, timeline{0: put(app(earlier, wanted, model.Definite))}, Failed, 5, ""},
		"it crashes while the sync waits":     {revision, timeline{0: put(app(earlier, wanted, model.Stalled), managed(starting(api, "2", model.Definite), 100))}, Failed, 5, ""},
		"a later commit replaces it": {revision, timeline{
			0: put(at(wanted), managed(starting(api, "2", model.Stalled), 100)), 20: put(at(later), managed(starting(api, "3", model.Definite), 200)),
		}, Unsure, 25, "2222222 was overtaken by main@sha1:3333333cc"},
		"a later commit leaves it alone": {revision, timeline{
			0: put(at(wanted), managed(starting(api, "2", model.Stalled), 100)), 20: put(at(later)), 40: put(managed(serving(api, "2"), 100)),
		}, Passed, 45, "changed none of its workloads"},
		"it is skipped":                 {revision, timeline{0: put(at(earlier)), 20: put(at(later))}, Unsure, 600, "may be a later commit"},
		"it deploys to another cluster": {revision, timeline{0: put(at(wanted))}, Unsure, 60, "no workload"},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				s := &fakeSource{resources: map[string]model.Resource{}}
				s.apply(c.events[0])
				for second, change := range c.events {
					defer time.AfterFunc(time.Duration(second)*time.Second, func() { s.apply(change) }).Stop()
				}
				selection := Selection{Places: []Place{{Scope: cluster}}}
				if c.demands.Revision != "" {
					selection = Selection{Resources: []string{at("").ID}}
				}
				got, err := Verify(t.Context(), Options{Sources: s, Selection: selection, Demands: c.demands, Timeout: 10 * time.Minute, Settle: time.Minute, Now: time.Now})
				said := fmt.Sprint(got.Reason, got.Notes, got.Items)
				if err != nil || got.Outcome != c.want || int(got.Elapsed.Seconds()) != c.at || !strings.Contains(said, c.says) {
					t.Errorf("outcome %d after %v (%v), want %d after %d s (%s)\n%s", got.Outcome, got.Elapsed, err, c.want, c.at, c.says, said)
				}
				if firing := slices.ContainsFunc(got.Findings, func(f model.Finding) bool { return f.State == model.Firing }); firing != (c.want == Failed) {
					t.Errorf("the findings do not bear the outcome out: %+v", got.Findings)
				}
			})
		})
	}
}

func TestRevisionsAndImagesAreMatchedInAnySpelling(t *testing.T) {
	commit, digest := "6b86b273ff34fce19d6b804eff5a3f5747ada4ea", "@sha256:"+strings.Repeat("c", 64)
	for spelt, want := range map[string]bool{
		commit: true, "main@sha1:" + commit: true, "main/" + commit: true, "1.2.0+" + commit[:12]: true, "1.2.0+" + commit: true,
		"main@sha1:0" + commit[:39]: false, "1.2.0": false, "": false,
	} {
		for _, wanted := range []string{commit, commit[:7], strings.ToUpper(commit)} {
			if isRevision(spelt, wanted) != want {
				t.Errorf("%q as %q: want %v", spelt, wanted, want)
			}
		}
	}
	for pair, want := range map[[2]string]bool{
		{"nginx", "docker.io/library/nginx:latest"}: true, {"host:5000/api:2" + digest, "host:5000/api:2"}: true,
		{"api:2" + digest, "api" + digest}: true, {"api:2", "api:2" + digest}: false, {"api:20", "api:2"}: false, {"team/api:2", "api:2"}: false,
	} {
		if parseImage(pair[0]).is(parseImage(pair[1])) != want || !imagePattern.MatchString(pair[1]) {
			t.Errorf("%q: want %v", pair, want)
		}
	}
}

func TestOfEventsOnlyIDsAndErrorsAreKept(t *testing.T) {
	const id = "/subscriptions/00000000-0000-0000-0000-000000000000/resourceGroups/shop/providers/Microsoft.App/containerApps/api"
	stream := `{"@level":"info","type":"apply_complete","hook":{"resource":{"addr":"a.b"},"action":"create","id_value":"` + id + `"}}
{"@level":"info","type":"apply_complete","hook":{"resource":{"addr":"random_string.key"},"action":"create","id_value":"hunter2"}}
{"@level":"info","type":"apply_complete","hook":{"resource":{"addr":"a.old"},"action":"delete","id_value":"` + id + `-old"}}
{"@level":"info","type":"provision_progress","hook":{"output":"hunter2"}}
{"@level":"info","type":"outputs","outputs":{"key":{"value":"hunter2` + strings.Repeat("x", 2*maxKeptOutput) + `"}}}
{"@level":"error","diagnostic":{"severity":"error","summary":"it broke","address":"a.c","snippet":{"code":"hunter2"}}}
{"sequence":1,"resOutputsEvent":{"planning":true,"metadata":{"op":"update","urn":"u","new":{"id":"` + id + `-planned","inputs":{"key":"hunter2"}}}}}
{"sequence":2,"diagnosticEvent":{"urn":"gone","severity":"error","message":"in use"}}
{"sequence":3,"resOpFailedEvent":{"metadata":{"op":"delete","urn":"gone"}}}
{"sequence":4,"cut short: hunter2
plain`
	var rest tail
	e := newEvents(&rest)
	for chunk := range slices.Chunk([]byte(stream), 61) {
		_, _ = e.Write(chunk)
	}
	if ids := e.finish(); !slices.Equal(ids, []string{id}) || rest.String() != "plain\n╷\nError: it broke\nwith a.c,\n╵\n" {
		t.Errorf("kept %q and %.300q", ids, rest.String())
	}
}
