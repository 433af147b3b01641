package notify

import (
	"net/url"
	"strings"
)

// FindingURL is a finding's place on watcherd's page. It is empty if the page's address or the id is.
func FindingURL(externalURL, id string) string {
	if externalURL == "" || id == "" {
		return ""
	}
	return strings.TrimSuffix(externalURL, "/") + "/findings/" + url.PathEscape(id)
}
