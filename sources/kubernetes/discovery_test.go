package kubernetes

import (
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"testing"

	"k8s.io/client-go/rest"

	"github.com/watcherd/watcherd/sources/kubernetes/translate"
)

func TestDiscoveryOfEitherAge(t *testing.T) {
	resource := func(name, kind, verbs string) string {
		return fmt.Sprintf(`{"name": %[1]q, "resource": %[1]q, "kind": %[2]q, "responseKind": {"kind": %[2]q}, "verbs": [%[3]s]}`, name, kind, verbs)
	}
	resources := resource("widgets", "Widget", `"list", "watch"`) + "," + resource("gauges", "Gauge", `"list"`) + "," + resource("leases", "Lease", `"list", "watch"`)
	for age, documents := range map[string]map[string]string{
		"aggregated": {"/apis": `{"items": [{"metadata": {"name": "up.example"}, "versions": [{"version": "v2", "resources": [` + resources + `]}]},
			{"metadata": {"name": "down.example"}, "versions": [{"version": "v1", "freshness": "Stale"}]}]}`},
		"older": {
			"/apis":               `{"groups": [{"name": "up.example", "versions": [{"version": "v2"}]}, {"name": "down.example", "versions": [{"version": "v1"}]}]}`,
			"/apis/up.example/v2": `{"resources": [` + resources + `]}`,
		},
	} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			switch w.Header().Set("ETag", `"1"`); {
			case documents[r.URL.Path] == "":
				w.WriteHeader(http.StatusServiceUnavailable)
			case r.Header.Get("If-None-Match") == `"1"`:
				w.WriteHeader(http.StatusNotModified)
			default:
				_, _ = io.WriteString(w, documents[r.URL.Path])
			}
		}))
		defer server.Close()
		c, err := newClients(&rest.Config{Host: server.URL})
		var s served
		for i := 0; i < 2 && err == nil; i++ {
			s, err = c.discover(t.Context(), s, false)
		}
		keys := slices.Collect(maps.Keys(Options{}.customKinds(s, translate.New(translate.Options{}).Declare)))
		if err != nil || !slices.Equal(keys, []string{"Widget.up.example"}) || !s.stale["down.example"] || s.stale["up.example"] {
			t.Errorf("%s: kinds %v, stale %v, %v", age, keys, s.stale, err)
		}
	}
}
