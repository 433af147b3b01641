package engine_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/watcherd/watcherd/model"
)

// expectRollouts fails on any records but these, each as "SECOND RESOURCE FROM>TO OUTCOME", in the order that they started.
func (w *world) expectRollouts(lines ...string) {
	w.t.Helper()
	var got []string
	for _, r := range w.rollouts {
		got = append(got, fmt.Sprintf("%d %s %s>%s %s", int(r.StartedAt.Sub(start()).Seconds()), r.Resource, r.From, r.To, r.Outcome))
	}
	if !slices.Equal(got, lines) {
		w.t.Fatalf("rollouts:\n%s\nwant:\n%s", strings.Join(got, "\n"), strings.Join(lines, "\n"))
	}
}

func TestAGoodRolloutABadOneAndAFixAreThreeRecords(t *testing.T) {
	for _, restarts := range []bool{false, true} {
		w := newWorld(t, serving("api", "1"))
		step := func(second int, r model.Resource) {
			if w.at(second); restarts {
				w.restart()
			}
			w.put(r)
		}
		step(10, writtenBy(rolling("api", "2", 0, nil, "1"), "ann", 10))
		step(30, writtenBy(serving("api", "2"), "ann", 10))
		step(100, writtenBy(rolling("api", "3", 0, problem("Crash"), "2"), "bob", 100))
		step(200, writtenBy(rolling("api", "4", 0, nil, "2"), "ann", 200))
		step(230, writtenBy(serving("api", "4"), "ann", 200))
		w.at(4000).expectRollouts("10 api 1>2 worked", "100 api 2>3 failed", "200 api 2>4 worked")

		good, bad, fix := w.rollouts[0], w.rollouts[1], w.rollouts[2]
		if !good.FinishedAt.Equal(sec(30)) || bad.Change.Actor != "bob" || bad.Incident != w.told[0].Finding.Incident || fix.Incident != "" {
			t.Errorf("restarts %v: %+v", restarts, w.rollouts)
		}
	}
}

func TestWhatIsNoRollout(t *testing.T) {
	short := serving("short", "1")
	short.Rollout.Complete, short.Rollout.Ready = false, 1
	w := newWorld(t, serving("api", "1"), short)

	scaled := serving("api", "1")
	scaled.Rollout.Desired, scaled.Rollout.Complete = 5, false
	w.at(10).put(writtenBy(scaled, "hpa", 10))
	w.at(20).put(serving("api", "1"), serving("short", "1"))
	w.at(30).restart()

	// Its kind could not be read until now.
	old := serving("old", "7")
	old.Created = sec(-86400)
	w.at(40).put(old)
	w.at(4000).expectRollouts()
}

func TestARolloutUnderWayAtTheFirstListingDatesFromItsWrite(t *testing.T) {
	w := newWorld(t, writtenBy(rolling("api", "2", 0, nil, "1"), "ann", -50))
	w.at(10).put(writtenBy(serving("api", "2"), "ann", -50))
	w.at(60).expectRollouts("-50 api 1>2 worked")
}

func TestAVersionThatWorkedFailsOnlyWithinItsProbation(t *testing.T) {
	for breaksAt, want := range map[int]string{600: "failed", 2400: "worked"} {
		w := newWorld(t, serving("api", "1"))
		w.at(10).put(writtenBy(serving("api", "2"), "ann", 10))
		w.at(breaksAt).put(writtenBy(rolling("api", "2", 0, problem("Crash")), "ann", 10))
		w.at(5000).expectRollouts("10 api 1>2 " + want)
	}
}

func TestAVersionThatWorkedIsNotBlamedForWhatItDependsOn(t *testing.T) {
	w := newWorld(t, serving("api", "1"), endpoint("link", nil))
	w.at(10).put(serving("api", "2"))
	w.at(100).put(endpoint("link", problem("Rejected")), needing(rolling("api", "2", 0, problem("Crash")), "link"))
	w.at(500).expectRollouts("10 api 1>2 worked")
	if w.last("api").CausedBy == "" {
		t.Fatal("api has no finding with a cause")
	}
}

func TestRolloutsThatEndWithNoVerdict(t *testing.T) {
	w := newWorld(t, serving("a", "1"), serving("b", "1"), serving("c", "1"))
	for i, id := range []string{"a", "b", "c"} {
		w.at(10 + i).put(writtenBy(rolling(id, "2", 0, nil, "1"), "ann", 10))
	}
	w.at(20).put(writtenBy(rolling("a", "3", 0, nil, "1"), "ann", 20))
	w.at(21).put(writtenBy(serving("b", "1"), "ann", 21))
	w.at(22).remove("c")
	w.at(60).expectRollouts("10 a 1>2 superseded", "11 b 1>2 rolled-back", "12 c 1>2 superseded", "20 a 1>3 in-progress", "21 b 2>1 worked")
}

func TestOneWriteIsOneRolloutHoweverItsIdChanges(t *testing.T) {
	w := newWorld(t, serving("api", "1"))
	// The status still describes the version before.
	w.at(10).put(writtenBy(serving("api", "template"), "ann", 10))
	w.at(11).put(writtenBy(rolling("api", "2", 0, problem("Crash"), "1"), "ann", 10))
	w.at(100).expectRollouts("10 api 1>2 failed")
	if slices.ContainsFunc(w.outcomes, func(r model.RolloutRecord) bool { return r.Outcome == model.OutcomeWorked }) {
		t.Error("it was said to have worked")
	}
}

func TestAReleaseWaitsForItsWorkloadsAndFailsWithThem(t *testing.T) {
	release := func(version string, second int) model.Resource {
		r := writtenBy(serving("release", version), "helm", second)
		r.Name, r.ReleaseRecord = "shop/api", true
		return r
	}
	installed := func(r model.Resource, second int) model.Resource {
		r.Release = "shop/api"
		return writtenBy(r, "helm", second)
	}
	w := newWorld(t, release("1", -100), installed(serving("api", "1"), -100))
	w.at(10).put(release("2", 10))
	w.at(11).put(installed(rolling("api", "2", 0, problem("Crash"), "1"), 10))
	w.at(30).expectRollouts("10 release 1>2 in-progress", "11 api 1>2 in-progress")

	w.at(200).put(release("3", 200))
	w.at(201).put(installed(rolling("api", "3", 0, nil, "1"), 200))
	w.at(230).put(installed(serving("api", "3"), 200))
	// Helm had no part in this one.
	w.at(300).put(installed(rolling("api", "4", 0, problem("Crash"), "3"), 300))
	w.at(400).expectRollouts("10 release 1>2 failed", "11 api 1>2 failed", "200 release 2>3 worked", "201 api 1>3 worked", "300 api 3>4 failed")
	if w.rollouts[0].Incident == "" || w.rollouts[0].Incident != w.rollouts[1].Incident {
		t.Errorf("the release does not name its workload's incident: %+v", w.rollouts[:2])
	}
}

func TestALateReportNamesWhoTriggeredARollout(t *testing.T) {
	w := newWorld(t, serving("api", "1"))
	w.at(10).put(writtenBy(serving("api", "2"), "helm", 10))
	w.at(90).report(model.Deployment{Tool: "helm", Outcome: model.Succeeded, StartedAt: sec(5), FinishedAt: sec(80), Actor: "ann"})
	if change := w.rollouts[0].Change; change.TriggeredBy != "ann" {
		t.Errorf("change %+v", change)
	}
}
