package aws

import (
	"testing"
	"time"

	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
	ekstypes "github.com/aws/aws-sdk-go-v2/service/eks/types"
	"github.com/google/go-cmp/cmp"
)

// The compiler cannot tell that a field's name matches the SDK's.
func TestEveryFieldIsFilledFromTheSDK(t *testing.T) {
	created := time.Date(2026, 3, 2, 10, 0, 0, 123456789, time.UTC)
	group := nodeGroup{ARN: "arn", Name: "web", Cluster: "prod", Status: "DEGRADED", Created: timestamp{created}, Tags: map[string]string{"Team": "shop"}}
	group.Scaling.Desired = new(int32(0))
	group.Health.Issues = []healthIssue{{Code: "AccessDenied", Message: "no entry"}}
	expectRecoded(t, ekstypes.Nodegroup{
		NodegroupArn: new("arn"), NodegroupName: new("web"), ClusterName: new("prod"), Status: "DEGRADED", CreatedAt: &created,
		Tags:          map[string]string{"Team": "shop"},
		ScalingConfig: &ekstypes.NodegroupScalingConfig{DesiredSize: new(int32(0))},
		Health:        &ekstypes.NodegroupHealth{Issues: []ekstypes.Issue{{Code: "AccessDenied", Message: new("no entry")}}},
	}, group)
	expectRecoded(t, ec2types.VpcEndpoint{
		VpcEndpointId: new("vpce-1"), ServiceName: new("s3"), State: "failed", FailureReason: new("why"), CreationTimestamp: &created,
		LastError: &ec2types.LastError{Code: new("E"), Message: new("text")}, Tags: []ec2types.Tag{{Key: new("Name"), Value: new("db")}},
	}, vpcEndpoint{
		ID: "vpce-1", Service: "s3", State: "failed", FailureReason: "why", Created: timestamp{created},
		LastError: lastError{Code: "E", Message: "text"}, Tags: []tag{{Key: "Name", Value: "db"}},
	})
	expectRecoded(t, ekstypes.Nodegroup{}, nodeGroup{})
	expectRecoded(t, ec2types.VpcEndpoint{}, vpcEndpoint{})
}

func expectRecoded[T nodeGroup | vpcEndpoint](t *testing.T, from any, want T) {
	t.Helper()
	var got T
	if err := recode(from, &got); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%T (-want +got):\n%s", from, diff)
	}
}
