package aws_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/sources/aws"
	"github.com/watcherd/watcherd/sources/internal/poll/polltest"
	"github.com/watcherd/watcherd/test/awsstub"
)

func options(stub *awsstub.Server) aws.Options {
	return aws.Options{
		Account: awsstub.Account, Regions: []string{"eu-west-1", "us-east-2"}, Interval: time.Millisecond,
		Endpoint: stub.URL, AccessKeyID: awsstub.AccessKeyID, SecretAccessKey: awsstub.SecretAccessKey,
	}
}

func start(t *testing.T, options aws.Options) *polltest.Sink {
	t.Helper()
	source, err := aws.New(options)
	if err != nil {
		t.Fatal(err)
	}
	return polltest.Start(t, source.Run)
}

func workers() awsstub.NodeGroup {
	return awsstub.NodeGroup{Region: "eu-west-1", Cluster: "shop", Name: "general", Status: "ACTIVE", Desired: 3}
}

func endpoint() awsstub.Endpoint {
	return awsstub.Endpoint{Region: "us-east-2", ID: "vpce-1", Service: "com.amazonaws.us-east-2.s3", State: "available"}
}

func TestReadsEveryPageOfEveryRegion(t *testing.T) {
	stub := awsstub.Start(t)
	var want []string
	for _, region := range []string{"eu-west-1", "us-east-2", "ap-south-1"} {
		for i := range 9 {
			group := awsstub.NodeGroup{Region: region, Cluster: fmt.Sprint("c", i/3), Name: fmt.Sprint("g", i), Status: "ACTIVE", Desired: 1}
			endpoint := awsstub.Endpoint{Region: region, ID: fmt.Sprint("vpce-", region[:2], i), State: "available"}
			stub.PutNodeGroup(group)
			stub.PutEndpoint(endpoint)
			if region != "ap-south-1" {
				want = append(want, group.ARN(), "aws://"+endpoint.ID)
			}
		}
	}
	o := start(t, options(stub)).Next()
	var got []string
	for _, r := range o.Resources {
		got = append(got, r.ID)
	}
	slices.Sort(want)
	if diff := cmp.Diff(want, got); diff != "" || !o.Synced || o.Scope != "aws://"+awsstub.Account {
		t.Errorf("scope %s, synced %t, unreadable %q:\n%s", o.Scope, o.Synced, o.Unreadable, diff)
	}
}

type timeline []model.Line

func (l *timeline) Record(line model.Line) { *l = append(*l, line) }

func TestFollowsChangesAndRecordsThem(t *testing.T) {
	stub := awsstub.Start(t)
	group, link := workers(), endpoint()
	stub.PutNodeGroup(group)
	stub.PutEndpoint(link)
	var recorded timeline
	settings := options(stub)
	settings.Recorder, settings.Clusters = &recorded, map[string]string{"shop": "shop-eu"}
	sink := start(t, settings)
	sink.Next()

	group.Status, group.Issues = "DEGRADED", []awsstub.Issue{{Code: "AccessDenied", Message: "The nodes may not join."}}
	link.State, link.FailureReason, link.Tags = "failed", "No addresses left", map[string]string{"watcherd-ignore": "true"}
	stub.PutNodeGroup(group)
	stub.PutEndpoint(link)
	live := sink.Next().Resources
	if len(live) != 2 {
		t.Fatalf("got %+v", live)
	}
	if n := live[0].Nodes; n.Cluster != "k8s://shop-eu" || n.Pool != "general" || n.Wanted != 3 || !strings.Contains(n.Problem.Message, "may not join") {
		t.Errorf("node group: %+v", n)
	}
	if !live[1].Ignored || !strings.Contains(live[1].Endpoint.Problem.Message, link.FailureReason) {
		t.Errorf("endpoint: %+v", live[1])
	}
	replay := aws.NewTranslator(awsstub.Account, settings.Clusters)
	for _, line := range recorded {
		if line.Object != nil {
			if err := replay.Apply(line.Object, line.Deleted); err != nil || strings.Contains(string(line.Object), "Principal") {
				t.Errorf("%s: %v", line.Object, err)
			}
		}
	}
	if diff := cmp.Diff(live, replay.Flush().Resources); diff != "" {
		t.Errorf("the recording replays differently:\n%s", diff)
	}

	stub.DeleteNodeGroup(group)
	stub.DeleteEndpoint(link)
	if o := sink.Next(); !slices.Equal(o.Gone, []string{group.ARN(), "aws://vpce-1"}) {
		t.Errorf("after the deletions: %+v", o)
	}
}

