package kubernetes_test

import (
	"context"
	"fmt"
	"log/slog"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"

	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/sources/kubernetes"
	"github.com/watcherd/watcherd/test/kubelab"
)

// heard is all that a source has told its sink, its recorder and its log.
type heard struct {
	resources map[string]model.Resource
	// gone counts how often each id was reported gone.
	gone                         map[string]int
	observations, syncs, outages int
	unreadable                   string
	unlisted, optional           []string
	// kinds has an entry for each observation of the scope of kinds: its error, or nothing.
	kinds []string
	// atSync is the resources as they were at the last Synced.
	atSync map[string]model.Resource
	lines  []model.Line
	log    string
}

// watcher is a running source.
type watcher struct {
	t    *testing.T
	stop func()
	// stall, while locked, keeps Observe from returning.
	stall sync.Mutex
	mu    sync.Mutex
	heard heard
}

func watch(t *testing.T, options kubernetes.Options) *watcher {
	t.Helper()
	w := &watcher{t: t, heard: heard{resources: map[string]model.Resource{}, gone: map[string]int{}}}
	options.Recorder, options.Logger = w, slog.New(slog.NewTextHandler(w, nil))
	if options.Groups == nil {
		// Other cases install kinds in the same lab.
		options.Skip = append(options.Skip, "*.example.com")
	}
	source, err := kubernetes.New(options)
	must(t, err)
	ctx, cancel := context.WithCancel(t.Context())
	done := make(chan error)
	go func() { done <- source.Run(ctx, w) }()
	w.stop = sync.OnceFunc(func() {
		cancel()
		if err := <-done; err != nil {
			t.Errorf("Run: %v", err)
		}
	})
	t.Cleanup(w.stop)
	return w
}

func (w *watcher) Observe(_ context.Context, o model.Observation) error {
	w.stall.Lock()
	defer w.stall.Unlock()
	w.mu.Lock()
	defer w.mu.Unlock()
	h := &w.heard
	if strings.HasSuffix(o.Scope, "/-/kinds") {
		h.kinds = append(slices.Clip(h.kinds), o.Unreadable)
		return nil
	}
	h.observations++
	if len(o.Rejects) > 0 || len(o.Resources)+len(o.Gone) > 0 && !o.Synced && (h.syncs == 0 || h.unreadable != "") {
		w.t.Errorf("rejects, or resources from an incomplete listing: %+v", o)
	}
	for _, r := range o.Resources {
		h.resources[r.ID] = r
	}
	for _, id := range o.Gone {
		delete(h.resources, id)
		h.gone[id]++
	}
	if o.Unreadable != "" {
		h.unreadable = o.Unreadable
		h.outages++
	}
	if o.Synced {
		h.unreadable, h.unlisted, h.atSync = "", o.Unlisted, maps.Clone(h.resources)
		h.optional = o.Optional
		h.syncs++
	}
	return nil
}

func (w *watcher) Record(line model.Line) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.heard.lines = append(w.heard.lines, line)
}

func (w *watcher) Write(line []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.heard.log += string(line)
	return len(line), nil
}

// until returns what had been heard when the condition came to hold.
func (w *watcher) until(what string, holds func(heard) bool) heard {
	w.t.Helper()
	var h heard
	err := wait.PollUntilContextTimeout(w.t.Context(), 20*time.Millisecond, 2*time.Minute, true, func(context.Context) (bool, error) {
		w.mu.Lock()
		defer w.mu.Unlock()
		h = w.heard
		h.resources, h.gone = maps.Clone(h.resources), maps.Clone(h.gone)
		return holds(h), nil
	})
	if err != nil {
		w.t.Fatalf("never saw %s: unreadable %q, unlisted %v, log:\n%s", what, h.unreadable, h.unlisted, h.log)
	}
	return h
}

func synced(h heard) bool { return h.syncs > 0 && h.unreadable == "" }

func has(id string) func(heard) bool {
	return func(h heard) bool { return h.resources[id].ID == id }
}

func failsWith(cause string) func(heard) bool {
	return func(h heard) bool { return strings.Contains(h.unreadable, cause) }
}

// marks lists the cluster's own lines that hold no object.
func (h heard) marks() (marks []string) {
	for _, line := range h.lines {
		switch {
		case strings.HasSuffix(line.Scope, "/-/kinds"):
		case line.Synced:
			marks = append(marks, "synced")
		case line.Readable:
			marks = append(marks, "readable")
		case line.Error != "":
			marks = append(marks, "error")
		}
	}
	return marks
}

func (h heard) recorded(text string, deleted bool) bool {
	return slices.ContainsFunc(h.lines, func(l model.Line) bool { return l.Deleted == deleted && strings.Contains(string(l.Object), text) })
}

// proxy returns the kubeconfig of a way to the lab on which intercept may
// change a request, or answer it and return true.
func proxy(t *testing.T, lab *kubelab.Lab, intercept func(http.ResponseWriter, *http.Request) bool) string {
	t.Helper()
	target, err := url.Parse(lab.Config.Host)
	must(t, err)
	forward := httputil.NewSingleHostReverseProxy(target)
	forward.ErrorLog = slog.NewLogLogger(slog.DiscardHandler, slog.LevelError)
	forward.Transport, err = rest.TransportFor(lab.Config)
	must(t, err)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !intercept(w, r) {
			forward.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(server.Close)
	return kubeconfig(t, kubelab.Context, server.URL)
}

func watches(r *http.Request, resource string) bool {
	return strings.HasSuffix(r.URL.Path, "/"+resource) && r.URL.Query().Get("watch") == "true"
}

// staySilent opens a watch and sends nothing until end closes or the client leaves.
func staySilent(w http.ResponseWriter, r *http.Request, end <-chan struct{}) {
	w.Header().Set("Content-Type", "application/json")
	_ = http.NewResponseController(w).Flush()
	select {
	case <-end:
	case <-r.Context().Done():
	}
}

func kubeconfig(t *testing.T, contextName, server string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "kubeconfig")
	must(t, os.WriteFile(path, fmt.Appendf(nil, `{"apiVersion": "v1", "kind": "Config", "current-context": %[1]q,
		"contexts": [{"name": %[1]q, "context": {"cluster": "c"}}, {"name": "other", "context": {"cluster": "c"}}],
		"clusters": [{"name": "c", "cluster": {"server": %q}}]}`, contextName, server), 0o600))
	return path
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
