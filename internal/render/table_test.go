package render_test

import (
	"strings"
	"testing"
	"time"

	"github.com/watcherd/watcherd/internal/render"
	"github.com/watcherd/watcherd/model"
)

func TestDetailNamesTheIncidentToSilence(t *testing.T) {
	var out strings.Builder
	detail := model.FindingDetail{Finding: model.Finding{ID: "f1", Incident: "i1"}}
	if err := render.New(&out, render.Text).Detail(detail, render.Handling{}, "", time.Time{}); err != nil || !strings.Contains(out.String(), "incident i1\n") {
		t.Errorf("%v\n%s", err, out.String())
	}
}

func TestTablesAlignNestAndKeepTextHarmless(t *testing.T) {
	now := time.Date(2026, 3, 2, 10, 0, 0, 0, time.UTC)
	finding := func(id, root, summary string) model.Finding {
		return model.Finding{ID: id, Incident: root + "!", CausedBy: root, State: model.Firing, Severity: model.Warning, Detector: "d", Summary: summary, Since: now.Add(-time.Hour)}
	}
	var out strings.Builder
	printer := render.New(&out, render.Text)
	findings := []model.Finding{finding("b", "a", "one"), finding("orphan", "gone", "\x1b[2J\nx"), finding("a", "", "root"), finding("c", "a", "two")}
	if err := printer.FindingTable(findings, map[string]render.Handling{"gone!": {Silence: &model.Silence{}}}, now); err != nil {
		t.Fatal(err)
	}
	silence := model.Silence{ID: "s", Matchers: model.Matcher{Cluster: "a"}, Author: "当番当番", Reason: "r", Starts: now, Expires: now.Add(2*time.Hour - time.Second)}
	if err := printer.SilenceTable([]model.Silence{silence}, now); err != nil {
		t.Fatal(err)
	}
	const want = `ID      STATE            SEVERITY  DETECTOR  BEGAN       SUMMARY
orphan  firing,silenced  warning   d         60 min ago  �[2J x
a       firing           warning   d         60 min ago  root
b       firing           warning   d         60 min ago  ├ one
c       firing           warning   d         60 min ago  └ two
ID  MATCHERS   STARTS    ENDS    AUTHOR    REASON
s   cluster=a  just now  in 2 h  当番当番  r
`
	if out.String() != want {
		t.Errorf("got\n%s", out.String())
	}
}
