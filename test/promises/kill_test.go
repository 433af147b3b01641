package promises

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/test/slackstub"
)

func number(t *testing.T, variable, otherwise string) int {
	n, err := strconv.Atoi(cmp.Or(os.Getenv(variable), otherwise))
	if err != nil {
		t.Fatalf("%s: %v", variable, err)
	}
	return n
}

// `make test-kills` runs this with a hundred kills.
func TestKillsLoseAndRepeatNothing(t *testing.T) {
	e, kills := newEstate(t), number(t, "KILLS", "8")
	random := rand.New(rand.NewPCG(uint64(number(t, "SEED", "1")), 0))
	e.reject("lasting")
	d := e.run("")
	e.published(model.EventFiring, idOf("lasting"))

	var faults, open, actors []string
	// A fault is mended only once it has been told, so each must fire once and resolve once.
	mend := func() {
		latest := map[string]model.Event{}
		for _, m := range e.nats.Messages(stream) {
			latest[m.Finding.Resource] = eventOf(m)
		}
		open = slices.DeleteFunc(open, func(name string) bool {
			event := latest[idOf(name)]
			if event == model.EventResolved {
				// Otherwise the estate grows until no start can list it before its kill.
				e.arm.Delete(idOf(name))
			} else if event != "" {
				e.approve(name)
			}
			return event == model.EventResolved
		})
	}
	for kill := range kills {
		// The kill comes at any moment of a start, a listing, a commit or a delivery.
		doom := time.After(time.Duration(random.IntN(3000)) * time.Millisecond)
		for i := range 3 {
			name := fmt.Sprintf("fault-%d-%d.", kill, i)
			faults, open = append(faults, name), append(open, name)
			e.reject(name)
		}
		for alive := true; alive; {
			mend()
			actors = append(actors, fmt.Sprint("writer-", len(actors)))
			e.record(len(actors)%2, fmt.Sprint("busy-", len(actors)/100), actors[len(actors)-1])
			select {
			case <-doom:
				alive = false
			case <-time.After(50 * time.Millisecond):
			}
		}
		d.Kill()
		if kill < kills-1 {
			d.Launch()
		}
	}
	d.Start()
	d.Wait("every fault to be told and mended", func() bool {
		mend()
		return len(open) == 0 && len(d.Findings("state=firing")) == 1
	})
	for depth := ""; depth != "0"; {
		last := depth
		d.Wait("Slack's outbox to shrink", func() bool {
			depth = d.Metric(`watcherd_outbox_depth{destination="slack"}`)
			return depth != last
		})
	}
	waitUntilAllIsSent(d)

	e.expectNATSToHaveTheHistory(d)
	e.expectOnce("lasting", 0)
	incidents := map[string]bool{}
	for _, name := range faults {
		e.expectOnce(name, 1)
	}
	for _, f := range d.Findings("limit=1000") {
		incidents[f.Incident] = true
	}
	for i, actor := range actors {
		if !heardOf(d, fmt.Sprint("busy-", (i+1)/100), actor) {
			t.Errorf("the record of %s is lost", actor)
		}
	}
	posts, repeats := e.slack.Posts(), 0
	for _, post := range posts {
		repeats += max(len(e.slack.Replies(post.TS))-1, 0)
	}
	repeats += len(posts) - len(incidents)
	unresolved := slices.DeleteFunc(posts, func(m slackstub.Message) bool { return m.Contains("Resolved") })
	if repeats < 0 || repeats > kills || len(unresolved) < 1 || len(unresolved) > 1+repeats {
		t.Errorf("after %d kills Slack has %d repeats, and shows %d of %d alerts as open", kills, repeats, len(unresolved), len(incidents))
	}
	t.Logf("%d kills, %d faults in %d alerts, %d transitions, %d records, %d repeats in Slack",
		kills, len(faults)+1, len(incidents), len(e.nats.Messages(stream)), len(actors), repeats)
}
