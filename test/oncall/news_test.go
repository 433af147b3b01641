package oncall_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/test/slackstub"
)

// named wants each app in some post or reply.
func (r *rig) named(all []slackstub.Notification, apps []model.Resource) {
	r.Helper()
	words := map[string]bool{}
	for _, n := range all {
		for word := range strings.FieldsSeq(n.Shown) {
			words[strings.TrimSuffix(word, ":")] = true
		}
	}
	for _, a := range apps {
		if !words[a.Name] {
			r.Fatalf("%s is not named in:\n%s", a.Name, transcript(all))
		}
	}
}

func (r *rig) atMost(most int, all []slackstub.Notification) {
	r.Helper()
	if len(all) == 0 || len(all) > most {
		r.Fatalf("%d messages, want 1 to %d:\n%s", len(all), most, transcript(all))
	}
}

func TestManyCriticalJoinersAreNamedInFewReplies(t *testing.T) {
	for _, webhook := range []bool{false, true} {
		run(t, setup{webhook: webhook}, func(r *rig) {
			apps := many("shop", 40, func(a model.Resource) model.Resource { return down(a, "NoAddress", "pods") })
			for _, a := range apps {
				r.put(a)
				r.wait(2 * time.Second)
			}
			r.wait(5 * time.Minute)
			all := r.fresh(deploys)
			r.atMost(6, all)
			r.named(all, apps)
		})
	}
}

func TestNewCauseIsToldOnceHoweverItFlaps(t *testing.T) {
	run(t, setup{}, func(r *rig) {
		for i := range 12 {
			r.put(down(app("pay/api"), []string{"Crash", "OutOfMemory"}[i%2], ""))
			r.wait(5 * time.Minute)
			r.restart()
		}
		r.heard(payments, "Crash", "New cause|OutOfMemory|mend pay/api|On call")
		for i := range 12 {
			r.put(down(app("pay/api"), fmt.Sprint("Code", i), ""))
			r.wait(5 * time.Minute)
		}
		r.atMost(4, r.fresh(payments))
	})
}

func TestSeverityThatFlapsIsToldTwiceAndAgainAfterALongRecovery(t *testing.T) {
	run(t, setup{}, func(r *rig) {
		set := func(severity model.Severity, then time.Duration) {
			f := model.Finding{ID: "f", Incident: "i", Resource: "api", State: model.Firing, Severity: severity}
			r.commit(model.Batch{Findings: []model.Finding{f}, Incidents: []model.Incident{{ID: "i", Root: "f", Severity: severity}}})
			r.wait(then)
		}
		set(model.Warning, time.Minute)
		r.silence(model.Matcher{Incident: "i"}, 24*time.Hour)
		for range 8 {
			set(model.Critical, 2*time.Minute)
			set(model.Warning, 2*time.Minute)
		}
		r.heard(deploys, "Warning", "Worse", "Worse")
		r.wait(time.Hour)
		set(model.Critical, time.Minute)
		r.heard(deploys, "Worse")
	})
}

func TestAcknowledgementHoldsWhileAnAppKeepsBreaking(t *testing.T) {
	run(t, setup{remindAfter: 10 * time.Minute}, func(r *rig) {
		for i := range 12 {
			r.put(crashed(app("shop/api")))
			if r.wait(2 * time.Minute); i == 0 {
				r.acknowledge("shop/api", "ann")
			}
			r.put(app("shop/api"))
			r.wait(3 * time.Minute)
		}
		r.heard(deploys, "Critical", "Resolved", "Firing again", "Resolved", "Firing again")
		if a := r.alert("shop/api"); a.Acknowledgement == nil || a.Root.Outages == 0 {
			r.Errorf("%+v", a)
		}
	})
}

func TestFloodThatGoesOnIsOneSummaryForEachChannel(t *testing.T) {
	for _, webhook := range []bool{false, true} {
		run(t, setup{webhook: webhook}, func(r *rig) {
			shop, pay := many("shop", 252, crashed), many("pay", 12, crashed)
			for i, wave := range slices.Collect(slices.Chunk(shop, 7)) {
				if r.put(wave...); i == 20 {
					r.put(pay...)
				}
				r.wait(4 * time.Second)
			}
			r.wait(5 * time.Minute)
			all := r.fresh(deploys)
			if r.atMost(3, inChannel(all)); !webhook {
				r.named(all, shop)
			}
			r.heard(payments, "12 alerts at once|On call|!shop/", "pay/app00011|!On call")
		})
	}
}

func TestEveryMassOfBroadcastsFolds(t *testing.T) {
	run(t, setup{threshold: 3}, func(r *rig) {
		for _, a := range many("pay", 6, reverted) {
			r.put(a)
			r.wait(time.Minute)
		}
		r.fresh(payments)
		expect := func(summary string) {
			r.Helper()
			r.wait(4 * time.Minute)
			all := r.fresh(payments)
			if posts := inChannel(all); len(posts) != 1 || !shows(posts[0], summary+"|6 had been announced before|On call") {
				r.Fatalf("want %q, got:\n%s", summary, transcript(all))
			}
			r.named(all, many("pay", 6, working))
			r.restart()
		}
		r.silence(model.Matcher{Namespace: "pay"}, time.Minute)
		expect("6 open (0 critical)")
		r.put(many("pay", 6, crashed)...)
		expect("6 open (6 critical)")
		r.put(many("pay", 6, working)...)
		r.wait(4 * time.Minute)
		r.heard(payments, slices.Repeat([]string{"Resolved after|!On call"}, 6)...)
		if posts := r.slack.Posts(); !posts[len(posts)-1].Contains("6 resolved") {
			r.Error(posts[len(posts)-1].Shown)
		}
		r.put(many("pay", 6, crashed)...)
		expect("6 open (6 critical)")
	})
}

