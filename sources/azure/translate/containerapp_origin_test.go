package translate_test

import (
	"strings"
	"testing"
	"time"

	"github.com/watcherd/watcherd/sources/azure/translate"
	"github.com/watcherd/watcherd/test/armstub"
)

func TestAContainerAppsDiffAndWayBack(t *testing.T) {
	for _, c := range []struct{ name, mode, pinnedTo, old, undo string }{
		{"single", "Single", "", "Running", "revision copy --from-revision api--1"},
		{"single, after it took over", "Single", "", "Stopped", "revision copy --from-revision api--1"},
		{"multiple", "Multiple", "", "Running", "ingress traffic set --revision-weight api--1=100 && revision deactivate --revision api--2"},
		{"multiple, with no traffic", "Multiple", "api--1", "Running", "revision deactivate --revision api--2"},
		{"multiple, the old one off", "Multiple", "", "Stopped",
			"revision activate --revision api--1 && ingress traffic set --revision-weight api--1=100 && revision deactivate --revision api--2"},
	} {
		translator := translate.New(armstub.Subscription, translate.Options{})
		app := armstub.ContainerApp{Meta: in("api"), Image: "api:1", Latest: "api--1", Mode: c.mode, PinnedTo: c.pinnedTo}
		old := app.Revision()
		apply(t, translator, app, old)
		if first := find(t, translator.Flush(), app.ID()).Origin; first.Diff != nil || first.Undo != "" {
			t.Errorf("%s: a first version has %+v", c.name, first)
		}
		app.Image, app.Latest, app.ModifiedAt, old.Running = "api:2", "api--2", time.Unix(1e9, 0), c.old
		bad := app.Revision()
		bad.Running = "Failed"
		apply(t, translator, edited(app, armstub.EnvValue, "other"), edited(bad, armstub.EnvValue, "other"), old)

		origin := find(t, translator.Flush(), app.ID()).Origin
		if got := origin.Diff.String(); got != "containers[api].image: api:1 → api:2\ncontainers[api].env[DATABASE_URL] changed" {
			t.Errorf("%s: %s", c.name, got)
		}
		if got := strings.NewReplacer("az containerapp ", "", " --subscription "+armstub.Subscription+" -g Shop -n api", "").Replace(origin.Undo); got != c.undo {
			t.Errorf("%s: %s", c.name, got)
		}
	}
}
