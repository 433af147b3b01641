package kubernetes_test

import (
	"bytes"
	"fmt"
	"log/slog"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/sources/kubernetes"
	"github.com/watcherd/watcherd/sources/kubernetes/translate"
	"github.com/watcherd/watcherd/sources/timeline"
	"github.com/watcherd/watcherd/test/kubelab"
)

func goesOnWithoutAForbiddenKind(c cluster) {
	c.lab.AddDeployment(c.t, kubelab.Deployment(c.namespace, "api", "api:1", 1))
	c.addService("api")
	w := c.watch(c.lab.KubeconfigFor(c.t, "partial",
		kubelab.Read("", "namespaces", "nodes", "pods", "events"),
		kubelab.Read("apps", "*"), kubelab.Read("discovery.k8s.io", "*"), kubelab.Read("networking.k8s.io", "*"),
		kubelab.Read("admissionregistration.k8s.io", "*"), kubelab.Read("apiregistration.k8s.io", "*"), kubelab.Read("argoproj.io", "*")))
	h := w.until("the rest go on", func(h heard) bool { return c.rollout("api", complete)(h) && len(h.kinds) > 0 })
	if !strings.HasSuffix(h.kinds[0], `{verbs: [list, watch], apiGroups: [""], resources: [services]}`) {
		c.t.Errorf("the blind spot says %q", h.kinds)
	}
	if unlisted, blind := replayAccess(c.t, h.lines); !slices.Equal(unlisted, h.unlisted) || blind != h.kinds[0] {
		c.t.Errorf("the recording has %v unlisted, and the blind spot %q", unlisted, blind)
	}
	// Flux's kind is forbidden too, but it is not installed, so nothing is missed.
	if !slices.Contains(h.unlisted, "Service") || has(c.id("service/api"))(h) || strings.Contains(h.log, "HelmRelease") {
		c.t.Errorf("unlisted %v, log:\n%s", h.unlisted, h.log)
	}
	c.lab.Grant(c.t, "partial", kubelab.Read("", "services"))
	h = w.until("the kind allowed", func(h heard) bool {
		return slices.Equal(h.unlisted, h.optional) && has(c.id("service/api"))(h) && len(h.kinds) == 2
	})
	if unlisted, blind := replayAccess(c.t, h.lines); h.kinds[1] != "" || slices.Contains(unlisted, "Service") || blind != "" {
		c.t.Errorf("the blind spot says %q; the recording has %v unlisted, and the blind spot %q", h.kinds, unlisted, blind)
	}
	if strings.Count(h.log, "services is forbidden") != 1 {
		c.t.Errorf("want one warning in:\n%s", h.log)
	}
}

// replayAccess plays a recording, and returns what it last says cannot be read.
func replayAccess(t *testing.T, lines []model.Line) (unlisted []string, blind string) {
	var file bytes.Buffer
	recorder := timeline.NewRecorder(&file, time.Now, slog.New(slog.DiscardHandler))
	for _, line := range lines {
		recorder.Record(line)
	}
	_, err := timeline.Play(t.Context(), []timeline.File{{Content: bytes.NewReader(file.Bytes())}}, timeline.Options{
		Translator: func(_, scope string) (model.Translator, error) { return kubernetes.NewTranslator(scope), nil },
		Observe: func(_ time.Time, seen []model.Observation) error {
			for _, o := range seen {
				if o.Scope == "k8s://lab/-/kinds" && (o.Synced || o.Unreadable != "") {
					blind = o.Unreadable
				} else if o.Synced {
					unlisted = o.Unlisted
				}
			}
			return nil
		},
	})
	must(t, err)
	return unlisted, blind
}

func refusedCredentialsAreAnOutage(c cluster) {
	for cause, kubeconfig := range map[string]string{
		"Unauthorized":          c.lab.KubeconfigWithToken(c.t, "mistyped"),
		"may not list anything": c.lab.KubeconfigFor(c.t, "powerless"),
	} {
		if h := c.watch(kubeconfig).until(cause, failsWith(cause)); h.syncs > 0 || strings.Contains(h.log, "mistyped") {
			c.t.Errorf("%d syncs, log:\n%s", h.syncs, h.log)
		}
	}
}

func relistsWhenAWatchIsTooOld(c cluster) {
	c.addService("kept")
	c.addService("lost")
	var opened atomic.Int32
	changed := make(chan struct{})
	w := c.watch(proxy(c.t, c.lab, func(w http.ResponseWriter, r *http.Request) bool {
		if !watches(r, "services") {
			return false
		}
		switch opened.Add(1) {
		case 1:
			staySilent(w, r, changed)
			return true
		case 2:
			// A lab is too young to have forgotten any version.
			w.Header().Set("Content-Type", "application/json")
			fmt.Fprintln(w, `{"type": "ERROR", "object": {"apiVersion": "v1", "kind": "Status", "status": "Failure", "reason": "Expired", "code": 410}}`)
			return true
		}
		return false
	}))
	w.until("the listing", synced)
	c.deleteService("lost")
	c.addService("new")
	// A Reflector lists again, rather than resume, after a watch of under a second.
	time.AfterFunc(1500*time.Millisecond, func() { close(changed) })
	h := w.until("the changes", func(h heard) bool { return has(c.id("service/new"))(h) && len(h.gone) > 0 })
	if h.gone[c.id("service/lost")] != 1 || len(h.gone) != 1 || !h.recorded(`"lost"`, true) || h.outages > 0 || opened.Load() < 3 {
		c.t.Errorf("gone %v, %d outages, %d watches", h.gone, h.outages, opened.Load())
	}
}

