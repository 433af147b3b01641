package aws

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"strings"
	"time"

	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/sources/internal/poll"
)

// output is what `aws eks describe-nodegroup` or `aws ec2 describe-vpc-endpoints`
// prints, cut down to what is read. Recordings hold no more than this.
type output struct {
	NodeGroup *nodeGroup `json:"nodegroup,omitempty"`
	// Update is the node group's failed update, as `aws eks describe-update` prints it.
	Update    *update       `json:"update,omitempty"`
	Endpoints []vpcEndpoint `json:"VpcEndpoints,omitempty"`
}

// NewTranslator returns the translator for one account. Clusters, which may be
// nil, is as in [Options]. A list of endpoints may be filtered or of one
// region, so an endpoint that it lacks is not gone.
func NewTranslator(account string, clusters map[string]string) model.Translator {
	clusters = maps.Clone(clusters)
	return poll.NewTranslator(scope(account), func(object json.RawMessage) ([]model.Resource, error) {
		var printed output
		if err := json.Unmarshal(object, &printed); err != nil {
			return nil, fmt.Errorf("not the output of an aws command: %w", err)
		}
		return printed.resources(clusters)
	})
}

// resources returns the good ones even when others are malformed.
func (o output) resources(clusters map[string]string) (resources []model.Resource, err error) {
	if o.NodeGroup != nil {
		if o.NodeGroup.ARN == "" {
			return nil, errors.New("a node group has no nodegroupArn")
		}
		resources = append(resources, o.NodeGroup.resource(clusters, o.Update))
	}
	for _, endpoint := range o.Endpoints {
		if endpoint.ID == "" {
			err = errors.New("a VPC endpoint has no VpcEndpointId")
			continue
		}
		resources = append(resources, endpoint.resource())
	}
	return resources, err
}

func scope(account string) string { return "aws://" + account }

func optedOut(tags map[string]string) bool { return strings.EqualFold(tags["watcherd-ignore"], "true") }

// command builds a line for the AWS CLI. The region may be unknown.
func command(region string, words ...string) string {
	words = append([]string{"aws"}, words...)
	if region != "" {
		words = append(words, "--region", region)
	}
	return model.Command(words...)
}

// timestamp also reads the seconds since 1970 that version 1 of the AWS CLI prints.
type timestamp struct{ time.Time }

func (t *timestamp) UnmarshalJSON(text []byte) error {
	var seconds *float64
	if json.Unmarshal(text, &seconds) == nil && seconds != nil {
		t.Time = time.UnixMilli(int64(*seconds * 1000)).UTC()
		return nil
	}
	return t.Time.UnmarshalJSON(text)
}
