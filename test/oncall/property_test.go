package oncall_test

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/notify"
	"github.com/watcherd/watcherd/test/slackstub"
)

// patience is the longest that news may take: a storm's calm, and then its thread.
const patience = 4 * time.Minute

func pick[T any](random *rand.Rand, among ...T) T { return among[random.IntN(len(among))] }

func randomFault(random *rand.Rand, a model.Resource) model.Resource {
	return pick(random, down, down, rolledBack)(a, pick(random, "Crash", "OutOfMemory", "NoAddress"), pick(random, "", "pods", "pods"))
}

// critical is a resource's latest stretch as a critical fault.
type critical struct {
	since, ended time.Time
	count        int
	// toldFrom is the earliest that a message may be, and still stand for it.
	toldFrom time.Time
}

// mute is a silence, with the channels whose criticals it may keep quiet.
type mute struct {
	match    model.Matcher
	until    time.Time
	channels []string
}

// oracle works out what people are owed, from the engine's transitions alone.
type oracle struct {
	*rig
	criticals     map[string]critical
	mutes         []mute
	seen, checked int
}

func (o *oracle) channelsOf(f model.Finding) []string {
	if route := o.routes[0]; route.Match.Matches(f) {
		return route.To
	}
	return []string{deploys}
}

func (o *oracle) catchUp() {
	for _, t := range o.transitions[o.seen:] {
		f, c := t.Finding, o.criticals[t.Finding.Resource]
		switch is := f.State == model.Firing && f.Severity == model.Critical; {
		case f.ReplacedBy != "":
		case is && c.since.IsZero():
			// A third relapse within the hour is flapping, and a brief recovery may never have been shown.
			if pause := t.Time.Sub(c.ended); pause > time.Hour+patience || c.count < 2 && pause > patience {
				c.toldFrom = t.Time
			}
			c.since, c.count = t.Time, c.count+1
		case !is && !c.since.IsZero():
			c.since, c.ended = time.Time{}, t.Time
		}
		o.criticals[f.Resource] = c
	}
	o.seen = len(o.transitions)
}

// silenceIncident answers for criticals only where the incident has one, and only to the channels that it then reaches.
func (o *oracle) silenceIncident(incident string, length time.Duration) {
	m := mute{match: model.Matcher{Incident: incident}, until: time.Now().Add(length)}
	var worst model.Severity
	for _, f := range o.findings {
		if f.Incident == incident && f.State == model.Firing {
			if m.channels = append(m.channels, o.channelsOf(f)...); f.Severity == model.Critical {
				worst = f.Severity
			}
		}
	}
	if o.silence(m.match, length); worst == model.Critical {
		o.mutes = append(o.mutes, m)
	}
}

func (o *oracle) check() {
	o.catchUp()
	for resource, c := range o.criticals {
		f := o.findings[resource]
		if c.since.IsZero() || time.Since(c.since) < patience || time.Since(o.lastChange(resource)) < patience {
			continue
		}
		for _, channel := range o.channelsOf(f) {
			muted := slices.ContainsFunc(o.mutes, func(m mute) bool {
				return time.Since(m.until) < patience && m.match.Matches(f) && slices.Contains(m.channels, channel)
			})
			if muted {
				continue
			}
			if o.checked++; !knows(o.notifications(channel), strings.TrimPrefix(resource, scope+"/"), c.toldFrom) {
				o.Fatalf("at %s, %s has not been notified of %s, critical since %s:\n%s", time.Now().UTC(), channel, resource, c.since.UTC(), transcript(o.notifications(channel)))
			}
		}
	}
}

// lastChange is when a resource's finding last went to another incident, whose silences are not those of the last.
func (o *oracle) lastChange(resource string) (at time.Time) {
	for _, t := range slices.Backward(o.transitions) {
		if t.Finding.Resource == resource {
			if t.Finding.Incident != o.findings[resource].Incident {
				break
			}
			at = t.Time
		}
	}
	return at
}

