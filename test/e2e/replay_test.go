package e2e

import (
	"encoding/json"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"github.com/watcherd/watcherd/internal/api"
	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/test/armstub"
	"github.com/watcherd/watcherd/test/atlasstub"
	"github.com/watcherd/watcherd/test/awsstub"
	"github.com/watcherd/watcherd/test/binary"
	"github.com/watcherd/watcherd/test/hubstub"
	"github.com/watcherd/watcherd/test/kubelab"
)

// provider is what a test can do to one.
type provider struct {
	// sources is its configuration.
	sources string
	// addBroken makes a faulty resource, and returns its id and what deletes it.
	addBroken func(name string) (id string, remove func())
	// fail begins an outage of each of scopes.
	fail   func() (mend func())
	scopes []string
	// more, if set, adds to the story.
	more func(*rig)
}

func TestEachProvidersRecordingReplaysToTheSameTransitions(t *testing.T) {
	program := binary.Build(t)
	t.Parallel()
	for name, start := range map[string]func(*testing.T) provider{
		"kubernetes": startKubernetes, "azure": startAzure, "aws": startAWS, "atlas": startAtlas,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := start(t)
			r := startRig(t, program, p.sources, "definite: 500ms, unreadable: 500ms, recovery: 500ms")
			// They appear after the first listing, so that only the listing after the restart shows the last one gone.
			first, removeFirst := p.addBroken("first")
			last, removeLast := p.addBroken("last")
			r.waitUntilTold(model.EventFiring, first, last)

			mend := p.fail()
			r.waitUntilTold(model.EventFiring, p.scopes...)
			r.expectSources(len(p.scopes), api.Failing)
			removeFirst()
			mend()
			r.waitUntilTold(model.EventResolved, append(p.scopes, first)...)
			if p.more != nil {
				p.more(r)
			}

			r.Stop()
			removeLast()
			r.Start()
			r.waitUntilTold(model.EventResolved, last)
			r.expectTheRecordingToReplay()
		})
	}
}

func TestAnEventHubsOutageIsRecorded(t *testing.T) {
	program := binary.Build(t)
	t.Parallel()
	hubs := hubstub.Start(t, hubstub.Options{})
	hub, scope := hubs.CreateHub("activity", 1), "eventhub://"+hubs.Address()+"/activity"
	r := startRig(t, program, azureSource(armstub.Start(t), fmt.Sprintf("event_hub: {connection_string: %q, name: activity}", hub.ConnectionString())),
		"unreadable: 500ms, recovery: 500ms")
	hubs.Stop()
	r.waitUntilTold(model.EventFiring, scope)
	// A restart spares the wait for the next probe of the hub.
	r.Stop()
	hubs.Restart()
	r.Start()
	r.waitUntilTold(model.EventResolved, scope)
	r.expectTheRecordingToReplay()
}

func (r *rig) waitUntilTold(event model.Event, resources ...string) {
	r.t.Helper()
	for _, resource := range resources {
		r.Wait(fmt.Sprint(resource, " to be ", event), func() bool {
			return slices.ContainsFunc(r.Told(), func(told model.Transition) bool {
				return told.Event == event && strings.EqualFold(told.Finding.Resource, resource)
			})
		})
	}
}

// expectSources fails unless the health route and the metrics have that many sources, all in one state.
func (r *rig) expectSources(n int, state api.Condition) []api.SourceHealth {
	r.t.Helper()
	_, body := r.Request(http.MethodGet, "/api/v1/health", "")
	_, metrics := r.Request(http.MethodGet, "/metrics", "")
	var health api.Health
	if err := json.Unmarshal([]byte(body), &health); err != nil {
		r.t.Fatal(err)
	}
	up := len(regexp.MustCompile(`(?m)^watcherd_source_up.* 1$`).FindAllString(metrics, -1))
	inState := 0
	for _, source := range health.Sources {
		if source.State == state {
			inState++
		}
		if source.State == api.OK {
			up--
		}
	}
	if len(health.Sources) != n || inState != n || up != 0 {
		r.t.Fatalf("want %d sources, each %s, and metrics that agree; got %s", n, state, body)
	}
	return health.Sources
}

