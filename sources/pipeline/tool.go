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
	case update.MatchString(d.text), provider == "azapi" && kind != "resource", provider == "pulumi":
		return nil
	case d.token != "":
		return []string{"pulumi", "import", fullToken(d.token), d.name}
	case d.address == "":
		return nil
	}
	program := "terraform"
	if tool = strings.ToLower(tool); strings.Contains(tool, "tofu") {
		program = "tofu"
	} else if strings.Contains(tool, "terragrunt") {
		program = "terragrunt"
	}
	return []string{program, "import", d.address}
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
