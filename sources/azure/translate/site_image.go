package translate

import (
	"cmp"
	"encoding/json"
	"strings"
)

// siteStack is what an app runs: "DOCKER|IMAGE", or a runtime such as "NODE|22-lts".
type siteStack string

// UnmarshalJSON keeps only the first word of anything but an image, since a Compose file may follow it.
func (s *siteStack) UnmarshalJSON(data []byte) error {
	var text string
	_ = json.Unmarshal(data, &text) // Anything else is as good as absent.
	if word, _, _ := strings.Cut(text, "|"); !is(word, "DOCKER") {
		text = word
	}
	*s = siteStack(text)
	return nil
}

// siteStacks is in an app's config/web, and mostly in its own body too.
type siteStacks struct {
	Linux   siteStack `json:"linuxFxVersion,omitempty"`
	Windows siteStack `json:"windowsFxVersion,omitempty"`
}

type siteConfig struct {
	provisioned
	siteStacks
}

// siteConfigKind is read only for a container app whose own body does not say what it runs.
func siteConfigKind(parent string) *Kind {
	return &Kind{
		Type: parent + "/config", empty: func() properties { return &siteConfig{} }, at: "config/web", single: true,
		wanted: func(o *Object) bool {
			s := o.body.Properties.(*site)
			return s.stopped() == "" && s.Stacks == siteStacks{} && strings.Contains(strings.ToLower(o.body.Kind), "container")
		},
	}
}

// images returns the image that the app is set to run, if it runs one.
func (s *site) images(n *node) []string {
	stacks := s.Stacks
	for _, config := range ofSite[*siteConfig](n) {
		stacks = cmp.Or(stacks, config.properties.siteStacks)
	}
	if _, image, found := strings.Cut(string(cmp.Or(stacks.Linux, stacks.Windows)), "|"); found {
		return []string{strings.TrimPrefix(image, "https://")}
	}
	return nil
}
