package azure_test

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/sources/azure"
	"github.com/watcherd/watcherd/sources/timeline"
	"github.com/watcherd/watcherd/test/armstub"
)

func TestRecordingReplaysTheSameAndHoldsNoSecret(t *testing.T) {
	h := newHarness(t)
	a, sick, lb := app("api"), app("sick"), balancer("lb", "10.0.0.1")
	cluster := armstub.ManagedCluster{Meta: in("prod"), Pools: []armstub.AgentPool{{Name: "system", Count: 2}}}
	h.stub.Put(a, a.Revision(), sick, sick.Revision(), lb, balancer("doomed"), cluster, cluster.Pool(0))
	outage := func(times int) {
		mend := h.stub.Fail(armstub.Fault{Path: scope, Status: 503})
		if times == 1 {
			h.start()
		}
		h.source.Sweep()
		h.await("the outage", func(w *world) bool { return w.unreadable[scope] != "" })
		mend()
		h.await("the listing", func(w *world) bool { return w.synced[scope] == times })
	}
	outage(1)
	h.stub.Delete(balancer("doomed").ID())
	outage(2)

	a.Image, a.Latest, a.LatestReady, a.ModifiedBy, a.ModifiedAt = "registry.example.com/api:2", "api--2", "api--1", "releaser", time.Now()
	failed := a.Revision()
	failed.Running = "Failed"
	h.stub.Put(a, failed)
	h.stub.Fail(armstub.Fault{Path: "/sick/revisions", Status: 500})
	h.deliver(armstub.Activity{Resource: a.ID(), Actor: "releaser", CorrelationID: "1", RequestBody: a.JSON()}.Records()...)
	h.deliver(armstub.Activity{Resource: lb.ID(), Actor: "netops@example.com", CorrelationID: "2", RequestBody: balancer("lb", "10.0.0.7").JSON()}.Records()...)
	h.deliver(armstub.Activity{Resource: sick.ID(), Status: "Failed", CorrelationID: "3", ErrorCode: "Conflict", ErrorMessage: "Try later."})
	h.await("the reads", func(w *world) bool { return w.resources[key(a)].Rollout.Problem != nil && w.unreadable[gapScope] != "" })
	h.sweepTwice()

	h.see(func(live *world) {
		replayed, text := replay(t, live.lines)
		if diff := cmp.Diff(live.resources, replayed.resources, cmpopts.IgnoreFields(model.Parts{}, "Restore")); diff != "" {
			t.Errorf("resources (-live +replayed):\n%s", diff)
		}
		if diff := cmp.Diff(live.changes, replayed.changes); diff != "" {
			t.Errorf("changes (-live +replayed):\n%s", diff)
		}
		if diff := cmp.Diff(live.unreadable, replayed.unreadable); diff != "" || replayed.synced[scope] != 2 {
			t.Errorf("synced %d times; unreadable (-live +replayed):\n%s", replayed.synced[scope], diff)
		}
		for _, secret := range []string{armstub.EnvValue, armstub.ClientSecret, "claims"} {
			if strings.Contains(text, secret) {
				t.Errorf("the recording holds %q", secret)
			}
		}
		if n := strings.Count(text, `"id":"`+lb.ID()+`"`); n != 1 {
			t.Errorf("an unchanged balancer was recorded %d times", n)
		}
	})
}

func TestAForbiddenTypeIsRecorded(t *testing.T) {
	h := newHarness(t)
	h.stub.Put(balancer("lb", "10.0.0.1"))
	allow := h.stub.Fail(armstub.Fault{Path: "/loadBalancers", Status: 403})
	expectTheSameUnlisted := func() {
		h.see(func(live *world) {
			if replayed, text := replay(t, live.lines); !cmp.Equal(live.unlisted, replayed.unlisted, cmpopts.EquateEmpty()) {
				t.Errorf("unlisted are %q, but %q in a replay of:\n%s", live.unlisted, replayed.unlisted, text)
			}
		})
	}
	h.start()
	h.await("the refusal", func(w *world) bool { return len(w.unlisted) > 0 })
	expectTheSameUnlisted()
	allow()
	h.source.Sweep()
	h.await("the type", func(w *world) bool { return len(w.unlisted) == 0 })
	expectTheSameUnlisted()
}

func replay(t *testing.T, lines []model.Line, rules ...model.Rule) (*world, string) {
	var text bytes.Buffer
	for i, line := range lines {
		line.Time = time.Unix(int64(1e9+i), 0)
		if err := json.NewEncoder(&text).Encode(line); err != nil {
			t.Fatal(err)
		}
	}
	w := newWorld()
	_, err := timeline.Play(t.Context(), []timeline.File{{Name: "recording", Content: bytes.NewReader(text.Bytes())}}, timeline.Options{
		Translator: func(source, scope string) (model.Translator, error) {
			if source == "azure-activity" {
				return azure.NewActivityTranslator(scope), nil
			}
			return azure.NewTranslator(scope, azure.TranslatorOptions{Rules: rules}), nil
		},
		Observe: func(_ time.Time, seen []model.Observation) error {
			for _, o := range seen {
				w.take(o)
			}
			return nil
		},
	})
	if err != nil {
		t.Fatal(err)
	}
	return w, text.String()
}

func TestActivityTranslatorKeepsGoodRecordsBesideBadOnes(t *testing.T) {
	good := armstub.Activity{Resource: app("api").ID()}.REST()
	translator := azure.NewActivityTranslator(armstub.Subscription)
	bad := bytes.Replace(good, []byte(`"eventTimestamp":"`), []byte(`"eventTimestamp":"no`), 1)
	if err := translator.Apply([]byte(`{"value":[`+string(bad)+`,`+string(good)+`]}`), false); err != nil {
		t.Fatal(err)
	}
	if o := translator.Flush(); len(o.Changes) != 1 || len(o.Rejects) != 1 || o.Scope != logScope {
		t.Errorf("got %+v", o)
	}
	if o := translator.Flush(); len(o.Changes)+len(o.Rejects) > 0 {
		t.Errorf("a second flush gave %+v", o)
	}
}
