package engine_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/watcherd/watcherd/internal/engine"
	"github.com/watcherd/watcherd/model"
)

// unusable is a resource of a kind that neither the engine nor any command knows.
func unusable(id string, class model.Class, dependsOn ...string) model.Resource {
	return model.Resource{
		ID: id, Kind: "Widget", DependsOn: dependsOn,
		Endpoint: &model.Endpoint{Problem: &model.Problem{Class: class, Code: "Broken"}},
	}
}

func TestModesDecideWhatFires(t *testing.T) {
	const hold = 5 * time.Second
	check, verify := engine.CheckMode(), engine.VerifyMode(hold, time.Minute)
	definite, stalled := unusable("definite", model.Definite), unusable("stalled", model.Stalled)
	symptom := unusable("symptom", model.Definite, "stalled", "definite")
	for name, c := range map[string]struct {
		mode      engine.Mode
		policy    engine.Policy
		resources []model.Resource
		// unselected is the id of one that does not count.
		unselected string
		after      time.Duration
		want       string
	}{
		"a check fires what is definite at once": {mode: check, resources: []model.Resource{definite, stalled}, want: "firing definite; pending stalled"},
		"a policy's grace does not delay a check": {
			mode: check, policy: engine.Policy{Graces: engine.Graces{Definite: time.Hour}}, resources: []model.Resource{definite}, want: "firing definite",
		},
		"verify waits for the hold": {mode: verify, resources: []model.Resource{definite}, after: hold - 1, want: "pending definite"},
		"and no longer":             {mode: verify, resources: []model.Resource{definite}, after: hold, want: "firing definite"},
		"a stall never fires":       {mode: verify, resources: []model.Resource{stalled}, after: 48 * time.Hour, want: "pending stalled"},
		"a root fires with its symptom": {
			mode: check, resources: []model.Resource{stalled, symptom}, want: "firing stalled; firing symptom under stalled",
		},
		"in verify the symptom waits for it": {
			mode: verify, resources: []model.Resource{stalled, symptom}, after: hold, want: "pending stalled; pending symptom under stalled",
		},
		"a definite cause is preferred to a nearer one": {
			mode: check, resources: []model.Resource{definite, stalled, symptom}, want: "firing definite; firing symptom under definite; pending stalled",
		},
		"a root that is not selected does not fire alone": {
			mode: check, resources: []model.Resource{definite, unusable("slow", model.Stalled, "definite")}, unselected: "definite",
			want: "pending definite; pending slow under definite",
		},
	} {
		e := engine.New(engine.Options{Mode: c.mode, Graces: engine.DefaultGraces(), Policies: []engine.Policy{c.policy}})
		e.Observe(start(), model.Observation{Scope: scope, Synced: true, Resources: c.resources})
		var assessments []engine.Assessment
		for _, now := range []time.Time{start(), start().Add(c.after)} {
			e.Advance(now)
			selected := slices.DeleteFunc(e.Statuses(), func(s engine.Status) bool { return s.Resource.ID == c.unselected })
			assessments = e.Assess(engine.Request{Now: now, Selected: selected})
		}
		if got := outline(e.Conclude(assessments)); got != c.want {
			t.Errorf("%s: %s, want %s", name, got, c.want)
		}
	}
}

func outline(findings []model.Finding) string {
	var lines []string
	for _, f := range findings {
		line := string(f.State) + " " + f.Resource
		if i := slices.IndexFunc(findings, func(root model.Finding) bool { return root.ID == f.CausedBy }); i >= 0 {
			line += " under " + findings[i].Resource
		}
		lines = append(lines, line)
	}
	slices.Sort(lines)
	return strings.Join(lines, "; ")
}
