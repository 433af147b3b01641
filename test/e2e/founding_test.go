package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/sources/pipeline"
	"github.com/watcherd/watcherd/test/armstub"
	"github.com/watcherd/watcherd/test/atlasstub"
	"github.com/watcherd/watcherd/test/awsstub"
	"github.com/watcherd/watcherd/test/binary"
	"github.com/watcherd/watcherd/test/kubelab"
)

// The revision that cannot boot is in TestFaultsAreToldOnceAndResolve.

func (r *rig) report(tool string, outcome model.Status, output string) {
	r.t.Helper()
	now := time.Now()
	body, err := json.Marshal(pipeline.Report{
		Tool: tool, Outcome: outcome, StartedAt: now.Add(-time.Second), FinishedAt: now,
		Actor: "deploy-bot", URL: "https://ci.example.com/runs/" + fmt.Sprint(now.UnixNano()), Pipeline: tool, Output: output,
	})
	if err != nil {
		r.t.Fatal(err)
	}
	if status, answer := r.Request(http.MethodPost, "/api/v1/deployments", string(body)); status != http.StatusAccepted {
		r.t.Fatalf("the report got %d %s", status, answer)
	}
}

func TestIgnoredAddressesAreFoundByPollingTheActivityLog(t *testing.T) {
	program := binary.Build(t)
	t.Parallel()
	arm := armstub.Start(t)
	r := startRig(t, program, azureSource(arm, "activity_interval: 500ms"), "definite: 1s, stalled: 5m")

	asked := armstub.LoadBalancer{Meta: armstub.Meta{Group: "shop", Name: "front"}, Pools: []armstub.Pool{
		{Name: "backends", Addresses: []string{"10.0.0.4", "10.0.0.5", "10.0.0.6"}, Rules: []string{"https"}},
	}}
	kept := asked
	kept.Pools = []armstub.Pool{{Name: "backends", Rules: []string{"https"}}}
	records := armstub.Activity{
		Time: time.Now().Add(-2 * time.Second), Resource: asked.ID(), Actor: "infra@example.com", CorrelationID: "create", RequestBody: asked.JSON(),
	}.Records()
	arm.Put(kept)
	arm.AddActivity(records[1])
	r.Wait("the empty pool to be pending, with its actor", func() bool { return len(r.Findings("state=pending&actor=infra@example.com")) == 1 })
	arm.AddActivity(records[0])

	r.published(model.EventFiring, "empty-backend-pool", asked.PoolID("backends"), "asked for 3", "10.0.0.6", "pool itself", "az network lb address-pool")
	r.slack.WaitPost("asked for 3", "infra@example.com")
	r.expectAlerts(1)
	r.expectTheRecordingToReplay()
}

func TestALinkReadTooEarlyIsAFalseFailureAndOneThatNeverCompletesIsStuck(t *testing.T) {
	program := binary.Build(t)
	t.Parallel()
	arm := armstub.Start(t)
	zone := armstub.PrivateDNSZone{Meta: armstub.Meta{Group: "network", Name: "privatelink.example.com"}}
	arm.Put(zone)
	r := startRig(t, program, azureSource(arm, "activity_interval: 500ms"), "stalled: 2s, recovery: 1s")

	r.report("pulumi", model.Failed, `Diagnostics:
  azure-native:privatedns:VirtualNetworkLink (main-link):
    error: Status=404 Code="ResourceNotFound" Message="The Resource 'Microsoft.Network/privateDnsZones/privatelink.example.com/virtualNetworkLinks/main' under resource group 'network' was not found."`)
	link, stuck := armstub.NetworkLink{Zone: zone, Name: "main"}, armstub.NetworkLink{Zone: zone, Name: "spoke", LinkState: "InProgress"}
	zone.Links = 2
	arm.Put(zone, link, stuck)

	command := "pulumi import azure-native:privatedns:VirtualNetworkLink main-link " + link.ID()
	r.published(model.EventFiring, "false-failure", link.ID(), command)
	r.published(model.EventFiring, "stuck-endpoint", stuck.ID(), "InProgress")
	r.slack.WaitPost("spoke", "InProgress")
	thread := r.slack.WaitPost("exists and is healthy", "deploy-bot")
	if !slices.Contains(thread.Code, command) {
		t.Errorf("Slack shows no command to paste: %+v", thread)
	}
	r.report("pulumi", model.Succeeded, "")
	r.slack.WaitReply(thread.TS, "Resolved")
	r.published(model.EventResolved, "false-failure", link.ID())
	r.expectAlerts(2)
	r.expectTheRecordingToReplay()
}

