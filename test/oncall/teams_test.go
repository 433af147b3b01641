package oncall_test

import (
	"slices"
	"testing"
	"time"

	"github.com/robfig/cron/v3"

	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/notify"
)

func TestTeamHearsOfItsOwnSymptomAndItsOwnEnd(t *testing.T) {
	run(t, setup{remindAfter: 10 * time.Minute, digest: cron.Every(15 * time.Minute)}, func(r *rig) {
		nodes, web := app("infra/nodes"), app("pay/web", "infra/nodes")
		r.put(crashed(nodes), crashed(web))
		r.wait(2 * time.Minute)
		r.heard(deploys, "Critical: App infra/nodes|mend infra/nodes|!pay/web|!On call")
		first := r.heard(payments, "Critical: App pay/web|cause of pay/web|mend pay/web|Root cause: App infra/nodes|!of infra/nodes|!mend infra")[0]
		if !slices.Equal(first.Pings, []string{onCall}) {
			r.Errorf("pings %q", first.Pings)
		}
		r.wait(14 * time.Minute)
		r.heard(payments, "Reminder|critical: App pay/web|root cause: App infra/nodes|On call", "Digest: 1 open|critical: App pay/web")

		r.put(web)
		r.wait(15 * time.Minute)
		r.heard(payments, "Resolved|App pay/web|goes on elsewhere|!On call", "Digest: no open alert, 1 resolved")
		r.put(nodes)
		r.wait(5 * time.Minute)
		r.heard(payments)
	})
}

func TestPeersShareACauseAndEachChannelHasItsOwnSeverity(t *testing.T) {
	run(t, setup{}, func(r *rig) {
		r.put(rolledBack(app("shop/a"), "NoAddress", "pods"), down(app("shop/b"), "NoAddress", "pods"), rolledBack(app("pay/api"), "NoAddress", "pods"))
		r.wait(time.Minute)
		r.heard(deploys, "Critical: App shop/b|These share a cause: subnet pods\n• App shop/a|!Also breaks|!pay/api")
		r.heard(payments, "Warning: App pay/api|mend pay/api|subnet pods|!shop/")
	})
}

func TestSilenceAndAcknowledgementDoNotStandForATeamThatJoinsLater(t *testing.T) {
	run(t, setup{remindAfter: 10 * time.Minute}, func(r *rig) {
		r.put(down(app("dev/toy"), "NoAddress", "pods"))
		r.wait(50 * time.Second)
		r.acknowledge("dev/toy", "dev")
		r.silenceIncident("dev/toy")
		r.put(down(app("dev/other"), "NoAddress", "pods"))
		r.wait(50 * time.Second)
		if a := r.alert("dev/toy"); a.Silence == nil || a.Acknowledgement == nil || a.OpenSymptoms != 1 {
			r.Fatalf("a like joiner is not covered: %+v", a)
		}
		r.put(down(app("pay/api"), "NoAddress", "pods"))
		r.wait(12 * time.Minute)
		r.heard(deploys, "dev/toy")
		r.heard(payments, "Critical: App pay/api|!Silenced|!Acknowledged", "Reminder|pay/api")
		if a := r.alert("dev/toy"); a.Silence != nil || a.Acknowledgement != nil || a.OpenSymptoms != 2 {
			r.Errorf("the incident is said to be in hand: %+v", a)
		}
		r.acknowledge("pay/api", "pay")
		r.wait(12 * time.Minute)
		r.heard(payments)
		if posts := r.slack.Posts(); !posts[0].Contains("Acknowledged by dev", "Silenced") || !posts[1].Contains("Acknowledged by pay") {
			r.Errorf("%+v", posts)
		}
	})
}

func TestSilenceDoesNotOvertakeAnotherTeamsFirstMessage(t *testing.T) {
	run(t, setup{}, func(r *rig) {
		r.put(down(app("dev/toy"), "NoAddress", "pods"))
		r.wait(time.Minute)
		r.put(down(app("pay/api"), "NoAddress", "pods"))
		for r.findings[idOf("pay/api")].ID == "" {
			r.wait(time.Second)
		}
		r.silenceIncident("dev/toy")
		r.heard(payments)
		r.wait(time.Minute)
		r.heard(payments, "Critical: App pay/api")
	})
}

func TestWorseBreaksAnIncidentsSilenceButNotANamespaces(t *testing.T) {
	run(t, setup{}, func(r *rig) {
		r.put(reverted(app("shop/api")), reverted(app("dev/toy")))
		r.wait(time.Minute)
		r.fresh(deploys)
		r.silenceIncident("shop/api")
		r.silence(model.Matcher{Namespace: "dev"}, time.Hour)
		r.put(crashed(app("shop/api")), crashed(app("dev/toy")))
		r.wait(5 * time.Minute)
		if n := r.heard(deploys, "Worse, now critical: App shop/api|did not recover|!Resolved")[0]; !n.Broadcast {
			r.Error("it stayed in the thread")
		}
	})
}

func TestReplacedFaultIsNoRecoveryWhereOnlyItWasRouted(t *testing.T) {
	run(t, setup{routes: []notify.Route{{Match: model.Matcher{Detector: "silent-rollback"}, To: []string{payments}}}}, func(r *rig) {
		r.put(reverted(app("shop/api")))
		r.wait(time.Minute)
		r.put(crashed(app("shop/api")))
		r.wait(5 * time.Minute)
		r.put(app("shop/api"))
		r.wait(5 * time.Minute)
		r.heard(payments, "Warning", "Worse, now critical", "Resolved")
	})
}

func TestMergeIntoASilencedIncidentIsTold(t *testing.T) {
	run(t, setup{}, func(r *rig) {
		r.put(crashed(app("dev/toy", "infra/nodes")), app("infra/nodes"))
		r.wait(3 * time.Minute)
		r.put(crashed(app("shop/api", "infra/nodes")), crashed(app("pay/api", "infra/nodes")))
		r.wait(time.Minute)
		r.silenceIncident("dev/toy")
		r.fresh(deploys)
		r.fresh(payments)
		r.put(crashed(app("infra/nodes")))
		r.wait(5 * time.Minute)
		if r.alert("shop/api").Incident.ID != r.alert("dev/toy").Incident.ID {
			r.Fatal("they were not merged")
		}
		r.heard(deploys, "New root cause: App infra/nodes|shop/api")
		r.heard(payments, "Critical: App pay/api|Root cause: App infra/nodes")
	})
}

func TestFindingThatLeavesItsIncidentLeavesNoOtherTeamsHeadline(t *testing.T) {
	run(t, setup{}, func(r *rig) {
		r.put(down(app("shop/api"), "NoAddress", "pods"), down(app("pay/api"), "NoAddress", "pods"))
		r.wait(time.Minute)
		moved, left := r.findings[idOf("pay/api")], r.alert("shop/api").Incident
		moved.Incident, left.Root = "other", r.findings[idOf("shop/api")].ID
		r.commit(model.Batch{Findings: []model.Finding{moved}, Incidents: []model.Incident{left, {ID: "other", Root: moved.ID, Severity: moved.Severity}}})
		r.wait(time.Minute)
		r.heard(payments, "pay/api", "pay/api")
		for _, m := range r.slack.Posts() {
			if m.Channel == payments && (m.Contains("shop/api") || m.Edits > 0 != m.Contains("Merged: App pay/api")) {
				r.Error(m.Shown)
			}
		}
	})
}