func TestAFailedReadIsUnreadableAndNothingIsGone(t *testing.T) {
	for _, failure := range []awsstub.Failure{
		{Service: "sts", Status: http.StatusForbidden, Code: "SignatureDoesNotMatch", Message: "It does not match.\n\nx-amz-security-token:private"},
		{Service: "eks", Status: http.StatusForbidden, Code: "AccessDeniedException", Path: "/clusters/shop/node-groups/general"},
		{Service: "ec2", Status: http.StatusForbidden, Code: "UnauthorizedOperation", Region: "us-east-2", Message: "No. Encoded authorization failure message: private"},
	} {
		t.Run(failure.Code, func(t *testing.T) {
			stub := awsstub.Start(t)
			stub.PutNodeGroup(workers())
			stub.PutEndpoint(endpoint())
			sink := start(t, options(stub))
			sink.Next()
			stub.Fail(failure)
			o := sink.Next()
			if !strings.Contains(o.Unreadable, failure.Code) || strings.Contains(o.Unreadable, "private") || o.Synced || len(o.Gone) > 0 {
				t.Fatalf("during the failure: %+v", o)
			}
			if again := sink.Next(); again.Unreadable != o.Unreadable {
				t.Errorf("the cause changed from %q to %q", o.Unreadable, again.Unreadable)
			}
			stub.Recover()
			if o := sink.Next(); !o.Synced || len(o.Gone) > 0 {
				t.Fatalf("after it: %+v", o)
			}
		})
	}
}

func TestRidesOutPassingFailures(t *testing.T) {
	for _, failure := range []awsstub.Failure{
		{Service: "ec2", Status: http.StatusServiceUnavailable, Code: "RequestLimitExceeded", Times: 1},
		{Service: "eks", Status: http.StatusTooManyRequests, Code: "TooManyRequestsException", Times: 1},
		{Service: "eks", Status: http.StatusNotFound, Code: "ResourceNotFoundException", Path: "/clusters/shop/node-groups/doomed"},
	} {
		t.Run(failure.Code, func(t *testing.T) {
			t.Parallel()
			stub := awsstub.Start(t)
			doomed := workers()
			doomed.Name = "doomed"
			stub.PutNodeGroup(doomed)
			stub.PutNodeGroup(workers())
			stub.Fail(failure)
			o := start(t, options(stub)).Next()
			if !o.Synced || !slices.ContainsFunc(o.Resources, func(r model.Resource) bool { return r.ID == workers().ARN() }) {
				t.Errorf("got %+v", o)
			}
		})
	}
}

func TestASkippedKindNeedsNoPermission(t *testing.T) {
	for _, service := range []string{"eks", "ec2"} {
		stub := awsstub.Start(t)
		stub.Fail(awsstub.Failure{Service: service, Status: http.StatusForbidden, Code: "AccessDenied"})
		settings := options(stub)
		settings.SkipNodeGroups, settings.SkipEndpoints = service == "eks", service == "ec2"
		if o := start(t, settings).Next(); !o.Synced {
			t.Errorf("without %s: %+v", service, o)
		}
	}
}

func TestWrongCredentialsAreUnreadable(t *testing.T) {
	for want, spoil := range map[string]func(*aws.Options){
		"SignatureDoesNotMatch":          func(o *aws.Options) { o.SecretAccessKey = "mistyped" },
		"for account " + awsstub.Account: func(o *aws.Options) { o.Account = "444455556666" },
	} {
		settings := options(awsstub.Start(t))
		spoil(&settings)
		if o := start(t, settings).Next(); !strings.Contains(o.Unreadable, want) || strings.Contains(o.Unreadable, settings.SecretAccessKey) {
			t.Errorf("got %+v, want %q", o, want)
		}
	}
}

func TestBadOptions(t *testing.T) {
	for want, spoil := range map[string]func(*aws.Options){
		"12 digits":       func(o *aws.Options) { o.Account = "prod" },
		"its secret":      func(o *aws.Options) { o.SecretAccessKey = "" },
		"not both":        func(o *aws.Options) { o.Profile = "prod" },
		"no region":       func(o *aws.Options) { o.Regions = nil },
		"AWS region":      func(o *aws.Options) { o.Regions = []string{"eu-west-1a"} },
		"nothing to read": func(o *aws.Options) { o.SkipNodeGroups, o.SkipEndpoints = true, true },
	} {
		settings := options(awsstub.Start(t))
		spoil(&settings)
		if _, err := aws.New(settings); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
