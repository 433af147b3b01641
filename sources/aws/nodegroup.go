package aws

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws/arn"

	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/sources/internal/failing"
)

type nodeGroup struct {
	ARN     string    `json:"nodegroupArn"`
	Name    string    `json:"nodegroupName"`
	Cluster string    `json:"clusterName"`
	Status  string    `json:"status"`
	Created timestamp `json:"createdAt,omitzero"`
	Scaling struct {
		Desired *int32 `json:"desiredSize,omitempty"`
	} `json:"scalingConfig"`
	Health struct {
		Issues []healthIssue `json:"issues,omitempty"`
	} `json:"health"`
	Tags map[string]string `json:"tags,omitempty"`
}

type healthIssue struct {
	Code    string `json:"code"`
	Message string `json:"message"`
}

func (g nodeGroup) resource(clusters map[string]string, last *update) model.Resource {
	// An ARN that does not parse costs only the region in the link and the commands.
	parsed, _ := arn.Parse(g.ARN)
	cluster := cmp.Or(clusters[parsed.Region+"/"+g.Cluster], clusters[g.Cluster], g.Cluster)
	r := model.Resource{
		ID: g.ARN, Kind: nodeGroupKind().Name, Name: g.Cluster + "/" + g.Name,
		Labels: map[string]string{model.LabelCluster: cluster},
		Tags:   g.Tags, Ignored: optedOut(g.Tags), Created: g.Created.UTC(),
		Inspect: command(parsed.Region, "eks", "describe-nodegroup", "--cluster-name", g.Cluster, "--nodegroup-name", g.Name),
		Nodes:   &model.Nodes{Cluster: "k8s://" + cluster, Pool: g.Name},
	}
	if parsed.Partition == "aws" {
		r.Link = fmt.Sprintf("https://console.aws.amazon.com/eks/home?region=%s#/clusters/%s/nodegroups/%s",
			url.QueryEscape(parsed.Region), url.PathEscape(g.Cluster), url.PathEscape(g.Name))
	}
	if g.Scaling.Desired != nil {
		r.Nodes.Wanted = int(*g.Scaling.Desired)
	}
	r.Nodes.Problem = g.problem(parsed.Region)
	if last != nil && last.Status == "Failed" {
		last.describe(g, parsed.Region, &r)
	}
	switch {
	case g.Status == "":
		r.Unknown = "the node group has no status"
	case g.Status == "DELETING" || g.Status == "DELETE_FAILED":
		r.Deliberate = "being deleted"
	case g.Scaling.Desired != nil && r.Nodes.Wanted == 0 && !g.failed():
		r.Deliberate = "scaled to zero"
	}
	return r
}

func (g nodeGroup) failed() bool { return g.Status == "CREATE_FAILED" || g.Status == "DEGRADED" }

func (g nodeGroup) problem(region string) *model.Problem {
	problem := &model.Problem{Code: g.Status, Message: "EKS reports the node group as " + g.Status}
	switch {
	case g.failed():
		problem.Class = model.Definite
	case g.Status == "CREATING":
		// EKS takes some twenty minutes to give up on instances that do not join.
	case len(g.Health.Issues) == 0:
		return nil
	}
	// EKS gives its issues in no fixed order, and the text must stay steady.
	issues := slices.Compact(slices.SortedFunc(slices.Values(g.Health.Issues), func(a, b healthIssue) int {
		return cmp.Or(cmp.Compare(a.Code, b.Code), cmp.Compare(a.Message, b.Message))
	}))
	if len(issues) == 0 {
		return problem
	}
	var quotes []string
	for _, issue := range issues {
		quotes = append(quotes, issue.Code+": "+issue.Message)
	}
	problem.Code = cmp.Or(issues[0].Code, g.Status)
	problem.Message = model.Clip(problem.Message+" ("+strings.Join(quotes, "; ")+")", 600)
	problem.Failing = failing.Capacity(strings.Join(quotes, "; "), "")
	problem.Fix = g.fix(problem.Code, region)
	return problem
}

func (g nodeGroup) fix(code, region string) string {
	var advice string
	switch code {
	case "NodeCreationFailure":
		advice = "Check that the subnets reach the cluster's endpoint and ECR, and that the node role has its policies and an access entry"
	case "AccessDenied":
		advice = "Restore the node role's access entry, or its line in the aws-auth ConfigMap"
	case "InsufficientFreeAddresses":
		advice = "Free addresses in the node group's subnets, or use larger subnets"
	case "InstanceLimitExceeded":
		advice = "Raise the account's EC2 vCPU quota in this region"
	case "AsgInstanceLaunchFailures":
		advice = "Mend what the launch error names; if it is capacity, allow more instance types or zones"
	default:
		return command(region, "eks", "describe-nodegroup", "--cluster-name", g.Cluster, "--nodegroup-name", g.Name, "--query", "nodegroup.health")
	}
	if g.Status == "CREATE_FAILED" {
		advice += "; then create the node group anew"
	}
	return advice + "."
}
