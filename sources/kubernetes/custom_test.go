package kubernetes_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/sources/kubernetes"
	"github.com/watcherd/watcherd/test/kubelab"
)

// group is the case's own, since all cases share the lab's kinds.
func (c cluster) group() string { return c.namespace + ".example.com" }

func (c cluster) key(kind string) string { return kind + "." + c.group() }

func (c cluster) customID(kind string) string { return c.id(strings.ToLower(c.key(kind)) + "/one") }

// addBroken installs a kind, and one object of it that has failed.
func (c cluster) addBroken(kind string) {
	c.lab.AddKind(c.t, c.group(), "v1", kind)
	c.lab.AddCustom(c.t, c.namespace, fmt.Appendf(nil, `{"apiVersion": "%s/v1", "kind": %q, "metadata": {"name": "one"}, "spec": {"password": "hunter2"},
		"status": {"conditions": [{"type": "Stalled", "status": "True", "reason": "OutOfCogs", "message": "no cog is left"}]}}`, c.group(), kind))
}

func (c cluster) customOptions(kubeconfig string) kubernetes.Options {
	return kubernetes.Options{Kubeconfig: kubeconfig, Namespaces: []string{c.namespace}, Groups: []string{c.group()}}
}

func findsAnyKindAndLosesIt(c cluster) {
	w := watch(c.t, c.customOptions(c.lab.Kubeconfig))
	w.until("the listing", synced)
	c.addBroken("Widget")
	h := w.until("the Widget", has(c.customID("Widget")))
	for _, r := range []model.Resource{h.resources[c.customID("Widget")], replay(c.t, h.lines)[c.customID("Widget")]} {
		if r.Condition == nil || r.Condition.Problem == nil || r.Condition.Problem.Code != "OutOfCogs" || h.recorded("hunter2", false) {
			c.t.Errorf("got %+v, or its spec was recorded", r)
		}
	}
	c.lab.RemoveKind(c.t, c.group(), "Widget")
	w.until("its end", func(h heard) bool { return h.gone[c.customID("Widget")] == 1 })
	c.addBroken("Widget")
	h = w.until("its return", has(c.customID("Widget")))
	if h.outages > 0 || len(h.unlisted) > 0 || h.lastOfKinds() != "" {
		c.t.Errorf("unlisted %v, log:\n%s", h.unlisted, h.log)
	}
}

func stopsAskingForARemovedKind(c cluster) {
	c.addBroken("Widget")
	var discoveries, requests atomic.Int32
	w := watch(c.t, c.customOptions(proxy(c.t, c.lab, func(_ http.ResponseWriter, r *http.Request) bool {
		if r.URL.Path == "/apis" {
			discoveries.Add(1)
		} else if strings.Contains(r.URL.Path, c.group()) {
			requests.Add(1)
		}
		return false
	})))
	w.until("the Widget", has(c.customID("Widget")))
	c.lab.RemoveKind(c.t, c.group(), "Widget")
	after := discoveries.Load()
	h := w.until("four more discoveries", func(heard) bool { return discoveries.Load() >= after+4 })
	if _, replayed := replay(c.t, h.lines)[c.customID("Widget")]; replayed || requests.Load() > 5 || len(h.unlisted) > 0 || strings.Contains(h.log, "WARN") {
		c.t.Errorf("%d requests, unlisted %v, log:\n%s", requests.Load(), h.unlisted, h.log)
	}
}

func requestsOnlyTheWantedKinds(c cluster) {
	for _, kind := range []string{"Widget", "Gadget", "ScanReport", "Service"} {
		c.addBroken(kind)
	}
	options := c.customOptions(proxy(c.t, c.lab, func(_ http.ResponseWriter, r *http.Request) bool {
		at := r.URL.Path
		if strings.Contains(at, "gadgets") || strings.Contains(at, "scanreports") || strings.Contains(at, "argoproj.io") ||
			strings.Contains(at, ".example.com") && !strings.Contains(at, c.group()) {
			c.t.Errorf("asked for %s", at)
		}
		return false
	}))
	options.Skip = []string{"gadget", "services"}
	watch(c.t, options).until("the others", func(h heard) bool { return has(c.customID("Widget"))(h) && has(c.customID("Service"))(h) })
}

