package slack_test

import (
	"context"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/notify"
	"github.com/watcherd/watcherd/test/slackstub"
)

func (r *rig) silence() (expire func()) {
	s, err := r.store.AddSilence(r.t.Context(), model.Silence{
		Matchers: model.Matcher{Resource: "*"}, Author: "on-call", Reason: "known <!here>", Expires: time.Now().Add(time.Hour),
	})
	r.must(err)
	r.drain()
	return func() {
		r.must(r.store.ExpireSilence(r.t.Context(), s.ID))
		r.drain()
	}
}

// listen runs the dispatcher and Socket Mode while body does.
func (r *rig) listen(body func()) {
	r.runUntil(func(d *notify.Dispatcher) {
		ctx, cancel := context.WithCancel(r.t.Context())
		var running sync.WaitGroup
		defer running.Wait()
		defer cancel()
		sender := r.sender()
		running.Go(func() { sender.Listen(ctx, r.store, d.Wake) })
		body()
	})
}

func (r *rig) waitWhisper(words string) {
	r.t.Helper()
	r.Wait(words, func() bool {
		return slices.ContainsFunc(r.Whispers(), func(m slackstub.Message) bool { return m.Contains(words) })
	})
}

func TestResolutionIsToldUnderASilenceAndBadNewsIsNot(t *testing.T) {
	r := newRig(t)
	r.tell(rollback(model.Warning))
	expire := r.silence()
	r.tell(rollback(model.Critical))
	if top := r.expect(r.Messages(), "Silenced by on-call until")[0]; !top.Contains("Critical") || len(top.Pings) > 0 {
		t.Errorf("%+v", top)
	}
	r.tell(mended(rollback(model.Critical), 5))
	r.tell(rollback(model.Critical))
	r.expect(r.Messages(), "Critical", "Resolved after")
	expire()
	r.expect(r.Messages(), "Critical", "Resolved after", "Firing again")
}

func TestFaultThatOutlastsItsSilenceIsAnnounced(t *testing.T) {
	for _, webhook := range []bool{false, true} {
		r := newRig(t)
		if webhook {
			r.useWebhook()
		}
		expire := r.silence()
		r.tell(rollback(model.Warning))
		r.expect(r.Messages())
		expire()
		r.silence()()
		r.tell(rollback(model.Warning))
		r.expect(r.Messages(), "Warning", "Silence ended, still warning")

		_, err := r.store.Acknowledge(t.Context(), "i1", "on-call")
		r.must(err)
		r.silence()()
		r.expect(r.Messages(), "Warning", "Silence ended")
	}
}

func TestDeletedMessageStaysAwayUnderASilence(t *testing.T) {
	r := newRig(t)
	r.tell(rollback(model.Warning))
	r.Delete(r.Posts()[0].TS)
	r.silence()
	r.expect(r.Messages())
	r.tell(mended(rollback(model.Warning), 5))
	r.expect(r.Messages(), "Resolved")
}

func TestOnlyARootThatCameLateIsNews(t *testing.T) {
	r := newRig(t)
	first, late := rollback(model.Warning), rollback(model.Warning)
	late.ID, late.Summary, late.FiredAt, late.Fix = "f2", "prod has no nodes", at(5), "kubectl get nodes"
	r.tell(first)
	r.tell(late, first)
	r.tell(late, first)
	r.tell(first, mended(late, 9))
	if reply := r.expect(r.Messages(), "Warning: shop/api", "New root cause: prod has no nodes")[1]; !slices.Equal(reply.Code, []string{late.Fix}) {
		t.Errorf("%+v", reply)
	}
}

