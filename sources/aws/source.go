// Package aws reads one AWS account's EKS node groups and VPC endpoints, and
// knows what their states mean. It polls, and only reads.
//
// A round covers every region. If any request in it still fails after the
// SDK's retries, the account is Unreadable and nothing in it is gone or mended.
// So it is when the credentials belong to another account.
package aws

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"regexp"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials"

	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/sources/internal/poll"
	"github.com/watcherd/watcherd/sources/internal/publish"
)

const requestTimeout = 30 * time.Second

// Options say which account to read, and how.
type Options struct {
	// Account is the 12-digit id. It is required.
	Account string
	// Regions defaults to the one in the environment or the profile.
	Regions []string
	// Clusters maps an EKS cluster's name, or "REGION/NAME", to the name of the
	// Kubernetes source that watches it. The default is the same name.
	Clusters map[string]string
	// SkipNodeGroups and SkipEndpoints each leave out a kind, and the need for its permissions.
	SkipNodeGroups, SkipEndpoints bool

	// Profile is a profile in the shared AWS configuration.
	Profile string
	// AccessKeyID and SecretAccessKey replace the SDK's usual chain. With them,
	// neither the environment, a file nor instance metadata is consulted.
	AccessKeyID, SecretAccessKey string
	// Endpoint is a URL that replaces AWS's for every service and region.
	Endpoint string

	// Interval is the pause between rounds. The default is a minute. A round
	// makes two requests for each node group.
	Interval time.Duration
	// Recorder, if set, gets a timeline of what is seen.
	Recorder model.Recorder
	Logger   *slog.Logger
}

// Source reads one account.
type Source struct {
	options Options
	config  aws.Config
	// updates is by the node group's ARN. Only Run uses it.
	updates map[string]*updateHistory
}

// New checks the options and loads the SDK's configuration. Credentials are first used by [Source.Run].
func New(options Options) (*Source, error) {
	switch {
	case !regexp.MustCompile(`^\d{12}$`).MatchString(options.Account):
		return nil, fmt.Errorf("the AWS account id must be 12 digits, not %q", options.Account)
	case (options.AccessKeyID == "") != (options.SecretAccessKey == ""):
		return nil, errors.New("an AWS access key needs both its id and its secret")
	case options.AccessKeyID != "" && options.Profile != "":
		return nil, errors.New("give an AWS profile or an access key, not both")
	case options.SkipNodeGroups && options.SkipEndpoints:
		return nil, errors.New("with both node groups and endpoints skipped, there is nothing to read in AWS")
	}
	sdk, err := loadConfig(options)
	if err != nil {
		return nil, fmt.Errorf("load the AWS configuration: %w", err)
	}
	if options.Endpoint != "" {
		sdk.BaseEndpoint = &options.Endpoint
	}
	if len(options.Regions) == 0 {
		if sdk.Region == "" {
			return nil, fmt.Errorf("AWS account %s has no region: name at least one", options.Account)
		}
		options.Regions = []string{sdk.Region}
	}
	for _, region := range options.Regions {
		if !regexp.MustCompile(`^[a-z]+(-[a-z]+)+-\d+$`).MatchString(region) {
			return nil, fmt.Errorf("%q is not the name of an AWS region", region)
		}
	}
	return &Source{options: options, config: sdk, updates: map[string]*updateHistory{}}, nil
}

func loadConfig(options Options) (aws.Config, error) {
	client := awshttp.NewBuildableClient().WithTimeout(requestTimeout)
	if options.AccessKeyID != "" {
		return aws.Config{HTTPClient: client, Credentials: credentials.NewStaticCredentialsProvider(options.AccessKeyID, options.SecretAccessKey, "")}, nil
	}
	settings := []func(*config.LoadOptions) error{config.WithHTTPClient(client), config.WithSharedConfigProfile(options.Profile)}
	if len(options.Regions) > 0 {
		// Assuming a role needs a region too.
		settings = append(settings, config.WithDefaultRegion(options.Regions[0]))
	}
	return config.LoadDefaultConfig(context.Background(), settings...)
}

// Scope is the account's id as an aws:// id.
func (s *Source) Scope() string { return scope(s.options.Account) }

// Scopes holds only [Source.Scope].
func (s *Source) Scopes() []string { return []string{s.Scope()} }

// Run tells sink what is in the account. It returns nil when ctx ends, and
// before that only if the sink has stopped.
func (s *Source) Run(ctx context.Context, sink model.Sink) error {
	o := s.options
	return poll.Run(ctx, sink, poll.Options{
		Options: publish.Options{Scope: s.Scope(), Translator: NewTranslator(o.Account, o.Clusters), Recorder: o.Recorder, Source: "aws", Name: o.Account},
		List:    s.list, Interval: o.Interval, Logger: o.Logger,
	})
}
