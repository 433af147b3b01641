package pipeline

import (
	"net/url"
	"regexp"
	"strings"
)

// subject is a resource that an error is about, as opposed to one that it mentions.
type subject struct {
	// id is the resource's id or alias.
	id string
	// text is the part of the error that concerns it.
	text string
	// importID is the tool's id for it, where that is not its own.
	importID string
	// noImport is set when the tool's id is needed and cannot be told.
	noImport bool
}

var (
	// preamble is how Pulumi introduces a provider's error.
	preamble = regexp.MustCompile(`^(?:\d+ errors? occurred: |\* |\S+\.go:\d+: |sdk\.helper_schema: |(?:creating|updating) urn:pulumi:\S+ )+`)
	deletion = regexp.MustCompile(`^[^:"'({]*\b(?i:delet(?:e|ing|ion)|destroy(?:ing)?|remov(?:e|ing|al)|purging)[ :]` +
		`|^[^:]*\) (?:to )?delet(?:e|ion)\b|^[^:]* to be (?:deleted|removed)|\bDELETE(?: https?:|:)|(?:performing |polling after |#)Delete` +
		`|\bdelete operation|CannotBeDeleted|DeletionBlocked|/delete' over scope`)

	vpcEndpoint = regexp.MustCompile(`\bvpce-[0-9a-f]{8,17}\b`)
	// namedVPCEndpoint is an endpoint named as such, and not as part of an association or route.
	namedVPCEndpoint = regexp.MustCompile(`(?i)\bendpoint(?: id)? ?[('"]?(vpce-[0-9a-f]{8,17})\b[)'"]?(?::|$| (?:to |creat|updat|does not|was not|is |fail|already))`)
	nodeGroup        = regexp.MustCompile(`EKS Node Group \(([\w-]+):([\w-]+)\)`)
	atlasPath        = regexp.MustCompile(`/groups/(\w+)/privateEndpoint/(?:(\w+)/endpointService|serverless/instance)/([\w-]+)(?:/endpoint/([^\s:"']+))?`)
	atlasWords       = regexp.MustCompile(`(?i)\b(?:mongodb|atlas) (?:\w+ )?private`)
)

// subjects returns what the error failed on. touched are the ids that the
// report lists, which stand in where the text gives only a type or a name.
func (d diagnostic) subjects(touched []string) []subject {
	text := preamble.ReplaceAllString(d.text, "")
	if deletion.MatchString(text) {
		return nil
	}
	switch provider, kind := d.toolType(); provider {
	case "azurerm", "azure", "azure-native", "azure-nextgen":
		return typedAzureSubject(text, kind, touched)
	case "azapi":
		return azureSubjects(text)
	case "aws", "aws-native", "awscc":
		return awsSubject(text, kind, touched)
	case "mongodbatlas":
		if strings.Contains(kind, "privatelinkendpointservice") {
			return atlasSubject(text, touched)
		}
	case "", "pulumi":
		return untypedSubjects(text, touched)
	}
	return nil
}

func untypedSubjects(text string, touched []string) []subject {
	if atlasPath.MatchString(text) || atlasWords.MatchString(text) {
		return atlasSubject(text, touched)
	}
	if m := namedVPCEndpoint.FindStringSubmatch(text); m != nil {
		id := strings.ToLower(m[1])
		if strings.Contains(strings.ToLower(text), "vpc endpoint") {
			id = "aws://" + id
		}
		return []subject{{id: id, text: text}}
	}
	return azureSubjects(text)
}

func awsSubject(text, kind string, touched []string) []subject {
	if id := vpcEndpoint.FindString(text); id != "" && strings.HasSuffix(kind, "vpcendpoint") {
		return []subject{{id: "aws://" + id, text: text, importID: id}}
	}
	if m := nodeGroup.FindStringSubmatch(text); m != nil && strings.HasSuffix(kind, "nodegroup") {
		arn := only(touched, func(id string) bool { return strings.Contains(id, ":nodegroup/"+m[1]+"/"+m[2]+"/") })
		if arn != "" {
			return []subject{{id: arn, text: text, importID: m[1] + ":" + m[2]}}
		}
	}
	return nil
}

// atlasSubject returns the Atlas side of a private endpoint. The error gives the id of
// the cloud's side, but that side is not at fault.
func atlasSubject(text string, touched []string) []subject {
	var project, cloud, service, endpoint string
	if m := atlasPath.FindStringSubmatch(text); m != nil {
		project, cloud, service = m[1], m[2], m[3]
		endpoint, _ = url.PathUnescape(m[4])
	}
	if endpoint == "" {
		endpoint = cloudEndpoint(text)
	}
	name := strings.ToLower(endpoint[strings.LastIndex(endpoint, "/")+1:])
	switch {
	case name == "" || name != oneLine(name) || len(endpoint) > maxID:
		return nil
	case project == "":
		id := only(touched, func(id string) bool { return strings.HasPrefix(id, "atlas://") && strings.HasSuffix(id, "/"+name) })
		if id == "" && vpcEndpoint.MatchString(name) {
			id = "atlas:" + name // the Atlas endpoint's alias; the bare id is the AWS endpoint's
		}
		if id == "" {
			return nil
		}
		return []subject{{id: id, text: text, noImport: true}}
	}
	importID := project + "--" + service + "--" + endpoint
	if cloud != "" { // serverless endpoints have none
		importID += "--" + strings.ToUpper(cloud)
	}
	return []subject{{id: "atlas://" + strings.ToLower(project) + "/" + name, text: text, importID: importID}}
}

// cloudEndpoint returns the first AWS or Azure endpoint in the text, as spelt there.
func cloudEndpoint(text string) string {
	if id := vpcEndpoint.FindString(text); id != "" {
		return id
	}
	for _, id := range armID.FindAllString(text, -1) {
		if armType(strings.ToLower(id)) == "microsoft.network/privateendpoints" {
			return id
		}
	}
	return ""
}

// only returns the id that matches, or "" unless exactly one does.
func only(ids []string, matches func(string) bool) string {
	found := ""
	for _, id := range ids {
		if id != found && matches(id) {
			if found != "" {
				return ""
			}
			found = id
		}
	}
	return found
}
