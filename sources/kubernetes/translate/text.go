package translate

import (
	"regexp"
	"strings"

	"github.com/watcherd/watcherd/model"
	"github.com/watcherd/watcherd/util/redact"
)

const (
	messageLimit   = 900
	combinedEvents = "(combined from similar events): "
)

var (
	urlQuery    = regexp.MustCompile(`(https?://[^\s"?]*)\?[^\s"]*`)
	urlUser     = regexp.MustCompile(`(https?://)[^\s"/]*@`)
	socket      = regexp.MustCompile(`\b(dial|read|write) (tcp|udp)[46]? [\d\[][^\s]*: `)
	requestID   = regexp.MustCompile(`(?i),? ?(request ?id|correlation ?id|trace ?id)[:=] ?[\w-]+`)
	retryAdvice = regexp.MustCompile(`Retriable: \w+, RetryAfter: \w+, `)
)

// stableText returns a provider's message without what differs from one attempt to
// the next, and without its secrets.
func stableText(message string) string {
	if message == "" {
		return ""
	}
	message = withoutURLSecrets(strings.TrimPrefix(message, combinedEvents))
	for _, varying := range []*regexp.Regexp{socket, requestID, retryAdvice} {
		message = varying.ReplaceAllString(message, "")
	}
	return model.Clip(redact.Message(strings.Join(strings.Fields(message), " ")), messageLimit)
}

func withoutURLSecrets(text string) string {
	if !strings.Contains(text, "://") {
		return text
	}
	return urlUser.ReplaceAllString(urlQuery.ReplaceAllString(text, "$1"), "$1")
}

// withDetail adds the provider's words to a sentence, if there are any.
func withDetail(sentence, detail string) string {
	if detail == "" {
		return sentence
	}
	return sentence + ": " + detail
}
