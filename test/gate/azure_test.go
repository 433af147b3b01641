//go:build unix

package gate_test

import (
	"net/http"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/watcherd/watcherd/test/armstub"
	"github.com/watcherd/watcherd/test/binary"
)

type subscription struct {
	*shell
	arm *armstub.Server
	// app runs api:1.0 from the start.
	app armstub.ContainerApp
}

const verify = "verify --config watcherd.yaml --settle 4s --timeout 90s "

func TestAzure(t *testing.T) {
	watcherd := binary.Build(t)
	t.Parallel()
	with := func(test func(subscription)) func(*testing.T) {
		return func(t *testing.T) {
			s := subscription{shell: newShell(t, watcherd), arm: armstub.Start(t)}
			s.app = armstub.ContainerApp{Meta: shop("api"), Image: "registry.example.com/api:1.0", Latest: "api--1", MinReplicas: 1}
			s.arm.Put(armstub.ResourceGroup{Meta: shop("")}, s.app, s.app.Revision())
			s.write("watcherd.yaml", azureConfig(s.arm))
			test(s)
		}
	}
	together(t, map[string]func(*testing.T){
		"a dead revision":           with(deadRevision),
		"undo of a revision":        with(undoOfARevision),
		"a slow revision":           with(slowRevision),
		"an ignored pool":           with(ignoredPool),
		"a 404 after a good create": with(falseFailure),
		"a listing that lags":       with(laggingListing),
		"what cannot be read":       with(unreadableSubscription),
		"signals and statuses":      with(signals),
		"an expected image":         with(expectedImageInAzure),
		"Terraform's events":        with(terraformEvents),
		"Pulumi's event log":        with(pulumiEventLog),
		"the deployment report":     with(deploymentReport),
	})
}

func shop(name string) armstub.Meta { return armstub.Meta{Group: "shop", Name: name} }

// release makes a revision of api:2.0 in a running state.
func (s subscription) release(running, details string) {
	app := s.app
	app.Image, app.Latest = "registry.example.com/api:2.0", "api--2"
	revision := app.Revision()
	if revision.Running, revision.Details = running, details; running != "Running" {
		app.LatestReady = "api--1"
	}
	s.arm.Put(app, revision)
}

func deadRevision(s subscription) {
	s.deploy(verify+"-o json", func() { s.release("Failed", "1/1 Container crashing: api") }, "Succeeded", 0).
		exits(1, "still serves api:1.0", "Container crashing: api").finds("firing silent-rollback api ContainerCrashing")
	s.start(verify + "-g shop -- true").exits(1)
	s.start("check --config watcherd.yaml -o json").exits(1).finds("firing silent-rollback api ContainerCrashing")
	if n := s.arm.Requests("/eventtypes/management/values"); n > 0 {
		s.t.Errorf("the activity log was read %d times", n)
	}
}

func slowRevision(s subscription) {
	p := s.deploy("verify --config watcherd.yaml", func() { s.release("Activating", "") }, "", 0)
	p.awaits("is Activating")
	s.start("check --config watcherd.yaml -o json").exits(3).finds("pending silent-rollback api RevisionNotReady")
	s.release("Running", "")
	finished := time.Now()
	p.exits(0, "api:2.0 serves")
	if took := time.Since(finished); took > 10*time.Second {
		s.t.Errorf("the verdict came %v after the revision was running", took)
	}
}

func ignoredPool(s subscription) {
	balancer := armstub.LoadBalancer{Meta: shop("front"), Pools: []armstub.Pool{{Name: "web", Rules: []string{"https"}}, {Name: "spare"}}}
	// The balancer is outside what the flags name, and is judged because it changed.
	s.deploy(verify+"-o json --resource "+s.app.ID(), func() { s.arm.Put(balancer) }, "", 0).
		exits(1, "ignores the addresses in its pools", "az network lb address-pool address add").finds("firing empty-backend-pool web LeftEmpty")
}

func falseFailure(s subscription) {
	zone := armstub.PrivateDNSZone{Meta: shop("privatelink.example.com")}
	s.arm.Put(zone)
	link := armstub.NetworkLink{Zone: zone, Name: "hub"}
	failure := `Diagnostics:
  azure-native:privatedns:VirtualNetworkLink (hub):
    error: resource partially created but read failed. read error: Status=404 Code="ResourceNotFound" Message="The Resource was not found." id: ` + link.ID()
	s.deploy(verify+"-o json", func() { s.arm.Put(link) }, failure, 255).
		exits(255, "exists and is healthy", "pulumi import azure-native:privatedns:VirtualNetworkLink hub "+link.ID(), "yet it made or changed private DNS link").
		finds("firing false-failure hub ResourceNotFound")
}

func laggingListing(s subscription) {
	endpoint := armstub.PrivateEndpoint{Meta: shop("db"), Status: "Rejected"}
	s.arm.Unlist(endpoint.ID())
	s.deploy(verify, func() { s.arm.Put(endpoint) }, "Creation complete after 9s [id="+endpoint.ID()+"]", 0).exits(1, "Rejected")
}

func unreadableSubscription(s subscription) {
	var mend func()
	s.deploy(verify, func() { mend = s.arm.Fail(armstub.Fault{Path: "/subscriptions/", Status: http.StatusUnauthorized}) }, "", 0).
		exits(3, "cannot be read", "401").lacks("verified")
	mend()
	s.arm.Fail(armstub.Fault{Path: "/loadBalancers", Status: http.StatusForbidden})
	s.start(verify+"-- true").exits(3, "cannot be listed: backend pool, load balancer")
}

func signals(s subscription) {
	p := s.start(verify+"-- sh -c", "echo started; exec sleep 60")
	p.awaits("started")
	if err := p.cmd.Process.Signal(syscall.SIGTERM); err != nil {
		s.t.Fatal(err)
	}
	p.exits(128 + int(syscall.SIGTERM))

	// A command that takes the signal well has still not been verified.
	p = s.start(verify+"-- sh -c", `trap 'echo saved; exit 0' TERM; echo started; while :; do sleep 0.1; done`)
	p.awaits("started")
	if err := p.cmd.Process.Signal(syscall.SIGTERM); err != nil {
		s.t.Fatal(err)
	}
	p.exits(3, "saved", "interrupted")
}

func deploymentReport(s subscription) {
	daemon := binary.Run(s.t, s.watcherd, azureConfig(s.arm)+"graces: {definite: 1s}\nschedules: {sweep: '@every 1s'}\n")
	ci := subscription{s.with("GITLAB_CI=true", "GITLAB_USER_LOGIN=deployer", "CI_JOB_URL=https://ci.example.com/jobs/7"), s.arm, s.app}
	ci.deploy(verify+"--server "+daemon.URL, func() {
		ci.app.ModifiedAt, ci.app.ModifiedBy = time.Now(), "pipeline@example.com"
		ci.release("Failed", "1/1 Container crashing: api")
	}, "", 0).exits(1).lacks("cannot send")
	daemon.Wait("the run's actor and link", func() bool {
		findings := daemon.Findings("state=firing")
		return len(findings) == 1 && findings[0].Change != nil &&
			findings[0].Change.TriggeredBy == "deployer" && strings.HasSuffix(findings[0].Change.URL, "/jobs/7")
	})
}
