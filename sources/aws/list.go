package aws

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/eks"
	ekstypes "github.com/aws/aws-sdk-go-v2/service/eks/types"
	"github.com/aws/aws-sdk-go-v2/service/sts"
	"github.com/aws/smithy-go"

	"github.com/watcherd/watcherd/sources/internal/poll"
)

func (s *Source) list(ctx context.Context) (poll.Listing, error) {
	if err := s.checkAccount(ctx); err != nil {
		return nil, err
	}
	listing := poll.Listing{}
	for _, region := range s.options.Regions {
		if !s.options.SkipNodeGroups {
			if err := listNodeGroups(ctx, eks.NewFromConfig(s.in(region)), listing, s.failedUpdate); err != nil {
				return nil, explain("list node groups in "+region, err)
			}
		}
		if !s.options.SkipEndpoints {
			if err := listEndpoints(ctx, ec2.NewFromConfig(s.in(region)), listing); err != nil {
				return nil, explain("list VPC endpoints in "+region, err)
			}
		}
	}
	maps.DeleteFunc(s.updates, func(arn string, _ *updateHistory) bool { return listing[arn] == nil })
	return listing, nil
}

// failedUpdate never fails the round, since a role may lack the permissions for updates.
func (s *Source) failedUpdate(ctx context.Context, client *eks.Client, g nodeGroup) *update {
	if s.updates[g.ARN] == nil {
		s.updates[g.ARN] = &updateHistory{}
	}
	history := s.updates[g.ARN]
	if err := history.refresh(ctx, client, g); err != nil && ctx.Err() == nil && s.options.Logger != nil {
		s.options.Logger.Warn("cannot tell whether a node group's updates failed", "error", explain(g.ARN, err))
	}
	return history.failure
}

// updateFinder returns a node group's failed update, or nil.
type updateFinder func(context.Context, *eks.Client, nodeGroup) *update

func (s *Source) in(region string) aws.Config {
	config := s.config.Copy()
	config.Region = region
	return config
}

// checkAccount keeps another account's listing from proving that everything in this one is gone.
func (s *Source) checkAccount(ctx context.Context) error {
	caller, err := sts.NewFromConfig(s.in(s.options.Regions[0])).GetCallerIdentity(ctx, &sts.GetCallerIdentityInput{})
	if err != nil {
		return explain("check the credentials", err)
	}
	if account := aws.ToString(caller.Account); account != s.options.Account {
		return fmt.Errorf("the credentials are for account %s, not %s", account, s.options.Account)
	}
	return nil
}

// explain drops what differs for each request from AWS's answer, so that the text stays steady while the failure does.
func explain(doing string, err error) error {
	if answer, ok := errors.AsType[smithy.APIError](err); ok {
		// After its first line, a complaint about a signature quotes the request, session token and all.
		message, _, _ := strings.Cut(answer.ErrorMessage(), "\n")
		message, _, _ = strings.Cut(message, " Encoded authorization failure message")
		return fmt.Errorf("%s: %s: %s", doing, answer.ErrorCode(), message)
	}
	return fmt.Errorf("%s: %w", doing, err)
}

func listNodeGroups(ctx context.Context, client *eks.Client, listing poll.Listing, failed updateFinder) error {
	for pages := eks.NewListClustersPaginator(client, &eks.ListClustersInput{}); pages.HasMorePages(); {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return err
		}
		for _, cluster := range page.Clusters {
			if err := listNodeGroupsOf(ctx, client, cluster, listing, failed); err != nil && !deletedMeanwhile(err) {
				return err
			}
		}
	}
	return nil
}

func listNodeGroupsOf(ctx context.Context, client *eks.Client, cluster string, listing poll.Listing, failed updateFinder) error {
	for pages := eks.NewListNodegroupsPaginator(client, &eks.ListNodegroupsInput{ClusterName: &cluster}); pages.HasMorePages(); {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return err
		}
		for _, name := range page.Nodegroups {
			described, err := client.DescribeNodegroup(ctx, &eks.DescribeNodegroupInput{ClusterName: &cluster, NodegroupName: &name})
			switch {
			case deletedMeanwhile(err):
				continue
			case err != nil:
				return err
			case described.Nodegroup == nil:
				return fmt.Errorf("the description of %s/%s is empty", cluster, name)
			}
			var group nodeGroup
			if err := recode(described.Nodegroup, &group); err != nil {
				return err
			}
			if listing[group.ARN], err = json.Marshal(output{NodeGroup: &group, Update: failed(ctx, client, group)}); err != nil {
				return err
			}
		}
	}
	return nil
}

func deletedMeanwhile(err error) bool {
	var notFound *ekstypes.ResourceNotFoundException
	return errors.As(err, &notFound)
}

// recode fills one of this package's types from the SDK's, whose fields have the names that the CLI prints.
func recode(from, to any) error {
	data, err := json.Marshal(from)
	if err != nil {
		return err
	}
	return json.Unmarshal(data, to)
}

func listEndpoints(ctx context.Context, client *ec2.Client, listing poll.Listing) error {
	// No paginator: it would put the client in an interface, and so keep all of EC2's operations in the binary.
	for input := (&ec2.DescribeVpcEndpointsInput{MaxResults: aws.Int32(1000)}); ; {
		page, err := client.DescribeVpcEndpoints(ctx, input)
		if err != nil {
			return err
		}
		for _, described := range page.VpcEndpoints {
			endpoint := vpcEndpoint{Region: client.Options().Region}
			if err := recode(described, &endpoint); err != nil {
				return err
			}
			// Another order is no change.
			slices.SortFunc(endpoint.Tags, func(a, b tag) int { return cmp.Compare(a.Key, b.Key) })
			if listing[endpoint.ID], err = json.Marshal(output{Endpoints: []vpcEndpoint{endpoint}}); err != nil {
				return err
			}
		}
		if input.NextToken = page.NextToken; aws.ToString(page.NextToken) == "" {
			return nil
		}
	}
}
