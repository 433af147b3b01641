package notify_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/robfig/cron/v3"

	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/notify"
	"github.com/watcherd/watcherd/store"
)

// channel is any kind of sender, and writes a line for each message. Edits of a storm's summary are not messages.
type channel struct {
	mu      sync.Mutex
	lines   []string
	summary string
	down    bool
}

func (c *channel) say(format string, args ...any) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.down {
		return errors.New("down")
	}
	c.lines = append(c.lines, fmt.Sprintf(format, args...))
	return nil
}

func (c *channel) setDown(down bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.down = down
}

func (c *channel) take() (lines []string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	lines, c.lines = c.lines, nil
	return lines
}

func (c *channel) Pace() time.Duration { return time.Second }

func (c *channel) SendTransition(_ context.Context, t model.Transition) error {
	return c.say("%s %s", t.Finding.ID, t.Event)
}

func (c *channel) SendAlert(_ context.Context, a model.Alert, last model.Receipt) (model.Receipt, error) {
	state := string(a.Incident.Severity)
	if !a.Incident.ResolvedAt.IsZero() {
		state = "resolved"
	}
	if string(last) == state {
		return nil, nil
	}
	if err := c.say("%s %s", a.Incident.ID, state); err != nil {
		return nil, err
	}
	return model.Receipt(state), nil
}