func TestMentions(t *testing.T) {
	for name, test := range map[string]struct {
		actor, triggeredBy string
		noLookup           bool
		fault              *slackstub.Fault
		want               []string
		lookups            int
	}{
		"a mapped name":               {actor: "HELM", want: []string{"S0PLATFORM"}},
		"an address":                  {actor: slackstub.UserEmail, want: []string{slackstub.UserID}, lookups: 1},
		"a name mapped to an address": {actor: "ci-bot", want: []string{slackstub.UserID}, lookups: 1},
		"the report comes first":      {actor: "helm", triggeredBy: slackstub.UserEmail, want: []string{slackstub.UserID}, lookups: 1},
		"the report names a stranger": {actor: "helm", triggeredBy: "other@example.com", want: []string{"S0PLATFORM"}, lookups: 1},
		"an id is not taken as given": {actor: slackstub.UserID},
		"look-up is off":              {actor: slackstub.UserEmail, noLookup: true},
		"the scope is missing":        {actor: slackstub.UserEmail, fault: &slackstub.Fault{Method: slackstub.Lookup, Code: "missing_scope"}, lookups: 2},
		"in plain text":               {actor: "helm", fault: &slackstub.Fault{Code: "invalid_blocks", Times: 1}, want: []string{"<!subteam^S0PLATFORM>"}},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.options.Mentions, r.options.NoLookup = map[string]string{"Helm": "S0PLATFORM", "ci-bot": slackstub.UserEmail}, test.noLookup
			if test.fault != nil {
				r.Fail(*test.fault)
			}
			f := rollback(model.Warning)
			f.Change.Actor, f.Change.TriggeredBy = test.actor, test.triggeredBy
			r.tell(f)
			r.tell(f)
			if m := r.expect(r.Messages(), test.actor)[0]; !slices.Equal(m.Pings, test.want) || r.Calls(slackstub.Lookup) != test.lookups {
				t.Errorf("pings %q after %d look-ups", m.Pings, r.Calls(slackstub.Lookup))
			}
		})
	}
}

func TestButtonsAndCommandOverASocket(t *testing.T) {
	r := newRig(t)
	r.options.AppToken, r.options.ExternalURL = slackstub.AppToken, "https://watcherd.example.com/"
	r.tell(rollback(model.Critical))
	top := r.Posts()[0]
	if !slices.Contains(top.Links, "https://watcherd.example.com/findings/f1") {
		t.Errorf("links %q", top.Links)
	}
	r.listen(func() {
		r.Press(top, "Acknowledge")
		if m := r.WaitPost("Acknowledged by " + slackstub.UserName); len(m.Buttons) != 2 {
			t.Errorf("buttons %+v", m.Buttons)
		}
		r.Disconnect()
		r.Press(top, "Silence 24 h")
		if m := r.WaitPost("Silenced by " + slackstub.UserName); len(m.Buttons) != 0 {
			t.Errorf("buttons %+v", m.Buttons)
		}
		r.expect([]slackstub.Message{r.Command("status"), r.Command(""), r.Command("dance")},
			"1 open alert, 0 info findings and 1 active silence", "critical: shop/api still serves api:1.4 (silenced)", "/watcherd status lists")

		r.commit(mended(rollback(model.Critical), 5))
		r.Press(top, "Acknowledge")
		r.waitWhisper("the incident has ended")
		top.Buttons = []slackstub.Button{{Label: "Stale", ActionID: top.Buttons[1].ActionID, Value: "*"}}
		r.Press(top, "Stale")
		r.waitWhisper("no longer knows")
	})
	silences, err := r.store.Silences(t.Context(), time.Now().Add(23*time.Hour))
	if r.must(err); len(silences) != 1 || silences[0].Matchers.String() != "incident=i1" {
		t.Errorf("silences %+v", silences)
	}
}

func TestRefusedAppTokenStopsNoAlert(t *testing.T) {
	r := newRig(t)
	r.options.AppToken = "xapp-revoked"
	r.commit(rollback(model.Warning))
	r.listen(func() {
		r.Wait("the refusal", func() bool { return r.Calls(slackstub.Connect) > 0 })
		r.WaitPost("Warning")
	})
	if calls := r.Calls(slackstub.Connect); calls != 1 {
		t.Errorf("%d tries to connect", calls)
	}
}

func TestNoButtonsWithoutAnAppToken(t *testing.T) {
	r := newRig(t)
	r.tell(rollback(model.Warning))
	if buttons := r.Posts()[0].Buttons; len(buttons) > 0 {
		t.Errorf("buttons %+v", buttons)
	}
}
