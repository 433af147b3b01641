package pipeline

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/watcherd/watcherd/model"
)

const maxExcerpt = 300

var (
	errorCode  = regexp.MustCompile(`(?:\b(?i:code)"? ?[:=] ?"?|\(request "|^\(|occurred \()([A-Z][\w.]{2,80})|(?:with error:|api error) ([A-Z][\w.]{2,80}):`)
	httpStatus = regexp.MustCompile(`(?i)\b(?:status ?(?:code)?|response|http)[ :=]+([45]\d\d)\b`)
	// reason is the provider's own sentence, in the ways that SDKs print it.
	reason = regexp.MustCompile(`(?i:\bmessage)"? ?[:=] ?"([^"{][^"]*)"` +
		`|(?:(?:with error:|api error) [\w.]+:|\(request "\w+"\)|\bDetail:|\bMessage:) ([^"{].*?)(?: Reason: | Target: | Exception Details: |$)`)
	idPrefix = regexp.MustCompile(`(?i)/subscriptions/[^/ ]+/resourceGroups/[^/ ]+/providers/`)
	moreHelp = regexp.MustCompile(` (?:For more details,? please|Please see) .*`)
)

// cause picks the provider's code and sentence out of an error. The last of
// each is taken, because errors are wrapped from the outside in.
func cause(text string) *model.Cause {
	code := lastMatch(errorCode, text)
	if status := lastMatch(httpStatus, text); code == "" && status != "" {
		code = "HTTP" + status
	}
	if code == "" && strings.Contains(text, "already exists") {
		code = "AlreadyExists"
	}
	message := cmp.Or(lastMatch(reason, text), text)
	message = moreHelp.ReplaceAllString(idPrefix.ReplaceAllString(message, ""), "")
	return &model.Cause{Code: cmp.Or(code, "DeployFailed"), Message: model.Clip(strings.TrimSpace(message), maxExcerpt)}
}

// lastMatch returns whichever group the last match filled.
func lastMatch(pattern *regexp.Regexp, text string) string {
	matches := pattern.FindAllStringSubmatch(text, -1)
	if len(matches) == 0 {
		return ""
	}
	return cmp.Or(matches[len(matches)-1][1:]...)
}
