package azure_test

import (
	"fmt"
	"testing"

	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/test/armstub"
)

const providers = scope + "/resourceGroups/Shop/providers/"

func withProperties(id, properties string) armstub.Raw {
	return armstub.Raw{Path: id, Body: fmt.Sprintf(`{"id":%q,"properties":{%s}}`, id, properties)}
}

// awaitCode waits until a resource's problem has a code, or with none until it has no problem.
func (h *harness) awaitCode(r armstub.Resource, want string) {
	h.t.Helper()
	h.await(r.ID()+" to have the code "+want, func(w *world) bool {
		problem, r := &model.Problem{}, w.resources[key(r)]
		switch {
		case r.Degradation != nil:
			problem = r.Degradation.Problem
		case r.Rollout != nil && r.Rollout.Problem != nil:
			problem = r.Rollout.Problem
		case r.Condition != nil:
			problem = r.Condition.Problem
		}
		return r.ID != "" && r.Unknown == "" && problem.Code == want
	})
}

func TestAWebAppsNewestDeploymentIsFollowed(t *testing.T) {
	h := newHarness(t)
	site := withProperties(providers+"Microsoft.Web/sites/shop", `"state":"Running","reserved":true`)
	slot := withProperties(site.Path+"/slots/staging", `"state":"Running","reserved":true`)
	stopped := withProperties(providers+"Microsoft.Web/sites/idle", `"state":"Stopped"`)
	deploy := func(name string, hour int, phase string) {
		h.stub.Put(withProperties(site.Path+"/deployments/"+name, fmt.Sprintf(`"status":4,"received_time":"2026-03-02T%02d:00:00Z"`, hour)),
			withProperties(site.Path+"/deploymentStatus/"+name, `"status":"`+phase+`"`))
	}
	setting := withProperties(slot.Path+"/config/configreferences/connectionstrings/db", `"status":"InvalidSyntax","reference":"`+armstub.EnvValue+`"`)
	h.stub.Put(site, slot, stopped, setting)
	deploy("c", 1, "BuildFailed")
	deploy("b", 2, "RuntimeStarting")
	h.startSynced()
	h.awaitCode(site, "RuntimeStarting")
	h.awaitCode(slot, "InvalidSyntax")
	deploy("b", 2, "RuntimeFailed")
	h.awaitCode(site, "RuntimeFailed")
	h.expectTheSameInAReplay()

	deploy("a", 3, "RuntimeSuccessful")
	h.stub.Delete(setting.Path)
	h.awaitCode(site, "")
	h.awaitCode(slot, "")
	h.expectTheSameInAReplay()
	if n := h.stub.Requests("/deploymentStatus/c") + h.stub.Requests("/idle/deployments"); n > 0 {
		t.Errorf("%d requests for an older deployment or a stopped app", n)
	}
}

func TestAJobIsJudgedByItsNewestExecutions(t *testing.T) {
	h := newHarness(t)
	job := withProperties(providers+"Microsoft.App/jobs/nightly", `"provisioningState":"Succeeded"`)
	run := func(minute int, status string) {
		h.stub.Put(withProperties(fmt.Sprint(job.Path, "/executions/run-", minute), fmt.Sprintf(
			`"status":%q,"startTime":"2026-03-02T09:%02d:00Z","template":{"containers":[{"env":[{"name":"A","value":%q}]}]}`, status, minute, armstub.EnvValue)))
	}
	h.stub.Put(job)
	for minute := range 20 {
		run(minute, map[bool]string{false: "Succeeded", true: "Failed"}[minute >= 17])
	}
	h.startSynced()
	h.awaitCode(job, "ExecutionsFailed")
	h.expectTheSameInAReplay()
	run(20, "Succeeded")
	h.awaitCode(job, "")
	h.expectTheSameInAReplay()
}

func TestOnlyAScaleSetThatRollsIsAskedForItsUpgrade(t *testing.T) {
	h := newHarness(t)
	set := func(name, mode string) armstub.Raw {
		return withProperties(providers+"Microsoft.Compute/virtualMachineScaleSets/"+name, `"provisioningState":"Succeeded","upgradePolicy":{"mode":"`+mode+`"}`)
	}
	web, fresh := set("web", "Rolling"), set("fresh", "Rolling")
	// Azure gives this body no id.
	upgrade := armstub.Raw{Path: web.Path + "/rollingUpgrades/latest", Body: `{"properties":{"runningStatus":{"code":"Faulted"}}}`}
	h.stub.Put(web, upgrade, fresh, set("nodes", "Manual"))
	h.startSynced()
	h.awaitCode(web, "Faulted")
	h.awaitCode(fresh, "")
	h.expectTheSameInAReplay()
	if h.stub.Requests("/nodes/rollingUpgrades/latest") > 0 {
		t.Error("a scale set that never rolls was asked for its upgrade")
	}
}

func TestAContainerAppsReplicasSettingsAndCertificates(t *testing.T) {
	h := newHarness(t)
	calm, sick, stale := app("calm"), app("sick"), app("stale")
	degraded, behind := sick.Revision(), stale.Revision()
	degraded.Running, stale.MinReplicas = "Degraded", 2
	environment := withProperties(providers+"Microsoft.App/managedEnvironments/main", `"provisioningState":"Succeeded"`)
	certificate := withProperties(environment.Path+"/managedCertificates/shop", `"provisioningState":"Failed","subjectName":"shop.example.com"`)
	h.stub.Put(calm, calm.Revision(), sick, degraded, stale, behind, environment, certificate,
		withProperties(degraded.ID()+"/replicas/a", `"containers":[{"name":"sick","ready":true}]`),
		withProperties(degraded.ID()+"/replicas/b", `"containers":[{"name":"sick","restartCount":4,"runningState":"Waiting"}]`))
	h.startSynced()
	h.awaitCode(sick, "ContainerCrashing")
	h.awaitCode(stale, "NoRevision")
	h.awaitCode(certificate, "CertificateNotIssued")
	h.awaitCode(calm, "")
	h.expectTheSameInAReplay()
	if h.stub.Requests("/calm--1/replicas") > 0 {
		t.Error("the one replica of a healthy revision was read")
	}
}

func TestChildrenThatCannotBeReadAreNoBlindSpot(t *testing.T) {
	h := newHarness(t)
	sick := app("sick")
	degraded := sick.Revision()
	degraded.Running, degraded.Details = "Degraded", "1/2 Container crashing: sick"
	site := withProperties(providers+"Microsoft.Web/sites/shop", `"state":"Running"`)
	h.stub.Put(sick, degraded, site)
	h.stub.Fail(armstub.Fault{Path: "/replicas", Status: 403})
	h.stub.Fail(armstub.Fault{Path: "/sites/shop/deployments", Status: 502})
	h.startSynced()
	h.awaitCode(sick, "ContainerCrashing")
	h.await("the site", func(w *world) bool { return w.resources[key(site)].Unknown != "" })
	h.sweepTwice()
	h.check("all is readable", func(w *world) bool { return len(w.unreadable) == 0 })
}
