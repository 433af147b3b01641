package notify_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/notify"
)

func gathering() notify.Options {
	return notify.Options{Destinations: []notify.Destination{{Name: "chat", Gathering: notify.Gathering{Wait: 5 * time.Second}}}}
}

func faults(count int) (findings []model.Finding) {
	for i := range count {
		findings = append(findings, fault(fmt.Sprintf("f%03d", i), "x", model.Warning))
	}
	return findings
}

// named wants each of the findings named once in a state, in a thread or a message of its own.
func (o *office) named(lines []string, findings []model.Finding, state model.State) {
	o.Helper()
	text := strings.NewReplacer(" warning", ":firing", " resolved", ":resolved").Replace(strings.Join(lines, "\n"))
	for _, f := range findings {
		if times := strings.Count(text, f.ID+":"+string(state)); times != 1 {
			o.Fatalf("%s was named %d times as %s", f.ID, times, state)
		}
	}
}

func TestFewAlertsWaitOnlyForTheGathering(t *testing.T) {
	inOffice(t, gathering(), func(o *office) {
		few := faults(2)
		o.commit(few[0])
		o.wait(4 * time.Second)
		o.commit(few[1])
		o.heard("chat")
		o.wait(2 * time.Second)
		o.heard("chat", "f000 warning", "f001 warning")
		o.commit(ended(few[0])...)
		o.wait(time.Second)
		o.heard("chat", "f000 resolved")
	})
}

func TestStormIsAtMostThreePostsInTwoMinutesAndLosesNothing(t *testing.T) {
	if testing.Short() {
		t.Skip("a long simulation")
	}
	for _, spread := range []time.Duration{0, 8 * time.Second, 100 * time.Second} {
		inOffice(t, gathering(), func(o *office) {
			all, chat := faults(500), o.channels["chat"]
			for wave := range slices.Chunk(all, 25) {
				o.commit(wave...)
				o.wait(spread / 20)
			}
			o.wait(2*time.Minute - spread)
			lines := chat.take()
			if len(lines) == 0 || len(lines) > 3 {
				o.Fatalf("spread over %s: %q", spread, lines)
			}
			o.wait(7 * time.Second)
			o.restart()
			o.wait(5 * time.Minute)
			o.named(append(lines, chat.take()...), all, model.Firing)

			o.commit(ended(all...)...)
			o.restart()
			o.wait(5 * time.Minute)
			if lines = chat.take(); len(lines) > 13 || chat.summary != `"0 open"` {
				o.Errorf("the end took %d messages, and the summary says %s", len(lines), chat.summary)
			}
			o.named(lines, all, model.Resolved)

			o.commit(ended(all[0])...)
			o.wait(5 * time.Minute)
			o.heard("chat")
			o.must(o.dispatcher.Drain(o.Context()))
		})
	}
}

func TestSteadyTrickleBecomesAStorm(t *testing.T) {
	inOffice(t, gathering(), func(o *office) {
		for wave := range slices.Chunk(faults(60), 3) {
			o.commit(wave...)
			o.wait(6 * time.Second)
		}
		if lines := o.channels["chat"].take(); len(lines) > 13 {
			o.Errorf("%d messages: %q", len(lines), lines)
		}
	})
}

func TestBadNewsOfAMemberGetsItsOwnThread(t *testing.T) {
	inOffice(t, gathering(), func(o *office) {
		all := faults(20)
		all[2].Labels = map[string]string{model.LabelNamespace: "muted"}
		o.commit(all...)
		o.wait(5 * time.Minute)
		o.commit(ended(all[1])...)
		o.silence("muted", time.Hour)
		o.wait(5 * time.Minute)
		o.channels["chat"].take()

		worse := fault("f000", "x", model.Critical)
		o.commit(worse, all[1])
		o.wait(time.Hour)
		o.heard("chat", "f000 critical", "f001 warning", "f002 warning")
		o.restart()
		o.commit(ended(worse, all[3])...)
		o.wait(5 * time.Minute)
		o.heard("chat", "f000 resolved", "f003:resolved")
		if summary := o.channels["chat"].summary; summary != `"16 open"` {
			o.Errorf("the summary says %s", summary)
		}
	})
}

func TestStormInAnOutageStaysInTheBacklog(t *testing.T) {
	inOffice(t, gathering(), func(o *office) {
		o.channels["chat"].setDown(true)
		o.commit(faults(20)...)
		o.wait(10 * time.Minute)
		o.restart()
		backlogs, err := o.store.Backlogs(o.Context())
		if o.must(err); backlogs[0].Depth != 20 {
			o.Errorf("backlog %+v", backlogs[0])
		}
		o.channels["chat"].setDown(false)
		o.wait(time.Minute)
		lines := o.channels["chat"].take()
		if len(lines) != 2 || lines[0] != "storm of 20" {
			o.Errorf("heard %q", lines)
		}
		o.named(lines, faults(20), model.Firing)
	})
}

func TestReminderCoversAStorm(t *testing.T) {
	options := gathering()
	options.Destinations[0].RemindAfter = time.Hour
	inOffice(t, options, func(o *office) {
		o.commit(append(faults(20), fault("bad", "x", model.Critical))...)
		o.wait(59 * time.Minute)
		o.channels["chat"].take()
		o.wait(2 * time.Minute)
		o.heard("chat", "reminder of [bad]")
	})
}

func TestNewAlertDoesNotWaitForEveryOldThread(t *testing.T) {
	options := gathering()
	options.Destinations[0].Gathering.Threshold = 100
	inOffice(t, options, func(o *office) {
		old, chat := faults(60), o.channels["chat"]
		o.commit(old...)
		o.wait(2 * time.Minute)
		chat.take()

		o.commit(ended(old...)...)
		o.commit(fault("new", "x", model.Critical))
		o.wait(15 * time.Second)
		lines := chat.take()
		if !slices.Contains(lines, "new critical") {
			o.Errorf("after 15 s, heard only %q", lines)
		}
		o.wait(time.Minute)
		o.named(append(lines, chat.take()...), old, model.Resolved)
	})
}

func TestAFirstStartIsOneSummaryAndHidesNoFreshAlert(t *testing.T) {
	inOffice(t, gathering(), func(o *office) {
		old, chat := faults(7), o.channels["chat"]
		for i := range old {
			old[i].Preexisting = true
		}
		o.commit(old[:2]...)
		o.wait(10 * time.Second)
		lines := chat.take()
		if len(lines) != 1 {
			o.Fatalf("the first two gave %q", lines)
		}
		o.commit(fault("fresh", "x", model.Warning))
		o.wait(7 * time.Second)
		o.heard("chat", "fresh warning")
		for _, wave := range [][]model.Finding{old[2:6], old[6:]} {
			o.wait(9 * time.Minute)
			o.restart()
			o.commit(wave...)
		}
		o.wait(5 * time.Minute)
		lines = append(lines, chat.take()...)
		o.named(lines, old, model.Firing)
		if summaries := strings.Count(strings.Join(lines, "\n"), "storm of"); summaries != 1 {
			o.Fatalf("%d summaries in %q", summaries, lines)
		}
	})
}