func (c *channel) ShowStorm(_ context.Context, s model.Storm) (model.Receipt, error) {
	summary := fmt.Sprintf(`"%d open"`, len(slices.DeleteFunc(slices.Clone(s.Members), func(m model.StormMember) bool { return !m.Open() })))
	if string(s.Receipt) == summary {
		return nil, nil
	}
	if s.Receipt == nil {
		if err := c.say("storm of %d", len(s.Members)); err != nil {
			return nil, err
		}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.summary = summary
	return model.Receipt(summary), nil
}

func (c *channel) TellStorm(_ context.Context, _ model.Storm, members []model.StormMember) (int, model.Receipt, error) {
	var names []string
	for _, m := range members[:min(len(members), 50)] {
		names = append(names, m.Incident+":"+string(m.State))
	}
	if err := c.say("%s", strings.Join(names, " ")); err != nil {
		return 0, nil, err
	}
	return len(names), nil, nil
}

func idsOf(alerts []model.Alert) (ids []string) {
	for _, a := range alerts {
		ids = append(ids, a.Incident.ID)
	}
	return slices.Sorted(slices.Values(ids))
}

func (c *channel) SendDigest(_ context.Context, d model.Digest) error {
	return c.say("digest at %s: open %v, resolved %v", time.Now().UTC().Format("15:04"), idsOf(d.Open), idsOf(d.Resolved))
}

func (c *channel) SendReminder(_ context.Context, unanswered []model.Alert) error {
	return c.say("reminder of %v", idsOf(unanswered))
}

// office is the real store and dispatcher on a fake clock, which starts at midnight UTC on a Saturday.
type office struct {
	*testing.T
	store      *store.Store
	dispatcher *notify.Dispatcher
	options    notify.Options
	channels   map[string]*channel
	stop       func()
	told       int
}

// inOffice gives each destination a channel: for machines if its kind is "bus".
func inOffice(t *testing.T, options notify.Options, body func(*office)) {
	synctest.Test(t, func(t *testing.T) {
		o := &office{T: t, options: options, channels: map[string]*channel{}, stop: func() {}}
		for i := range options.Destinations {
			d, c := &options.Destinations[i], &channel{}
			if o.channels[d.Name] = c; d.Kind == "bus" {
				d.Transitions = c
			} else {
				d.Alerts, d.Summaries = c, c
			}
		}
		var err error
		o.store, err = store.Open(t.Context(), store.Options{Path: ":memory:", Destinations: notify.Outboxes(options.Destinations)})
		o.must(err)
		defer o.store.Close()
		o.options.Store = o.store
		o.restart()
		defer func() { o.stop() }()
		body(o)
	})
}

func (o *office) must(err error) {
	o.Helper()
	if err != nil {
		o.Fatal(err)
	}
}

func (o *office) restart() {
	o.stop()
	d, err := notify.New(o.options)
	o.must(err)
	ctx, cancel := context.WithCancel(o.Context())
	var running sync.WaitGroup
	running.Go(func() { d.Run(ctx) })
	o.dispatcher, o.stop = d, func() { cancel(); running.Wait() }
	synctest.Wait()
}

func (o *office) wait(d time.Duration) {
	<-time.After(d)
	synctest.Wait()
}

func fault(id, namespace string, severity model.Severity) model.Finding {
	return model.Finding{
		ID: id, Incident: id, Resource: id, State: model.Firing, Severity: severity, Summary: id,
		Labels: map[string]string{model.LabelNamespace: namespace},
	}
}

func ended(findings ...model.Finding) []model.Finding {
	findings = slices.Clone(findings)
	for i := range findings {
		findings[i].State, findings[i].ResolvedAt = model.Resolved, time.Now()
	}
	return findings
}

// commit takes each finding that has its incident's id for that incident's root.
func (o *office) commit(findings ...model.Finding) {
	b := model.Batch{Findings: findings}
	for _, f := range findings {
		o.told++
		b.Transitions = append(b.Transitions, model.Transition{ID: fmt.Sprint(o.told), Event: model.Event(f.State), Finding: f})
		if f.ID == f.Incident {
			b.Incidents = append(b.Incidents, model.Incident{ID: f.ID, Root: f.ID, Severity: f.Severity, ResolvedAt: f.ResolvedAt})
		}
	}
	o.must(o.store.Commit(o.Context(), b))
	o.dispatcher.Wake()
	synctest.Wait()
}

func (o *office) silence(namespace string, length time.Duration) {
	_, err := o.store.AddSilence(o.Context(), model.Silence{
		Matchers: model.Matcher{Namespace: namespace}, Author: "on-call", Reason: "known", Expires: time.Now().Add(length),
	})
	o.must(err)
	o.dispatcher.Wake()
}

// heard wants exactly these lines since it was last asked.
func (o *office) heard(destination string, want ...string) {
	o.Helper()
	if got := o.channels[destination].take(); !slices.Equal(got, want) {
		o.Errorf("at %s, %s heard %q, want %q", time.Now().UTC().Format(time.TimeOnly), destination, got, want)
	}
}

func schedule(t *testing.T, spec string) notify.Schedule {
	parsed, err := cron.ParseStandard(spec)
	if err != nil {
		t.Fatal(err)
	}
	return parsed
}

func teams() notify.Options {
	return notify.Options{
		Destinations: []notify.Destination{
			{Name: "all", Kind: "chat"}, {Name: "shop", Kind: "chat", OnlyRouted: true},
			{Name: "pager", Kind: "pager", OnlyRouted: true}, {Name: "hook", Kind: "bus", OnlyRouted: true},
		},
		Routes: []notify.Route{
			{Match: model.Matcher{Namespace: "shop-*"}, To: []string{"shop"}},
			{Match: model.Matcher{Severity: "critical"}, To: []string{"pager", "hook"}},
		},
	}
}

func TestRoutesAndTags(t *testing.T) {
	inOffice(t, teams(), func(o *office) {
		annotated, tagged, mistyped := fault("annotated", "x", model.Warning), fault("tagged", "x", model.Warning), fault("mistyped", "x", model.Warning)
		annotated.Tags = map[string]string{"watcherd.io/destination": "shop, all"}
		tagged.Tags = map[string]string{"Watcherd-Destination": "Shop"}
		mistyped.Tags = map[string]string{"watcherd-destination": "shpo"}
		o.commit(fault("plain", "x", model.Critical), fault("routed", "shop-eu", model.Warning), annotated, tagged, mistyped)
		o.wait(time.Minute)
		o.heard("all", "plain critical", "annotated warning", "mistyped warning")
		o.heard("shop", "routed warning", "annotated warning", "tagged warning")
		o.heard("pager", "plain critical")
		o.heard("hook", "plain firing")
	})
}

func TestIncidentReachesEverySymptomsRoute(t *testing.T) {
	inOffice(t, teams(), func(o *office) {
		findings := []model.Finding{fault("nodes", "", model.Warning)}
		for i := range 50 {
			findings = append(findings, fault(fmt.Sprint("s", i), "other", model.Warning))
		}
		findings = append(findings, fault("z-last", "shop-eu", model.Warning))
		for i := range findings {
			findings[i].Incident = "nodes"
		}
		o.commit(findings...)
		o.wait(time.Minute)
		o.heard("all", "nodes warning")
		o.heard("shop", "nodes warning")
	})
}

func TestWhoeverWasToldFollowsAFaultThatLeavesTheRoute(t *testing.T) {
	inOffice(t, teams(), func(o *office) {
		warning := fault("a", "x", model.Warning)
		for _, f := range []model.Finding{warning, fault("a", "x", model.Critical), warning, ended(warning)[0]} {
			o.commit(f)
			o.wait(time.Minute)
			o.restart()
		}
		o.heard("pager", "a critical", "a warning", "a resolved")
		o.heard("hook", "a firing", "a firing", "a resolved")
	})
}

func TestSilenceHoldsBackPeopleUntilItExpires(t *testing.T) {
	inOffice(t, teams(), func(o *office) {
		before, brief, lasting := fault("before", "x", model.Critical), fault("brief", "x", model.Critical), fault("lasting", "x", model.Critical)
		o.commit(before)
		o.silence("x", time.Hour)
		o.commit(brief, lasting)
		o.wait(time.Minute)
		o.commit(ended(before, brief)...)
		o.restart()
		o.wait(59*time.Minute - time.Second)
		o.heard("all", "before critical", "before resolved")
		o.heard("hook", "before firing", "brief firing", "lasting firing", "before resolved", "brief resolved")
		o.wait(time.Second)
		o.heard("all", "lasting critical")
		o.heard("pager", "before critical", "before resolved", "lasting critical")
	})
}

func TestSymptomThatEndedUnderASilenceStaysUntold(t *testing.T) {
	inOffice(t, teams(), func(o *office) {
		root, symptom := fault("nodes", "", model.Warning), fault("web", "shop-eu", model.Warning)
		symptom.Incident = root.ID
		o.silence("shop-eu", 2*time.Minute)
		o.commit(root, symptom)
		o.wait(time.Minute)
		o.commit(root, ended(symptom)[0])
		o.wait(2 * time.Minute)
		o.commit(ended(root)...)
		o.wait(time.Minute)
		o.heard("all", "nodes warning", "nodes resolved")
		o.heard("shop")
	})
}

func TestMaintenanceWindowRecursInItsTimeZone(t *testing.T) {
	options := teams()
	options.Windows = []notify.Window{{Name: "patching", Schedule: schedule(t, "CRON_TZ=Europe/Berlin 30 0 * * *"), Duration: time.Hour}}
	inOffice(t, options, func(o *office) {
		// The first window began half an hour before the start.
		o.commit(fault("a", "x", model.Warning))
		o.wait(29 * time.Minute)
		o.heard("all")
		o.wait(time.Minute)
		o.heard("all", "a warning")

		o.stop()
		o.wait(22*time.Hour + 55*time.Minute)
		o.restart()
		o.wait(5 * time.Minute)
		o.commit(fault("b", "x", model.Warning))
		o.wait(time.Minute)
		o.heard("all")
		active, err := o.store.Silences(o.Context(), time.Now())
		o.must(err)
		o.must(o.store.ExpireSilence(o.Context(), active[0].ID))
		o.restart()
		o.heard("all", "b warning")
	})
}

func TestDigestIsNeitherRepeatedNorLost(t *testing.T) {
	options := teams()
	options.Destinations[0].Digest = schedule(t, "CRON_TZ=Asia/Tokyo 5 9 * * *")
	inOffice(t, options, func(o *office) {
		o.commit(fault("open", "x", model.Warning), fault("note", "x", model.Info), fault("theirs", "shop-eu", model.Warning))
		o.wait(time.Minute)
		o.commit(ended(fault("gone", "x", model.Warning))...)
		o.wait(4 * time.Minute)
		o.restart()
		o.wait(5 * time.Minute)
		o.heard("all", "open warning", "gone resolved", "digest at 00:05: open [note open], resolved [gone]")

		o.stop()
		o.wait(50 * time.Hour)
		o.channels["all"].setDown(true)
		o.restart()
		o.wait(time.Minute)
		o.channels["all"].setDown(false)
		o.wait(5 * time.Minute)
		o.heard("all", "digest at 02:11: open [note open], resolved []")
	})
}

func TestReminderIsForUnansweredCriticals(t *testing.T) {
	options := teams()
	options.Destinations[0].RemindAfter = time.Hour
	inOffice(t, options, func(o *office) {
		o.commit(fault("a", "x", model.Critical), fault("taken", "x", model.Critical), fault("muted", "m", model.Critical), fault("w", "x", model.Warning))
		o.wait(50 * time.Minute)
		_, err := o.store.Acknowledge(o.Context(), "taken", "on-call")
		o.must(err)
		o.silence("m", 24*time.Hour)
		o.commit(fault("w", "x", model.Critical))
		o.wait(9 * time.Minute)
		o.heard("all", "a critical", "taken critical", "muted critical", "w warning", "w critical")
		o.wait(2 * time.Minute)
		o.heard("all", "reminder of [a]")
		o.restart()
		o.wait(58 * time.Minute)
		o.heard("all")
		o.wait(2 * time.Minute)
		o.heard("all", "reminder of [a w]")
	})
}

func TestDigestAndReminderThatAreOwedSurviveARestart(t *testing.T) {
	options := teams()
	options.Destinations[0].Digest, options.Destinations[0].RemindAfter = schedule(t, "0 1 * * *"), time.Hour
	inOffice(t, options, func(o *office) {
		brief := fault("brief", "x", model.Critical)
		o.commit(fault("lasting", "x", model.Critical), brief)
		o.wait(time.Minute)
		o.heard("all", "lasting critical", "brief critical")
		o.channels["all"].setDown(true)
		o.wait(69 * time.Minute)
		o.stop()
		o.channels["all"].setDown(false)
		o.commit(ended(brief)...)
		o.restart()
		o.wait(time.Minute)
		o.restart()
		o.wait(time.Minute)
		o.heard("all", "brief resolved", "digest at 01:10: open [lasting], resolved [brief]", "reminder of [lasting]")
	})
}

func TestDigestAfterAnOutageIsOfThePresent(t *testing.T) {
	options := teams()
	options.Destinations[0].Digest = schedule(t, "5 0 * * *")
	inOffice(t, options, func(o *office) {
		o.channels["all"].setDown(true)
		o.commit(fault("note", "x", model.Info))
		o.wait(10 * time.Minute)
		o.commit(ended(fault("note", "x", model.Info))...)
		o.channels["all"].setDown(false)
		o.wait(time.Minute)
		o.heard("all", "digest at 00:10: open [], resolved [note]")
	})
}

func TestTagThatNamesNoDestinationIsLoggedOnce(t *testing.T) {
	var log bytes.Buffer
	options := teams()
	options.Logger = slog.New(slog.NewTextHandler(&log, nil))
	inOffice(t, options, func(o *office) {
		for _, id := range []string{"first", "second"} {
			f := fault(id, "x", model.Warning)
			f.Tags = map[string]string{"watcherd-destination": "Pager, shpo"}
			o.commit(f)
			o.wait(time.Minute)
		}
	})
	if got := log.String(); strings.Count(got, "\n") != 1 || !strings.Contains(got, "name=shpo resource=first") {
		t.Errorf("logged:\n%s", got)
	}
}
