package promises

import (
	"context"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"

	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/test/armstub"
	"github.com/watcherd/watcherd/test/binary"
	"github.com/watcherd/watcherd/test/kubelab"
)

func waitForBlindSpot(d *binary.Daemon, scope, words string) {
	d.Wait("a blind spot that says "+words, func() bool {
		return len(d.Findings("state=firing&detector=blind-spot&resource="+url.QueryEscape(scope)+"&q="+url.QueryEscape(words))) > 0
	})
}

func waitForSight(d *binary.Daemon) {
	d.Wait("the blind spots to resolve", func() bool { return len(d.Findings("state=firing&detector=blind-spot")) == 0 })
}

func TestARefusingARMIsReportedResolvesNothingAndHeals(t *testing.T) {
	for name, fault := range map[string]armstub.Fault{
		"expired token": {Status: http.StatusUnauthorized, Code: "ExpiredAuthenticationToken"},
		"forbidden":     {Status: http.StatusForbidden, Code: "AuthorizationFailed"},
		"throttled":     {Status: http.StatusTooManyRequests, Code: "TooManyRequests", RetryAfter: 1},
	} {
		t.Run(name, func(t *testing.T) {
			e := newEstate(t)
			d := e.run("")
			e.reject("lasting")
			e.published(model.EventFiring, idOf("lasting"))

			heal := e.arm.Fail(fault)
			waitForBlindSpot(d, "/subscriptions/", fmt.Sprint(fault.Status))
			heal()
			e.reject("after")
			e.published(model.EventFiring, idOf("after"))
			waitForSight(d)
			e.expectOnce("lasting", 0)
		})
	}
}

func TestTroubleAtTheHubIsReportedResolvesNothingAndHeals(t *testing.T) {
	e := newEstate(t)
	d := e.run("")
	e.reject("lasting")
	e.published(model.EventFiring, idOf("lasting"))
	read := func(actor string) {
		e.record(0, "busy", actor)
		d.Wait("the record of "+actor, func() bool { return heardOf(d, "busy", actor) })
	}
	read("first")

	e.hub.Steal(0)
	d.Wait("the stolen partition to be logged", func() bool { return strings.Contains(d.Log(), "reconnecting to the event hub") })
	read("after-the-theft")

	// The hub is away for longer than it keeps events.
	e.hubs.Stop()
	waitForBlindSpot(d, "eventhub://", "")
	e.record(0, "busy", "expired")
	e.record(0, "busy", "kept")
	e.hub.Expire(0, 3)
	e.hubs.Restart()
	d.Wait("the oldest event that is kept", func() bool { return heardOf(d, "busy", "kept") })
	if _, rejects := d.Request(http.MethodGet, "/api/v1/rejects", ""); !strings.Contains(rejects, "partition 0") {
		t.Errorf("the lost event is not reported: %s", rejects)
	}
	waitForSight(d)
	e.expectOnce("lasting", 0)
}

// forgetfulProxy stands before the API server. After forget, the next watch of pods is too old to resume.
func forgetfulProxy(t *testing.T, lab *kubelab.Lab) (kubeconfig string, forget func()) {
	target, err := url.Parse(lab.Config.Host)
	if err != nil {
		t.Fatal(err)
	}
	proxy := httputil.NewSingleHostReverseProxy(target)
	proxy.ErrorLog = log.New(io.Discard, "", 0)
	proxy.ErrorHandler = func(http.ResponseWriter, *http.Request, error) { panic(http.ErrAbortHandler) }
	if proxy.Transport, err = rest.TransportFor(lab.Config); err != nil {
		t.Fatal(err)
	}
	var forgotten atomic.Bool
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasSuffix(r.URL.Path, "/pods") && r.URL.Query().Has("watch") {
			if forgotten.Swap(false) {
				w.Header().Set("Content-Type", "application/json")
				w.WriteHeader(http.StatusGone)
				_, _ = w.Write([]byte(`{"kind": "Status", "apiVersion": "v1", "status": "Failure", "reason": "Expired", "code": 410}`))
				return
			}
			// A watch that ends soon is soon resumed.
			query := r.URL.Query()
			query.Set("timeoutSeconds", "2")
			r.URL.RawQuery = query.Encode()
		}
		proxy.ServeHTTP(w, r)
	}))
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	kubeconfig = filepath.Join(t.TempDir(), "kubeconfig")
	text := fmt.Sprintf("{current-context: c, contexts: [{name: c, context: {cluster: c}}], clusters: [{name: c, cluster: {server: %q}}]}", server.URL)
	if err := os.WriteFile(kubeconfig, []byte("---\n"+text), 0o600); err != nil {
		t.Fatal(err)
	}
	return kubeconfig, func() { forgotten.Store(true) }
}

func TestAnAPIServerRestartAndA410AreReportedResolveNothingAndHeal(t *testing.T) {
	e := newEstate(t)
	lab := kubelab.Start(t)
	lab.AddNode(t, "node-1", nil)
	lab.AddNamespace(t, "shop")
	kubeconfig, forget := forgetfulProxy(t, lab)
	d := binary.Run(t, e.program, e.config("", fmt.Sprintf("kubernetes: [{name: prod, kubeconfig: %q}]", kubeconfig)))
	crash := func(name string) {
		lab.AddDeployment(t, kubelab.Deployment("shop", name, name+":"+kubelab.TagCrash, 1))
		// After an outage, the cluster's own controllers back off for longer than watcherd is given.
		began := time.Now()
		err := wait.PollUntilContextTimeout(t.Context(), 200*time.Millisecond, 4*time.Minute, true, func(ctx context.Context) (bool, error) {
			pods, err := lab.Client.CoreV1().Pods("shop").List(ctx, metav1.ListOptions{LabelSelector: "app=" + name})
			return err == nil && len(pods.Items) > 0 && len(pods.Items[0].Status.ContainerStatuses) > 0, nil
		})
		if err != nil {
			t.Fatalf("the pod of %s never started: %v", name, err)
		}
		t.Logf("the pod of %s started after %s", name, time.Since(began))
		e.published(model.EventFiring, "k8s://prod/shop/deployment/"+name)
	}
	crash("lasting")

	forget()
	d.Wait("the 410 to be logged", func() bool { return strings.Contains(d.Log(), "too old to resume") })
	crash("after-the-410")

	lab.StopAPIServer()
	waitForBlindSpot(d, "k8s://prod", "")
	lab.StartAPIServer(t)
	waitForSight(d)
	crash("after-the-restart")
	const lasting = "k8s://prod/shop/deployment/lasting"
	if fired, resolved := e.count(model.EventFiring, lasting), e.count(model.EventResolved, lasting); fired != 1 || resolved != 0 {
		t.Errorf("the lasting fault fired %d times and resolved %d times", fired, resolved)
	}
}
