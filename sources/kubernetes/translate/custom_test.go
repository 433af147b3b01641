package translate

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/sources/internal/rules"
)

func TestBuiltInRules(t *testing.T) {
	seen := map[string]bool{}
	for _, entry := range builtInRules() {
		key := KindKey(entry.APIVersion, entry.Kind)
		if err := rules.Check(entry.Rule); err != nil {
			t.Errorf("%s: %v", key, err)
		}
		if seen[key] {
			t.Errorf("%s has two entries", key)
		}
		seen[key] = true
	}
}

func customJSON(apiVersion, kind, name, rest string) []byte {
	return fmt.Appendf(nil, `{"apiVersion":%q,"kind":%q,"metadata":{"name":%q,"namespace":"shop","generation":1,"annotations":{"note":"hunter2"}},%s}`,
		apiVersion, kind, name, rest)
}

// flushAfter applies objects, and leaves the cluster's own resource out of what follows.
func flushAfter(t *testing.T, translator *Translator, objects ...[]byte) model.Observation {
	t.Helper()
	translator.Flush()
	for _, object := range objects {
		if err := translator.Apply(object, false); err != nil {
			t.Fatal(err)
		}
	}
	return translator.Flush()
}

func TestRecordingOfACustomObject(t *testing.T) {
	const rest = `"spec":{"password":"hunter2","size":2},"status":{"token":"hunter2","size":1,
		"conditions":[{"type":"Ready","status":"False","reason":"Refused","message":"GET https://a.example/x?sig=hunter2"}]}`
	rule := model.Rule{Failed: "status.size < spec.size", Current: "true"}
	for _, kind := range [][2]string{{"example.com/v1", "Widget"}, {"argoproj.io/v1alpha1", "Rollout"}} {
		rule.APIVersion = kind[0]
		for _, userRules := range [][]model.Rule{nil, {rule}} {
			options, object := Options{Cluster: "prod"}, customJSON(kind[0], kind[1], "a", rest)
			recorded, err := NewWithRules(options, userRules).RedactJSON(object)
			if err != nil || strings.Contains(string(recorded), "hunter2") {
				t.Errorf("recorded %s, %v", recorded, err)
			}
			live := flushAfter(t, NewWithRules(options, userRules), object)
			if diff := cmp.Diff(live, flushAfter(t, NewWithRules(options, userRules), recorded)); diff != "" || len(live.Resources) != 1 {
				t.Fatalf("%s replays otherwise:\n%s", recorded, diff)
			}
			if userRules != nil && live.Resources[0].Condition.Problem.Class != model.Definite {
				t.Errorf("the user's rule does not win for %s", kind[1])
			}
		}
	}
}

func TestHeartbeatIsNoChange(t *testing.T) {
	for _, status := range []string{"True", "False"} {
		translator := New(Options{Cluster: "prod"})
		for minute := range 3 {
			o := flushAfter(t, translator, customJSON("example.com/v1", "Widget", "a", fmt.Sprintf(`"status":{"conditions":[{"type":"Ready",
				"status":%q,"message":"attempt %d","lastTransitionTime":"2026-01-15T09:0%[2]d:00Z"}]}`, status, minute)))
			if sent := len(o.Resources) > 0; sent != (minute == 0) {
				t.Errorf("Ready=%s, minute %d: sent is %v", status, minute, sent)
			}
		}
	}
}

func TestRuleThatErrs(t *testing.T) {
	translator := NewWithRules(Options{Cluster: "prod"}, []model.Rule{{APIVersion: "example.com/v1", Current: "status.up"}})
	const failed = `"status":{"phase":"Failed"}`
	o := flushAfter(t, translator, customJSON("example.com/v1", "Widget", "a", failed), customJSON("example.com/v1", "Widget", "b", failed))
	if len(o.Rejects) != 1 || len(o.Resources) != 2 || !strings.Contains(o.Resources[1].Unknown, "no such key: up") {
		t.Errorf("got %+v", o)
	}
}

func TestKindsThatShareAName(t *testing.T) {
	const up = `"status":{"phase":"Running"}`
	o := flushAfter(t, New(Options{Cluster: "prod"}), customJSON("a.io/v1", "Service", "web", up), customJSON("b.io/v1", "Service", "web", up),
		customJSON("c.io/v1", "Service", "web", `"spec":{}`), customJSON("v1", "ConfigMap", "web", up))
	if len(o.Resources) != 2 || o.Resources[0].ID != "k8s://prod/shop/service.a.io/web" || o.Resources[1].Kind != "Service.b.io" {
		t.Errorf("got %+v", o.Resources)
	}
}

func TestWhatJudgesAResource(t *testing.T) {
	const status = `"status":{"conditions":[{"type":"Ready","status":"True"}]}`
	user := []model.Rule{{APIVersion: "example.com/v1", Kind: "Gadget", Current: "true"}}
	for _, c := range []struct {
		apiVersion, kind string
		want             model.Depth
	}{
		{"example.com/v1", "Widget", model.DepthConvention}, {"example.com/v1", "Gadget", model.DepthRule},
		{"keda.sh/v1alpha1", "ScaledObject", model.DepthRule}, {"cert-manager.io/v1", "Certificate", ""},
	} {
		if got := flushAfter(t, NewWithRules(Options{}, user), customJSON(c.apiVersion, c.kind, "a", status)).Resources[0].JudgedBy; got != c.want {
			t.Errorf("%s: got %q, want %q", c.kind, got, c.want)
		}
	}
}

func TestOperatorRules(t *testing.T) {
	for _, c := range []struct {
		apiVersion, kind, rest string
		class                  model.Class
		mentions               string
	}{
		{"ec2.aws.upbound.io/v1beta1", "Subnet", `"status":{"conditions":[{"type":"Synced","status":"False","reason":"ReconcileError",
			"message":"referenced field was empty (referenced resource may not yet be ready)"}]}`, model.Slow, "referenced field"},
		{"postgresql.cnpg.io/v1", "Cluster", `"spec":{"bootstrap":{"recovery":{"source":"a"}}},"status":{"phase":"Setting up primary"}`, model.Slow, "Setting up"},
		{"postgresql.cnpg.io/v1", "Cluster", `"spec":{},"status":{"phase":"Setting up primary"}`, model.Stalled, "Setting up"},
		{"postgresql.cnpg.io/v1", "Cluster", `"status":{"phase":"Waiting for user action"}`, model.Approval, "user action"},
		{"postgresql.cnpg.io/v1", "Database", `"status":{"applied":false,"message":"no such role"}`, model.Stalled, "no such role"},
		{"kafka.strimzi.io/v1", "KafkaConnector", `"status":{"conditions":[{"type":"Ready","status":"True"}],
			"connectorStatus":{"tasks":[{"state":"FAILED","trace":"no such table\n at Task"}]}}`, model.Stalled, "a task has failed: no such table"},
	} {
		problem := flushAfter(t, New(Options{}), customJSON(c.apiVersion, c.kind, "a", c.rest)).Resources[0].Condition.Problem
		if problem == nil || problem.Class != c.class || !strings.Contains(problem.Message, c.mentions) {
			t.Errorf("%s %s: got %+v", c.kind, c.rest, problem)
		}
	}
}