func aForbiddenOptionalKindIsOnlyNotJudged(c cluster) {
	c.addBroken("Widget")
	options := c.customOptions(c.lab.KubeconfigFor(c.t, "first-release",
		kubelab.Read("", "namespaces", "nodes", "pods", "events", "services"), kubelab.Read("apps", "*"), kubelab.Read("discovery.k8s.io", "*"),
		kubelab.Read("networking.k8s.io", "ingresses"), kubelab.Read("admissionregistration.k8s.io", "*"), kubelab.Read("apiregistration.k8s.io", "*")))
	w := watch(c.t, options)
	h := w.until("the listing", func(h heard) bool {
		return synced(h) && len(h.kinds) > 0 && slices.Contains(h.unlisted, c.key("Widget"))
	})
	if replayed, blind := replayAccess(c.t, h.lines); !slices.Contains(replayed, c.key("Widget")) || blind+h.lastOfKinds() != "" ||
		!slices.Equal(h.optional, h.unlisted) || strings.Contains(h.log, "WARN") {
		c.t.Errorf("unlisted %v, of which %v are optional, and %v in the recording; blind spots %q, log:\n%s", h.unlisted, h.optional, replayed, h.kinds, h.log)
	}
	source, err := kubernetes.New(options)
	must(c.t, err)
	if denials, err := source.Denials(c.t.Context()); len(denials) > 0 || err != nil {
		c.t.Errorf("the gate would be told of %v, %v", denials, err)
	}
	if checks := fmt.Sprint(source.Probe(c.t.Context())); !strings.Contains(checks, "widgets."+c.group()) || !strings.Contains(checks, "not judged") {
		c.t.Errorf("the probe says %s", checks)
	}
	c.lab.Grant(c.t, "first-release", kubelab.Read(c.group(), "*"))
	w.until("the Widget", has(c.customID("Widget")))
}

func failingCustomKindsCostOnlyThemselves(c cluster) {
	for _, kind := range []string{"Widget", "Hanger", "Crasher"} {
		c.addBroken(kind)
	}
	var mended atomic.Bool
	var crashes atomic.Int32
	end, began := make(chan struct{}), time.Now()
	w := watch(c.t, c.customOptions(proxy(c.t, c.lab, func(w http.ResponseWriter, r *http.Request) bool {
		if strings.HasSuffix(r.URL.Path, "/hangers") {
			select {
			case <-end:
			case <-r.Context().Done():
			}
		} else if strings.HasSuffix(r.URL.Path, "/crashers") && !mended.Load() {
			crashes.Add(1)
			http.Error(w, "conversion webhook failed", http.StatusServiceUnavailable)
			return true
		}
		return false
	})))
	h := w.until("the Widget alone", func(h heard) bool {
		return has(c.customID("Widget"))(h) && slices.Equal(slices.Sorted(slices.Values(h.unlisted)), []string{c.key("Crasher"), c.key("Hanger")})
	})
	if took := time.Since(began); took > 50*time.Second || crashes.Load() > 2+int32(took/(20*time.Second)) {
		c.t.Errorf("listed after %s, and %d requests for the failing kind", took, crashes.Load())
	}
	mended.Store(true)
	close(end)
	h = w.until("their return", func(h heard) bool {
		return len(h.unlisted) == 0 && has(c.customID("Hanger"))(h) && has(c.customID("Crasher"))(h)
	})
	if h.outages > 0 || strings.Join(h.kinds, "") != "" {
		c.t.Errorf("%d outages, blind spots %q", h.outages, h.kinds)
	}
}
