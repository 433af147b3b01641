package store_test

import (
	"fmt"
	"path/filepath"
	"testing"

	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/store"
)

func finds(t *testing.T, s *store.Store, text string, want ...string) {
	t.Helper()
	got, _ := list(t, s, model.Query{Text: text, Limit: 2})
	same(t, text, got, want)
}

func TestSearchFollowsUpdatesAndPruning(t *testing.T) {
	o := options(t)
	s := open(t, o)
	for n := range 30 {
		save(t, s, resolve(finding(fmt.Sprint("old", n), 1), 2))
	}
	a, b := finding("f00a", 3), finding("f00b", 4)
	a.Summary, b.Summary = `payments: "Gateways" are down`, "gateways of the shop"
	b.Change = &model.Attribution{Actor: "helm", TriggeredBy: "release-train"}
	save(t, s, a, b)
	finds(t, s, "does not run", "old9", "old8")
	finds(t, s, "gateways  PAYMENTS", "f00a")
	finds(t, s, `"gate`, "f00a")
	finds(t, s, "ateway", "f00b", "f00a")
	finds(t, s, "of ateway", "f00b")
	finds(t, s, "release-train", "f00b")

	a.Summary = "all is slow"
	save(t, s, a)
	must(t, s.Prune(t.Context(), at(10)))
	finds(t, s, "ateway", "f00b")
	finds(t, s, "slow", "f00a")
	finds(t, s, "old9")

	if !onPostgres() {
		// A copy is packed anew, and the index must still fit its rows.
		backup := filepath.Join(t.TempDir(), "backup.db")
		must(t, store.Backup(t.Context(), o.Path, backup))
		o.Path = backup
		finds(t, open(t, o), "slow", "f00a")
	}
}
