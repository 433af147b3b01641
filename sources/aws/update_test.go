package aws_test

import (
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/sources/aws"
	"github.com/watcherd/watcherd/test/awsstub"
)

func TestAFailedUpdateLastsUntilOneOfItsTypeWorks(t *testing.T) {
	stub, group := awsstub.Start(t), workers()
	at := func(hour int) time.Time { return time.Date(2026, 3, 2, hour, 0, 0, 0, time.UTC) }
	group.Updates = []awsstub.Update{
		{ID: "d", Type: "VersionUpdate", Status: "Successful", Created: at(1)},
		{ID: "c", Type: "VersionUpdate", Status: "Failed", Created: at(2), Error: awsstub.Issue{Code: "PodEvictionFailure", Message: "Reached max retries"}},
		{ID: "b", Type: "ConfigUpdate", Status: "Successful", Created: at(3)},
		{ID: "a", Type: "VersionUpdate", Status: "InProgress", Created: at(4)},
	}
	stub.PutNodeGroup(group)
	var recorded timeline
	settings := options(stub)
	settings.Recorder = &recorded
	sink := start(t, settings)
	live := sink.Next().Resources
	if r := live[0].Rollout; r == nil || !r.RolledBack || r.Problem.Code != "PodEvictionFailure" || !strings.Contains(r.Problem.Fix, "--update-id c") {
		t.Fatalf("got %+v", r)
	}
	replay := aws.NewTranslator(awsstub.Account, nil)
	for _, line := range recorded {
		if line.Object != nil {
			if err := replay.Apply(line.Object, false); err != nil {
				t.Fatal(err)
			}
		}
	}
	if diff := cmp.Diff(live, replay.Flush().Resources); diff != "" {
		t.Errorf("the recording replays differently:\n%s", diff)
	}

	group.Updates = slices.Clone(group.Updates)
	group.Updates[3].Status = "Successful"
	stub.PutNodeGroup(group)
	if r := sink.Next().Resources[0]; r.Rollout != nil {
		t.Errorf("after the retry worked: %+v", r.Rollout)
	}
}

func TestARoleThatMayNotReadUpdatesIsOnlyWarnedOf(t *testing.T) {
	stub := awsstub.Start(t)
	stub.PutNodeGroup(workers())
	stub.Fail(awsstub.Failure{Service: "eks", Path: "/clusters/shop/updates", Status: http.StatusForbidden, Code: "AccessDeniedException"})
	if o := start(t, options(stub)).Next(); !o.Synced || o.Unreadable != "" || len(o.Resources) != 1 || o.Resources[0].Unknown != "" {
		t.Errorf("got %+v", o)
	}
	source, err := aws.New(options(stub))
	if err != nil {
		t.Fatal(err)
	}
	checks := slices.DeleteFunc(source.Probe(t.Context()), func(c model.Check) bool { return c.Result == model.CheckOK })
	if len(checks) != 1 || checks[0].Result != model.CheckWarning || !strings.Contains(checks[0].Fix, `"eks:DescribeNodegroup","eks:ListUpdates"`) {
		t.Errorf("got %+v", checks)
	}
}