func startKubernetes(t *testing.T) provider {
	lab := kubelab.Start(t)
	lab.AddNode(t, "node-1", nil)
	lab.AddNamespace(t, "shop")
	target, err := url.Parse(lab.Config.Host)
	must(t, err)
	forward := httputil.NewSingleHostReverseProxy(target)
	forward.ErrorLog = slog.NewLogLogger(slog.DiscardHandler, slog.LevelError)
	forward.Transport, err = rest.TransportFor(lab.Config)
	must(t, err)
	var down atomic.Bool
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if down.Load() {
			w.WriteHeader(http.StatusBadGateway)
		} else {
			forward.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(proxy.Close)
	kubeconfig := filepath.Join(t.TempDir(), "kubeconfig")
	must(t, os.WriteFile(kubeconfig, fmt.Appendf(nil,
		"---\n{current-context: c, contexts: [{name: c, context: {cluster: c}}], clusters: [{name: c, cluster: {server: %q}}]}", proxy.URL), 0o600))
	return provider{
		sources: fmt.Sprintf("kubernetes: [{name: prod, kubeconfig: %q}]", kubeconfig),
		scopes:  []string{"k8s://prod"},
		addBroken: func(name string) (string, func()) {
			lab.AddDeployment(t, kubelab.Deployment("shop", name, name+":"+kubelab.TagMissing, 1))
			return "k8s://prod/shop/deployment/" + name, func() {
				must(t, lab.Client.AppsV1().Deployments("shop").Delete(t.Context(), name, metav1.DeleteOptions{}))
			}
		},
		fail: func() func() {
			down.Store(true)
			proxy.CloseClientConnections()
			return func() { down.Store(false) }
		},
	}
}

func startAzure(t *testing.T) provider {
	const subscription = "/subscriptions/" + armstub.Subscription
	arm := armstub.Start(t)
	return provider{
		sources: azureSource(arm, "activity_interval: 200ms"),
		scopes:  []string{subscription, subscription + "/providers/microsoft.insights/eventtypes/management"},
		addBroken: func(name string) (string, func()) {
			endpoint := armstub.PrivateEndpoint{Meta: armstub.Meta{Group: "shop", Name: name}, Manual: true, Status: "Rejected"}
			arm.Put(endpoint)
			return endpoint.ID(), func() { arm.Delete(endpoint.ID()) }
		},
		fail: func() func() {
			mendGroups := arm.Fail(armstub.Fault{Path: "/resourcegroups$", Status: http.StatusServiceUnavailable})
			mendLog := arm.Fail(armstub.Fault{Path: "/eventtypes/", Status: http.StatusForbidden})
			return func() {
				mendGroups()
				mendLog()
			}
		},
		// One forbidden type is told, and is no source by itself.
		more: func(r *rig) {
			const partial = subscription + "/resources"
			allow := arm.Fail(armstub.Fault{Path: "/loadBalancers", Status: http.StatusForbidden})
			r.waitUntilTold(model.EventFiring, partial)
			source, up := r.expectSources(2, api.OK)[0], r.Metric(fmt.Sprintf("watcherd_source_up{scope=%q}", partial))
			if !strings.Contains(source.Error, "loadBalancers") || up != "0" {
				t.Errorf("the subscription is %+v, and the metric of its forbidden part %q", source, up)
			}
			allow()
			r.waitUntilTold(model.EventResolved, partial)
		},
	}
}

func startAWS(t *testing.T) provider {
	cloud := awsstub.Start(t)
	return provider{
		sources: fmt.Sprintf("aws: [{account: %s, regions: [eu-west-1], access_key_id: %s, secret_access_key: %s, endpoint: %q, interval: 200ms}]",
			awsstub.Account, awsstub.AccessKeyID, awsstub.SecretAccessKey, cloud.URL),
		scopes: []string{"aws://" + awsstub.Account},
		addBroken: func(name string) (string, func()) {
			endpoint := awsstub.Endpoint{Region: "eu-west-1", ID: "vpce-" + name, Service: "com.example." + name, State: "rejected"}
			cloud.PutEndpoint(endpoint)
			return "aws://" + endpoint.ID, func() { cloud.DeleteEndpoint(endpoint) }
		},
		fail: func() func() {
			cloud.Fail(awsstub.Failure{Service: "ec2", Status: http.StatusForbidden, Code: "UnauthorizedOperation"})
			return cloud.Recover
		},
	}
}

func startAtlas(t *testing.T) provider {
	atlas := atlasstub.Start(t)
	return provider{
		sources: fmt.Sprintf("atlas: {projects: [%q], client_id: %s, client_secret: %s, endpoint: %q, interval: 200ms}",
			atlasstub.Project, atlasstub.ClientID, atlasstub.ClientSecret, atlas.URL),
		scopes: []string{"atlas://" + atlasstub.Project},
		addBroken: func(name string) (string, func()) {
			endpoint := atlasstub.Endpoint{Provider: "AWS", ID: "vpce-" + name, Status: "REJECTED"}
			atlas.Put(endpoint)
			return "atlas://" + atlasstub.Project + "/" + endpoint.ID, func() { atlas.Delete(endpoint) }
		},
		fail: func() func() {
			atlas.Fail(atlasstub.Failure{Status: http.StatusForbidden, Code: "FORBIDDEN"})
			return atlas.Recover
		},
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
