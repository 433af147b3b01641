package stories_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/watcherd/watcherd/test/armstub"
)

func TestAPoolEmptiedThroughItsMachineNamesThatCaller(t *testing.T) {
	full := balancer(armstub.Pool{Name: "web", Interfaces: []string{"nic"}, Rules: []string{"https"}})
	nics := "/subscriptions/" + armstub.Subscription + "/resourceGroups/shop/providers/Microsoft.Network/networkInterfaces/"
	s := newStory(t, full)
	s.read(70, balancer(routed("web")))
	s.log(by("detacher", nics+"nic", 60))
	s.log(by("bystander", nics+"other", 65))
	s.expect("110 firing empty-backend-pool web -", "300 updated empty-backend-pool web detacher")
}

func TestAWriteThatWasSeenToEndIsNotBlamed(t *testing.T) {
	full := balancer(routed("web", "10.0.0.1"))
	s := newStory(t, full)
	s.log(by("tagger", full.ID(), 20))
	s.log(by("refused", full.ID(), 62).with(func(o *operation) { o.failure = "AnotherOperationInProgress" }))
	s.read(63, updating(balancer(routed("web"))))
	s.read(70, balancer(routed("web")))
	s.log(by("emptier", full.ID(), 60).late())
	s.expect("103 firing empty-backend-pool web -", "1260 updated empty-backend-pool web emptier", "1264 updated empty-backend-pool web emptier")
}

func TestEitherRecordOfAWriteIsEnough(t *testing.T) {
	for name, lose := range map[string]func(*operation){
		"start": func(o *operation) { o.startArrives = 0 },
		"end":   func(o *operation) { o.endArrives = 0 },
	} {
		t.Run("without its "+name, func(t *testing.T) {
			plain, extended := balancer(routed("web", "10.0.0.1")), balancer(routed("web", "10.0.0.1"), routed("api", "10.0.0.2"))
			s := newStory(t, plain)
			for i, after := range []armstub.LoadBalancer{extended, plain} {
				at := 60 + i*600
				s.read(at+3, updating(after))
				s.read(at+45, after)
				s.log(by([]string{"controller", "template"}[i], plain.ID(), at).with(func(o *operation) { o.ended = at + 40 }).with(lose))
			}
			s.expect("940 firing lost-write lb template")
		})
	}
}

func TestTwoWritersRace(t *testing.T) {
	web := routed("web", "10.0.0.1")
	first, second := balancer(web, routed("a", "10.0.0.2")), balancer(web, routed("b", "10.0.0.3"))
	t.Run("with a read between them and no bodies", func(t *testing.T) {
		s := newStory(t, balancer(web))
		s.read(66, first)
		s.read(75, second)
		s.log(by("loser", first.ID(), 60))
		s.log(by("winner", first.ID(), 65))
		s.expect("345 firing lost-write lb winner")
	})
	t.Run("with a body and no read between them", func(t *testing.T) {
		s := newStory(t, balancer(web))
		s.read(75, second)
		s.log(by("loser", first.ID(), 60).asking(first.JSON()))
		s.log(by("winner", first.ID(), 65))
		if f := s.expect("340 firing lost-write lb winner"); !strings.Contains(f.Cause.Message, "what loser had set") {
			t.Errorf("cause: %s", f.Cause.Message)
		}
	})
}

func TestAPoolWrittenByItself(t *testing.T) {
	plain, extended := balancer(routed("web", "10.0.0.1")), balancer(routed("web", "10.0.0.1"), armstub.Pool{Name: "green"})
	begin := func(t *testing.T) *story {
		s := newStory(t, plain)
		s.read(70, extended)
		s.log(by("operator", extended.PoolID("green"), 60))
		s.read(670, plain)
		s.log(by("template", plain.ID(), 620))
		return s
	}
	t.Run("is lost to a write of the balancer", func(t *testing.T) { begin(t).expect("900 firing lost-write lb template") })
	t.Run("may be deleted by name", func(t *testing.T) {
		s := begin(t)
		s.log(by("cleaner", extended.PoolID("green"), 650).with(func(o *operation) { o.verb = "delete" }))
		s.expect()
	})
}