// knows reports whether a post or reply has named an app as broken since a moment, and none has said since that it is over.
func knows(all []slackstub.Notification, name string, from time.Time) bool {
	// Being named as the cause of another fault does not count.
	threads, rootCause := map[string]bool{}, regexp.MustCompile(`^Root cause.*|; root cause: [^;]*`)
	for _, n := range all {
		thread := n.TS
		if n.ThreadTS != "" {
			thread = n.ThreadTS
		}
		if n.Contains("Resolved after") {
			delete(threads, thread)
			continue
		}
		for line := range strings.Lines(n.Shown) {
			switch {
			case !strings.Contains(rootCause.ReplaceAllString(line, ""), "App "+name):
			case strings.HasPrefix(line, "• resolved"):
				delete(threads, thread)
			case !n.Time.Before(from):
				threads[thread] = true
			}
		}
	}
	return len(threads) > 0
}

func TestEachChannelIsNotifiedOfEveryUnsilencedCritical(t *testing.T) {
	if testing.Short() {
		t.Skip("a long simulation")
	}
	checked := 0
	for seed := range uint64(seeds) {
		random := rand.New(rand.NewPCG(seed, 0))
		route := notify.Route{
			Match: pick(random, model.Matcher{Namespace: "pay"}, model.Matcher{Namespace: "pay"}, model.Matcher{Severity: "critical"}, model.Matcher{Resource: "*/web"}),
			To:    pick(random, []string{payments}, []string{payments, deploys}),
		}
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			run(t, setup{routes: []notify.Route{route}, threshold: pick(random, 1, 2, 10)}, func(r *rig) {
				o := &oracle{rig: r, criticals: map[string]critical{}}
				apps := []model.Resource{
					app("infra/nodes"), app("dev/toy"), app("shop/api", "infra/nodes"), app("shop/web", "shop/api"), app("pay/api"), app("pay/web", "infra/nodes"),
				}
				r.put(apps...)
				for range 40 {
					o.act(random, pick(random, apps...))
					r.wait(pick(random, 0, 10*time.Second, 45*time.Second, time.Minute, 5*time.Minute))
					o.check()
				}
				checked += o.checked
			})
		})
	}
	if checked < 10*seeds {
		t.Errorf("only %d criticals were checked", checked)
	}
}

const seeds = 10

func (o *oracle) act(random *rand.Rand, a model.Resource) {
	f, length := o.findings[a.ID], pick(random, 2*time.Minute, 20*time.Minute, time.Hour)
	switch n := random.IntN(20); {
	case n < 8:
		o.put(randomFault(random, a))
	case n < 13:
		o.put(a)
	case n < 14:
		o.restart()
	case n < 15:
		m := mute{model.Matcher{Namespace: a.Labels[model.LabelNamespace]}, time.Now().Add(length), []string{deploys, payments}}
		o.mutes = append(o.mutes, m)
		o.silence(m.match, length)
	case f.State != model.Firing:
	case n < 19:
		o.silenceIncident(f.Incident, length)
	default:
		o.acknowledge(a.Name, "ann")
	}
}

func TestMessagesStayBoundedHoweverAnAppFlaps(t *testing.T) {
	if testing.Short() {
		t.Skip("a long simulation")
	}
	const hours, mostADay = 6, 72
	run(t, setup{threshold: 100}, func(r *rig) {
		random := rand.New(rand.NewPCG(1, 0))
		type flapper struct {
			model.Resource
			next time.Time
			// Each turn breaks it anew or, if it heals, does that every other time.
			heals, broken bool
			longest       time.Duration
		}
		var flappers []*flapper
		for i, a := range many("shop", 8, working) {
			flappers = append(flappers, &flapper{Resource: a, heals: i%4 > 0, longest: time.Minute << (1 + i%5)})
		}
		for end := time.Now().Add(hours * time.Hour); time.Now().Before(end); {
			f := slices.MinFunc(flappers, func(a, b *flapper) int { return a.next.Compare(b.next) })
			r.wait(time.Until(f.next))
			if f.broken = !f.broken || !f.heals; f.broken {
				r.put(randomFault(random, f.Resource))
			} else {
				r.put(f.Resource)
			}
			f.next = time.Now().Add(time.Minute + time.Duration(random.Int64N(int64(f.longest))))
		}
		for _, f := range flappers {
			about := slices.DeleteFunc(r.notifications(deploys), func(n slackstub.Notification) bool { return !n.Contains(f.Name) })
			r.atMost(mostADay*hours/24, about)
		}
	})
}