// watchFailsUntilMended checks that a fault in the watch of the pods is an outage, and that nothing is missed.
func watchFailsUntilMended(c cluster, timeout time.Duration, cause string, fault http.HandlerFunc) {
	var mended atomic.Bool
	w := watch(c.t, kubernetes.Options{Namespaces: []string{c.namespace}, Timeout: timeout, Kubeconfig: proxy(c.t, c.lab, func(w http.ResponseWriter, r *http.Request) bool {
		broken := watches(r, "pods") && !mended.Load()
		if broken {
			fault(w, r)
		}
		return broken
	})})
	w.until(cause, failsWith(cause))
	c.addService("api")
	mended.Store(true)
	w.until("the recovery", func(h heard) bool { return synced(h) && has(c.id("service/api"))(h) })
}

func noticesAHungWatch(c cluster) {
	watchFailsUntilMended(c, 4*time.Second, "stopped answering", func(w http.ResponseWriter, r *http.Request) { staySilent(w, r, nil) })
}

func noticesDroppedConnections(c cluster) {
	watchFailsUntilMended(c, 0, "closed the connection", func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
}

// documentedRules are those of docs/kubernetes.md, less Helm's.
func documentedRules() (rules []rbacv1.PolicyRule) {
	for _, k := range translate.Kinds() {
		if !k.Helm {
			rules = append(rules, kubelab.Read(k.Group(), k.Resource))
		}
	}
	return rules
}

func believesARefusalOnlyTheSecondTime(c cluster) {
	var lists, watched atomic.Int32
	end := make(chan struct{})
	w := c.watch(proxy(c.t, c.lab, func(w http.ResponseWriter, r *http.Request) bool {
		switch {
		case watches(r, "services") && watched.Add(1) == 1:
			staySilent(w, r, end)
		case strings.HasSuffix(r.URL.Path, "/services") && lists.Add(1) == 2:
			w.WriteHeader(http.StatusForbidden)
		default:
			return false
		}
		return true
	}))
	w.until("the listing", synced)
	c.addService("api")
	close(end)
	if h := w.until("the Service", has(c.id("service/api"))); h.syncs != 1 || strings.Contains(h.log, "level=WARN") || lists.Load() < 3 {
		c.t.Errorf("%d syncs, %d requests, log:\n%s", h.syncs, lists.Load(), h.log)
	}
}

func staysUnreadableUntilEveryKindIsListed(c cluster) {
	var down, slow atomic.Bool
	var podLists atomic.Int32
	end, release := make(chan struct{}), make(chan struct{})
	w := c.watch(proxy(c.t, c.lab, func(w http.ResponseWriter, r *http.Request) bool {
		switch {
		case down.Load():
			w.WriteHeader(http.StatusBadGateway)
		case watches(r, "pods") && !slow.Load():
			staySilent(w, r, end)
		case strings.HasSuffix(r.URL.Path, "/pods") && slow.Load():
			podLists.Add(1)
			select {
			case <-release:
			case <-r.Context().Done():
			}
			return false
		default:
			return false
		}
		return true
	}))
	w.until("the listing", synced)
	down.Store(true)
	close(end)
	w.until("the outage", func(h heard) bool { return h.outages > 0 })
	c.addService("api")
	slow.Store(true)
	down.Store(false)
	if h := w.until("all but the pods", func(h heard) bool { return h.recorded(`"api"`, false) && podLists.Load() > 0 }); h.syncs != 1 {
		c.t.Error("synced before the pods were listed")
	}
	close(release)
	if h := w.until("the recovery", synced); h.atSync[c.id("service/api")].ID == "" {
		c.t.Error("synced without what changed in the outage")
	}
}

func survivesARestart(c cluster) {
	c.addService("kept")
	c.addService("lost")
	w := c.watch(c.lab.KubeconfigFor(c.t, "reader", documentedRules()...))
	w.until("the listing", synced)
	c.lab.StopAPIServer()
	w.until("the outage", failsWith("refused"))
	c.lab.StartAPIServer(c.t)
	c.deleteService("lost")
	c.addService("new")
	h := w.until("the changes", func(h heard) bool {
		return synced(h) && has(c.id("service/new"))(h) && len(h.gone) > 0 && len(h.unlisted) == 0
	})
	if h.gone[c.id("service/lost")] != 1 || len(h.gone) != 1 || !h.recorded(`"lost"`, true) {
		c.t.Errorf("gone %v, or its line is missing", h.gone)
	}
	if marks := slices.Compact(h.marks()); !slices.Equal(marks, []string{"synced", "error", "readable"}) || strings.Count(h.log, "cannot read the cluster") != 1 {
		c.t.Errorf("marks %v, log:\n%s", marks, h.log)
	}
}