func TestALaterCallThatFillsAPoolSupersedesWhatWasAskedFor(t *testing.T) {
	asked := balancer(routed("web", "10.0.0.1"))
	s := newStory(t)
	s.read(70, balancer(routed("web")))
	s.log(by("template", asked.ID(), 60).asking(asked.JSON()))
	s.read(250, balancer(routed("web", "10.0.0.2")))
	s.log(by("script", asked.PoolID("web"), 240).late())
	s.expect()
}

func TestARevisionThatDoesNotTakeOver(t *testing.T) {
	old := armstub.ContainerApp{Meta: in("api"), Image: "registry.example.com/api:1", Latest: "api--1"}
	app := old
	app.Image, app.Latest, app.LatestReady = "registry.example.com/api:2", "api--2", "api--1"
	for properties, want := range map[string]string{
		`{"runningState": "Unknown"}`: "610 firing silent-rollback api -",
		`{"runningState": "Activating", "provisioningError": "ErrImagePull: not found"}`: "110 firing silent-rollback api -",
	} {
		s, id := newStory(t, old, old.Revision()), app.Revision().ID()
		s.read(70, app, armstub.Raw{Path: id, Body: fmt.Sprintf(`{"id": %q, "properties": %s}`, id, properties)})
		s.expect(want)
	}
}

func TestOneWriteThatHarmsTwoPoolsIsOneAlert(t *testing.T) {
	before := balancer(routed("web", "10.0.0.1"), routed("api", "10.0.1.1"))
	s := newStory(t, before)
	s.read(70, balancer(routed("web", "10.0.0.1"), routed("api", "10.0.1.1", "10.0.1.2")))
	s.log(by("operator", before.PoolID("api"), 60))
	s.read(670, balancer(routed("web"), routed("api", "10.0.1.1")))
	s.log(by("template", before.ID(), 660))
	s.expect("710 firing empty-backend-pool web -", "900 updated empty-backend-pool web template",
		"940 firing lost-write api template", "940 updated empty-backend-pool web template")
	told := s.play()
	if a, b := told[2].Finding, told[3].Finding; a.Incident != b.Incident || a.Shared != b.Shared || a.Shared.Kind != "operation" {
		t.Errorf("got %+v and %+v", a, b)
	}
}

func TestAnOldLostWriteDoesNotSwallowANewFault(t *testing.T) {
	plain := balancer(routed("web", "10.0.0.1"))
	s := newStory(t, plain)
	s.read(70, balancer(routed("web", "10.0.0.1"), routed("api", "10.0.0.2")))
	s.log(by("controller", plain.ID(), 60))
	s.read(670, plain)
	s.log(by("template", plain.ID(), 660))
	s.read(9000, balancer(routed("web")))
	s.expect("940 firing lost-write lb template", "9040 firing empty-backend-pool web -")
}

func TestTheFixForAnEmptyPoolNamesItsNetwork(t *testing.T) {
	full, empty := balancer(routed("web", "10.0.0.1", "10.0.0.2")), balancer(routed("web"))
	const want = "az network lb address-pool update --subscription " + armstub.Subscription + " -g shop --lb-name lb -n web --vnet vnet " +
		"--backend-addresses '[{name:ip-10-0-0-1,ip-address:10.0.0.1},{name:ip-10-0-0-2,ip-address:10.0.0.2}]'"
	emptied, ignored := newStory(t, full), newStory(t)
	emptied.read(70, empty)
	ignored.read(70, empty)
	ignored.log(by("template", full.ID(), 60).asking(full.JSON()))
	for _, fix := range []string{emptied.expect("110 firing empty-backend-pool web -").Fix, ignored.expect("340 firing empty-backend-pool web template").Fix} {
		if fix != want {
			t.Errorf("fix is %s\nwant %s", fix, want)
		}
	}
}

