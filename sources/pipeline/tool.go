package pipeline

import (
	"regexp"
	"strings"
)

var (
	addressIndex = regexp.MustCompile(`\[(?:"(?:[^"\\]|\\.)*"|[^\]]*)\]`)
	modulePath   = regexp.MustCompile(`^(?:module\.[^.]+\.)+`)
	notLetter    = regexp.MustCompile(`[^a-z]+`)
	// update matches the error of a resource that the tool already manages.
	update = regexp.MustCompile(`(?i)^(?:error )?(?:updating|modifying|waiting for (?:the )?update)\b`)
	// readBack matches azurerm's error in reading something more of a resource, which it does once that is in the state.
	readBack = regexp.MustCompile(`(?i)^(?:error )?(?:retrieving|reading|listing) [\w -]+ for `)
	// childURN matches a Pulumi resource that has a parent, up to the parent's type.
	childURN = regexp.MustCompile(`\b(urn:pulumi:[\w.-]+::[\w.-]+::[\w:/.$-]+)\$[\w:/.-]+::`)
)

// toolType returns the provider and the resource type that the tool gives, as
// bare letters: "azurerm" and "privateendpoint". A data source's provider is "data".
func (d diagnostic) toolType() (provider, kind string) {
	if d.token != "" {
		provider, kind, _ = strings.Cut(d.token, ":")
		module, name, _ := strings.Cut(kind, ":")
		module, _, _ = strings.Cut(module, "/")
		return provider, letters(module + name)
	}
	address := modulePath.ReplaceAllString(addressIndex.ReplaceAllString(d.address, ""), "")
	resourceType, _, _ := strings.Cut(address, ".")
	provider, kind, _ = strings.Cut(resourceType, "_")
	return provider, letters(kind)
}

func letters(text string) string { return notLetter.ReplaceAllString(strings.ToLower(text), "") }

// importCommand returns the command that adopts the error's resource, less the id, or nil.
func (d diagnostic) importCommand(tool string) []string {
	provider, kind := d.toolType()
	switch {
	case update.MatchString(d.text), d.inState(), provider == "azapi" && kind != "resource", provider == "pulumi":
		return nil
	case d.token != "":
		words := []string{"pulumi", "import"}
		if m := childURN.FindStringSubmatch(d.text); m != nil {
			// A URN has the types of the parents, and not their names.
			words = append(words, "--parent", "parent="+m[1]+"::PARENT_NAME")
		}
		return append(words, fullToken(d.token), d.name)
	case d.address == "":
		return nil
	}
	return []string{program(tool), "import", d.address}
}

// inState reports whether the tool failed only after it had stored the resource, so that import would refuse it.
func (d diagnostic) inState() bool {
	provider, _ := d.toolType()
	return (provider == "azurerm" || provider == "azure") && readBack.MatchString(preamble.ReplaceAllString(d.text, ""))
}

// untaintCommand returns the command that keeps the next run from replacing the resource, or nil.
func (d diagnostic) untaintCommand(tool string) []string {
	if d.address == "" || !d.inState() {
		return nil
	}
	return []string{program(tool), "untaint", d.address}
}

// program is the command of Terraform or the like.
func program(tool string) string {
	for _, name := range []string{"tofu", "terragrunt"} {
		if strings.Contains(strings.ToLower(tool), name) {
			return name
		}
	}
	return "terraform"
}

// fullToken undoes the shortening of a bridged provider's type in Pulumi's
// display: aws:ec2:VpcEndpoint is imported as aws:ec2/vpcEndpoint:VpcEndpoint.
func fullToken(token string) string {
	parts := strings.Split(token, ":")
	provider, module, name := parts[0], parts[1], parts[2]
	if strings.HasSuffix(provider, "-native") || strings.Contains(module, "/") {
		return token
	}
	return provider + ":" + module + "/" + strings.ToLower(name[:1]) + name[1:] + ":" + name
}
