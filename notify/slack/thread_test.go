package slack_test

import (
	"testing"

	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/notify"
	"github.com/watcherd/watcherd/test/slackstub"
)

func TestOneThreadFollowsTheAlert(t *testing.T) {
	r := newRig(t)
	f := rollback(model.Warning)
	r.tell(f)
	r.tell(f)
	top := r.expect(r.Messages(), "Warning: shop/api")[0]
	if top.Edits != 0 {
		t.Error("an unchanged alert was edited")
	}
	f.Cause.Message = "out of memory"
	r.tell(f)
	r.expect(r.Messages(), "out of memory")

	f.Severity = model.Critical
	r.tell(f)
	r.tell(mended(f, 13))
	r.expect(r.Posts(), "Resolved after 12 min")
	f.FiredAt = at(20)
	r.tell(f)
	r.expect(r.Posts(), "Critical")
	r.tell(mended(f, 95))
	r.tell(mended(f, 95))
	replies := r.expect(r.Replies(top.TS), "Worse, now critical", "Resolved after 12 min", "Firing again", "Resolved after 1 h 15 min")
	if !replies[0].Broadcast || replies[1].Broadcast || !replies[2].Broadcast {
		t.Errorf("only bad news should reach the channel: %+v", replies)
	}
}

func TestGoodNewsAndInfoAreOnlyEdits(t *testing.T) {
	r := newRig(t)
	r.tell(rollback(model.Critical))
	r.tell(rollback(model.Warning))
	top := r.expect(r.Messages(), "Warning")[0]
	r.tell(rollback(model.Critical))
	r.tell(mended(rollback(model.Critical), 5))
	r.tell(rollback(model.Info))
	r.tell(mended(rollback(model.Info), 9))
	r.expect(r.Replies(top.TS), "Worse", "Resolved")
}

func TestRestartBetweenEditAndReply(t *testing.T) {
	r := newRig(t)
	r.tell(rollback(model.Warning))
	r.Fail(slackstub.Fault{Method: slackstub.Post, Status: 503})
	r.commit(mended(rollback(model.Warning), 5))
	r.runUntil(func(*notify.Dispatcher) {
		r.Wait("the reply to fail", func() bool { return r.Calls(slackstub.Post) > 2 })
	})
	top := r.expect(r.Messages(), "Resolved")[0]
	r.Heal()
	r.drain()
	r.expect(r.Replies(top.TS), "Resolved")
	if edits := r.Calls(slackstub.Update); edits != 1 {
		t.Errorf("%d edits, want 1", edits)
	}
}

func TestEditWhoseAnswerWasLostIsNotTrusted(t *testing.T) {
	r := newRig(t)
	r.tell(rollback(model.Warning))
	r.Fail(slackstub.Fault{Method: slackstub.Update, Hangup: true, Applied: true})
	r.commit(mended(rollback(model.Warning), 5))
	r.runUntil(func(*notify.Dispatcher) { r.WaitPost("Resolved") })
	r.Heal()
	r.tell(rollback(model.Warning))
	r.expect(r.Messages(), "Warning")
}

func TestDeletedMessageIsPostedAfresh(t *testing.T) {
	r := newRig(t)
	r.tell(rollback(model.Warning))
	r.Delete(r.Posts()[0].TS)
	r.tell(rollback(model.Critical))
	top := r.expect(r.Messages(), "Critical")[0]
	r.tell(mended(rollback(model.Critical), 5))
	r.expect(r.Replies(top.TS), "Resolved")
}

func TestAlertMovesOnFromAMessageThatCannotBeEdited(t *testing.T) {
	for code, channel := range map[string]string{"is_archived": slackstub.ChannelID, "is_inactive": slackstub.ChannelID, "block_mismatch": slackstub.Channel} {
		r := newRig(t)
		r.tell(rollback(model.Warning))
		r.Fail(slackstub.Fault{Method: slackstub.Update, Code: code})
		r.options.Channel = channel
		r.tell(mended(rollback(model.Warning), 5))
		r.expect(r.Posts(), "Warning", "Resolved")
	}
}

func TestMergeIsToldInPlace(t *testing.T) {
	r := newRig(t)
	told, untold, root := rollback(model.Warning), rollback(model.Warning), rollback(model.Critical)
	untold.ID, untold.Incident = "f2", "i2"
	root.ID, root.Incident, root.Summary = "f3", "i3", "prod has no nodes"
	r.tell(told)
	for _, f := range []model.Finding{told, untold} {
		i := incidentOf(f)
		i.MergedInto, i.ResolvedAt, f.Incident = "i3", at(4), "i3"
		r.must(r.store.Commit(t.Context(), model.Batch{Findings: []model.Finding{f}, Incidents: []model.Incident{i}}))
	}
	r.tell(root)
	r.expect(r.Messages(), "is followed there: prod has no nodes", "Also breaks:\n• shop/api")
}

func TestAlertThatEndedInAnOutageIsPostedResolved(t *testing.T) {
	r := newRig(t)
	r.commit(rollback(model.Warning))
	r.tell(mended(rollback(model.Warning), 5))
	r.expect(r.Messages(), "Resolved after 4 min")
}

func TestRateLimitIsWaitedOut(t *testing.T) {
	r := newRig(t)
	r.Fail(slackstub.Fault{RetryAfter: 1, Times: 1})
	r.tell(rollback(model.Warning))
	r.expect(r.Messages(), "Warning")
}

func TestRevokedTokenLosesNothing(t *testing.T) {
	r := newRig(t)
	r.tell(rollback(model.Warning))
	r.Fail(slackstub.Fault{Code: "token_revoked"})
	r.commit(mended(rollback(model.Warning), 5))
	r.runUntil(func(*notify.Dispatcher) {
		r.Wait("several refusals", func() bool { return r.Calls(slackstub.Update) > 3 })
	})
	r.Heal()
	r.drain()
	r.expect(r.Replies(r.expect(r.Posts(), "Resolved")[0].TS), "Resolved")
}

func TestWebhookPostsOnlyNews(t *testing.T) {
	r := newRig(t)
	r.useWebhook()
	f := rollback(model.Warning)
	r.tell(f)
	f.Cause.Message = "out of memory"
	r.tell(f)
	f.Severity = model.Critical
	r.tell(f)
	r.tell(mended(f, 5))
	r.tell(mended(f, 5))
	r.tell(f)
	r.expect(r.Posts(), "Warning", "Worse, now critical", "Resolved after 4 min", "Firing again")
}