func TestAWriteThatMakesNoRevisionTakesNoBlameForOne(t *testing.T) {
	old := armstub.ContainerApp{Meta: in("api"), Image: "registry.example.com/api:1", Latest: "api--1"}
	app := old
	app.Image, app.Latest, app.LatestReady, app.ModifiedAt, app.ModifiedBy = "registry.example.com/api:2", "api--2", "api--1", sec(60), "releaser"
	crashed := app.Revision()
	crashed.Running = "Failed"
	s := newStory(t, old, old.Revision())
	s.read(70, app, crashed)
	app.ModifiedAt, app.ModifiedBy = sec(600), "tagger"
	blank := app
	blank.State, blank.Latest, blank.LatestReady = "InProgress", "", ""
	s.read(605, blank)
	s.read(620, app)
	s.expect("110 firing silent-rollback api releaser")
}

func TestAskingForMoreNodesIsNoProgress(t *testing.T) {
	aks := func(count int) armstub.ManagedCluster {
		return armstub.ManagedCluster{Meta: in("prod"), Pools: []armstub.AgentPool{{Name: "apps", Count: count}}}
	}
	s := newStory(t, aks(1))
	s.node(0, "prod", "apps", "first", -1000, "True")
	s.read(60, aks(2))
	s.read(400, aks(3))
	s.expect("600 firing missing-nodes apps -")
}

func failedOn(id string) string {
	return fmt.Sprintf("Error: creating Private Endpoint %q: unexpected status 500 with error: InternalServerError: try again", id)
}

func TestATrueFailureThatARetryMendsIsNotFalse(t *testing.T) {
	e := armstub.PrivateEndpoint{Meta: in("db")}
	inState := func(state string) armstub.PrivateEndpoint {
		changed := e
		changed.State = state
		return changed
	}
	t.Run("it was broken until the retry", func(t *testing.T) {
		s := newStory(t)
		s.read(70, inState("Failed"))
		s.report(80, "failed", failedOn(e.ID()))
		s.read(400, e)
		s.log(by("retry", e.ID(), 390).late())
		s.expect("110 firing stuck-endpoint db -", "460 resolved stuck-endpoint db -")
	})
	t.Run("the retry is read before its record comes", func(t *testing.T) {
		s := newStory(t)
		s.read(70, e)
		s.report(80, "failed", failedOn(e.ID()))
		s.read(393, inState("Updating"))
		s.read(400, e)
		s.log(by("retry", e.ID(), 390).late())
		s.expect()
	})
	t.Run("but a write of its DNS is no retry", func(t *testing.T) {
		s := newStory(t)
		s.read(70, e)
		s.report(80, "failed", failedOn(e.ID()))
		s.read(393, inState("Updating"))
		s.read(400, e)
		s.log(by("policy", e.ID()+"/privateDnsZoneGroups/default", 390))
		s.expect("1170 firing false-failure db -")
	})
	t.Run("the pipeline's next success mends Azure's record too", func(t *testing.T) {
		s := newStory(t)
		s.read(70, e)
		s.log(by("deployer", e.ID(), 60).with(func(o *operation) { o.failure = "InternalServerError" }))
		s.report(80, "failed", failedOn(e.ID()))
		s.report(400, "succeeded", "")
		s.expect()
	})
}

func TestAFailedAppIsNotCalledHealthy(t *testing.T) {
	app := armstub.ContainerApp{Meta: in("api"), Image: "registry.example.com/api:1", Latest: "api--1"}
	s := newStory(t, app, app.Revision())
	app.State = "Failed"
	s.read(70, app)
	s.report(80, "failed", fmt.Sprintf("Error: updating Container App %q: polling failed", app.ID()))
	s.expect("110 firing failed-resource api -")
}

func TestAnAtlasErrorWithOnlyTheAWSIDIsAtlass(t *testing.T) {
	const id = "vpce-0123456789abcdef0"
	s := newStory(t)
	s.add(0, "atlas", "project", json.RawMessage(`{"interfaceEndpointId": "`+id+`", "connectionStatus": "AVAILABLE"}`), false)
	s.add(0, "aws", "123456789012", json.RawMessage(`{"VpcEndpoints": [{"VpcEndpointId": "`+id+`", "State": "available"}]}`), false)
	s.report(60, "failed", "Error: error adding MongoDB Private Service Endpoint Connection("+id+"): timeout")
	if f := s.expect("600 firing false-failure " + id + " -"); f.Resource != "atlas://project/"+id {
		t.Errorf("the finding is on %s", f.Resource)
	}
}
