package engine_test

import (
	"testing"
	"time"

	"github.com/watcherd/watcherd/internal/engine"
	"github.com/watcherd/watcherd/model"
)

func withPolicies(t *testing.T, policies ...engine.Policy) *world {
	w := newWorld(t)
	w.options.Policies = policies
	w.restart()
	return w
}

func TestTheFirstPolicyThatMatchesApplies(t *testing.T) {
	w := withPolicies(t,
		engine.Policy{Match: model.Matcher{Resource: "dev-slow"}, Graces: engine.Graces{Stalled: 30 * time.Minute}},
		engine.Policy{Match: model.Matcher{Resource: "dev-*", Severity: "critical"}, MaxSeverity: model.Info},
		engine.Policy{Match: model.Matcher{Resource: "dev-*"}, Ignore: true},
	)
	w.at(0).put(pool("dev-slow"), pool("dev-capped"), endpoint("dev-ignored", problem("Failed")), pool("prod"))
	w.at(700).restart()
	w.at(3600).expect("540 firing empty-backend-pool dev-capped", "540 firing empty-backend-pool prod", "1800 firing empty-backend-pool dev-slow")
	for id, want := range map[string]model.Severity{"dev-slow": model.Critical, "dev-capped": model.Info, "prod": model.Critical} {
		if got := w.last(id).Severity; got != want {
			t.Errorf("%s is %s, want %s", id, got, want)
		}
	}
	if s := w.engine.Statuses()[1]; s.Resource.ID != "dev-ignored" || s.Standing != engine.Deliberate || s.Why != "ignored by a policy" {
		t.Errorf("an ignored fault stands as %+v", s)
	}
}

func TestAPolicyOnACauseHidesNoSymptomOfAnotherOwner(t *testing.T) {
	for _, policy := range []engine.Policy{{Ignore: true}, {MaxSeverity: model.Info}, {Graces: engine.Graces{Definite: time.Hour, Stalled: time.Hour}}} {
		policy.Match.Resource = "sandbox"
		w := withPolicies(t, policy)
		w.at(0).put(pool("prod", "a"))
		w.at(10).put(rolling("sandbox", "v1", 0, problem("Crash")), needing(pool("prod"), "sandbox"))
		if f := w.at(610).last("prod"); f.Severity != model.Critical {
			t.Errorf("under %+v: %+v", policy, f)
		}
	}
}

func TestSwingingToAnIgnoredCauseAndBackIsDamped(t *testing.T) {
	w := withPolicies(t, engine.Policy{Match: model.Matcher{Cause: "Known"}, Ignore: true})
	for second := 0; second < 6000; second += 300 {
		w.at(second).put(endpoint("pe", problem("Rejected")))
		w.at(second + 200).put(endpoint("pe", problem("Known")))
	}
	w.at(6000).put(endpoint("pe", nil))
	w.at(9000).expect(
		"40 firing stuck-endpoint pe", "200 resolved stuck-endpoint pe",
		"340 firing stuck-endpoint pe", "500 resolved stuck-endpoint pe",
		"640 firing stuck-endpoint pe", "6200 resolved stuck-endpoint pe")
}
