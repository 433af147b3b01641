package engine_test

import (
	"strings"
	"testing"

	"github.com/watcherd/watcherd/model"
)

func TestALateRecordNamesTheActorAndNoEarlierWriterIsBlamed(t *testing.T) {
	w := newWorld(t, pool("web", "a"))
	w.at(65).put(pool("web", "a", "b"))
	w.at(90).record(write("web", "earlier", 60))
	w.at(125).put(pool("web"))
	if w.at(200); w.actor("web") != "" {
		t.Fatalf("blames %q before the record has arrived", w.actor("web"))
	}
	w.at(400).record(write("web", "culprit", 118))
	w.at(500).record(write("web", "later", 300))
	w.at(3600).expect("165 firing empty-backend-pool web", "400 updated empty-backend-pool web")
	if got := w.actor("web"); got != "culprit" {
		t.Errorf("blames %q", got)
	}
}

func TestAStartRecordAfterItsSuccessSaysWhatWasAskedFor(t *testing.T) {
	began, ended := write("web", "deployer", 10, "10.0.0.1", "10.0.0.2")
	w := newWorld(t)
	w.at(15).put(pool("web"))
	w.at(200).record(ended)
	w.at(260).record(began)
	w.at(3600).expect("300 firing empty-backend-pool web")
	f := w.last("web")
	if !strings.Contains(f.Summary, "asked for 2") || !strings.Contains(f.Cause.Message, "10.0.0.1 and 10.0.0.2") || f.Change.Reported != model.Succeeded {
		t.Errorf("finding is %+v, by %+v", f, f.Change)
	}
}

func TestIgnoredMeansNeverSeenSince(t *testing.T) {
	w := newWorld(t, pool("ignored", "a"), pool("removed-later", "a"))
	w.at(20).put(pool("removed-later", "a", "b"))
	w.at(100).put(pool("removed-later", "a"))
	w.at(300).record(write("ignored", "deployer", 10, "a", "b"))
	w.record(write("removed-later", "deployer", 10, "a", "b"))
	w.at(200000).expect("340 firing lost-write ignored", "86473 resolved lost-write ignored")
}

func TestErasedNeedsAKnownDifferentSetter(t *testing.T) {
	ids := []string{"other", "same", "unknown"}
	w := newWorld(t, pool("other", "a"), pool("same", "a"), pool("unknown", "a", "b"))
	for _, id := range ids[:2] {
		w.at(20).put(pool(id, "a", "b"))
		w.record(write(id, "controller", 10))
	}
	// The setter is remembered for longer than its record is.
	const month = 30 * 86400
	w.at(month).restart()
	for _, id := range ids {
		w.at(month + 20).put(pool(id, "a"))
	}
	w.at(month + 300).record(write("other", "template", month+10))
	w.record(write("same", "controller", month+10))
	w.record(write("unknown", "template", month+10))
	w.at(month + 1000).put(pool("other", "a", "b"))
	w.at(month+5000).expect("2592340 firing lost-write other", "2593060 resolved lost-write other")
	if message := w.last("other").Cause.Message; !strings.Contains(message, "template") || !strings.Contains(message, "controller") {
		t.Errorf("the cause does not name both callers: %s", message)
	}
}

func TestOnlyAPlaceholderLosesAnImage(t *testing.T) {
	app := func(id, image, placeholder string) model.Resource {
		return model.Resource{ID: id, Parts: &model.Parts{Items: []model.Part{{Kind: "image", Name: image, Replaceable: true}}, Placeholder: placeholder}}
	}
	w := newWorld(t, writtenBy(app("reset", "shop:1", ""), "release", -9000), writtenBy(app("released", "shop:1", ""), "release", -9000))
	w.at(20).put(app("reset", "hello", "hello"), app("released", "shop:2", ""))
	w.at(300).record(write("reset", "template", 10))
	w.record(write("released", "template", 10))
	w.at(3600).expect("340 firing lost-write reset")
}

func failedRun(owner string, second int) model.Change {
	_, run := write(owner, "bot", second)
	run.Operation, run.Reported, run.Began = model.DeployOperation, model.Failed, sec(second-30)
	run.Run = &model.Run{Tool: "terraform", Pipeline: "network", Import: []string{"terraform", "import", `link.all["a b"]`}}
	return run
}

func TestAFalseFailureCoversEveryRunAndEndsWithASuccess(t *testing.T) {
	link := endpoint("link", nil)
	link.Aliases, link.NativeID = []string{"short-name"}, "Link"
	w := newWorld(t, link)
	w.at(10).record(failedRun("short-name", 0))
	w.at(310).record(failedRun("short-name", 300))
	w.at(2000).report(model.Deployment{Outcome: model.Succeeded, Pipeline: "unrelated", FinishedAt: sec(1999)})
	w.at(3000).report(model.Deployment{Outcome: model.Succeeded, Pipeline: "network", FinishedAt: sec(2999)})
	w.at(7200).expect("550 firing false-failure link", "3060 resolved false-failure link")
	if got, want := w.last("link").Fix, `terraform import 'link.all["a b"]' Link`; got != want {
		t.Errorf("fix is %s, want %s", got, want)
	}
}

func TestARealFailureIsNoFalseFailure(t *testing.T) {
	w := newWorld(t, endpoint("broken", problem("Rejected")), endpoint("updated", nil), endpoint("retried", nil))
	_, update := write("updated", "deployer", 0)
	update.Reported = model.Failed
	w.at(10).record(failedRun("broken", 0), failedRun("absent", 0), failedRun("retried", 0), update)
	w.at(400).record(write("retried", "deployer", 100))
	w.at(2000).put(endpoint("absent", nil))
	w.at(7200).expect("40 firing stuck-endpoint broken")
}

func TestAReportAddsTheRunThatCoversAChange(t *testing.T) {
	run := func(actor string, resources ...string) model.Deployment {
		return model.Deployment{Outcome: model.Succeeded, StartedAt: sec(0), FinishedAt: sec(60), Actor: actor, Resources: resources}
	}
	w := newWorld(t)
	w.at(10).put(writtenBy(endpoint("named", problem("Rejected")), "robot", 9), writtenBy(endpoint("other", problem("Failed")), "robot", 9))
	w.at(100).report(run("merger", "named"))
	if named, other := w.last("named").Change, w.last("other").Change; named.TriggeredBy != "merger" || other.TriggeredBy != "" {
		t.Errorf("triggered by %q and %q", named.TriggeredBy, other.TriggeredBy)
	}
}
