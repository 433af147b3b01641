package slack_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/test/slackstub"
)

func TestMessage(t *testing.T) {
	r := newRig(t)
	f := rollback(model.Warning)
	f.Demo, f.Undo, f.Runbook = true, "helm -n shop rollback api 7", "https://wiki.example.com/api"
	f.Change.Commit, f.Change.Source = "9f2c41d07be3aa51", "https://git.example.com/shop/api.git"
	f.Change.Diff = &model.Diff{{Field: "api.image", From: "api:1.4", To: "api:1.5"}, {Field: "api.env.DATABASE_URL"}}
	r.tell(f, model.Finding{ID: "f2", Incident: "i1", State: model.Firing, Summary: "shop/web has no usable pod"})
	const want = `:warning: [Demo] Warning: shop/api still serves api:1.4
Cause: container api exits with code 1 (CrashLoopBackOff)
Change: by helm, 2 Mar 2026 10:00 UTC; it reported success · commit 9f2c41d07be3 · View the run
• api.image: api:1.4 → api:1.5
• api.env.DATABASE_URL changed
Also breaks:
• shop/web has no usable pod
Undo:
helm -n shop rollback api 7
Fix:
kubectl -n shop logs api-1 --previous
Runbook · Open the resource · since 2 Mar 2026 10:00 UTC
This is a demo of watcherd. Nothing is really broken.`
	m := r.Posts()[0]
	if m.Shown != want {
		t.Errorf("got:\n%s", m.Shown)
	}
	links := []string{"https://git.example.com/shop/api/commit/9f2c41d07be3aa51", f.Change.URL, f.Runbook, f.Link}
	if m.Text != "[Demo] Warning: "+f.Summary || !slices.Equal(m.Code, []string{f.Undo, f.Fix}) || !slices.Equal(m.Links, links) {
		t.Errorf("text %q, code %q, links %q", m.Text, m.Code, m.Links)
	}
}

func TestTheLongPartsGoInTheThreadOnce(t *testing.T) {
	r, f := newRig(t), rollback(model.Warning)
	f.Logs, f.Change.Diff = []string{"starting", "panic: <!channel> no database"}, &model.Diff{{Field: "a"}, {Field: "b"}, {Field: "c"}, {Field: "d"}}
	r.tell(f)
	f.Summary += " still"
	r.tell(f)
	top := r.expect(r.Posts(), "• c changed\n• and 1 more")[0]
	reply := r.expect(r.Replies(top.TS), "• d changed\nLast log lines:\nstarting\npanic")[0]
	if top.Contains("panic") || len(reply.Pings) > 0 {
		t.Errorf("top %+v, reply %+v", top, reply)
	}

	r = newRig(t)
	r.useWebhook()
	r.tell(f)
	r.expect(r.Messages(), "panic")
}

func TestLinesForRolloutsAndFiguresInTheDigest(t *testing.T) {
	r := newRig(t)
	worked := model.RolloutRecord{
		Kind: "Deployment", Name: "shop/api", To: "api:2", Labels: map[string]string{model.LabelCluster: "prod"},
		StartedAt: at(0), FinishedAt: at(2), Change: &model.Attribution{Actor: "kubectl-set", Operation: "update"},
	}
	r.must(r.sender().SendRollouts(t.Context(), []model.RolloutRecord{worked}))
	r.must(r.sender().SendDigest(t.Context(), model.Digest{From: at(0), Rollouts: model.RolloutStats{Worked: 10, Failed: 2, Restored: 1, TimeToRestore: 14 * time.Minute}}))
	r.expect(r.Posts(), "Deployment shop/api in prod now serves api:2, after 2m0s; by kubectl set", "Rollouts: 12, of which 2 failed (17%); median time to restore 14 min")
}

func TestFixThatIsNoWholeCommandIsNotCode(t *testing.T) {
	for fix, want := range map[string]string{
		"Approve the connection.":         "Fix: Approve the connection.",
		"az " + strings.Repeat("x", 3000): "too long for Slack",
	} {
		r := newRig(t)
		f := rollback(model.Warning)
		f.Fix = fix
		r.tell(f)
		if m := r.expect(r.Posts(), want)[0]; len(m.Code) > 0 {
			t.Errorf("code %q", m.Code)
		}
	}
}

func filled(text string) model.Finding {
	f := rollback(model.Warning)
	f.Summary, f.Resource, f.Fix, f.Link = text, text, model.Clip("echo "+text, 2000), text
	f.Cause = model.Cause{Code: "x" + text, Message: text}
	f.Change = &model.Attribution{Actor: text, Operation: text, TriggeredBy: "x" + text, URL: "javascript:alert(1)"}
	return f
}

func TestOutsideTextStaysText(t *testing.T) {
	const hostile = "<!channel> <@U123> @here ``` <https://example.com|click> *bold* &amp;"
	for _, webhook := range []bool{false, true} {
		for _, plain := range []bool{false, true} {
			r := newRig(t)
			if webhook {
				r.useWebhook()
			}
			if plain {
				r.Fail(slackstub.Fault{Code: "invalid_blocks", Times: 1})
			}
			f := filled(hostile)
			r.tell(f)
			if m := r.Posts()[0]; plain != (m.Blocks == 0) || !plain && !slices.Equal(m.Code, []string{f.Fix}) {
				t.Errorf("plain %v: %+v", plain, m)
			}
			r.tell(mended(f, 5))
			for _, m := range r.expect(r.Messages(), "<!channel>", "<!channel>") {
				if len(m.Pings)+len(m.Links) > 0 || strings.Contains(m.Text, "`") {
					t.Errorf("webhook %v, plain %v: %+v", webhook, plain, m)
				}
			}
		}
	}
}

func TestHugeAlertFits(t *testing.T) {
	for _, plain := range []bool{false, true} {
		r := newRig(t)
		if plain {
			r.Fail(slackstub.Fault{Code: "msg_blocks_too_long", Times: 1})
		}
		f := filled(strings.Repeat("&🔥", 2000))
		f.Link = "https://example.com/" + strings.Repeat("x", 980)
		f.Change.URL, f.Runbook, f.Change.Source, f.Change.Commit = f.Link, f.Link, f.Link[:900], f.Summary
		line := strings.Repeat("&🔥", 200)
		f.Undo, f.Logs, f.Change.Diff = f.Fix, slices.Repeat([]string{line}, 50), new(slices.Repeat(model.Diff{{Field: line}}, 50))
		var symptoms []model.Finding
		for i := range 1000 {
			symptoms = append(symptoms, model.Finding{ID: fmt.Sprint(i), Incident: "i1", State: model.Firing, Summary: strings.Repeat("s", 300)})
		}
		r.tell(f, symptoms...)
		f.Severity = model.Critical
		r.tell(f)
		m := r.expect(r.Posts(), "Critical")[0]
		if m.Edits != 1 || !plain && !m.Contains("and 995 more") {
			t.Errorf("plain %v: %d edits:\n%s", plain, m.Edits, m.Shown)
		}
	}
}

func TestSparseAlertIsValid(t *testing.T) {
	r := newRig(t)
	r.tell(model.Finding{ID: "f", Incident: "i", Severity: model.Warning})
	if m := r.expect(r.Posts(), "Warning: incident i")[0]; m.Blocks == 0 {
		t.Error("the blocks were refused")
	}
}
