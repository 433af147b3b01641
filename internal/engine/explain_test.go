package engine_test

import (
	"strings"
	"testing"
	"time"

	"github.com/watcherd/watcherd/internal/engine"
	"github.com/watcherd/watcherd/model"
)

func (w *world) explained(id string, verdict engine.Verdict, reason string) engine.Explanation {
	w.t.Helper()
	x, known := w.engine.Explain(id)
	if !known || x.Verdict != verdict || !strings.Contains(x.Reason, reason) {
		w.t.Fatalf("%s is %s because %q; want %s because %q", id, x.Verdict, x.Reason, verdict, reason)
	}
	return x
}

func TestAnExplanationFollowsAFault(t *testing.T) {
	w := newWorld(t, serving("api", "1"), pool("web", "a"))
	w.explained("api", engine.VerdictHealthy, "no detector")

	w.at(10).put(rolling("api", "2", 0, nil), needing(pool("web"), "api"))
	firesAt := w.explained("api", engine.VerdictPending, "Waiting might heal").FiresAt
	w.at(100).explained("web", engine.VerdictPending, "waits for its likely cause")
	w.at(600).explained("api", engine.VerdictFiring, "never became ready")
	if fired := w.last("api").FiredAt; !fired.Equal(firesAt) {
		t.Errorf("it fired at %s, and was said to at %s", fired, firesAt)
	}

	w.put(serving("api", "2"))
	w.explained("api", engine.VerdictFiring, "has recovered")
	w.at(700).reopen()
	w.explained("api", engine.VerdictUnjudged, "not been listed")
	w.restart()
	w.remove("api")
	if _, known := w.engine.Explain("api"); known {
		t.Error("a deleted resource is explained")
	}
}

func TestAnExplanationSaysWhyNothingAlerts(t *testing.T) {
	broken := func(id string) model.Resource { return rolling(id, "2", 0, problem("Crash")) }
	paused, optedOut, unread := broken("paused"), broken("opted-out"), broken("unread")
	paused.Deliberate, optedOut.Ignored, unread.Unknown = "paused", true, "Pod objects cannot be read"
	w := newWorld(t, paused, optedOut, unread, broken("sandbox"), broken("dev"), serving("dev-too", "1"))
	w.options.Policies = []engine.Policy{
		{Match: model.Matcher{Resource: "sandbox", Detector: "failed-rollout"}, Ignore: true},
		{Match: model.Matcher{Resource: "dev*", Severity: "warning"}, MaxSeverity: model.Info, Graces: engine.Graces{Definite: time.Second}},
	}
	w.memories = map[string]model.Memory{}
	w.restart()
	w.at(5)

	w.explained("paused", engine.VerdictDeliberate, "paused")
	w.explained("opted-out", engine.VerdictIgnored, "opted out")
	w.explained("unread", engine.VerdictUnjudged, "Pod objects")
	for want, x := range []engine.Explanation{w.explained("sandbox", engine.VerdictIgnored, "policy"), w.explained("dev", engine.VerdictFiring, "alerts nobody")} {
		if x.Policy == nil || x.Policy.Index != want {
			t.Errorf("%s has the policy %+v, want number %d", x.Resource, x.Policy, want)
		}
	}
	if x := w.explained("dev-too", engine.VerdictHealthy, ""); x.Policy == nil || x.Policy.MaxSeverity != model.Info {
		t.Errorf("a healthy resource has the policy %+v", x.Policy)
	}
	if count := w.engine.Count()[0]; count.Verdicts[engine.VerdictIgnored] != 2 || len(count.Unjudged) != 1 || count.Unjudged[0] != "unread" {
		t.Errorf("count %+v", count)
	}
}
