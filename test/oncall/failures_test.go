package oncall_test

import (
	"testing"
	"time"

	"github.com/robfig/cron/v3"

	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/test/slackstub"
)

func TestSlowSlackGetsAtMostTwoCopies(t *testing.T) {
	for name, cause := range map[string]func(*rig){
		"post":  func(r *rig) { r.put(crashed(app("shop/new"))) },
		"reply": func(r *rig) { r.put(crashed(app("shop/old"))) },
		"storm": func(r *rig) { r.put(many("shop", 4, crashed)...) },
		"digest": func(r *rig) {
			r.digest = cron.Every(5 * time.Minute)
			r.restart()
		},
	} {
		for i, delay := range []time.Duration{20 * time.Second, time.Hour, 20 * time.Second, time.Hour} {
			run(t, setup{threshold: 3, webhook: i > 1}, func(r *rig) {
				r.put(reverted(app("shop/old")))
				r.wait(time.Minute)
				r.fresh(deploys)
				r.slack.Delay(slackstub.Post, delay)
				r.slack.Delay(slackstub.Webhook, delay)
				cause(r)
				r.wait(9 * time.Minute)
				copies := map[string]int{}
				for _, n := range r.fresh(deploys) {
					if copies[n.Shown]++; copies[n.Shown] > 2 {
						r.Fatalf("%s, %s: a third copy of %s", name, delay, n.Shown)
					}
				}
				if len(copies) == 0 {
					r.Errorf("%s, %s: nothing was posted", name, delay)
				}
			})
		}
	}
}

func TestAlertOutlastsASlackThatAnswersNothing(t *testing.T) {
	for i, outage := range []time.Duration{70 * time.Second, 20 * time.Minute, 20 * time.Minute} {
		run(t, setup{webhook: i > 1}, func(r *rig) {
			r.slack.Stall()
			r.put(crashed(app("shop/api")))
			r.wait(outage)
			r.slack.Heal()
			r.wait(time.Minute)
			r.heard(deploys, "shop/api")
		})
	}
}

func TestAfterAnOutageTheWorstGoesFirstAndTheOutageItselfUntold(t *testing.T) {
	for extra := range 6 {
		run(t, setup{}, func(r *rig) {
			r.slack.Fail(slackstub.Fault{Status: 503})
			r.see(model.Observation{Scope: "destination://" + deploys, Destination: true, Unreadable: "HTTP 503"})
			r.put(reverted(app("shop/minor")))
			r.wait(time.Minute)
			r.put(crashed(app("shop/api")))
			r.wait(6*time.Minute + time.Duration(extra)*5*time.Second)
			if r.findings["destination://"+deploys].State != model.Firing {
				r.Fatal("no blind spot")
			}
			// Not between the tries of the two.
			for calls := -1; calls != r.slack.Calls(slackstub.Post); r.wait(2 * time.Second) {
				calls = r.slack.Calls(slackstub.Post)
			}
			r.slack.Heal()
			r.wait(time.Minute)
			r.heard(deploys, "shop/api", "shop/minor")
		})
	}
}

func TestRefusedRepliesGoToTheChannelAndHoldNothingUp(t *testing.T) {
	for _, code := range []string{"restricted_action_thread_locked", "restricted_action_non_threadable_channel"} {
		run(t, setup{threshold: 3}, func(r *rig) {
			r.slack.Fail(slackstub.Fault{Replies: true, Code: code})
			r.put(reverted(app("shop/api")))
			r.put(many("pay", 4, crashed)...)
			r.wait(time.Minute)
			r.put(crashed(app("shop/api")))
			r.wait(5 * time.Minute)
			r.heard(deploys, "Warning", "Worse, now critical: App shop/api")
			r.heard(payments, "4 alerts at once", "pay/app00003")
			if calls := r.slack.Calls(slackstub.Post); calls != 6 {
				r.Errorf("%d posts were tried", calls)
			}
		})
	}
}
