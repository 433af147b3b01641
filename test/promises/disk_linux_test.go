package promises

import (
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/watcherd/watcherd/model"
)

// A limit on file size stands in for the disk: every write past the first byte of a file fails.
func TestAFullDiskIsReportedResolvesNothingAndHeals(t *testing.T) {
	e := newEstate(t)
	d := e.run("lease: 2s")
	e.reject("lasting")
	e.published(model.EventFiring, idOf("lasting"))
	waitUntilAllIsSent(d)

	var roomy unix.Rlimit
	if err := unix.Prlimit(d.PID(), unix.RLIMIT_FSIZE, nil, &roomy); err != nil {
		t.Fatal(err)
	}
	if err := unix.Prlimit(d.PID(), unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: 1, Max: roomy.Max}, nil); err != nil {
		t.Fatal(err)
	}
	e.reject("new")
	d.Wait("the full disk to be reported", func() bool {
		return d.Metric("watcherd_store_up") == "0" && strings.Contains(d.Log(), "stopped leading")
	})
	if firing := d.Findings("state=firing"); len(firing) != 1 {
		t.Errorf("want the API to go on serving what was stored, got %+v", firing)
	}

	if err := unix.Prlimit(d.PID(), unix.RLIMIT_FSIZE, &roomy, nil); err != nil {
		t.Fatal(err)
	}
	e.published(model.EventFiring, idOf("new"))
	waitUntilAllIsSent(d)
	e.expectNATSToHaveTheHistory(d)
	e.expectOnce("lasting", 0)
	if d.Metric("watcherd_store_up") != "1" {
		t.Error("the store is still said to be down")
	}
}
