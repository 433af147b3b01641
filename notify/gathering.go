package notify

import (
	"slices"
	"time"

	"github.com/watcherd/watcherd/model"
)

const (
	// smallBurst is how many alerts at once may be coincidence. With more, gathering goes on while they keep coming.
	smallBurst = 2
	// longestGathering is in units of [Gathering.Wait].
	longestGathering = 4
)

// Gathering turns a burst of new alerts, or of other news for the whole channel, into one summary.
type Gathering struct {
	// Wait is how long such news waits for more. Zero turns gathering off.
	// A longer one delays every alert; a shorter one lets the first of a burst through alone.
	Wait time.Duration
	// Threshold is how many alerts may have a message each within Calm. Default 10.
	Threshold int
	// Calm is the pause after a summary, in which alerts gather to join it or
	// make the next. The summary's thread begins after twice this. Default 1 min.
	Calm time.Duration
}

// announcement is an alert with news for the whole channel.
type announcement struct {
	delivery model.Delivery
	view
	// about is the findings that the news is about, if the alert already has a message.
	about []model.Finding
}

func (a announcement) rank() int { return a.alert.Incident.Severity.Rank() }

// grouping is what to do with a round's announcements.
type grouping int

const (
	keepGathering grouping = iota
	sendSingly
	startStorm
	// extendStorm adds them to the latest storm if it can take them, and else starts one.
	extendStorm
)

// gatherer delays announcements to see whether they are part of a burst.
type gatherer struct {
	Gathering
	// gathered is the incidents that wait for until. They are not read again before then.
	gathered map[string]bool
	until    time.Time
	// calmUntil is the end of the pause after the last summary.
	calmUntil time.Time
	// posted is when recent announcements were sent singly.
	posted []time.Time
}

// expire ends a gathering whose time is up, so that the round reads its incidents again.
func (g *gatherer) expire() {
	if !time.Now().Before(g.until) {
		clear(g.gathered)
	}
}

// decide also returns how soon to run another round. Announcements that are due are sorted with the worst first.
func (g *gatherer) decide(all []announcement) (grouping, time.Duration) {
	if len(all) == 0 {
		return keepGathering, idleInterval
	}
	g.posted = slices.DeleteFunc(g.posted, func(t time.Time) bool { return time.Since(t) > g.Calm })
	tooMany := len(all)+len(g.posted) > g.Threshold
	byAge := func(a, b announcement) int { return a.delivery.Queued.Compare(b.delivery.Queued) }
	first, last := slices.MinFunc(all, byAge).delivery.Queued, slices.MaxFunc(all, byAge).delivery.Queued
	// A time in the future means that the clock was set back. Such a delivery does not wait.
	if len(g.gathered) == 0 && !first.After(time.Now()) {
		length := g.Wait
		if len(all) > smallBurst && !tooMany {
			length = min(last.Sub(first)+g.Wait, longestGathering*g.Wait)
		}
		g.until = later(first.Add(length), g.calmUntil)
	}
	// If this round skipped some gathered incidents, these wait to go with them in the next.
	if wait := time.Until(g.until); wait > 0 || len(g.gathered) > 0 {
		for _, a := range all {
			g.gathered[a.delivery.Subject] = true
		}
		return keepGathering, wait
	}
	slices.SortStableFunc(all, func(a, b announcement) int { return b.rank() - a.rank() })
	inCalm := first.Before(g.calmUntil)
	if len(all) == 1 || !tooMany && !inCalm {
		return sendSingly, idleInterval
	}
	if tooMany {
		g.calmUntil = time.Now().Add(g.Calm)
	}
	if tooMany && inCalm {
		return extendStorm, 0
	}
	return startStorm, 0
}
