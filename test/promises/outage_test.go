package promises

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/test/pgtest"
	"github.com/watcherd/watcherd/test/slackstub"
)

// catchUpBound is the bound that the manual states.
const catchUpBound = time.Minute

func (e *estate) expectInTime(since time.Time, bound time.Duration) {
	e.t.Helper()
	took := time.Since(since).Round(time.Millisecond)
	if e.t.Logf("took %s", took); took > bound {
		e.t.Errorf("that is over the promised %s", bound)
	}
}

func TestWhileNATSIsDownSlackGoesOnAndNATSThenGetsEverythingInOrder(t *testing.T) {
	e := newEstate(t)
	d := e.run("")
	e.reject("before")
	e.published(model.EventFiring, idOf("before"))

	e.nats.Stop()
	e.reject("during")
	thread := e.slack.WaitPost("during")
	e.approve("during")
	e.slack.WaitReply(thread.TS, "Resolved")
	e.slack.WaitPost("cannot reach destination://nats")

	e.nats.Restart()
	back := time.Now()
	e.published(model.EventResolved, idOf("during"))
	e.expectInTime(back, catchUpBound)
	e.published(model.EventResolved, "destination://nats")
	waitUntilAllIsSent(d)
	e.expectNATSToHaveTheHistory(d)
	e.expectOnce("before", 0)
	e.expectOnce("during", 1)
}

func TestWhileSlackIsDownNATSGoesOnAndSlackThenGetsThePresentState(t *testing.T) {
	e := newEstate(t)
	d := e.run("")
	e.slack.Fail(slackstub.Fault{Status: http.StatusServiceUnavailable})
	e.reject("passing")
	e.published(model.EventFiring, idOf("passing"))
	e.approve("passing")
	e.reject("lasting")
	e.published(model.EventResolved, idOf("passing"))
	e.published(model.EventFiring, idOf("lasting"))
	e.published(model.EventFiring, "destination://slack")

	e.slack.Heal()
	e.published(model.EventResolved, "destination://slack")
	waitUntilAllIsSent(d)
	passing, lasting := e.threads("passing"), e.threads("lasting")
	if len(passing) != 1 || !passing[0].Contains("Resolved") || len(lasting) != 1 || lasting[0].Contains("Resolved") {
		t.Errorf("Slack has %+v", e.slack.Messages())
	}
}

func TestAfterTheDatabaseWasDownNothingIsLostOrRepeated(t *testing.T) {
	e := newEstate(t)
	postgres := pgtest.Start(t)
	d := e.run("lease: 4s\nstore: " + postgres.Database(t))
	e.reject("mended")
	e.reject("lasting")
	e.published(model.EventFiring, idOf("mended"))
	e.published(model.EventFiring, idOf("lasting"))
	waitUntilAllIsSent(d)

	postgres.Stop()
	e.approve("mended")
	e.reject("new")
	e.record(0, "new", "writer")
	d.Wait("the lease to run out", func() bool { return d.Metric("watcherd_store_up") == "0" && d.Metric("watcherd_leader") == "0" })

	postgres.Restart(t)
	back := time.Now()
	e.published(model.EventResolved, idOf("mended"))
	e.published(model.EventFiring, idOf("new"))
	e.expectInTime(back, catchUpBound)
	d.Wait("the record", func() bool { return heardOf(d, "new", "writer") })
	waitUntilAllIsSent(d)
	e.expectNATSToHaveTheHistory(d)
	e.expectOnce("lasting", 0)
	if log := d.Log(); strings.Count(log, "cannot write to the store") != 1 || strings.Contains(log, pgtest.Password) {
		t.Error("want the outage logged once, without the password")
	}
}
