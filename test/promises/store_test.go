//go:build unix

package promises

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestAStoreThatFailsWhileIdleShowsEverywhereAndClears(t *testing.T) {
	e := newEstate(t)
	d := e.run("lease: 2s")
	shows := func(status int, up, state string) {
		t.Helper()
		d.Wait("the store to be "+state, func() bool {
			ready, _ := d.Request(http.MethodGet, "/readyz", "")
			_, health := d.Request(http.MethodGet, "/api/v1/health", "")
			return ready == status && d.Metric("watcherd_store_up") == up && strings.Contains(health, `"store":{"state":"`+state)
		})
	}
	file := filepath.Join(d.Dir, "watcherd.db")
	must(t, os.Rename(file, file+".away"))
	shows(http.StatusServiceUnavailable, "0", "failing")
	if alive, _ := d.Request(http.MethodGet, "/healthz", ""); alive != http.StatusOK {
		t.Errorf("/healthz is %d, though a restart would lose what is stored", alive)
	}
	must(t, os.Rename(file+".away", file))
	shows(http.StatusOK, "1", "ok")
}
