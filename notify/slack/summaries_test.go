package slack_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/notify"
	"github.com/watcherd/watcherd/test/slackstub"
)

// commitMany commits unrelated alerts with long and hostile summaries.
func (r *rig) commitMany(count int, change func(model.Finding) model.Finding) {
	var b model.Batch
	for i := range count {
		f := rollback(model.Warning)
		f.ID, f.Incident, f.Summary = fmt.Sprint("f", i), fmt.Sprint("i", i), fmt.Sprintf("app-%d <!channel> %s", i, strings.Repeat("&é", i%100))
		f = change(f)
		b.Findings, b.Incidents = append(b.Findings, f), append(b.Incidents, incidentOf(f))
	}
	r.must(r.store.Commit(r.t.Context(), b))
}

func unchanged(f model.Finding) model.Finding { return f }

// waitNamed waits until the messages after the first have named each alert with a label, and wants none named twice.
func (r *rig) waitNamed(count int, label string) {
	r.t.Helper()
	var text strings.Builder
	r.runUntil(func(*notify.Dispatcher) {
		r.Wait("all to be named as "+label, func() bool {
			text.Reset()
			for i, m := range r.Messages() {
				if len(m.Pings) > 0 {
					r.t.Fatalf("pings %q", m.Pings)
				}
				if i > 0 {
					text.WriteString(m.Shown)
				}
			}
			return strings.Count(text.String(), "• "+label) >= count
		})
	})
	for i := range count {
		if times := strings.Count(text.String(), fmt.Sprintf("%s: app-%d ", label, i)); times != 1 {
			r.t.Fatalf("app-%d was named %d times as %s", i, times, label)
		}
	}
}

func TestStormIsOneSummaryThatNamesEveryAlertAndItsEnd(t *testing.T) {
	for mode, count := range map[string]int{"blocks": 500, "plain": 100, "webhook": 100} {
		t.Run(mode, func(t *testing.T) {
			r := newRig(t)
			switch mode {
			case "plain":
				r.Fail(slackstub.Fault{Code: "invalid_blocks", Times: 1})
			case "webhook":
				r.useWebhook()
			}
			r.options.ExternalURL = "https://watcherd.example.com/" + strings.Repeat("x", 100)
			r.gathering = notify.Gathering{Wait: time.Millisecond, Calm: time.Millisecond}
			r.commitMany(count, unchanged)
			r.waitNamed(count, "warning")
			if top := r.Posts()[0]; !top.Contains(fmt.Sprintf("%d alerts at once: %[1]d open", count)) || (top.Blocks == 0) != (mode == "plain") {
				t.Errorf("%+v", top)
			}
			r.commitMany(count, func(f model.Finding) model.Finding { return mended(f, 5) })
			r.waitNamed(count, "resolved")
			if mode != "webhook" {
				r.expect(r.Posts(), fmt.Sprintf("%d alerts at once: %[1]d resolved", count))
			}
		})
	}
}

func TestStormIsAcknowledgedWholeAndSurvivesDeletion(t *testing.T) {
	r := newRig(t)
	r.options.AppToken, r.gathering = slackstub.AppToken, notify.Gathering{Wait: time.Millisecond}
	r.commitMany(20, unchanged)
	r.drain()
	top := r.expect(r.Messages(), "and 10 more")[0]
	r.Delete(top.TS)
	r.listen(func() {
		r.Press(top, "Acknowledge all")
		r.Wait("the button to go", func() bool { return len(r.Posts()) == 1 && len(r.Posts()[0].Buttons) == 0 })
	})
	r.expect(r.Messages(), "(acknowledged)")
}

func TestDigestFitsAndStaysText(t *testing.T) {
	r := newRig(t)
	r.options.ExternalURL = "https://watcherd.example.com/" + strings.Repeat("x", 105)
	digest := model.Digest{From: at(0)}
	for range 30 {
		for _, f := range []model.Finding{rollback(model.Critical), rollback(model.Info), mended(rollback(model.Warning), 13)} {
			f.Summary = strings.Repeat("<!channel> ", 60)
			a := model.Alert{Incident: incidentOf(f), Root: f, Alerted: f.Severity != model.Info}
			if f.State == model.Resolved {
				digest.Resolved = append(digest.Resolved, a)
			} else {
				digest.Open = append(digest.Open, a)
			}
		}
	}
	digest.Open[0].Silence = &model.Silence{}
	sender := r.sender()
	r.must(sender.SendDigest(t.Context(), digest))
	r.Fail(slackstub.Fault{Code: "invalid_blocks", Times: 1})
	if err := sender.SendDigest(t.Context(), digest); notify.OutcomeOf(err) != notify.Retry {
		t.Errorf("refused blocks: %v", err)
	}
	r.must(sender.SendDigest(t.Context(), digest))
	r.must(sender.SendDigest(t.Context(), model.Digest{From: at(0)}))
	posts := r.expect(r.Posts(), "Digest: 30 open alerts, 30 resolved since 2 Mar", "Digest: 30", "Digest: no open alert, 0 resolved")
	if !posts[0].Contains("Open:\n• critical:", "Resolved:\n• after 12 min:", "May be deliberate:\n• info:", "and 20 more") || posts[0].Contains("(silenced)") {
		t.Error(posts[0].Shown)
	}
	if posts[1].Blocks > 0 || posts[2].Blocks == 0 || slices.ContainsFunc(posts, func(m slackstub.Message) bool { return len(m.Pings) > 0 }) {
		t.Errorf("%+v", posts)
	}
}

func TestReminderCanBeAnswered(t *testing.T) {
	r := newRig(t)
	r.options.AppToken = slackstub.AppToken
	r.tell(rollback(model.Critical))
	open, err := r.store.OpenAlerts(t.Context(), 0)
	r.must(err)
	r.must(r.sender().SendReminder(t.Context(), open))
	r.listen(func() {
		r.Press(r.WaitPost("nobody has acknowledged 1 critical alert", "shop/api"), "Acknowledge those listed")
		r.WaitPost("Critical", "Acknowledged by")
		r.waitWhisper("Acknowledged.")
	})
}
