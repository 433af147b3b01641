package aws_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/sources/aws"
)

func translate(t *testing.T, clusters map[string]string, object string) model.Resource {
	t.Helper()
	translator := aws.NewTranslator("1", clusters)
	if err := translator.Apply([]byte(object), false); err != nil {
		t.Fatal(err)
	}
	return translator.Flush().Resources[0]
}

func verdict(r model.Resource, problem *model.Problem) string {
	switch {
	case r.Deliberate+r.Unknown != "":
		return r.Deliberate + r.Unknown
	case problem == nil:
		return "healthy"
	}
	return map[model.Class]string{model.Stalled: "stalled", model.Definite: "definite", model.Approval: "approval"}[problem.Class] + " " + problem.Code
}

func nodeGroup(status string, desired int, issues string) string {
	return fmt.Sprintf(`{"nodegroup": {"nodegroupArn": "arn:aws:eks:eu-west-1:1:nodegroup/shop/general/2", "clusterName": "shop", "nodegroupName": "general",
		"createdAt": 1767225600.5, "status": %q, "scalingConfig": {"desiredSize": %d}, "health": {"issues": [%s]}}}`, status, desired, issues)
}

func TestNodeGroupStates(t *testing.T) {
	const quota, launch = `{"code": "InstanceLimitExceeded"}`, `{"code": "AsgInstanceLaunchFailures"}`
	for object, want := range map[string]string{
		nodeGroup("ACTIVE", 2, ""):                 "healthy",
		nodeGroup("UPDATING", 2, ""):               "healthy",
		nodeGroup("UPDATING", 2, quota):            "stalled InstanceLimitExceeded",
		nodeGroup("CREATING", 2, ""):               "stalled CREATING",
		nodeGroup("CREATE_FAILED", 0, ""):          "definite CREATE_FAILED",
		nodeGroup("DEGRADED", 2, quota+","+launch): "definite AsgInstanceLaunchFailures",
		nodeGroup("DEGRADED", 2, launch+","+quota): "definite AsgInstanceLaunchFailures",
		nodeGroup("ACTIVE", 0, ""):                 "scaled to zero",
		nodeGroup("DELETING", 2, quota):            "being deleted",
		nodeGroup("", 2, ""):                       "the node group has no status",
	} {
		r := translate(t, nil, object)
		if got := verdict(r, r.Nodes.Problem); got != want || !r.Created.Equal(time.UnixMilli(1767225600500)) {
			t.Errorf("%s: got %q, created %v; want %q", object, got, r.Created, want)
		}
	}
}

func TestANodeGroupFindsItsCluster(t *testing.T) {
	for want, clusters := range map[string]map[string]string{
		"k8s://shop":    {"us-east-2/shop": "shop-us"},
		"k8s://store":   {"shop": "store"},
		"k8s://shop-eu": {"shop": "store", "eu-west-1/shop": "shop-eu"},
	} {
		if got := translate(t, clusters, nodeGroup("ACTIVE", 1, "")).Nodes.Cluster; got != want {
			t.Errorf("%v: got %s, want %s", clusters, got, want)
		}
	}
}

func vpcEndpoint(state string) string {
	return fmt.Sprintf(`{"VpcEndpoints": [{"VpcEndpointId": "vpce-1", "ServiceName": "com.amazonaws.vpce.us-gov-west-1.vpce-svc-2", "State": %q}]}`, state)
}

func TestEndpointStates(t *testing.T) {
	for state, want := range map[string]string{
		"available": "healthy", "Available": "healthy",
		"pending": "stalled Pending", "partial": "stalled Partial",
		"pendingAcceptance": "approval PendingAcceptance",
		"rejected":          "definite Rejected", "Failed": "definite Failed", "expired": "definite Expired",
		"deleting": "being deleted", "deleted": "being deleted", "": "the endpoint has no state",
	} {
		r := translate(t, nil, vpcEndpoint(state))
		if got := verdict(r, r.Endpoint.Problem); got != want || r.Endpoint.Usable != (want == "healthy") || !slices.Equal(r.Aliases, []string{"vpce-1"}) {
			t.Errorf("%s: got %q in %+v, want %q", state, got, r, want)
		}
	}
	const accept = "aws ec2 accept-vpc-endpoint-connections --service-id vpce-svc-2 --vpc-endpoint-ids vpce-1 --region us-gov-west-1"
	if got := translate(t, nil, vpcEndpoint("pendingAcceptance")).Endpoint.Problem.Fix; got != accept {
		t.Errorf("the fix is %q", got)
	}
}

func TestMalformedObjects(t *testing.T) {
	for object, kept := range map[string]int{
		`[]`: 0, `{"nodegroup": {"status": "ACTIVE"}}`: 0,
		`{"VpcEndpoints": [{}, {"VpcEndpointId": "vpce-1"}]}`: 1,
	} {
		translator := aws.NewTranslator("1", nil)
		if err := translator.Apply([]byte(object), false); err == nil || len(translator.Flush().Resources) != kept {
			t.Errorf("%s: want an error and %d resources; the error is %v", object, kept, err)
		}
	}
}
