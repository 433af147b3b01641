package atlas

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/url"
	"path"
	"strings"

	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/sources/internal/poll"
)

// endpoint is the body of a GET for one private endpoint, cut down to what is
// read. Each cloud has its own field for the id, and AWS its own for the status.
type endpoint struct {
	Provider        string `json:"cloudProvider,omitempty"`
	AWSID           string `json:"interfaceEndpointId,omitempty"`
	AzureID         string `json:"privateEndpointResourceId,omitempty"`
	GCPID           string `json:"endpointGroupName,omitempty"`
	AWSStatus       string `json:"connectionStatus,omitempty"`
	Status          string `json:"status,omitempty"`
	Error           string `json:"errorMessage,omitempty"`
	DeleteRequested bool   `json:"deleteRequested,omitempty"`
}

// NewTranslator returns the translator for one project.
func NewTranslator(project string) model.Translator {
	project = strings.ToLower(project)
	return poll.NewTranslator(scope(project), func(object json.RawMessage) ([]model.Resource, error) {
		var e endpoint
		if err := json.Unmarshal(object, &e); err != nil {
			return nil, fmt.Errorf("not an Atlas private endpoint: %w", err)
		}
		if e.nativeID() == "" {
			return nil, nil
		}
		return []model.Resource{e.resource(project)}, nil
	})
}

func scope(project string) string { return "atlas://" + project }

func (e endpoint) nativeID() string { return cmp.Or(e.AWSID, e.AzureID, e.GCPID) }

func (e endpoint) resource(project string) model.Resource {
	name := path.Base(e.nativeID())
	status := strings.ToUpper(cmp.Or(e.AWSStatus, e.Status))
	r := model.Resource{
		ID: scope(project) + "/" + strings.ToLower(name), NativeID: e.nativeID(), Kind: endpointKind, Name: name,
		Link:     "https://cloud.mongodb.com/v2/" + url.PathEscape(project) + "#/security/network/privateEndpoint",
		Endpoint: &model.Endpoint{State: status, Usable: status == "AVAILABLE"},
	}
	if e.AWSID != "" {
		// Atlas's errors may give only this id, which by itself names the AWS side.
		r.Aliases = []string{"atlas:" + strings.ToLower(e.AWSID)}
	}
	cloud, cloudID := e.cloudSide()
	r.Inspect = model.Command("atlas", "privateEndpoints", cloud, "list", "--projectId", project)
	switch {
	case e.DeleteRequested || status == "DELETING":
		r.Deliberate = "being deleted"
	case status == "":
		r.Unknown = "the endpoint has no status"
	case !r.Endpoint.Usable:
		r.Endpoint.Problem = e.problem(status)
		r.Endpoint.Progress.Step = step(status)
		switch {
		case cloudID == "":
		case r.Endpoint.Problem.Class == model.Definite:
			// Atlas's own verdict must not wait on an endpoint that is pending because of it.
			r.Explains = []string{cloudID}
		default:
			r.DependsOn = []string{cloudID}
		}
	}
	return r
}

// cloudSide returns the cloud, and the id under which its own source knows the endpoint.
func (e endpoint) cloudSide() (cloud, id string) {
	switch {
	case e.AWSID != "":
		return "aws", "aws://" + strings.ToLower(e.AWSID)
	case e.AzureID != "":
		return "azure", strings.ToLower(e.AzureID)
	}
	return "gcp", ""
}

func (e endpoint) problem(status string) *model.Problem {
	p := &model.Problem{Code: status, Message: "Atlas reports the private endpoint as " + status}
	if e.Error != "" {
		p.Message += ": " + model.Clip(e.Error, 400)
	}
	switch status {
	case "FAILED", "REJECTED":
		p.Class = model.Definite
		p.Fix = "Check that the endpoint in your cloud points at this project's endpoint service, then remove it from Atlas and add it again."
	default:
		// Atlas accepts connections by itself, so even PENDING_ACCEPTANCE waits on no person.
		p.Fix = "Check that the endpoint still exists in your cloud, and points at this project's endpoint service."
	}
	return p
}

func step(status string) int64 {
	switch status {
	case "PENDING_ACCEPTANCE":
		return 1
	case "PENDING", "VERIFIED":
		return 2
	}
	return 0
}