func TestEveryApplyFailingOnAnAvailableAtlasEndpointIsOneAlert(t *testing.T) {
	program := binary.Build(t)
	t.Parallel()
	const available, broken = "vpce-0123456789abcdef0", "vpce-0fedcba9876543210"
	atlas := atlasstub.Start(t)
	atlas.Put(atlasstub.Endpoint{Provider: "AWS", ID: available, Status: "AVAILABLE"})
	r := startRig(t, program, fmt.Sprintf("atlas: {projects: [%q], client_id: %s, client_secret: %s, endpoint: %q, interval: 500ms}",
		atlasstub.Project, atlasstub.ClientID, atlasstub.ClientSecret, atlas.URL), "definite: 1s, stalled: 2s")
	apply := func(endpoint string) {
		r.report("terraform", model.Failed, fmt.Sprintf(`Error: PATCH https://cloud.mongodb.com/api/atlas/v2/groups/%s/privateEndpoint/AWS/endpointService/%s/endpoint/%s: 400 (request "INVALID_STATE") The endpoint cannot be updated.

  with mongodbatlas_privatelink_endpoint_service.main,
  on atlas.tf line 3`, atlasstub.Project, atlasstub.ServiceID, endpoint))
	}

	apply(available)
	r.published(model.EventFiring, "false-failure", "atlas://"+atlasstub.Project+"/"+available, "terraform import mongodbatlas_privatelink_endpoint_service.main")
	r.slack.WaitPost(available, "exists and is healthy")
	apply(available)
	apply(available)

	// An endpoint that really is broken is no false failure.
	atlas.Put(atlasstub.Endpoint{Provider: "AWS", ID: broken, Status: "REJECTED", Error: "the VPC is in another region"})
	apply(broken)
	r.published(model.EventFiring, "stuck-endpoint", "atlas://"+atlasstub.Project+"/"+broken, "another region")
	r.slack.WaitPost(broken, "another region")
	r.waitUntilAllIsSent()
	r.expectAlerts(2)
	if found := r.Findings("detector=false-failure"); len(found) != 1 {
		t.Errorf("want one false failure, got %+v", found)
	}
	r.expectTheRecordingToReplay()
}

func TestANodeGroupThatWasNeverCreatedIsOneAlertWithServicesAsSymptoms(t *testing.T) {
	program := binary.Build(t)
	t.Parallel()
	lab, cloud := kubelab.Start(t), awsstub.Start(t)
	group := awsstub.NodeGroup{Region: "eu-west-1", Cluster: "prod", Name: "workers", Status: "CREATE_FAILED", Desired: 2,
		Issues: []awsstub.Issue{{Code: "AsgInstanceLaunchFailures", Message: "no capacity"}}}
	lab.AddNamespace(t, "dns")
	lab.AddDeployment(t, kubelab.Deployment("dns", "coredns", "coredns:1", 2))
	services := []string{"kube-dns", "kube-dns-upstream", "kube-dns-metrics"}
	for _, name := range services {
		service := kubelab.Service("dns", "coredns")
		service.Name = name
		lab.AddService(t, service)
	}
	cloud.PutNodeGroup(group)
	r := startRig(t, program, fmt.Sprintf(`kubernetes: [{name: prod, kubeconfig: %q}],
  aws: [{account: %s, regions: [eu-west-1], access_key_id: %s, secret_access_key: %s, endpoint: %q, interval: 500ms}]`,
		lab.Kubeconfig, awsstub.Account, awsstub.AccessKeyID, awsstub.SecretAccessKey, cloud.URL), "definite: 3s, stalled: 8s, recovery: 2s")

	root := r.published(model.EventFiring, "missing-nodes", group.ARN(), "no capacity")
	for _, name := range services {
		if f := r.published(model.EventFiring, "empty-backend-pool", "k8s://prod/dns/service/"+name); f.CausedBy != root.ID {
			t.Errorf("%s is not a symptom of the node group: %+v", name, f)
		}
	}
	thread := r.slack.WaitPost(append(services, "workers", "no capacity")...)

	group.Status, group.Issues = "ACTIVE", nil
	cloud.PutNodeGroup(group)
	for _, node := range []string{"node-1", "node-2"} {
		lab.AddNode(t, node, map[string]string{"eks.amazonaws.com/nodegroup": "workers"})
	}
	r.slack.WaitReply(thread.TS, "Resolved")
	r.waitUntilAllIsSent()
	r.expectAlerts(1)
	r.expectTheRecordingToReplay()
}
