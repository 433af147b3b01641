package aws

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/eks"
	"github.com/aws/aws-sdk-go-v2/service/sts"
	"github.com/aws/smithy-go"

	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/sources/internal/poll"
)

// Probe says whether the account can be read, and how to grant what cannot.
func (s *Source) Probe(ctx context.Context) []model.Check {
	signIn := model.Check{Subject: s.Scope(), What: "sign-in"}
	caller, err := sts.NewFromConfig(s.in(s.options.Regions[0])).GetCallerIdentity(ctx, &sts.GetCallerIdentityInput{})
	if err != nil {
		return []model.Check{signIn.Failed(explain("check the credentials", err).Error(), "Check the access key, profile or role, and the network path to AWS.")}
	}
	if account := aws.ToString(caller.Account); account != s.options.Account {
		return []model.Check{signIn.Failed("the credentials are for account "+account, "Configure that account, or credentials for this one.")}
	}
	arn := aws.ToString(caller.Arn)
	checks := []model.Check{signIn.Passed("signed in as " + arn)}
	for _, region := range s.options.Regions {
		try := func(what string, list func(poll.Listing) error, actions ...string) {
			check, listing := model.Check{Subject: s.Scope(), What: what + " in " + region}, poll.Listing{}
			switch err := list(listing); {
			case err == nil:
				check = check.Passed(fmt.Sprintf("may read them; in sight: %d", len(listing)))
			case denied(err):
				check = check.Failed(explain("it needs "+strings.Join(actions, ", "), err).Error(), grant(arn, actions))
			default:
				check = check.Failed(explain("list them", err).Error(), "")
			}
			checks = append(checks, check)
		}
		if !s.options.SkipNodeGroups {
			var refusal error
			tryUpdates := func(ctx context.Context, client *eks.Client, g nodeGroup) *update {
				if refusal == nil {
					refusal = new(updateHistory).read(ctx, client, g)
				}
				return nil
			}
			// The grant replaces the policy of its name, so it always has every action.
			actions := slices.Concat(nodeGroupKind().Permissions, updateKind().Permissions)
			try("node groups", func(l poll.Listing) error { return listNodeGroups(ctx, eks.NewFromConfig(s.in(region)), l, tryUpdates) }, actions...)
			if denied(refusal) {
				check := model.Check{Subject: s.Scope(), What: "node group updates in " + region}
				checks = append(checks, check.Warned(explain("a failed update will not be noticed", refusal).Error(), grant(arn, actions)))
			}
		}
		if !s.options.SkipEndpoints {
			try("VPC endpoints", func(l poll.Listing) error { return listEndpoints(ctx, ec2.NewFromConfig(s.in(region)), l) }, endpointKind().Permissions...)
		}
	}
	return checks
}

func denied(err error) bool {
	answer, ok := errors.AsType[smithy.APIError](err)
	return ok && (strings.HasPrefix(answer.ErrorCode(), "AccessDenied") || answer.ErrorCode() == "UnauthorizedOperation")
}

// grant returns the command that gives the caller an inline policy, one for each service.
func grant(arn string, actions []string) string {
	path := strings.Split(arn[strings.LastIndex(arn, ":")+1:], "/")
	kind, name := "role", "ROLE"
	if path[0] == "user" {
		kind, name = "user", path[len(path)-1]
	} else if path[0] == "assumed-role" && len(path) > 1 {
		name = path[1]
	}
	service, _, _ := strings.Cut(actions[0], ":")
	policy := `{"Version":"2012-10-17","Statement":[{"Effect":"Allow","Action":["` + strings.Join(actions, `","`) + `"],"Resource":"*"}]}`
	return model.Command("aws", "iam", "put-"+kind+"-policy", "--"+kind+"-name", name, "--policy-name", "watcherd-read-"+service, "--policy-document", policy)
}