func TestStormNamesAMembersNews(t *testing.T) {
	run(t, setup{threshold: 3}, func(r *rig) {
		apps := many("pay", 4, reverted)
		r.put(apps...)
		r.wait(5 * time.Minute)
		r.fresh(payments)
		r.put(rolledBack(apps[0], "OutOfMemory", ""), crashed(apps[1]))
		r.wait(5 * time.Minute)
		fresh := r.fresh(payments)
		for _, text := range []string{"pay/app00000|new cause|OutOfMemory|On call", "Critical: App pay/app00001|mend pay/app00001|On call"} {
			if len(fresh) != 2 || !slices.ContainsFunc(fresh, func(n slackstub.Notification) bool { return shows(n, text) }) {
				r.Errorf("want %q in:\n%s", text, transcript(fresh))
			}
		}
	})
}

func TestAPeerThatMakesAnAlertWorseIsToldWithItsCauseAndFix(t *testing.T) {
	run(t, setup{}, func(r *rig) {
		r.put(rolledBack(app("shop/web"), "NoAddress", "pods"))
		r.wait(90 * time.Second)
		r.heard(deploys, "Warning")
		// Only the symptom is critical.
		peer := r.findings[idOf("shop/web")]
		peer.ID, peer.Resource, peer.Summary, peer.Fix = "cart", idOf("shop/cart"), "cart does not run", "mend cart"
		peer.Shared = model.Evidence{Kind: "subnet", Name: "pods"}
		pool := model.Finding{ID: "pool", Incident: peer.Incident, Resource: idOf("shop/pool"), State: model.Firing, Severity: model.Critical, CausedBy: peer.ID}
		incident := r.alert("shop/web").Incident
		incident.Severity = model.Critical
		r.commit(model.Batch{Findings: []model.Finding{peer, pool}, Incidents: []model.Incident{incident}})
		r.wait(time.Minute)
		r.heard(deploys, "Worse, now critical: cart does not run|mend cart|subnet pods")
	})
}

func TestAFaultThatComesBackIsToldWithItsNewCause(t *testing.T) {
	run(t, setup{}, func(r *rig) {
		for _, state := range []model.Resource{crashed(app("shop/api")), app("shop/api"), down(app("shop/api"), "OutOfMemory", "")} {
			r.put(state)
			r.wait(3 * time.Minute)
		}
		r.heard(deploys, "Crash", "Resolved", "Firing again|OutOfMemory|mend shop/api")
	})
}

func TestNewsUnderASilenceDoesNotKeepItsEndFromTheChannel(t *testing.T) {
	run(t, setup{}, func(r *rig) {
		r.put(crashed(app("shop/api")))
		r.wait(3 * time.Minute)
		r.silence(model.Matcher{Namespace: "shop"}, 10*time.Minute)
		r.put(down(app("shop/api"), "OutOfMemory", ""))
		r.wait(15 * time.Minute)
		if all := r.heard(deploys, "Crash", "Silence ended|OutOfMemory"); !all[1].Broadcast {
			r.Error("only the thread was told")
		}
	})
}

func TestWhatIsNoLongerWatchedIsNotCalledResolved(t *testing.T) {
	run(t, setup{threshold: 3}, func(r *rig) {
		r.put(append(many("pay", 4, crashed), crashed(app("shop/api")))...)
		r.wait(5 * time.Minute)
		r.fresh(deploys)
		r.fresh(payments)
		r.engine.KeepScopes(time.Now(), nil)
		r.drain()
		r.wait(5 * time.Minute)
		r.heard(deploys, "No longer watched: App shop/api|may still be there|!Resolved")
		r.heard(payments, "no longer watched: App pay/app00003|!resolved")
		for _, post := range r.slack.Posts() {
			if !post.Contains("No longer watched: App") && !post.Contains("at once: 4 no longer watched") {
				r.Error(post.Shown)
			}
		}
	})
}

func TestASilencedRollbackThatStopsServingIsToldAtTheSameSeverity(t *testing.T) {
	run(t, setup{}, func(r *rig) {
		worker := reverted(app("shop/worker"))
		worker.Rollout.Exposed = false
		r.put(worker)
		r.wait(3 * time.Minute)
		r.silenceIncident("shop/worker")
		r.acknowledge("shop/worker", "ann")
		worker = crashed(worker)
		worker.Rollout.Exposed = false
		r.put(worker)
		r.wait(3 * time.Minute)
		r.heard(deploys, "Warning", "Worse, warning")
		if a := r.alert("shop/worker"); a.Acknowledgement != nil || a.Silence != nil {
			r.Errorf("%+v", a)
		}
		r.silenceIncident("shop/worker")
		if r.alert("shop/worker").Silence == nil {
			r.Error("a second silence does not cover it")
		}
	})
}
