package oncall_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/watcherd/watcherd/model"
)

// The receipt and the storm have only what the first release stored.
func TestEarlierReceiptsAndStormsGoOnWithoutARepeat(t *testing.T) {
	run(t, setup{threshold: 3}, func(r *rig) {
		r.put(crashed(app("shop/api")), crashed(app("shop/web", "shop/api")), app("shop/cart", "shop/api"))
		r.put(many("pay", 4, crashed)...)
		r.wait(5 * time.Minute)
		r.stop()
		top, incident := r.fresh(deploys)[0], r.alert("shop/api").Incident
		r.must(r.store.SaveReceipt(r.Context(), deploys, incident.ID, fmt.Appendf(nil,
			`{"channel":%q,"configured":%[1]q,"ts":%q,"shown":"old","told":"firing","severity":"critical","root":%q}`, deploys, top.TS, incident.Root)))
		storms, err := r.store.Storms(r.Context(), payments)
		r.must(err)
		for i, m := range storms[0].Members {
			storms[0].Members[i] = model.StormMember{Incident: m.Incident, Root: m.Root, Summary: m.Summary, Severity: m.Severity, State: m.State, Told: m.Told}
		}
		r.must(r.store.SaveStorm(r.Context(), payments, storms[0]))
		summary := r.fresh(payments)[0]

		r.restart()
		r.acknowledge("pay/app00000", "ann")
		r.put(crashed(app("shop/cart", "shop/api")), app("pay/app00001"))
		r.wait(5 * time.Minute)
		if r.heard(deploys, "Also critical: App shop/cart|!shop/web")[0].ThreadTS != top.TS ||
			r.heard(payments, "resolved: App pay/app00001|!app00000")[0].ThreadTS != summary.TS {
			r.Error("a thread was left")
		}
	})
}
