package bench

import (
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/watcherd/watcherd/test/binary"
)

const objectsPerKind = 100

// BenchmarkCustomKinds starts watcherd on 10,000 generated pods, without and then
// with 200 custom kinds of 100 objects each. It reports the medians.
func BenchmarkCustomKinds(b *testing.B) {
	program, kinds := binary.Build(b), sized(200, 2)
	measure := func(kinds int) (starts []start) {
		g := startGenerator(b, sized(10_000, 20))
		g.addCustomKinds(kinds)
		for range sized(3, 1) {
			began := time.Now()
			d := binary.Run(b, program, watching(g.kubeconfig))
			s := start{usageOf(b, d.PID()), time.Since(began).Seconds()}
			<-time.After(settling())
			s.peakMiB = usageOf(b, d.PID()).peakMiB
			expectNoFinding(b, d)
			if listed := int(g.customListed.Swap(0)); listed != kinds {
				b.Fatalf("%d of %d custom kinds were listed", listed, kinds)
			}
			d.Stop()
			starts = append(starts, s)
		}
		return starts
	}
	without, with := measure(0), measure(kinds)
	figures := map[string]float64{"B/object": float64(len(customObject(0, 0)))}
	for unit, of := range map[string]func(start) float64{
		"cpu-s-to-ready": func(s start) float64 { return s.cpuSeconds },
		"peak-MiB":       func(s start) float64 { return s.peakMiB },
	} {
		figures[unit], figures["more-"+unit] = median(with, of), median(with, of)-median(without, of)
	}
	report(b, figures)
}

// addCustomKinds puts each kind in an API group of its own.
func (g *generator) addCustomKinds(count int) {
	var groups []string
	for i := range count {
		groups = append(groups, fmt.Sprintf(`{"metadata": {"name": "g%d.example.com"}, "versions": [{"version": "v1", "resources": [
			{"resource": "widgets", "responseKind": {"kind": "Widget"}, "scope": "Namespaced", "verbs": ["list", "watch"]}]}]}`, i))
	}
	g.discovery.Store(new(`{"items": [` + strings.Join(groups, ",") + `]}`))
}

func (g *generator) listCustom(w http.ResponseWriter, r *http.Request) {
	var kind int
	if _, err := fmt.Sscanf(r.URL.Path, "/apis/g%d.", &kind); err != nil {
		g.b.Error(err)
	}
	limit, _ := strconv.Atoi(r.FormValue("limit"))
	if limit < objectsPerKind {
		g.b.Errorf("a kind must fit in a page, and a page holds %d", limit)
	}
	items := make([]string, objectsPerKind)
	for i := range items {
		items[i] = customObject(kind, i)
	}
	g.customListed.Add(1)
	w.Header().Set("Content-Type", "application/json")
	fmt.Fprintf(w, `{"metadata": {"resourceVersion": "1"}, "items": [%s]}`, strings.Join(items, ","))
}

// customObject is healthy, and has the bulk of an operator's object: a spec of some size, and its managed fields.
func customObject(kind, i int) string {
	var spec, managed []string
	for field := range 30 {
		spec = append(spec, fmt.Sprintf(`"setting%d":{"enabled":true,"value":"value-%d-%d"}`, field, kind, i))
		managed = append(managed, fmt.Sprintf(`"f:setting%d":{"f:enabled":{},"f:value":{}}`, field))
	}
	return fmt.Sprintf(`{"apiVersion":"g%[1]d.example.com/v1","kind":"Widget","metadata":{"name":"widget-%[1]d-%[2]d","namespace":%[3]q,
		"uid":"00000000-0000-0000-%04[1]d-%012[2]d","resourceVersion":"1","generation":1,"creationTimestamp":"2026-01-01T00:00:00Z",
		"labels":{"app.kubernetes.io/name":"app-%[2]d","team":"shop"},"managedFields":[{"manager":"kubectl","operation":"Apply",
		"time":"2026-01-01T00:00:00Z","fieldsType":"FieldsV1","fieldsV1":{"f:spec":{%[4]s}}}]},"spec":{%[5]s},
		"status":{"observedGeneration":1,"conditions":[{"type":"Ready","status":"True","reason":"Reconciled","message":"all is well",
		"lastTransitionTime":"2026-01-01T00:00:10Z"}]}}`, kind, i, namespaceName(i%10), strings.Join(managed, ","), strings.Join(spec, ","))
}
