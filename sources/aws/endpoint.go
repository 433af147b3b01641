package aws

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/watcherd/watcherd/model"
)

type vpcEndpoint struct {
	ID            string    `json:"VpcEndpointId"`
	Service       string    `json:"ServiceName,omitempty"`
	State         string    `json:"State"`
	FailureReason string    `json:"FailureReason,omitempty"`
	LastError     lastError `json:"LastError,omitzero"`
	Created       timestamp `json:"CreationTimestamp,omitzero"`
	Tags          []tag     `json:"Tags,omitempty"`
	// Region is added by the fetcher. The CLI does not print it.
	Region string `json:"Region,omitempty"`
}

type lastError struct{ Code, Message string }

type tag struct{ Key, Value string }

func (e vpcEndpoint) resource() model.Resource {
	id := strings.ToLower(e.ID)
	tags := map[string]string{}
	for _, tag := range e.Tags {
		tags[tag.Key] = tag.Value
	}
	region := cmp.Or(e.Region, e.serviceRegion())
	r := model.Resource{
		ID: "aws://" + id, NativeID: id, Aliases: []string{id}, Kind: endpointKind().Name, Name: id,
		Tags: tags, Ignored: optedOut(tags), Created: e.Created.UTC(),
		Inspect:  command(region, "ec2", "describe-vpc-endpoints", "--vpc-endpoint-ids", id),
		Endpoint: &model.Endpoint{State: e.State},
	}
	if name := tags["Name"]; name != "" {
		r.Name = name + " (" + id + ")"
	}
	// The API sends "pendingAcceptance" where its own reference says "PendingAcceptance".
	switch state := strings.ToLower(e.State); state {
	case "":
		r.Unknown = "the endpoint has no state"
	case "available":
		r.Endpoint.Usable = true
	case "deleting", "deleted":
		r.Deliberate = "being deleted"
	default:
		r.Endpoint.Problem = e.problem(state)
		// Being accepted is a step: the wait for a person does not count against AWS.
		if state != "pendingacceptance" {
			r.Endpoint.Progress.Step = 1
		}
	}
	return r
}

func (e vpcEndpoint) problem(state string) *model.Problem {
	service := cmp.Or(e.Service, "the service")
	p := &model.Problem{Code: strings.ToUpper(state[:1]) + state[1:], Message: "AWS reports the endpoint to " + service + " as " + state}
	switch state {
	case "pendingacceptance":
		p.Class, p.Code = model.Approval, "PendingAcceptance"
		p.Message = "the owner of " + service + " has not accepted the connection (" + e.State + ")"
		p.Fix = "Ask the service's owner to accept the connection."
		if _, serviceID, found := strings.Cut(e.Service, ".vpce-svc-"); found {
			p.Message += ", which only their account can do"
			p.Fix = command(e.serviceRegion(), "ec2", "accept-vpc-endpoint-connections", "--service-id", "vpce-svc-"+serviceID, "--vpc-endpoint-ids", e.ID)
		}
	case "rejected":
		p.Class = model.Definite
		p.Message = "the owner of " + service + " rejected the connection, or removed the service"
		p.Fix = "Ask the service's owner to allow this account and accept the connection, or create the endpoint anew."
	case "failed", "expired":
		p.Class = model.Definite
		p.Fix = "Delete the endpoint and create it anew."
	}
	if reason := cmp.Or(e.FailureReason, e.LastError.Message, e.LastError.Code); reason != "" {
		p.Message += ": " + model.Clip(reason, 400)
	}
	return p
}

// serviceRegion reads a name such as com.amazonaws.vpce.eu-west-1.vpce-svc-1.
func (e vpcEndpoint) serviceRegion() string {
	return strings.Trim(regexp.MustCompile(`\.[a-z]{2,4}(-[a-z]+)+-\d+\.`).FindString(e.Service), ".")
}
