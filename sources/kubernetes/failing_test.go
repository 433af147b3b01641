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

// failingKinds has a case for each way in which the API server can fail to serve a kind.
func failingKinds() map[string]func(cluster) {
	status := func(code int) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(code) }
	}
	hang := func(w http.ResponseWriter, r *http.Request) { staySilent(w, r, nil) }
	drop := func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }
	return map[string]func(cluster){
		"unavailable-kind": failingKind{resource: "events", fault: status(http.StatusServiceUnavailable)}.costsOnlyItself,
		"throttled-kind":   failingKind{resource: "replicasets", fault: status(http.StatusTooManyRequests), unlisted: "ReplicaSet"}.costsOnlyItself,
		"hung-list":        failingKind{resource: "nodes", fault: hang, timeout: 10 * time.Second}.costsOnlyItself,
		"hung-watch":       failingKind{resource: "services", fault: hang, timeout: 10 * time.Second, onlyWatches: true, unlisted: "Service"}.costsOnlyItself,
		"dropped-watch":    failingKind{resource: "apiservices", fault: drop, onlyWatches: true}.costsOnlyItself,
	}
}

type failingKind struct {
	resource, unlisted string
	fault              http.HandlerFunc
	onlyWatches        bool
	timeout            time.Duration
}

// lastOfKinds is what the scope of kinds last said.
func (h heard) lastOfKinds() string {
	if len(h.kinds) == 0 {
		return ""
	}
	return h.kinds[len(h.kinds)-1]
}

func (k failingKind) costsOnlyItself(c cluster) {
	var broken atomic.Bool
	var podLists, watched, faults atomic.Int32
	end := make(chan struct{})
	options := kubernetes.Options{Namespaces: []string{c.namespace}, Timeout: k.timeout}
	options.Kubeconfig = proxy(c.t, c.lab, func(w http.ResponseWriter, r *http.Request) bool {
		switch {
		case strings.HasSuffix(r.URL.Path, "/pods") && !watches(r, "pods"):
			podLists.Add(1)
			return false
		case watches(r, k.resource) && watched.Add(1) == 1:
			staySilent(w, r, end)
		case broken.Load() && strings.HasSuffix(r.URL.Path, "/"+k.resource) && (!k.onlyWatches || watches(r, k.resource)):
			faults.Add(1)
			k.fault(w, r)
		default:
			return false
		}
		return true
	})
	w := watch(c.t, options)
	w.until("the listing", synced)
	broken.Store(true)
	close(end)
	w.until("the blind spot", func(h heard) bool { return strings.Contains(h.lastOfKinds(), "fails to serve "+k.resource) })

	tries := faults.Load()
	c.addService("api")
	c.lab.AddDeployment(c.t, kubelab.Deployment(c.namespace, "api", "api:"+kubelab.TagCrash, 1))
	h := w.until("a crash, and another try", func(h heard) bool {
		r := h.resources[c.id("deployment/api")]
		// A kind that another test has just installed is unlisted for a moment.
		return strings.Join(h.unlisted, ",") == k.unlisted && faults.Load() > tries && r.Unknown == "" && r.Rollout != nil && r.Rollout.Problem != nil && r.Rollout.Problem.Class == model.Definite
	})
	unlisted, blind := replayAccess(c.t, h.lines)
	if !slices.Equal(unlisted, h.unlisted) || blind == "" || blind != h.lastOfKinds() {
		c.t.Errorf("unlisted %v and blind spots %q; in the recording, %v and %q", h.unlisted, h.kinds, unlisted, blind)
	}

	broken.Store(false)
	h = w.until("the kind's return", func(h heard) bool {
		return h.lastOfKinds() == "" && len(h.unlisted) == 0 && has(c.id("service/api"))(h)
	})
	if _, blind := replayAccess(c.t, h.lines); blind != "" || h.outages > 0 || podLists.Load() != 1 || len(h.kinds) != 3 {
		c.t.Errorf("%d outages, %d lists of pods, blind spots %q and in the recording %q, log:\n%s", h.outages, podLists.Load(), h.kinds, blind, h.log)
	}
}

func anOutageIsOneBlindSpot(c cluster) {
	down := make(chan struct{})
	kubeconfig := proxy(c.t, c.lab, func(w http.ResponseWriter, r *http.Request) bool {
		select {
		case <-down:
		default:
			if watches(r, "pods") {
				staySilent(w, r, down)
				return true
			} else if !strings.HasSuffix(r.URL.Path, "/events") {
				return false
			}
		}
		w.WriteHeader(http.StatusBadGateway)
		return true
	})
	w := c.watch(kubeconfig)
	w.until("a listing without Events", func(h heard) bool { return synced(h) && h.lastOfKinds() != "" })

	source, err := kubernetes.New(kubernetes.Options{Kubeconfig: kubeconfig, Namespaces: []string{c.namespace}})
	must(c.t, err)
	if checks := fmt.Sprint(source.Probe(c.t.Context())); !strings.Contains(checks, "the API server answers") || !strings.Contains(checks, "fails to serve events") {
		c.t.Errorf("the probe says %s", checks)
	}

	close(down)
	w.until("only the outage", func(h heard) bool { return h.outages > 0 && h.lastOfKinds() == "" })
}
